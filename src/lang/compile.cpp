#include "lang/compile.hpp"

#include "ir/verify.hpp"
#include "lang/checker.hpp"
#include "lang/dependencies.hpp"
#include "lang/lower.hpp"
#include "lang/parser.hpp"
#include "lang/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {
namespace {

using syntax::Item;

std::uint32_t find_entry(const syntax::Module& module) {
  const auto entry = std::ranges::find_if(module.items, [](const Item& item) {
    return item.kind == Item::Kind::function && item.name.text == syntax::entry_name;
  });
  if (entry == module.items.end()) {
    throw Mistake{
        {}, "the kernel has no entry", "add `fn element(i) { ... }`, which says what happens to one element"};
  }
  if (entry->arity < 1 || entry->arity > 2 || entry->type) {
    throw Mistake{entry->name.span, "the entry takes one or two indices, and gives no value",
                  "write `fn element(i)` or `fn element(y, x)`"};
  }
  for (const syntax::Local& index : std::span(entry->locals).first(entry->arity)) {
    if (index.annotation.value_or(ir::Type::i32) != ir::Type::i32)
      throw Mistake{index.name.span, "an entry's index is an i32"};
  }
  return static_cast<std::uint32_t>(entry - module.items.begin());
}

void declare(const syntax::Module& module, Checker& checker, ir::Kernel& kernel) {
  for (std::uint32_t k = 0; k < module.items.size(); ++k) {
    const Item& item = module.items[k];
    const std::string name(item.name.text);
    if (item.kind == Item::Kind::input) kernel.inputs.push_back({name, *item.type, item.name.span});
    if (item.kind == Item::Kind::output) kernel.outputs.push_back({name, *item.type, item.name.span});
    if (item.kind == Item::Kind::param) {
      const auto value = item.body != nullptr ? std::optional(checker.constant(k).bits) : std::nullopt;
      kernel.params.push_back({name, *item.type, item.name.span, value});
    }
  }
}

// A helper whose types are all written is checked even if nothing calls it, as far as the limits allow.
void check_annotated_helpers(const syntax::Module& module, const Dependencies& dependencies, Checker& checker,
                             const Limits& limits) {
  std::uint64_t allowance = limits.operations;
  for (const std::uint32_t index : dependencies.order) {
    const Item& item = module.items[index];
    const Dependencies::Inlined& size = dependencies.inlined[index];
    if (item.kind != Item::Kind::function || size.operations > allowance || size.nesting > limits.nesting)
      continue;
    std::vector<ir::Type> types;
    for (const syntax::Local& parameter : std::span(item.locals).first(item.arity)) {
      if (parameter.annotation) types.push_back(*parameter.annotation);
    }
    if (types.size() != item.arity) continue;
    allowance -= size.operations;
    checker.specialise(index, std::move(types));
  }
}

std::uint64_t inlined_size(const ir::Kernel& kernel) {
  std::vector<std::uint64_t> sizes;  // A library function stands after those that it calls.
  const auto size_of = [&](const ir::Function& function) {
    std::uint64_t size = 0;
    ir::for_each_instruction(function.body, [&](const ir::Instruction& instruction) {
      size += instruction.op == ir::Op::call ? sizes[instruction.immediate] : weight(instruction);
    });
    return size;
  };
  for (const ir::LibraryFunction& called : kernel.library) sizes.push_back(size_of(called.function));
  return size_of(kernel.entry);
}

}  // namespace

ir::Kernel compile(const Source& source, const Limits& limits) try {
  if (source.text().size() > limits.source_bytes) {
    throw Mistake{{},
                  fmt::format("the source has {} bytes, and the most allowed is {}", source.text().size(),
                              limits.source_bytes)};
  }
  syntax::Module module = parse(source, limits);
  resolve(module, Author::user);
  const std::uint32_t entry = find_entry(module);
  const Dependencies dependencies = find_dependencies(module, limits);

  Library library;
  Checker checker(module, library, limits);
  // In this order no const waits for another, so a long chain of them needs no deep recursion.
  for (const std::uint32_t index : dependencies.order) {
    if (module.items[index].kind == Item::Kind::constant) checker.constant(index);
  }
  ir::Kernel kernel{.axes = static_cast<unsigned>(module.items[entry].arity)};
  declare(module, checker, kernel);
  const typed::Function& typed_entry = checker.specialise(entry, std::vector(kernel.axes, ir::Type::i32));
  check_annotated_helpers(module, dependencies, checker, limits);

  lower_entry(typed_entry, limits, library, kernel);
  kernel.library = std::move(library.functions());
  kernel.inlined_size = inlined_size(kernel);
  ir::verify(kernel.entry);
  return kernel;
} catch (const Mistake& mistake) {
  throw source.error(Status::compile_error, mistake);
}

}  // namespace bridle::lang
