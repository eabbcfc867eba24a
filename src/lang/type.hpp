// The language's types, and how each comes apart into the scalars that the IR has.
#pragma once

#include "base/limits.hpp"
#include "base/source.hpp"
#include "ir/kernel.hpp"

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bridle::lang {

/// Equal types are one object.
struct Type {
  enum class Kind : std::uint8_t { scalar, vector, matrix, array, record };
  struct Field {
    std::string_view name;
    const Type* type;
    std::uint32_t first_column = 0;
  };

  Kind kind = Kind::scalar;
  std::string_view word;            ///< Its name, unless it is an array.
  DataType stored = DataType::f32;  ///< Of its scalars, unless it holds a record.
  const Type* item = nullptr;       ///< What indexing gives: a matrix's is a column.
  const Type* inside = nullptr;     ///< Of an array: see `innermost`.
  std::uint32_t length = 0;
  std::vector<Field> fields;
  std::map<std::string_view, std::uint32_t> field_numbers;

  std::uint32_t values = 1;  ///< Its scalars.
  std::uint32_t columns = 1;
  std::uint32_t all_fields = 0;  ///< Those of the records in it too: what a walk over its columns visits.
  std::uint32_t bytes = 0;
  unsigned depth = 0;
  std::size_t longest_path = 0;  ///< In bytes, of the dotted name of a field.

  bool is_scalar() const { return kind == Kind::scalar; }
  /// Whether operators work on its lanes.
  bool is_geometric() const { return kind == Kind::vector || kind == Kind::matrix; }
  /// What its scalars read as, unless it holds a record.
  ir::Type lane() const { return ir::read_type(stored); }
  /// What is inside all of its arrays.
  const Type* innermost() const { return kind == Kind::array ? inside : this; }
};

std::string name(const Type* type);
/// With commas between them, and `_` for a null.
std::string names(const std::vector<const Type*>& types);
/// "an i32", "a vec3".
std::string a_value_of(const Type* type);

const Type* scalar(DataType stored);
inline const Type* scalar(ir::Type type) { return scalar(ir::stored_type(type)); }
const Type* vector_type(std::uint32_t length);
/// A built-in type, or null.
const Type* find_type(std::string_view name);
/// The number of a record's field. Throws Mistake, at `span`, if it has none of that name.
std::uint32_t find_field(const Type* record, std::string_view name, Span span);

/// The scalars of one field, in C order over all the arrays and vectors around and in it. A value is its
/// columns, one after another.
struct Column {
  /// Up to here, choosing among SSA values is cheaper than reaching into memory.
  static constexpr std::uint32_t most_held = 16;

  DataType stored;
  std::uint32_t count;

  ir::Type type() const { return ir::read_type(stored); }
  bool is_held() const { return count <= most_held; }
  /// The operands that stand for it: one for each scalar, or one for its memory.
  std::uint32_t slots() const { return is_held() ? count : 1; }
};

std::vector<Column> columns_of(const Type* type);
std::uint32_t slots_of(const Type* type);
/// Each column as a caller sees it.
std::vector<bridle::Field> fields_of(const Type* type, std::string name);

/// Owns arrays and records. Its methods throw Mistake, at `span`, for one that is too large.
class Types {
 public:
  explicit Types(const Limits& limits) : limits_(limits) {}

  const Type* array(const Type* item, std::uint64_t length, Span span);
  const Type* record(std::string_view name, std::vector<Type::Field> fields, Span span);

  /// A scalar, or arrays of one, with `lane` in its place. Any other type is given back.
  const Type* with_lane(const Type* type, DataType lane, Span span);
  /// With a storage type widened. A record's fields keep theirs.
  const Type* as_read(const Type* type, Span span) {
    return with_lane(type, ir::stored_type(type->lane()), span);
  }

 private:
  void require_within_limits(std::uint64_t bytes, unsigned depth, Span span) const;

  const Limits& limits_;
  std::map<std::pair<const Type*, std::uint64_t>, Type> arrays_;
  std::deque<Type> records_;
};

}  // namespace bridle::lang
