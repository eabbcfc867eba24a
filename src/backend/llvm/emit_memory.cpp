// Idle lanes hold rubbish, so a place is used only where its lane is active and it is valid, or where a test
// has shown that it is inside the array.
#include "backend/llvm/emit_memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>

namespace bridle::cpu {
namespace {

using ir::Instruction;
using llvm::Value;

template <class Source>
Place place_of(const Instruction& instruction, Source& source) {
  return {source.get(instruction.operands[0]), source.get(instruction.operands[1]),
          source.get(instruction.operands[2])};
}

Parts zero_unless(Group& group, const Parts& valid, const Parts& bits) {
  if (constant_in(valid) == 1U) return bits;
  return group.blend(valid, bits, {llvm::Constant::getNullValue(bits[0]->getType()->getScalarType())});
}

// In bytes, for an array of which a group takes `group_bytes`. The processors from before AVX-512 can wait
// for fewer lines at once, which all the arrays share.
std::uint64_t prefetch_distance(const Blueprint& blueprint, std::uint64_t group_bytes) {
  constexpr std::uint64_t far = 4096;
  constexpr std::uint64_t near = 2048;
  constexpr std::uint64_t least_groups = 3;
  if (blueprint.shape.extension != Extension::avx2) return far;
  const std::uint64_t arrays = blueprint.own_inputs.size() + blueprint.kernel.outputs.size();
  return std::max(std::bit_floor(near / std::max<std::uint64_t>(arrays, 1)), least_groups * group_bytes);
}

}  // namespace

// The processor's own prefetcher does not look far enough ahead for light kernels. A prefetch never faults.
void Memory::prefetch(const ir::Buffer& buffer, Value* start, Value* first_cell) {
  constexpr std::uint64_t most_lines = 16;
  const std::uint64_t bytes = buffer.cell_bytes() * group_.shape.lanes();
  if (bytes > most_lines * cache_line) return;
  const std::uint64_t ahead = prefetch_distance(frame_.blueprint, bytes);
  Value* first = Cells(group_, buffer).address(start, first_cell);
  for (std::uint64_t line = 0; line < bytes; line += cache_line) {
    // A read of data, into every cache.
    code_.CreateIntrinsic(
        llvm::Intrinsic::prefetch, {code_.getPtrTy()},
        {group_.member(first, ahead + line), code_.getInt32(0), code_.getInt32(3), code_.getInt32(1)});
  }
}

void Memory::begin_group(const Lines::Stretch* stretch, bool is_rough) {
  replay_.begin_group(is_rough);
  for (const std::size_t input : frame_.blueprint.own_inputs)
    prefetch(frame_.blueprint.kernel.inputs[input], frame_.address_in(frame_.layout.own_input(input)),
             frame_.offset);
  if (stretch != nullptr) prefetch_stencils();
  neighbours_ = stretch != nullptr ? find_neighbours(frame_.blueprint, *stretch) : Neighbours();
}

// A stencil's last read is usually its furthest, and the only one that no earlier element has made.
void Memory::prefetch_stencils() {
  std::map<std::size_t, Value*> last_cells;
  for (const Instruction& each : frame_.blueprint.function.body.code) {
    const std::optional<Line> line = each.op == ir::Op::load ? lines_.of(each.operands[0]) : std::nullopt;
    if (line && line->step == 1) last_cells[each.immediate] = line->first;
  }
  for (const auto& [input, cell] : last_cells)
    prefetch(frame_.blueprint.kernel.inputs[input], frame_.address_in(frame_.layout.input(input)), cell);
}

Parts Memory::load_own(const Instruction& instruction) {
  const ir::Buffer& buffer = frame_.blueprint.kernel.inputs[instruction.immediate];
  const Cells cells(group_, buffer);
  return cells.load_evenly(
      cells.address(frame_.address_in(frame_.layout.own_input(instruction.immediate)), frame_.offset),
      buffer.width, *frame_.values.function.constant(instruction.operands[0]));
}

Value* Memory::has_cells(std::size_t input, Value* first, std::uint64_t count) {
  Value* starts = code_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat,
                                              frame_.number_in(frame_.layout.input_cells(input)),
                                              code_.getInt64(count - 1));
  return code_.CreateICmpULT(code_.CreateZExt(first, code_.getInt64Ty()), starts);
}

Parts Memory::load(const Instruction& instruction) {
  const ir::Buffer& buffer = frame_.blueprint.kernel.inputs[instruction.immediate];
  const Place place = place_of(instruction, frame_.values);
  if (frame_.values.is_uniform(instruction.result()))
    return {
        Cells(group_, buffer).load_one(frame_.address_in(frame_.layout.input(instruction.immediate)), place)};

  const std::optional<std::uint64_t> component = constant_in(place.component);
  if (!component || *component >= buffer.width)
    return load_anywhere(group_, instruction.immediate, place, frame_.active, false);
  const std::optional<Line> line = lines_.of(instruction.operands[0]);
  if (line && line->step * buffer.width <= most_shuffled_step) return load_along(*line, instruction);
  return load_anywhere(group_, instruction.immediate, place, frame_.active,
                       !line && frame_.values.is_indexed(instruction.operands[0]));
}

// The vector at the group's edge stays a load.
Parts Memory::shifted(const Neighbour& neighbour, std::size_t input, Parts loaded) {
  const Cells cells(group_, frame_.blueprint.kernel.inputs[input]);
  const Parts row = cells.load_evenly(
      cells.address(frame_.address_in(frame_.layout.input(input)), lines_.of(neighbour.anchor)->first), 1, 0);
  const unsigned lanes = group_.shape.vector_lanes;
  const auto mask = llvm::createSequentialMask((lanes + neighbour.shift) % lanes, lanes, 0);
  for (std::size_t part = 0; part + 1 < row.size(); ++part)
    loaded[part + (neighbour.shift < 0 ? 1 : 0)] = code_.CreateShuffleVector(row[part], row[part + 1], mask);
  return loaded;
}

Parts Memory::load_along(const Line& line, const Instruction& instruction) {
  const std::size_t input = instruction.immediate;
  const ir::Buffer& buffer = frame_.blueprint.kernel.inputs[input];
  const Cells cells(group_, buffer);
  const std::uint64_t step = line.step * buffer.width;
  const std::uint64_t component = *frame_.values.function.constant(instruction.operands[2]);
  const std::optional<Line> valid = lines_.of(instruction.operands[1]);

  Value* plain = line.holds;
  if (valid) plain = lines_.both(plain, lines_.both(valid->holds, valid->first));
  // The cells that elements really read are there. Any others have to be checked.
  if (!valid || !frame_.is_converged() || line.step > 1)
    plain = lines_.both(
        plain, has_cells(input, line.first, std::max<std::uint64_t>(line.step * group_.shape.lanes(), 1)));

  Value* first = cells.address(frame_.address_in(frame_.layout.input(input)), line.first);
  const auto replay = [&] {
    Value* results = group_.scratch(Group::Scratch::results);
    replay_.run(frame_.active, frame_.first_element, [&] {
      Group& vector = replay_.vector();
      const Parts bits =
          load_anywhere(vector, input, place_of(instruction, replay_), replay_.active(), line.step == 1);
      Cells(vector, buffer.stride(), 1)
          .store(group_.at(vector.vector_type(cells.stored_type()), results, replay_.part()), bits);
    });
    return results;
  };

  Parts bits;
  if (plain == code_.getTrue()) {
    bits = cells.load_evenly(first, step, component);
    if (const auto found = neighbours_.find(&instruction); found != neighbours_.end())
      bits = shifted(found->second, input, bits);
  } else if (step == 1) {
    // Both ways end at one load, which can then become an operand of the instruction that uses it.
    const Parts source = group_.variable({first});
    group_.only_if(code_.CreateNot(plain), true, [&] { group_.write(source, {replay()}); });
    bits = cells.load_evenly(group_.read(source)[0], 1, 0);
  } else {
    const Parts loaded = group_.variable(group_.spread({group_.constant(buffer.bits_type(), 0)}));
    group_.either(
        code_.CreateNot(plain), true, [&] { group_.write(loaded, cells.load_evenly(replay(), 1, 0)); },
        [&] { group_.write(loaded, cells.load_evenly(first, step, component)); });
    bits = group_.read(loaded);
  }
  return valid ? bits : zero_unless(group_, frame_.values.get(instruction.operands[1]), bits);
}

Parts Memory::load_anywhere(Group& group, std::size_t input, const Place& place, const Mask& active,
                            bool often_consecutive) {
  const ir::Buffer& buffer = frame_.blueprint.kernel.inputs[input];
  const Cells cells(group, buffer);
  Value* start = frame_.address_in(frame_.layout.input(input));
  const auto gather = [&] { return cells.gather(start, place, group.where(active, place.valid)); };
  if (!often_consecutive || buffer.width > most_shuffled_step)
    return zero_unless(group, place.valid, gather());

  const Parts indices = group.spread(place.cell);
  Value* first = code_.CreateExtractElement(indices[0], std::uint64_t{0});
  const Parts expected = group.rising(first);
  Value* differences = llvm::Constant::getNullValue(expected[0]->getType());
  for (unsigned part = 0; part < group.shape.vectors; ++part)
    differences = code_.CreateOr(code_.CreateXor(indices[part], expected[part]), differences);
  const Parts loaded = group.variable(group.spread({group.constant(buffer.bits_type(), 0)}));
  group.either(
      code_.CreateAnd(code_.CreateIsNull(code_.CreateOrReduce(differences)),
                      has_cells(input, first, group.shape.lanes())),
      false,
      [&] {
        group.write(loaded, cells.load_evenly(cells.address(start, first), buffer.width,
                                              *constant_in(place.component)));
      },
      [&] { group.write(loaded, gather()); });
  return zero_unless(group, place.valid, group.read(loaded));
}

void Memory::store(const Instruction& instruction) {
  const ir::Buffer& buffer = frame_.blueprint.kernel.outputs[instruction.immediate];
  const Cells cells(group_, buffer);
  Value* first = cells.address(frame_.address_in(frame_.layout.output(instruction.immediate)), frame_.offset);
  if (frame_.blueprint.calls_host()) {
    first = code_.CreateSelect(code_.CreateICmpEQ(frame_.cut_end(), code_.getInt64(saturated)), first,
                               frame_.address_in(frame_.layout.spare_output(instruction.immediate)));
  }
  const auto store_all = [&](bool streams) {
    for (unsigned part = 0; part < group_.shape.vectors; ++part) {
      llvm::SmallVector<Value*, most_interleaved> components;
      for (const ir::Value operand : instruction.operands)
        components.push_back(group_.spread(frame_.values.get(operand))[part]);
      cells.store(cells.address(first, code_.getInt64(std::uint64_t{part} * group_.shape.vector_lanes)),
                  components, streams);
    }
  };
  if (!frame_.blueprint.can_stream(buffer)) return store_all(false);
  group_.either(
      code_.CreateIsNotNull(frame_.argument(Parameter::stream)), false, [&] { store_all(true); },
      [&] { store_all(false); });
}

Parts Memory::fetch(const Instruction& instruction) {
  const Place place = place_of(instruction, frame_.values);
  const Cells cells(group_, frame_.blueprint.kernel.outputs[instruction.immediate]);
  return zero_unless(group_, place.valid,
                     cells.gather(frame_.address_in(frame_.layout.output(instruction.immediate)), place,
                                  group_.where(frame_.active, place.valid)));
}

void Memory::put(const Instruction& instruction) {
  const Place place = place_of(instruction, frame_.values);
  const Cells cells(group_, frame_.blueprint.kernel.outputs[instruction.immediate]);
  Value* start = frame_.address_in(frame_.layout.output(instruction.immediate));
  const Parts offsets = cells.offsets(place);
  const Parts bits = frame_.values.get(instruction.operands[3]);
  Mask wanted = group_.where(frame_.active, place.valid);
  if (frame_.blueprint.calls_host()) {
    const Parts elements = group_.rising(frame_.first_element);
    const Parts end = group_.spread({frame_.cut_end()});
    wanted = group_.where(wanted, group_.each([&](unsigned part) {
      return group_.held(code_.CreateICmpULT(elements[part], end[part]));
    }));
  }
  cells.scatter(start, offsets, bits, wanted);
}

Parts Memory::local_offsets(const Parts& index) {
  const Parts lane = group_.rising(code_.getInt32(0));
  const Parts row_length = group_.spread({code_.getInt32(group_.shape.lanes())});
  return group_.each([&](unsigned part) {
    return code_.CreateAdd(code_.CreateMul(index[part], row_length[part]), lane[part]);
  });
}

// For a uniform index. There is a row past the last word's, which stands in for those that are not there.
Value* Memory::local_row(const Parts& index, const Parts& valid) {
  Value* row = index[0];
  if (constant_in(valid) != 1U)
    row = code_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, row,
                                      code_.getInt32(frame_.blueprint.kernel.local_words));
  return Cells(group_, 4, group_.shape.lanes()).address(frame_.address_in(frame_.layout.locals()), row);
}

Parts Memory::get_local(const Instruction& instruction) {
  const Parts index = frame_.values.get(instruction.operands[0]);
  const Parts valid = frame_.values.get(instruction.operands[1]);
  const Cells words(group_, 4, 1);
  if (is_uniform(index)) return zero_unless(group_, valid, words.load_evenly(local_row(index, valid), 1, 0));
  const Place place{local_offsets(index), valid, {code_.getInt32(0)}};
  return zero_unless(
      group_, valid,
      words.gather(frame_.address_in(frame_.layout.locals()), place, group_.where(frame_.active, valid)));
}

void Memory::set_local(const Instruction& instruction) {
  const Parts index = frame_.values.get(instruction.operands[0]);
  const Parts valid = frame_.values.get(instruction.operands[1]);
  Parts bits = group_.spread(frame_.values.get(instruction.operands[2]));
  const Mask wanted = group_.where(frame_.active, valid);
  const Cells words(group_, 4, 1);
  if (!is_uniform(index))
    return words.scatter(frame_.address_in(frame_.layout.locals()), local_offsets(index), bits, wanted);

  Value* row = local_row(index, valid);
  if (constant_in(valid) != 1U || !frame_.is_converged())
    bits = group_.blend(wanted.vectors, bits, words.load_evenly(row, 1, 0));
  for (unsigned part = 0; part < group_.shape.vectors; ++part)
    words.store(group_.at(bits[part]->getType(), row, part), bits[part]);
}

void Memory::fault(const Instruction& instruction) {
  const ir::Value condition = instruction.operands[0];
  const ir::Value detail = instruction.operands[1];
  const auto site = static_cast<std::uint32_t>(instruction.immediate);
  const auto whole_detail = [&] { return frame_.values.get(detail); };
  const std::optional<Line> line = lines_.of(condition);
  if (!line) {
    const auto [tested, holds] = frame_.values.as_test(condition);
    record(group_, group_.where(frame_.active, frame_.values.get(tested), holds), frame_.first_element, site,
           whole_detail);
  } else if (line->holds == code_.getTrue() && line->first == code_.getFalse()) {
    return;
  } else if (frame_.values.is_uniform(condition)) {
    group_.only_if(line->first, true,
                   [&] { record(group_, frame_.active, frame_.first_element, site, whole_detail); });
  } else {
    group_.only_if(code_.CreateOr(code_.CreateNot(line->holds), line->first), true, [&] {
      replay_.run(frame_.active, frame_.first_element, [&] {
        Group& vector = replay_.vector();
        record(vector, vector.where(replay_.active(), replay_.get(condition)), replay_.first_element(), site,
               [&] { return replay_.get(detail); });
      });
    });
  }
}

// Only a strictly lower element replaces the record, so an element's first fault stays.
void Memory::record(Group& group, const Mask& faulting, Value* first_element, std::uint32_t site,
                    llvm::function_ref<Parts()> detail) {
  group.only_if(group.any(faulting), true, [&] {
    const auto field = [&](std::size_t offset) {
      return group.member(frame_.argument(Parameter::outcome), offsetof(Outcome, fault) + offset);
    };
    Value* lane = code_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, faulting.bits, code_.getTrue());
    Value* element = code_.CreateAdd(first_element, lane);
    Value* lowest = code_.CreateLoad(code_.getInt64Ty(), field(offsetof(FaultRecord, element)));
    group.only_if(code_.CreateICmpULT(element, lowest), false, [&] {
      Value* in_lane = group.by_lane(detail(), Group::Scratch::values)(lane);
      code_.CreateStore(element, field(offsetof(FaultRecord, element)));
      code_.CreateStore(code_.getInt32(site), field(offsetof(FaultRecord, site)));
      code_.CreateStore(code_.CreateZExt(in_lane, code_.getInt64Ty()), field(offsetof(FaultRecord, detail)));
    });
  });
}

}  // namespace bridle::cpu
