// A kernel: its code, and what it needs from a run.
#pragma once

#include "base/source.hpp"
#include "ir/function.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle::ir {

struct Buffer {
  std::string name;
  Type type;
  Span span;
  unsigned rank = 0;            ///< How many indices the kernel gives it, if ever more than one.
  bool read_at_own = false;     ///< Read at the own index.
  bool read_elsewhere = false;  ///< Read at any other.

  /// The bytes of one stored value.
  unsigned stride() const { return type == Type::boolean ? 1 : width(type) / 8; }
};

struct Param {
  std::string name;
  Type type;
  Span span;
  std::optional<Bits> default_value;
};

/// A number that is fixed for a run.
struct Argument {
  enum class Kind : std::uint8_t {
    param,     ///< Params[index].
    length,    ///< Of inputs[index].
    dim,       ///< Of inputs[index], on `axis`.
    extent,    ///< Of the domain, on `axis`.
    elements,  ///< In the domain.
  };
  Kind kind;
  std::uint32_t index = 0;
  std::uint32_t axis = 0;
  Span span;  ///< Of its first use.
};

/// A place in the source where an element can fault. A read has one for each axis, in a row.
struct Site {
  enum class Kind : std::uint8_t { read, loop };
  Kind kind;
  Span span;
  std::uint32_t input = 0;
  std::optional<std::uint32_t> axis;  ///< Absent for a flat index.
  bool signed_index = true;
  bool own_index = false;
  bool default_limit = false;  ///< A loop that needs a limit and names none.
};

struct LibraryFunction {
  std::string name;
  Function function;
};
using Library = std::vector<LibraryFunction>;

struct Kernel {
  unsigned axes = 1;  ///< The entry's indices.
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  std::vector<Param> params;
  std::vector<Argument> arguments;
  std::vector<Site> sites;
  Library library;  ///< The built-ins that are written in Bridle, as far as this kernel calls them.
  Function entry;
  std::uint64_t inlined_size = 0;  ///< The body's weight, with the library inlined.
};

}  // namespace bridle::ir
