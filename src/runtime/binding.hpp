// Matches a caller's arguments to a kernel's declarations, and works out the domain. It reads no array.
#pragma once

#include "backend/backend.hpp"
#include "base/source.hpp"
#include "ir/kernel.hpp"

#include <bridle/bridle.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle::runtime {

/// Points into the Arguments. What depends on something that was not given is absent.
struct Binding {
  std::vector<const ArrayView*> inputs;
  std::vector<const MutableView*> outputs;
  std::vector<std::optional<ir::Bits>> arguments;
  std::vector<std::string> missing;  ///< Inputs, and params with no default.

  std::optional<Shape> domain;
  std::optional<std::uint64_t> elements;
  std::optional<std::uint64_t> element_worst_case;
  std::optional<std::uint64_t> worst_case;
  backend::Variant variant;
};

/// Throws `bad_input` for what is given wrongly, but not for what is left out.
Binding bind(const ir::Kernel& kernel, const Source& source, const Arguments& arguments);

/// Throws `bad_input` for what is left out.
void require_complete(const Binding& binding);

DataType data_type(ir::Type type);

}  // namespace bridle::runtime
