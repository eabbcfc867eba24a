#include "lang/type.hpp"

#include "base/saturating.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace bridle::lang {
namespace {

constexpr std::size_t scalar_count = static_cast<std::size_t>(DataType::f64) + 1;

Type repeated(Type::Kind kind, std::string_view word, const Type* item, std::uint32_t length) {
  return {.kind = kind,
          .word = word,
          .stored = item->stored,
          .item = item,
          .inside = item->innermost(),
          .length = length,
          .values = item->values * length,
          .columns = item->columns,
          .all_fields = item->all_fields,
          .bytes = item->bytes * length,
          .depth = item->depth + 1,
          .longest_path = item->longest_path};
}

// The scalars in DataType's order, then the vectors and the matrices.
struct BuiltinTypes : std::array<Type, scalar_count + 5> {
  BuiltinTypes() {
    Type* next = data();
    for (std::size_t k = 0; k < scalar_count; ++k) {
      const auto stored = static_cast<DataType>(k);
      *next++ = {
          .word = name(stored), .stored = stored, .bytes = static_cast<std::uint32_t>(size_of(stored))};
    }
    const Type* real = &at(static_cast<std::size_t>(DataType::f32));
    *next++ = repeated(Type::Kind::vector, "vec2", real, 2);
    *next++ = repeated(Type::Kind::vector, "vec3", real, 3);
    *next++ = repeated(Type::Kind::vector, "vec4", real, 4);
    *next++ = repeated(Type::Kind::matrix, "mat3", &at(scalar_count + 1), 3);
    *next = repeated(Type::Kind::matrix, "mat4", &at(scalar_count + 2), 4);
  }
};

const BuiltinTypes& builtin_types() {
  static const BuiltinTypes types;
  return types;
}

void add_columns(const Type* type, std::uint32_t copies, std::vector<Column>& columns) {
  const Type* inner = type->innermost();
  if (inner->kind != Type::Kind::record) return columns.push_back({type->stored, type->values * copies});
  for (const Type::Field& field : inner->fields)
    add_columns(field.type, copies * (type->values / inner->values), columns);
}

void add_fields(const Type* type, std::string& name, Shape& shape, std::vector<bridle::Field>& fields) {
  const std::size_t letters = name.size();
  const std::size_t axes = shape.size();
  for (; type->item != nullptr; type = type->item) shape.push_back(type->length);
  if (type->is_scalar()) fields.push_back({name, type->stored, shape});
  for (const Type::Field& field : type->fields) {
    add_fields(field.type, name.append(".").append(field.name), shape, fields);
    name.resize(letters);
  }
  shape.resize(axes);
}

}  // namespace

std::string name(const Type* type) {
  return type->kind == Type::Kind::array ? fmt::format("[{}; {}]", name(type->item), type->length)
                                         : std::string(type->word);
}

std::string names(const std::vector<const Type*>& types) {
  std::string text;
  for (const Type* type : types) text += (text.empty() ? "" : ", ") + (type != nullptr ? name(type) : "_");
  return text;
}

std::string a_value_of(const Type* type) {
  if (type->kind == Type::Kind::array) return "an array " + name(type);
  if (type->kind == Type::Kind::record) return "a struct " + name(type);
  return (type->word[0] == 'i' || type->word[0] == 'f' ? "an " : "a ") + name(type);
}

const Type* scalar(DataType stored) { return &builtin_types()[static_cast<std::size_t>(stored)]; }
const Type* vector_type(std::uint32_t length) { return &builtin_types()[scalar_count + length - 2]; }

const Type* find_type(std::string_view name) {
  const auto* found = std::ranges::find(builtin_types(), name, &Type::word);
  return found == builtin_types().end() ? nullptr : found;
}

std::uint32_t find_field(const Type* record, std::string_view name, Span span) {
  if (const auto found = record->field_numbers.find(name); found != record->field_numbers.end())
    return found->second;
  std::vector<std::string_view> known(record->fields.size());
  std::ranges::transform(record->fields, known.begin(), &Type::Field::name);
  throw Mistake{span, fmt::format("{} has no field {}", ticked(record->word), ticked(name)),
                unknown_name_fix(name, known)};
}

std::vector<Column> columns_of(const Type* type) {
  std::vector<Column> columns;
  add_columns(type, 1, columns);
  return columns;
}

std::uint32_t slots_of(const Type* type) {
  if (type->columns == 1) return Column{type->stored, type->values}.slots();
  std::uint32_t slots = 0;
  for (const Column& column : columns_of(type)) slots += column.slots();
  return slots;
}

std::vector<bridle::Field> fields_of(const Type* type, std::string name) {
  std::vector<bridle::Field> fields;
  Shape shape;
  add_fields(type, name, shape, fields);
  return fields;
}

void Types::require_within_limits(std::uint64_t bytes, unsigned depth, Span span) const {
  if (bytes > limits_.local_bytes) {
    throw Mistake{
        span, fmt::format("this type takes {} bytes, and the most allowed is {}", bytes, limits_.local_bytes),
        "keep large data in an `input`, or in the rows of an `output`"};
  }
  if (depth >= limits_.nesting)
    throw Mistake{span, fmt::format("this type is nested more than {} deep", limits_.nesting)};
}

const Type* Types::array(const Type* item, std::uint64_t length, Span span) {
  require_within_limits(saturating_mul(item->bytes, length), item->depth, span);
  return &arrays_
              .try_emplace({item, length},
                           repeated(Type::Kind::array, {}, item, static_cast<std::uint32_t>(length)))
              .first->second;
}

const Type* Types::record(std::string_view name, std::vector<Type::Field> fields, Span span) {
  Type made{.kind = Type::Kind::record, .word = name, .values = 0, .columns = 0};
  for (Type::Field& field : fields) {
    require_within_limits(made.bytes + field.type->bytes, field.type->depth, span);
    made.field_numbers.emplace(field.name, made.field_numbers.size());
    field.first_column = made.columns;
    made.values += field.type->values;
    made.columns += field.type->columns;
    made.all_fields += 1 + field.type->all_fields;
    made.bytes += field.type->bytes;
    made.depth = std::max(made.depth, field.type->depth + 1);
    made.longest_path = std::max(made.longest_path, field.name.size() + 1 + field.type->longest_path);
  }
  made.fields = std::move(fields);
  return &records_.emplace_back(std::move(made));
}

const Type* Types::with_lane(const Type* type, DataType lane, Span span) {
  if (!type->innermost()->is_scalar() || type->stored == lane) return type;
  return type->is_scalar() ? scalar(lane) : array(with_lane(type->item, lane, span), type->length, span);
}

}  // namespace bridle::lang
