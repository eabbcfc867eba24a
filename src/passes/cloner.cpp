#include "passes/cloner.hpp"

#include <utility>

namespace bridle::passes {

using ir::Value;
using ir::Values;

Value Cloner::fresh(ir::Type type) {
  function_.values.emplace_back();
  return {static_cast<std::uint32_t>(function_.values.size() - 1), type};
}

Value Cloner::constant(ir::Type type, ir::Bits bits) {
  const Value value = fresh(type);
  function_.values.back() = {.is_static = true, .constant = bits};
  function_.prologue.code.push_back({ir::Op::constant, {}, {value}, bits});
  return value;
}

void Cloner::rename(std::span<Value> values) const {
  for (Value& value : values) {
    if (const auto found = names_.find(value.id); found != names_.end()) value = found->second;
  }
}

Values Cloner::renamed(Values values) const {
  rename(values);
  return values;
}

void Cloner::alias(const Values& names, Values meanings) {
  rename(meanings);
  for (std::size_t k = 0; k < names.size(); ++k) names_[names[k].id] = meanings[k];
}

void Cloner::define_afresh(Values& values) {
  for (Value& value : values) value = names_[value.id] = fresh(value.type);
}

void Cloner::make_distinct(ir::Instruction& copy) {
  rename(copy.operands);
  for (ir::Region& region : copy.regions) {
    define_afresh(region.params);
    for (ir::Instruction& inner : region.code) make_distinct(inner);
    rename(region.yields);
  }
  define_afresh(copy.results);
}

}  // namespace bridle::passes
