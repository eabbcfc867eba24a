// A kernel: its code, and what it needs from a run.
#pragma once

#include "base/source.hpp"
#include "ir/function.hpp"

#include <bridle/kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bridle::ir {

/// The type that a stored value reads as.
constexpr Type read_type(DataType stored) {
  using enum Type;
  constexpr Type types[] = {boolean, i32, i32, i32, i32, i32, u32, i64, u64, f32, f32, f64};
  return types[static_cast<std::size_t>(stored)];
}

constexpr DataType stored_type(Type type) {
  using enum DataType;
  constexpr DataType types[] = {boolean, i32, u32, i64, u64, f32, f64};
  return types[static_cast<std::size_t>(type)];
}

/// How two words of a collector become one. Each is associative but for rounding.
enum class Combine : std::uint8_t {
  add,        ///< u64, f32 or f64.
  multiply,   ///< Likewise. Its identity is 1; every other's is all zero bits.
  max,        ///< u32 or u64: the keys of collect/keys.hpp.
  first_max,  ///< Pairs of u64: the pair with the larger first word, or on a tie, the larger second.
  /// u64 words, read as signed. Where a sum overflows upwards, 1 is added in the same way to the word two
  /// further on, and where downwards, -1. That word is always in the same cell.
  add_carrying,
};

/// A reduction, a scatter's table, or a scan. Each word of a cell, or each pair, combines by itself.
struct Collector {
  std::string name;
  Combine combine = Combine::add;
  Type type = Type::u64;    ///< Of a word.
  std::uint32_t width = 1;  ///< The words in a cell.
};

inline std::uint64_t cell_bytes(const Collector& collector) {
  return std::uint64_t{collector.width} * width(collector.type) / 8;
}

/// A packed array of cells, each of `width` stored values. A record has one for each field. The number of a
/// cell fits Kernel::cell_type, but its product with the width may not.
struct Buffer {
  std::string name;
  DataType type = DataType::f32;
  std::uint32_t width = 1;

  /// An input that is a table of constants: its bytes.
  std::vector<std::byte> constant;
  /// An input that holds the values of this one of Kernel::params.
  std::optional<std::uint32_t> param;

  /// An output that has `fetch` and `put` and no `store`. No two elements touch one of its cells. The others
  /// have a cell for each element.
  bool addressed = false;
  bool preloaded = false;  ///< An addressed `inout`.
  /// Any other `inout`: the input that holds its first values, and is read only by `load_own`.
  std::optional<std::uint32_t> twin;
  /// An output in which the elements store a scan's leaves.
  std::optional<Collector> scan;

  /// The bytes of one stored value.
  unsigned stride() const { return static_cast<unsigned>(size_of(type)); }
  std::uint64_t cell_bytes() const { return std::uint64_t{stride()} * width; }
  Type bits_type() const { return stride() == 8 ? Type::u64 : Type::u32; }
};

/// Of one value that is emitted.
inline std::uint64_t row_bytes(const std::vector<Buffer>& columns) {
  std::uint64_t bytes = 0;
  for (const Buffer& column : columns) bytes += column.cell_bytes();
  return bytes;
}

/// One Field of a param. Its values are bits of read_type(field.type), in C order.
struct Param {
  Field field;
  std::vector<Bits> default_value;  ///< Each of these is empty if the source has none.
  std::vector<Bits> least;
  std::vector<Bits> most;
  std::uint32_t table =
      0;  ///< Its place among the inputs, if it is long enough to have one. Only for lowering.
};

enum class Edge : std::uint8_t { fault, clamp, wrap, zero };
enum class Fold : std::uint8_t { sum, prod, min, max, argmin, argmax };

/// What the source declares. Field k is at `first + k` in the Kernel's list for its kind: `inputs`, `params`,
/// `outputs` (an output, inout or scan), `reductions` or `tables`. An emit's are the columns of
/// `emitters[first]`.
struct Declared : Declaration {
  Span span;
  std::uint32_t first = 0;
  /// In what Kernel::sizes yields: the length of a row, or of each axis of a scatter.
  std::vector<std::uint32_t> sizes;

  unsigned rank = 0;            ///< How many indices the kernel gives an input, if ever more than one.
  bool read_at_own = false;     ///< An input that is read at the own index.
  bool read_elsewhere = false;  ///< And at any other.

  Fold fold = Fold::sum;   ///< Of a reduce, scatter or scan.
  Type added = Type::f32;  ///< The type of each lane that is added to it.
};

/// A number that is fixed for a run. All but a param are of Kernel::index_type. The shape of a declaration is
/// the one that the kernel sees, without its Fields' own axes.
struct Argument {
  enum class Kind : std::uint8_t {
    param,   ///< Value `axis` of params[index].
    length,  ///< Of declared[index].
    dim,     ///< Of declared[index], on `axis`.
    extent,  ///< Of the domain, on `axis`.
    size,    ///< Yield `index` of Kernel::sizes.
  };
  Kind kind;
  std::uint32_t index = 0;
  std::uint32_t axis = 0;
  Span span;  ///< Of its first use.
};

/// A place in the source where an element can fault. An indexing has one for each axis, in a row.
struct Site {
  enum class Kind : std::uint8_t { read, write, loop, host };
  Kind kind;
  Span span;
  Span array;                         ///< The text of what is indexed.
  std::optional<std::uint32_t> axis;  ///< Absent for a single index.
  Type index_type = Type::i32;
  /// With any but `fault`, no index faults: it is moved inside, or with `zero`, or on an empty axis, the
  /// place is not valid. A wrapped index is its true value modulo the length, from 0 up.
  Edge edge = Edge::fault;
  /// If this reads an input at the own index: that input, or its first field.
  std::optional<std::uint32_t> own_input;
  bool default_limit = false;  ///< A loop that needs a limit and names none.
};

struct Host;

/// One call of a host function, once helpers are inlined.
struct HostCall {
  /// Where an argument's values lie: in the op's operands from `first`, in the element's own memory from that
  /// word, or in the whole of that input.
  struct Passed {
    enum class Place : std::uint8_t { operands, locals, input };
    Place place;
    std::uint32_t first;
    std::uint32_t count = 0;
  };

  std::shared_ptr<const Host> function;
  std::uint32_t site;
  std::vector<Passed> arguments;
  std::uint32_t operands = 0;
  std::uint32_t results = 0;  ///< Without the one that tells of a failure.
};

struct LibraryFunction {
  std::string name;
  Function function;
};
using Library = std::vector<LibraryFunction>;

struct Kernel {
  unsigned axes = 1;            ///< The entry's indices.
  Type index_type = Type::i32;  ///< Or i64. No domain, array or table has more cells than it can count.

  // What backends see.
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  std::vector<Collector> reductions;
  std::vector<Collector> tables;
  std::vector<std::vector<Buffer>> emitters;  ///< The columns of each.
  std::uint32_t local_words = 0;              ///< Each element's own memory, in u32s: at most 2^14.
  std::vector<Site> sites;
  std::vector<HostCall> host_calls;
  Library library;  ///< The built-ins that are written in Bridle, as far as this kernel calls them.
  Function entry;
  std::uint64_t inlined_size = 0;  ///< The body's weight, with the library inlined.
  /// A hash of all that its code was made from. If it is empty, nothing of the kernel is cached.
  std::string fingerprint;

  // What binding sees.
  std::vector<Declared> declared;  ///< In the order of the source.
  std::vector<Param> params;
  std::vector<Argument> arguments;
  /// Yields values of its prologue, of any integer type. The first `domain_axes` are the kernel's own domain,
  /// and depend only on params, inputs and inouts. The others may depend on the domain, but not on a size.
  Function sizes;
  std::vector<Span> size_spans;
  unsigned domain_axes = 0;

  Type cell_type() const { return unsigned_like(index_type); }
};

/// Sums `measure` over the entry's instructions, with the library inlined.
std::uint64_t measure_inlined(const Kernel& kernel, std::size_t (*measure)(const Instruction&));

}  // namespace bridle::ir
