#include "runtime/params.hpp"

#include "base/failure.hpp"
#include "ir/arithmetic.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/convert.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <cstring>

namespace bridle::runtime {
namespace {

using ir::Bits;
using ir::Type;

ArrayView view_of_held(const Array& array) { return array.view(); }

template <class T>
ArrayView view_of_held(const T& scalar) {
  return {&scalar, data_type_of<T>()};
}

std::vector<Bits> bits_of(const Field& field, const ParamValue& value, const Label& label) {
  const ArrayView view = view_of(value);
  if (view.shape != field.shape) {
    const auto describe = [](const Shape& shape) {
      return shape.empty() ? "a single value" : "values of the shape " + shape_text(shape);
    };
    fail(Status::bad_input, "{} takes {}, but is given {}", label, describe(field.shape),
         describe(view.shape));
  }
  const Type type = ir::read_type(field.type);
  const DataType read = ir::stored_type(type);
  std::vector<Bits> values(count_of(field.shape, {}));
  if (read == field.type) {
    convert(view, read, values.data(), label);
  } else {
    std::vector<Bits> stored(values.size());
    convert(view, field.type, stored.data(), label);
    convert({stored.data(), field.type, field.shape}, read, values.data(), label);
  }
  // They lie packed, and are spread out from the last.
  const auto* packed = reinterpret_cast<const std::byte*>(values.data());
  for (std::size_t k = values.size(); k-- > 0;) {
    Bits bits = 0;
    std::memcpy(&bits, packed + k * size_of(read), size_of(read));
    values[k] = bits;
    if (is_float(type)) values[k] = ir::compute(ir::Op::from_bits, unsigned_like(type), type, values[k]);
  }
  return values;
}

std::string text_of(Type type, Bits bits) {
  if (type == Type::f32) return fmt::format("{}", ir::unpack<float>(bits));
  if (type == Type::f64) return fmt::format("{}", ir::unpack<double>(bits));
  if (!is_signed(type)) return std::to_string(bits);
  return std::to_string(ir::unpack<std::int64_t>(ir::compute(ir::Op::convert, type, Type::i64, bits)));
}

void check_range(const ir::Param& param, std::span<const Bits> values, const Label& label) {
  const Type type = ir::read_type(param.field.type);
  const auto in_order = [&](Bits low, Bits high) {
    return type == Type::boolean ? low <= high : ir::compute(ir::Op::le, type, Type::boolean, low, high) != 0;
  };
  for (std::size_t k = 0; k < values.size(); ++k) {
    const auto refuse = [&](std::string_view end, Bits bound) {
      fail(Status::bad_input, "{} is {}{}, and the {} allowed is {}", label, text_of(type, values[k]),
           param.field.shape.empty() ? "" : fmt::format(" at index {}", k), end, text_of(type, bound));
    };
    if (!param.least.empty() && !in_order(param.least[k], values[k])) refuse("least", param.least[k]);
    if (!param.most.empty() && !in_order(values[k], param.most[k])) refuse("most", param.most[k]);
  }
}

}  // namespace

ArrayView view_of(const ParamValue& value) {
  return std::visit([](const auto& held) { return view_of_held(held); }, value);
}

void bind_params(const ir::Kernel& kernel, const Arguments& given, std::span<const std::string> unknown,
                 Binding& binding) {
  binding.params.reserve(kernel.params.size());
  for (const ir::Param& param : kernel.params) {
    const Label label{"the param", param.field.name};
    auto& values = binding.params.emplace_back();
    if (const auto found = given.params.find(param.field.name); found != given.params.end()) {
      values = bits_of(param.field, found->second, label);
    } else if (!param.default_value.empty() && std::ranges::count(unknown, param.field.name) == 0) {
      values = param.default_value;
    } else {
      binding.missing.push_back(param.field.name);
      continue;
    }
    check_range(param, *values, label);
  }
}

Array param_array(const Field& field, std::span<const Bits> values) {
  const DataType read = ir::stored_type(ir::read_type(field.type));
  const auto count = std::ssize(values);
  return Array::converted({values.data(), read, {count}, {sizeof(Bits)}}, read);
}

}  // namespace bridle::runtime
