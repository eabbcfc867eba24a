// The domain may depend on what was given, and the sizes of rows and tables on the domain.
#include "analysis/known_statics.hpp"
#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

using analysis::Known;
using Kind = Declaration::Kind;
using lang::ticked;

std::uint64_t longest(const ir::Kernel& kernel) { return sign_bit(kernel.index_type) - 1; }

Error::Facts wider_index_fix(const ir::Kernel& kernel) {
  if (kernel.index_type == ir::Type::i64) return {};
  return {{"fix", "give the entry 64-bit indices, as in `fn element(i: i64)`"}};
}

class ShapeFinder {
 public:
  ShapeFinder(const ir::Kernel& kernel, const Source& source, const Arguments& given, Binding& binding)
      : kernel_(kernel),
        source_(source),
        given_(given),
        binding_(binding),
        sizes_(kernel.sizes.body.yields.size()) {}

  void run() {
    if (kernel_.domain_axes > 0) evaluate_sizes(0, kernel_.domain_axes);
    find_domain();
    if (binding_.domain) check_domain();
    // A size may use the shape of an output that has no rows.
    shape_results();
    if (sizes_.size() > kernel_.domain_axes) {
      evaluate_sizes(kernel_.domain_axes, sizes_.size());
      shape_results();
    }
    evaluate_arguments();
  }

 private:
  void evaluate_arguments() {
    binding_.arguments.clear();
    binding_.arguments.reserve(kernel_.arguments.size());
    for (const ir::Argument& argument : kernel_.arguments) binding_.arguments.push_back(value_of(argument));
  }

  Known value_of(const ir::Argument& argument) const {
    using enum ir::Argument::Kind;
    if (argument.kind == size) return sizes_[argument.index];
    if (argument.kind == param) {
      const auto& values = binding_.params[argument.index];
      return values ? Known((*values)[argument.axis]) : std::nullopt;
    }
    const std::optional<Shape>& shape =
        argument.kind == extent ? binding_.domain : binding_.arrays[argument.index].shape;
    if (!shape) return std::nullopt;
    if (argument.kind == length) return count_of(*shape, {});
    if (argument.axis < shape->size()) return (*shape)[argument.axis];
    const std::string owner =
        argument.kind == extent ? "the domain" : ticked(kernel_.declared[argument.index].name);
    throw source_.error(Status::bad_input,
                        {argument.span, fmt::format("{} has the shape {}, and so no axis {}", owner,
                                                    shape_text(*shape), argument.axis)});
  }

  void evaluate_sizes(std::size_t first, std::size_t end) {
    evaluate_arguments();
    const std::vector<Known> known =
        analysis::known_statics(kernel_.sizes, kernel_.library, binding_.arguments);
    for (std::size_t k = first; k < end; ++k) {
      const ir::Value yielded = kernel_.sizes.body.yields[k];
      sizes_[k] = known[yielded.id];
      const ir::Bits bits = sizes_[k].value_or(0);
      const Span span = kernel_.size_spans[k];
      if (is_signed(yielded.type) && bits >= sign_bit(yielded.type)) {
        throw source_.error(Status::bad_input, {span, fmt::format("this size is negative, -{}",
                                                                  -bits & all_ones(yielded.type))});
      }
      if (bits > longest(kernel_)) {
        throw source_.error(Status::bad_input,
                            {span, fmt::format("this size is {}, and an {} index reaches only {} values",
                                               bits, name(kernel_.index_type), longest(kernel_))},
                            wider_index_fix(kernel_));
      }
    }
  }

  template <class Indices>
  std::optional<Shape> shape_of_sizes(const Indices& sizes) const {
    Shape shape;
    for (const std::size_t k : sizes) {
      if (!sizes_[k]) return std::nullopt;
      shape.push_back(static_cast<std::int64_t>(*sizes_[k]));
    }
    return shape;
  }

  void find_domain() {
    if (kernel_.domain_axes > 0) {
      binding_.domain = shape_of_sizes(std::views::iota(0U, kernel_.domain_axes));
      origin_ = {"the kernel's own domain"};
      return;
    }
    binding_.domain = given_.shape;
    if (binding_.domain) return;
    for (std::size_t k = 0; k < kernel_.declared.size(); ++k) {
      const ir::Declared& declared = kernel_.declared[k];
      const std::optional<Shape>& shape = binding_.arrays[k].shape;
      if (declared.kind != Kind::inout && !(declared.kind == Kind::output && shape)) continue;
      if (!shape) return;
      if (shape->size() < declared.sizes.size())
        fail(Status::bad_input, "{} needs an axis for its rows", label_of(declared, declared.name));
      return take_domain(k, shape->size() - declared.sizes.size());
    }
    const auto input = std::ranges::find(kernel_.declared, Kind::input, &Declaration::kind);
    const std::size_t k = input - kernel_.declared.begin();
    if (input == kernel_.declared.end() || !binding_.arrays[k].shape) return;
    const std::size_t rank = binding_.arrays[k].shape->size();
    take_domain(k, kernel_.axes == 1 && input->rank == 0 ? rank : std::min<std::size_t>(kernel_.axes, rank));
  }

  void take_domain(std::size_t declared, std::size_t axes) {
    binding_.domain = binding_.arrays[declared].shape;
    binding_.domain->resize(axes);
    origin_ = {"the domain, which comes from", kernel_.declared[declared].name, ","};
    is_inferred_ = true;
  }

  void check_domain() {
    const Shape& domain = *binding_.domain;
    binding_.elements = indexable_count(kernel_, domain, origin_);
    if (kernel_.axes > 1 && domain.size() != kernel_.axes) {
      fail(Status::bad_input, "{} has the shape {}, but the entry has {} indices", origin_,
           shape_text(domain), kernel_.axes);
    }
    for (std::size_t k = 0; k < kernel_.declared.size() && is_inferred_; ++k) {
      const ir::Declared& declared = kernel_.declared[k];
      if (declared.kind == Kind::input && declared.read_at_own && !declared.read_elsewhere)
        require_shape(k, domain);
    }
  }

  void require_shape(std::size_t k, const Shape& wanted) const {
    const ir::Declared& declared = kernel_.declared[k];
    const std::optional<Shape>& shape = binding_.arrays[k].shape;
    if (!shape || shape == wanted) return;
    if (declared.sizes.empty() && declared.kind != Kind::reduce) {
      fail(Status::bad_input, "{} has the shape {}, but {} is {}", ticked(declared.name), shape_text(*shape),
           origin_, shape_text(wanted));
    }
    const Field& field = declared.fields.front();
    fail(Status::bad_input, "{} is given an array of the shape {}, but needs {}",
         label_of(declared, field.name), shape_text(concatenated(*shape, field.shape)),
         shape_text(concatenated(wanted, field.shape)));
  }

  void shape_results() {
    for (std::size_t k = 0; k < kernel_.declared.size(); ++k) {
      const ir::Declared& declared = kernel_.declared[k];
      const Kind kind = declared.kind;
      if (!has_domain_shape(kind) && kind != Kind::reduce && kind != Kind::scatter) continue;
      BoundArray& array = binding_.arrays[k];
      array.sizes = shape_of_sizes(declared.sizes);
      if (!array.sizes || (has_domain_shape(kind) && !binding_.domain)) continue;
      Shape shape = concatenated(has_domain_shape(kind) ? *binding_.domain : Shape{}, *array.sizes);
      indexable_count(kernel_, shape, label_of(declared, declared.name));
      require_shape(k, shape);
      array.shape = std::move(shape);
    }
  }

  const ir::Kernel& kernel_;
  const Source& source_;
  const Arguments& given_;
  Binding& binding_;
  std::vector<Known> sizes_;
  Label origin_{"the domain"};
  bool is_inferred_ = false;
};

}  // namespace

std::uint64_t indexable_count(const ir::Kernel& kernel, const Shape& shape, const Label& label) {
  const std::uint64_t count = count_of(shape, label);
  const auto is_too_long = [&](std::uint64_t length) { return length > longest(kernel); };
  if (!is_too_long(count) && std::ranges::none_of(shape, is_too_long)) return count;
  throw Error(Status::bad_input,
              fmt::format("{} has the shape {}, and an {} index reaches only {} values", label,
                          shape_text(shape), name(kernel.index_type), longest(kernel)),
              wider_index_fix(kernel));
}

void find_shapes(const ir::Kernel& kernel, const Source& source, const Arguments& given, Binding& binding) {
  ShapeFinder(kernel, source, given, binding).run();
}

}  // namespace bridle::runtime
