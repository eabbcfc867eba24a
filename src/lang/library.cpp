#include "lang/library.hpp"

#include "base/failure.hpp"
#include "lang/check/checker.hpp"
#include "lang/lower/lower.hpp"
#include "lang/read/parser.hpp"
#include "lang/read/resolve.hpp"

#include <algorithm>

namespace bridle::lang {
namespace {

constexpr Limits limits;

const Source& source() {
  static const Source text("lib",
#include "library_text.inc"
  );
  return text;
}

const syntax::Program& program() {
  static const syntax::Program resolved = [] {
    syntax::Program parsed;
    Parser::parse(source(), source().whole(), syntax::Author::library, limits, parsed);
    resolve(parsed);
    return parsed;
  }();
  return resolved;
}

}  // namespace

Library::Library() = default;
Library::~Library() = default;

std::uint32_t Library::find(const std::string& name, ir::Type type) try {
  if (const auto known = indices_.find({name, type}); known != indices_.end()) return known->second;
  if (!checker_) checker_ = std::make_unique<Checker>(program(), *this, limits);

  const auto& items = program().items;
  const auto item = std::ranges::find(items, name, [](const syntax::Item& each) { return each.name.text; });
  if (item == items.end()) broken(fmt::format("the library has no `{}`", name));
  const typed::Function& function = checker_->specialise(static_cast<std::uint32_t>(item - items.begin()),
                                                         std::vector(item->arity, scalar(type)));
  ir::Function lowered = lower_library_function(function, limits, *this);
  functions_.push_back({name, std::move(lowered)});
  return indices_[{name, type}] = static_cast<std::uint32_t>(functions_.size() - 1);
} catch (const Mistake& mistake) {
  const Error error = source().error(Status::compile_error, mistake);
  broken(fmt::format("in the library, {}\n{}", mistake.message,
                     std::get<std::string>(error.facts().at("excerpt"))));
}

void Library::hand_over(ir::Kernel& kernel) {
  std::vector<bool> called(functions_.size());
  const auto note_calls = [&](const ir::Function& function) {
    for (const ir::Region* region : {&function.prologue, &function.body}) {
      ir::for_each_instruction(*region, [&](const ir::Instruction& instruction) {
        if (instruction.op == ir::Op::call) called[instruction.immediate] = true;
      });
    }
  };
  note_calls(kernel.entry);
  note_calls(kernel.sizes);
  // A function stands after those that it calls.
  for (std::size_t k = functions_.size(); k-- > 0;) {
    if (!called[k]) functions_[k].function = {};
    note_calls(functions_[k].function);
  }
  kernel.library = std::move(functions_);
}

}  // namespace bridle::lang
