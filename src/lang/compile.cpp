#include "lang/compile.hpp"

#include "ir/verify.hpp"
#include "lang/check/checker.hpp"
#include "lang/declare.hpp"
#include "lang/lower/lower.hpp"
#include "lang/read/dependencies.hpp"
#include "lang/read/modules.hpp"
#include "lang/read/resolve.hpp"

#include <algorithm>

namespace bridle::lang {
namespace {

using syntax::Item;

std::uint32_t find_entry(const syntax::Program& program) {
  const auto entry = std::ranges::find_if(program.items, &Item::is_entry);
  if (entry == program.items.end()) {
    throw Mistake{
        {}, "the kernel has no entry", "add `fn element(i) { ... }`, which says what happens to one element"};
  }
  if (entry->arity < 1 || entry->arity > 3 || entry->type) {
    throw Mistake{entry->name.span, "the entry takes one, two or three indices, and gives no value",
                  "write `fn element(i)`, `fn element(y, x)` or `fn element(z, y, x)`"};
  }
  return static_cast<std::uint32_t>(entry - program.items.begin());
}

// One annotation is enough for all the indices.
ir::Type index_type_of(const Item& entry) {
  std::string_view written;
  for (const syntax::Local& index : std::span(entry.locals).first(entry.arity)) {
    if (index.annotation == nullptr) continue;
    const std::string_view type = index.annotation->word.text;
    if ((type != "i32" && type != "i64") || (!written.empty() && type != written))
      throw Mistake{index.name.span, "an entry's indices are all i32 or all i64"};
    written = type;
  }
  return written == "i64" ? ir::Type::i64 : ir::Type::i32;
}

// A helper whose types are all written is checked even if nothing calls it, as far as the limits allow.
void check_annotated_helpers(const syntax::Program& program, const Dependencies& dependencies,
                             Checker& checker, const Limits& limits) {
  std::uint64_t allowance = limits.operations;
  for (const std::uint32_t index : dependencies.order) {
    const Item& item = program.items[index];
    const Dependencies::Inlined& size = dependencies.inlined[index];
    if (item.kind != Item::Kind::function || program.files[item.file].author != syntax::Author::user ||
        size.operations > allowance || size.nesting > limits.nesting) {
      continue;
    }
    const auto parameters = std::span(item.locals).first(item.arity);
    if (!std::ranges::all_of(parameters,
                             [](const syntax::Local& each) { return each.annotation != nullptr; }))
      continue;
    allowance -= size.operations;
    checker.specialise(index, checker.annotations(index).parameters);
  }
}

}  // namespace

ir::Kernel compile(Source& source, const CompileOptions& options, const Limits& limits, Hosts hosts) try {
  syntax::Program program = read_program(source, options, limits);
  program.hosts = std::move(hosts);
  resolve(program);
  const std::uint32_t entry = find_entry(program);
  const Dependencies dependencies = find_dependencies(program, limits);
  ir::Kernel kernel{.axes = static_cast<unsigned>(program.items[entry].arity),
                    .index_type = index_type_of(program.items[entry])};

  Library library;
  Effort effort(limits);
  effort.spend(steps::token * program.tokens, program.items[entry].name.span);
  Checker checker(program, library, effort);
  checker.index_type = kernel.index_type;
  // In this order no const or type waits for another, so a long chain of them needs no deep recursion.
  for (const std::uint32_t index : dependencies.order) {
    if (program.items[index].kind != Item::Kind::function) checker.annotations(index);
    if (program.items[index].kind == Item::Kind::constant) checker.constant(index);
  }
  const Declarations declarations = declare(program, checker, effort, kernel);
  const typed::Function& typed_entry =
      checker.specialise(entry, std::vector(kernel.axes, scalar(kernel.index_type)));
  check_annotated_helpers(program, dependencies, checker, limits);

  lower_sizes(declarations.sizes, declarations.typed, effort, library, kernel);
  lower_entry(typed_entry, declarations.typed, effort, library, kernel);
  library.hand_over(kernel);
  kernel.inlined_size = ir::measure_inlined(kernel, ir::weight);
  ir::verify(kernel.entry);
  return kernel;
} catch (const Mistake& mistake) {
  throw source.error(Status::compile_error, mistake);
}

}  // namespace bridle::lang
