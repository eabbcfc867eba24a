#include "lang/checker.hpp"

#include "ir/evaluate.hpp"
#include "lang/check_body.hpp"
#include "lang/lower.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {
namespace {

// A helper with no annotations may be right for some arguments and wrong for others.
void name_the_call(Mistake& mistake, const syntax::Item& helper, const std::vector<ir::Type>& arguments) {
  const bool is_inside =
      helper.body->span.begin <= mistake.span.begin && mistake.span.end <= helper.body->span.end;
  const bool is_generic = std::ranges::any_of(std::span(helper.locals).first(helper.arity),
                                              [](const syntax::Local& each) { return !each.annotation; });
  if (!is_inside || !is_generic || helper.name.text == syntax::entry_name) return;
  std::string types;
  for (const ir::Type type : arguments) types += fmt::format("{}{}", types.empty() ? "" : ", ", name(type));
  mistake.message += fmt::format(", when {} is called with ({})", quoted(helper.name.text), types);
}

}  // namespace

Checker::Checker(const syntax::Module& module, Library& library, const Limits& limits)
    : module_(module),
      library_(library),
      limits_(limits),
      fuel_(limits.operations),
      typing_(library),
      constants_(module.items.size()) {
  std::map<syntax::Item::Kind, std::uint32_t> seen;
  for (const syntax::Item& each : module.items) positions_.push_back(seen[each.kind]++);
}

const typed::Function& Checker::specialise(std::uint32_t item, std::vector<ir::Type> arguments) {
  auto key = std::pair(item, std::move(arguments));
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  try {
    typed::Function checked = check_body(*this, module_.items[item], key.second);
    return functions_[std::move(key)] = std::move(checked);
  } catch (Mistake& mistake) {
    name_the_call(mistake, module_.items[item], key.second);
    throw;
  }
}

const typed::Expr& Checker::constant(std::uint32_t item) {
  if (constants_[item] != nullptr) return *constants_[item];
  const typed::Function value = check_body(*this, module_.items[item], {});
  if (value.body->kind == typed::Expr::Kind::constant) return *(constants_[item] = value.body);

  const ir::Kernel lowered = lower_constant(value, limits_, library_);
  const ir::Evaluation evaluation = ir::evaluate(lowered.entry, library_.functions(), {}, fuel_);
  if (evaluation.out_of_fuel) {
    throw Mistake{value.body->span,
                  fmt::format("evaluating the constants takes more than {} operations", limits_.operations)};
  }
  if (evaluation.fault_site) {
    throw Mistake{lowered.sites[*evaluation.fault_site].span,
                  "this loop passes its limit while a constant is evaluated", "raise it with `limit`"};
  }
  return *(constants_[item] = typing_.constant(*value.result, evaluation.result, value.body->span));
}

}  // namespace bridle::lang
