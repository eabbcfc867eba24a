#include "backend/spirv/storage.hpp"

#include "backend/spirv/interface.hpp"

#include <cstddef>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Instruction;

// For the operands (cell, valid, component). Cell 0 can be read in any array, so no branch is needed.
Run readable_value(const Array& array, const ir::Values& place, const Scope& scope) {
  const Number component = scope.number(place[2]);
  const bool is_inside = scope.constant(place[2]).value_or(array.width()) < array.width();
  return array.at(scope.where(place[1], scope.number(place[0])),
                  is_inside ? component : scope.where(place[1], component));
}

}  // namespace

Storage::Storage(Parameters& parameters, const ir::Kernel& kernel, const Survey& survey, Pass pass)
    : module_(parameters.module()),
      survey_(survey),
      pass_(pass),
      lanes_(survey.layout.lanes),
      zeros_(parameters.ledger() + offsetof(Ledger, zeros)) {
  for (const ir::Buffer& input : kernel.inputs) inputs_.emplace_back(parameters.next_u64(), input);
  for (const ir::Buffer& output : kernel.outputs) {
    const bool is_gathered = lanes_ > 1 && pass == Pass::run && !output.addressed;
    for (std::uint32_t k = 0; is_gathered && k < lanes_ * output.width; ++k) {
      to_store_[outputs_.size()].push_back(module_.variable(output.bits_type()));
    }
    outputs_.emplace_back(parameters.next_u64(), output);
  }
  if (kernel.local_words != 0) {
    locals_ = module_.list(spv::StorageClass::Function, ir::Type::u32, kernel.local_words);
  }
}

void Storage::start_lanes(Number first) {
  if (lanes_ == 1) return;
  for (const auto& [input, component] : survey_.own_loads) {
    const Array& array = inputs_[input];
    if (!own_cells_.contains(input)) own_cells_.emplace(input, array.run(first, lanes_));
    for (std::uint32_t lane = 0; lane < lanes_; ++lane)
      own_cells_.at(input).load(lane * array.width() + component);
  }
  // Or the driver would keep them from round to round.
  for (const auto& [output, variables] : to_store_) {
    for (const Variable variable : variables) module_.set(variable, module_.constant(variable.type, 0));
  }
}

void Storage::end_lanes(Number first) {
  for (const auto& [output, variables] : to_store_) {
    Words values;
    for (const Variable variable : variables) values.push_back(module_.get(variable));
    outputs_[output].run(first, lanes_).store(values);
  }
  own_cells_.clear();
}

Id Storage::load_own(const Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane,
                     LoadedCells& loaded) {
  const std::uint64_t input = instruction.immediate;
  const std::uint32_t component = word(*scope.constant(instruction.operands[0]));
  if (lanes_ > 1) return own_cells_.at(input).load(lane * inputs_[input].width() + component);
  const LoadedCells::key_type key{input, element.id(), 0};
  if (!loaded.contains(key)) loaded.emplace(key, inputs_[input].run(element));
  return loaded.at(key).load(component);
}

Id Storage::load(const Instruction& instruction, const Scope& scope, LoadedCells& loaded) const {
  const ir::Values& place = instruction.operands;
  const Array& array = inputs_[instruction.immediate];
  const ir::Bits component = scope.constant(place[2]).value_or(array.width());
  const auto if_valid = [&](Id bits) {
    return scope.where(place[1], {module_, array.bits_type(), bits}).id();
  };
  if (component >= array.width()) return if_valid(readable_value(array, place, scope).load(0));

  // An edge mode's places are all valid unless the array is empty. Choosing the array once then costs less
  // than choosing each place and each value.
  const bool chooses_array = scope.is_uniform(place[1]) && array.cell_bytes() <= sizeof(Ledger::zeros);
  const Number cell = scope.number(place[0]);
  const Id valid = scope.id(place[1]);
  const LoadedCells::key_type key{instruction.immediate, cell.id(), valid};
  if (!loaded.contains(key)) {
    loaded.emplace(
        key, chooses_array ? array.run_if(valid, cell, zeros_) : array.run(scope.where(place[1], cell)));
  }
  const Id bits = loaded.at(key).load(word(component));
  return chooses_array ? bits : if_valid(bits);
}

void Storage::store(const Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane) {
  if (pass_ == Pass::write) return;
  const Words values = scope.ids(instruction.operands);
  if (lanes_ == 1) return outputs_[instruction.immediate].run(element).store(values);
  const std::vector<Variable>& variables = to_store_.at(instruction.immediate);
  for (std::size_t k = 0; k < values.size(); ++k) module_.set(variables[lane * values.size() + k], values[k]);
}

Id Storage::fetch(const Instruction& instruction, const Scope& scope) const {
  const Array& array = outputs_[instruction.immediate];
  const Id bits = readable_value(array, instruction.operands, scope).load(0);
  return scope.where(instruction.operands[1], {module_, array.bits_type(), bits}).id();
}

void Storage::put(const Instruction& instruction, const Scope& scope) const {
  if (pass_ == Pass::write && !survey_.layout.fetched[instruction.immediate]) return;
  const ir::Values& operands = instruction.operands;
  scope.where(operands[1], [&] {
    outputs_[instruction.immediate]
        .at(scope.number(operands[0]), scope.number(operands[2]))
        .store({scope.id(operands[3])});
  });
}

Id Storage::get_local(const Instruction& instruction, const Scope& scope) const {
  const ir::Value valid = instruction.operands[1];
  const Id item = module_.item(locals_, scope.where(valid, scope.number(instruction.operands[0])).id());
  return scope.where(valid, {module_, locals_.type, module_.emit(OpLoad, locals_.type, {item})}).id();
}

void Storage::set_local(const Instruction& instruction, const Scope& scope) const {
  const ir::Values& operands = instruction.operands;
  scope.where(operands[1], [&] {
    module_.effect(OpStore, {module_.item(locals_, scope.id(operands[0])), scope.id(operands[2])});
  });
}

}  // namespace bridle::spirv
