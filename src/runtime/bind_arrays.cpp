#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/overlap.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using lang::ticked;

template <class View>
const View* find(const std::map<std::string, View, std::less<>>& given, const Field& field) {
  const auto found = given.find(field.name);
  return found == given.end() ? nullptr : &found->second;
}

class ArrayBinder {
 public:
  ArrayBinder(const ir::Kernel& kernel, const Arguments& given) : kernel_(kernel), given_(given) {}

  BoundArray bind(const ir::Declared& declared) {
    BoundArray array;
    for (const Field& field : declared.fields) {
      BoundField bound{find(given_.inputs, field), find(given_.outputs, field)};
      if (bound.input != nullptr) take_shape(declared, field, *bound.input, array);
      if (bound.output != nullptr) {
        const ArrayView view = read_only(*bound.output);
        take_shape(declared, field, view, array);
        claim(label_of(declared, field.name), view);
        bound.output_is_plain = is_plain(view);
      }
      if (!array.fields.empty() && (bound.output == nullptr) != (array.fields[0].output == nullptr)) {
        fail(Status::bad_input, "{} is given an array for some of its fields, but none for {}",
             label_of(declared, declared.name),
             ticked((bound.output == nullptr ? field : declared.fields[0]).name));
      }
      array.fields.push_back(bound);
    }
    if (declared.kind == Kind::input && declared.rank != 0 && array.shape &&
        array.shape->size() != declared.rank) {
      fail(Status::bad_input, "{} has the shape {}, but the kernel gives it {} indices",
           label_of(declared, declared.name), shape_text(*array.shape), declared.rank);
    }
    return array;
  }

  // Once every output is bound.
  bool needs_copy(const Field& field, const ArrayView& view) const {
    if (view.type != field.type || !is_plain(view)) return true;
    const Layout layout = layout_of(view);
    return std::ranges::any_of(written_,
                               [&](const auto& output) { return may_overlap(layout, output.second); });
  }

 private:
  void take_shape(const ir::Declared& declared, const Field& field, const ArrayView& view,
                  BoundArray& array) const {
    const Label label = label_of(declared, field.name);
    validate(view, label);
    if (declared.kind != Kind::input && view.type != field.type)
      fail(Status::bad_input, "{} is {}, but is given an array of {}", label, name(field.type),
           name(view.type));
    if (view.shape.size() < field.shape.size() ||
        !std::equal(field.shape.rbegin(), field.shape.rend(), view.shape.rbegin())) {
      fail(Status::bad_input, "{} has the shape {}, but its type needs one that ends in {}", label,
           shape_text(view.shape), shape_text(field.shape));
    }
    Shape shape(view.shape.begin(), view.shape.end() - std::ssize(field.shape));
    indexable_count(kernel_, shape, label);
    if (array.shape && array.shape != shape) {
      fail(Status::bad_input, "{} has the shape {}, but the rest of {} makes that {}", label,
           shape_text(view.shape), ticked(declared.name),
           shape_text(concatenated(*array.shape, field.shape)));
    }
    array.shape = std::move(shape);
  }

  void claim(const Label& label, const ArrayView& view) {
    Layout layout = layout_of(view);
    if (overlaps_itself(layout)) fail(Status::bad_input, "{} is given an array that overlaps itself", label);
    for (const auto& [other, claimed] : written_) {
      if (overlaps(layout, claimed)) fail(Status::bad_input, "{} overlaps {}", label, other);
    }
    written_.emplace_back(label, std::move(layout));
  }

  const ir::Kernel& kernel_;
  const Arguments& given_;
  std::vector<std::pair<Label, Layout>> written_;
};

}  // namespace

void bind_arrays(const ir::Kernel& kernel, const Arguments& given, Binding& binding) {
  ArrayBinder binder(kernel, given);
  binding.arrays.reserve(kernel.declared.size());
  for (const ir::Declared& declared : kernel.declared) binding.arrays.push_back(binder.bind(declared));
  for (std::size_t index = 0; index < kernel.declared.size(); ++index) {
    const ir::Declared& declared = kernel.declared[index];
    if (declared.kind != Kind::input && declared.kind != Kind::inout) continue;
    for (std::size_t k = 0; k < declared.fields.size(); ++k) {
      BoundField& bound = binding.arrays[index].fields[k];
      if (bound.input == nullptr && bound.output == nullptr)
        binding.missing.push_back(declared.fields[k].name);
      bound.input_is_copied = bound.input != nullptr && binder.needs_copy(declared.fields[k], *bound.input);
    }
  }
}

}  // namespace bridle::runtime
