#include "backend/spirv/storage.hpp"

#include "backend/spirv/interface.hpp"

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Instruction;

// For the operands (cell, valid, component). Cell 0 can be read in a whole input, so no branch is needed.
Id load_if_valid(const Array& array, const ir::Values& place, const Scope& scope) {
  const Number component = scope.number(place[2]);
  const bool is_inside = scope.constant(place[2]).value_or(array.width()) < array.width();
  Run value = array.at(scope.where(place[1], scope.number(place[0])),
                       is_inside ? component : scope.where(place[1], component));
  return scope.where(place[1], {component.module(), array.bits_type(), value.load(0)}).id();
}

// For an array whose cell 0 may be elsewhere.
Id load_if_valid(const Array& array, Number address, Id valid, Number otherwise) {
  Run value(address.only_if(valid, otherwise), array.stride(), 1);
  return Number(address.module(), array.bits_type(), value.load(0)).only_if(valid).id();
}

}  // namespace

Storage::Storage(Parameters& parameters, const ir::Kernel& kernel, const Survey& survey, Pass pass,
                 std::span<const std::uint32_t> windowed)
    : module_(parameters.module()),
      survey_(survey),
      pass_(pass),
      lanes_(survey.layout.lanes),
      readable_(parameters.ledger()) {
  if (survey.layout.outside_local_bytes != 0) {
    const Number group = Number(module_, spv::BuiltIn::WorkgroupId).wide();
    const Number place(module_, spv::BuiltIn::LocalInvocationIndex);
    outside_locals_ =
        parameters.next_u64() + group * (survey.layout.outside_local_bytes * survey.layout.group) + place * 4;
  } else if (kernel.local_words != 0) {
    locals_ = module_.list(spv::StorageClass::Function, ir::Type::u32, kernel.local_words);
  }
  for (const ir::Buffer& input : kernel.inputs) inputs_.emplace_back(parameters.next_u64(), input);
  for (const std::uint32_t input : windowed)
    windows_.try_emplace(input, parameters, kernel.inputs[input], kernel.cell_type());
  for (const ir::Buffer& output : kernel.outputs) {
    const bool is_gathered = lanes_ > 1 && pass == Pass::run && !output.addressed;
    for (std::uint32_t k = 0; is_gathered && k < lanes_ * output.width; ++k) {
      to_store_[outputs_.size()].push_back(module_.variable(output.bits_type()));
    }
    outputs_.emplace_back(parameters.next_u64(), output);
  }
}

void Storage::start_lanes(Number first) {
  if (!survey_.loads_early) return;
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

void Storage::end_stack() {
  for (const auto& [cell, values] : stack_stores_) cell.store(values);
  stack_stores_.clear();
}

Id Storage::load_own(const Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane,
                     LoadedCells& loaded) {
  const std::uint64_t input = instruction.immediate;
  const std::uint32_t component = word(*scope.constant(instruction.operands[0]));
  if (survey_.loads_early) return own_cells_.at(input).load(lane * inputs_[input].width() + component);
  const LoadedCells::key_type key{input, element.id(), 0};
  if (!loaded.contains(key)) loaded.emplace(key, inputs_[input].run(element));
  return loaded.at(key).load(component);
}

void Storage::load(const Instruction& instruction, Scope& scope, LoadedCells& loaded) const {
  const ir::Values& place = instruction.operands;
  const auto found = windows_.find(instruction.immediate);
  const Window* window = found == windows_.end() ? nullptr : &found->second;
  const Array& array = window != nullptr ? window->array() : inputs_[instruction.immediate];
  const ir::Bits component = scope.constant(place[2]).value_or(array.width());
  if (component >= array.width() && window == nullptr)
    return scope.define(instruction.result(), load_if_valid(array, place, scope));

  const Number cell = scope.number(place[0]);
  const Id valid = scope.id(place[1]);
  if (component >= array.width()) {
    const Window::Found at = window->find(cell, valid);
    return scope.define(
        instruction.result(),
        load_if_valid(array, array.address(at.cell, scope.number(place[2])), at.valid, readable_));
  }

  const auto whole_cell = [&] {
    if (window != nullptr) {
      const Window::Found at = window->find(cell, valid);
      return array.run_or_zeros(at.cell, at.valid, false);
    }
    if (scope.constant(place[1]) != ir::Bits{1})
      return array.run_or_zeros(cell, valid, scope.is_static(place[1]));
    // Neighbouring cells then share one address. A valid cell is below 2^31, so the sum did not overflow.
    const auto [base, added] = scope.offset(place[0]);
    if (cell.type() != ir::Type::u32) return array.run(cell);
    return array.run(Number(module_, ir::Type::u32, base).sign_extended() + added);
  };
  const LoadedCells::key_type key{instruction.immediate, cell.id(), valid};
  if (!loaded.contains(key)) loaded.emplace(key, whole_cell());
  scope.define_loaded(instruction.result(), loaded.at(key).load(word(component)));
}

void Storage::store(const Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane) {
  if (pass_ == Pass::write) return;
  const Words values = scope.ids(instruction.operands);
  if (survey_.layout.stack != 0)
    return static_cast<void>(
        stack_stores_.emplace_back(outputs_[instruction.immediate].run(element), values));
  if (lanes_ == 1) return outputs_[instruction.immediate].run(element).store(values);
  const std::vector<Variable>& variables = to_store_.at(instruction.immediate);
  for (std::size_t k = 0; k < values.size(); ++k) module_.set(variables[lane * values.size() + k], values[k]);
}

Id Storage::fetch(const Instruction& instruction, const Scope& scope) const {
  const ir::Values& place = instruction.operands;
  const Array& array = outputs_[instruction.immediate];
  return load_if_valid(array, array.address(scope.number(place[0]), scope.number(place[2])),
                       scope.id(place[1]), readable_);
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

// Word by word, so that neighbours at the same index share their cache lines.
Run Storage::outside_local(Number index) const {
  return {*outside_locals_ + index * (std::uint64_t{4} * survey_.layout.group), 4, 1};
}

Id Storage::get_local(const Instruction& instruction, const Scope& scope) const {
  const ir::Value valid = instruction.operands[1];
  const Number index = scope.where(valid, scope.list_index(instruction.operands[0]));
  const Id bits = outside_locals_ ? outside_local(index).load(0)
                                  : module_.emit(OpLoad, ir::Type::u32, {module_.item(locals_, index.id())});
  return scope.where(valid, {module_, ir::Type::u32, bits}).id();
}

void Storage::set_local(const Instruction& instruction, const Scope& scope) const {
  const Number index = scope.list_index(instruction.operands[0]);
  const Id bits = scope.id(instruction.operands[2]);
  scope.where(instruction.operands[1], [&] {
    outside_locals_ ? outside_local(index).store({bits})
                    : module_.effect(OpStore, {module_.item(locals_, index.id()), bits});
  });
}

}  // namespace bridle::spirv
