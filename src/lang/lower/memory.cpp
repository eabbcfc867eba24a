#include "lang/lower/memory.hpp"

#include "ir/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace bridle::lang {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;

constexpr ir::Type u32 = ir::Type::u32;
constexpr ir::Type u64 = ir::Type::u64;

std::uint32_t words_in(ir::Type type) { return width(type) == 64 ? 2 : 1; }
bool is_narrow_signed(DataType stored) { return stored == DataType::i8 || stored == DataType::i16; }
int bits_in(DataType stored) { return static_cast<int>(8 * size_of(stored)); }

}  // namespace

Value Memory::argument(ir::Type type, const ir::Argument& argument) {
  const auto [entry, is_new] = arguments_.try_emplace({argument.kind, argument.index, argument.axis});
  if (is_new) {
    entry->second = builder_.emit(Op::argument, type, {}, kernel_.arguments.size());
    kernel_.arguments.push_back(argument);
  }
  return entry->second;
}

Area Memory::allocate(const Column& column, Span span) {
  const Area area{Area::Kind::local, Area::Hold::fresh, top_};
  top_ += column.count * words_in(column.type());
  if (top_ * sizeof(std::uint32_t) > effort_.limits.local_bytes) {
    throw Mistake{span,
                  fmt::format("with this, an element's arrays take {} bytes, and the most allowed is {}",
                              top_ * sizeof(std::uint32_t), effort_.limits.local_bytes),
                  "make fewer copies, or keep large data in the rows of an `output`"};
  }
  kernel_.local_words = std::max(kernel_.local_words, top_);
  return area;
}

Area Memory::constant(const typed::Pattern& pattern, const Column& column) {
  const auto [entry, is_new] =
      constant_numbers_.try_emplace({pattern.get(), column.count, column.type()}, constants_.size());
  if (is_new) constants_.push_back({pattern, column});
  return {Area::Kind::constant, Area::Hold::frozen, entry->second};
}

std::uint32_t Memory::table_for(Constant& constant) {
  if (constant.table) return *constant.table;
  constant.table = kernel_.inputs.size();
  ir::Buffer& table = kernel_.inputs.emplace_back(
      ir::Buffer{"a constant table", ir::stored_type(constant.column.type()), constant.column.count});
  table.constant.resize(table.cell_bytes());
  const std::vector<ir::Bits>& pattern = *constant.pattern;
  for (std::size_t k = 0; k < table.width; ++k)
    std::memcpy(&table.constant[k * table.stride()], &pattern[k % pattern.size()], table.stride());
  effort_.spend(table.width, {builder_.place(), builder_.place()});
  return *constant.table;
}

Value Memory::load_input(std::uint32_t input, const Run& run, Value component) {
  const ir::Buffer& buffer = kernel_.inputs[input];
  const Value cell = builder_.convert(kernel_.cell_type(), run.cell);
  return decode(buffer.type,
                builder_.emit(Op::load, buffer.bits_type(), {cell, run.valid, component}, input));
}

Value Memory::local_word(const Run& run, Value component, std::uint32_t half) {
  const Term at(builder_, component);
  return ((words_in(run.type) == 2 ? at + at : at) + at.pattern(run.area.index + half)).value();
}

Value Memory::load(const Run& run, Value offset) {
  const Value component = builder_.emit(Op::add, {run.first, offset});
  const std::optional<ir::Bits> known = builder_.function().constant(component);
  const auto if_valid = [&](Value value) {
    return builder_.select(run.valid, value, builder_.constant(run.type, 0));
  };
  const std::uint32_t index = run.area.index;
  switch (run.area.kind) {
    case Area::Kind::local: {
      const auto half = [&](std::uint32_t k) {
        return Term(builder_,
                    builder_.effect(Op::get_local, {local_word(run, component, k), run.valid}, 0, {u32})[0]);
      };
      const Term low = half(0);
      if (run.type == ir::Type::boolean) return low.to(run.type).value();
      if (words_in(run.type) == 1) return low.as(run.type).value();
      const Term high = half(1).to(u64);
      return (low.to(u64) | (high << high.pattern(32))).as(run.type).value();
    }
    case Area::Kind::constant: {
      const std::vector<ir::Bits>& pattern = *constants_[index].pattern;
      if (!known && pattern.size() > 1) return load_input(table_for(constants_[index]), run, component);
      return if_valid(builder_.constant(run.type, pattern[known.value_or(0) % pattern.size()]));
    }
    case Area::Kind::param: {
      if (known && builder_.is(run.valid, 1))
        return argument(run.type, {ir::Argument::Kind::param, index, static_cast<std::uint32_t>(*known)});
      return load_input(kernel_.params[index].table, run, component);
    }
    case Area::Kind::input: return load_input(index, run, component);
    case Area::Kind::output: break;
  }
  const ir::Buffer& output = kernel_.outputs[index];
  return decode(output.type,
                builder_.effect(Op::fetch, {run.cell, run.valid, component}, index, {output.bits_type()})[0]);
}

void Memory::store(const Run& run, Value offset, Value value) {
  const Value component = builder_.emit(Op::add, {run.first, offset});
  if (run.area.kind == Area::Kind::output) {
    const Value bits = encode(kernel_.outputs[run.area.index].type, value);
    return builder_.effect(Op::put, {run.cell, run.valid, component, bits}, run.area.index);
  }
  const Term whole(builder_, value);
  const Term bits = run.type == ir::Type::boolean ? whole.to(u32) : whole.bits();
  for (std::uint32_t half = 0; half < words_in(run.type); ++half) {
    const Term part = half == 0 ? bits : bits >> bits.pattern(32);
    builder_.effect(Op::set_local, {local_word(run, component, half), run.valid, part.to(u32).value()});
  }
}

void Memory::for_each_offset(std::uint32_t count, const std::function<void(Value)>& turn) {
  builder_.open();
  const Value offset = builder_.add_param(u32);
  builder_.effect(Op::exit_if, {builder_.emit(Op::le, {word(count), offset})});
  turn(offset);
  builder_.loop({word(0)}, builder_.close({builder_.emit(Op::add, {offset, word(1)})}));
}

void Memory::copy(const Run& to, const Run& from, std::uint32_t count) {
  for_each_offset(count, [&](Value offset) { store(to, offset, load(from, offset)); });
}

Value Memory::encode(DataType stored, Value value) {
  if (stored == DataType::f16) return builder_.emit(Op::to_half, u32, {value});
  const ir::Type bits = size_of(stored) == 8 ? u64 : u32;
  return is_float(value.type) ? builder_.emit(Op::to_bits, bits, {value}) : builder_.convert(bits, value);
}

Value Memory::decode(DataType stored, Value bits) {
  const ir::Type type = ir::read_type(stored);
  if (is_float(type))
    return builder_.emit(stored == DataType::f16 ? Op::from_half : Op::from_bits, type, {bits});
  const Term value = Term(builder_, bits).to(type);
  if (!is_narrow_signed(stored)) return value.value();
  const Term spare = value.pattern(32 - bits_in(stored));
  return ((value << spare) >> spare).value();
}

Value Memory::narrow(DataType stored, Value value) {
  if (stored == ir::stored_type(value.type)) return value;
  if (stored == DataType::f16) return decode(stored, encode(stored, value));
  const Term wide(builder_, value);
  const int values = 1 << bits_in(stored);
  const int least = is_narrow_signed(stored) ? -values / 2 : 0;
  return wide.apply(Op::max, wide.number(least)).apply(Op::min, wide.number(least + values - 1)).value();
}

}  // namespace bridle::lang
