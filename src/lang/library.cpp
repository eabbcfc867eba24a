#include "lang/library.hpp"

#include "base/failure.hpp"
#include "lang/checker.hpp"
#include "lang/lower.hpp"
#include "lang/parser.hpp"
#include "lang/resolve.hpp"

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

const syntax::Module& module() {
  static const syntax::Module resolved = [] {
    syntax::Module parsed = parse(source(), limits);
    resolve(parsed, Author::library);
    return parsed;
  }();
  return resolved;
}

}  // namespace

Library::Library() = default;
Library::~Library() = default;

std::uint32_t Library::find(std::string_view name, ir::Type type) try {
  if (const auto known = indices_.find({name, type}); known != indices_.end()) return known->second;
  if (!checker_) checker_ = std::make_unique<Checker>(module(), *this, limits);

  const auto& items = module().items;
  const auto item = std::ranges::find(items, name, [](const syntax::Item& each) { return each.name.text; });
  if (item == items.end()) broken(fmt::format("the library has no `{}`", name));
  const typed::Function& function =
      checker_->specialise(static_cast<std::uint32_t>(item - items.begin()), std::vector(item->arity, type));
  ir::Function lowered = lower_library_function(function, limits, *this);
  functions_.push_back({std::string(name), std::move(lowered)});
  return indices_[{name, type}] = static_cast<std::uint32_t>(functions_.size() - 1);
} catch (const Mistake& mistake) {
  const Error error = source().error(Status::compile_error, mistake);
  broken(fmt::format("in the library, {}\n{}", mistake.message,
                     std::get<std::string>(error.facts().at("excerpt"))));
}

}  // namespace bridle::lang
