// Matches a caller's arguments to a kernel's declarations, and works out every shape. It reads no array.
#pragma once

#include "backend/backend.hpp"
#include "base/source.hpp"
#include "ir/kernel.hpp"

#include <bridle/arguments.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bridle::runtime {

/// What the caller gave for one Field of an array or a collector.
struct BoundField {
  const ArrayView* input = nullptr;
  const MutableView* output = nullptr;
  bool input_is_copied = false;  ///< For its type, its layout, or an output that overlaps it.
  bool output_is_plain = false;
};

struct BoundArray {
  std::vector<BoundField> fields;
  std::optional<Shape> shape;  ///< As the kernel sees it, without its Fields' own axes.
  std::optional<Shape> sizes;  ///< The last of its axes: those of a row or a table.
};

struct Survey;

/// Points into the Arguments. What depends on something that was not given is absent.
struct Binding {
  std::vector<BoundArray> arrays;                            ///< By Kernel::declared.
  std::vector<std::optional<std::vector<ir::Bits>>> params;  ///< By Kernel::params.
  std::vector<std::optional<ir::Bits>> arguments;
  std::vector<std::string> missing;  ///< Fields of inputs and inouts, and of params with no default.

  std::optional<Shape> domain;
  std::optional<std::uint64_t> elements;
  std::optional<Rows> rows;
  /// Set if other machines run the other elements. The work below is then the portion's, and its results are
  /// those that split/split.hpp describes.
  std::optional<backend::Range> portion;

  std::optional<std::uint64_t> counted_worst_case;  ///< What a backend may count for one element.
  std::optional<std::uint64_t> element_worst_case;  ///< With its rows.
  std::optional<std::uint64_t> fixed_work;          ///< For rows and tables, which no backend counts.
  std::optional<std::uint64_t> worst_case;
  std::uint64_t element_emitted_bytes = 0;  ///< In the worst case; 0 if that is not known.
  backend::Variant variant;

  std::shared_ptr<const Survey> survey;  ///< Of a pipeline.
};

/// Throws `bad_input` for what is given wrongly, but not for what is left out. The `unknown` params count as
/// left out even if they have a default.
Binding bind(const ir::Kernel& kernel, const Source& source, const Arguments& arguments,
             std::span<const std::string> unknown = {});

/// For a complete binding. Throws `bad_input` if the portion is not in its domain.
void confine_to_portion(const ir::Kernel& kernel, const Source& source, backend::Range portion,
                        Binding& binding);

/// Those that run here: none, if the domain is not known.
inline backend::Range own_elements(const Binding& binding) {
  return binding.portion.value_or(backend::Range{0, binding.elements.value_or(0)});
}

/// What is not known yet is taken to be as it usually is.
backend::Variant variant_of(const ir::Kernel& kernel, const Binding& binding);

inline bool has_domain_shape(Declaration::Kind kind) {
  return kind == Declaration::Kind::output || kind == Declaration::Kind::inout ||
         kind == Declaration::Kind::scan;
}

/// Whether only the binding's `rows` of this result come back.
inline bool is_cut(const Declaration& declared, const BoundArray& array, const Binding& binding) {
  return binding.rows && has_domain_shape(declared.kind) && array.fields[0].output == nullptr;
}

/// Of a result as the caller gets it, without its Fields' own axes.
std::optional<Shape> delivered_shape(const Declaration& declared, const BoundArray& array,
                                     const Binding& binding);

/// The stored values in one row, or in a whole table.
std::optional<std::uint64_t> sized_values(const ir::Declared& declared, const BoundArray& array);

/// Throws `bad_input` for what is left out.
void require_complete(const Binding& binding);

}  // namespace bridle::runtime
