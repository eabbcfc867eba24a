#include "lang/declare.hpp"

#include "collect/exact_sum.hpp"
#include "ir/arithmetic.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {
namespace {

using ir::Combine;
using ir::Fold;
using syntax::Item;
using Kind = Declaration::Kind;

std::uint32_t width_of(const Field& field) {
  std::int64_t width = 1;
  for (const std::int64_t length : field.shape) width *= length;
  return static_cast<std::uint32_t>(width);
}

ir::Buffer buffer_for(const Field& field) { return {field.name, field.type, width_of(field)}; }

template <class List>
std::uint32_t end_of(const List& list) {
  return static_cast<std::uint32_t>(list.size());
}

DataType result_type(Fold fold, DataType added) {
  using enum DataType;
  if (fold == Fold::min || fold == Fold::max) return added;
  if (fold == Fold::argmin || fold == Fold::argmax) return i64;
  if (is_float(ir::read_type(added))) return ir::stored_type(ir::read_type(added));
  return added == u8 || added == u16 || added == u32 || added == u64 ? u64 : i64;
}

ir::Collector collector_for(const ir::Declared& declared) {
  const std::uint32_t lanes = width_of(declared.fields[0]);
  const ir::Type added = declared.added;
  if (declared.fold == Fold::argmin || declared.fold == Fold::argmax)
    return {declared.name, Combine::first_max, ir::Type::u64, 2 * lanes};
  if (declared.fold == Fold::min || declared.fold == Fold::max)
    return {declared.name, Combine::max, width(added) == 64 ? ir::Type::u64 : ir::Type::u32, lanes};
  if (declared.kind == Kind::scatter && is_float(added))
    return {declared.name, Combine::add_carrying, ir::Type::u64, lanes * collect::exact_sum_words(added)};
  return {declared.name, declared.fold == Fold::sum ? Combine::add : Combine::multiply,
          is_float(added) ? added : ir::Type::u64, lanes};
}

class Declarer {
 public:
  Declarer(Checker& checker, Effort& effort, ir::Kernel& kernel)
      : checker_(checker), effort_(effort), kernel_(kernel) {}

  Declarations run(const syntax::Program& program) {
    for (std::uint32_t k = 0; k < program.items.size(); ++k) {
      if (program.items[k].kind == Item::Kind::domain) domain(k);
    }
    for (std::uint32_t k = 0; k < program.items.size(); ++k) {
      if (program.items[k].is_declaration()) kernel_.declared.push_back(declaration(k));
    }
    return std::move(made_);
  }

 private:
  std::vector<std::uint32_t> sizes(std::uint32_t index) {
    std::vector<std::uint32_t> positions;
    for (const syntax::Node* size : checker_.item(index).sizes) {
      positions.push_back(end_of(made_.sizes));
      made_.sizes.push_back(checker_.size(index, *size));
      kernel_.size_spans.push_back(size->span);
    }
    return positions;
  }

  void domain(std::uint32_t index) {
    const Item& item = checker_.item(index);
    if (kernel_.domain_axes != 0) throw Mistake{item.name.span, "the kernel has a domain already"};
    if (item.sizes.empty() || (kernel_.axes > 1 && item.sizes.size() != kernel_.axes)) {
      throw Mistake{item.name.span,
                    fmt::format("the domain has {} {}, but the entry has {} {}", item.sizes.size(),
                                item.sizes.size() == 1 ? "axis" : "axes", kernel_.axes,
                                kernel_.axes == 1 ? "index" : "indices"),
                    "give one length for each"};
    }
    kernel_.domain_axes = end_of(sizes(index));
  }

  ir::Declared declaration(std::uint32_t index) {
    const Item& item = checker_.item(index);
    const Type* type = checker_.annotations(index).type;
    made_.typed.push_back({type, item.edge});
    // Each field's name holds those of the records around it.
    const std::uint64_t each_field =
        steps::declared_field + steps::level_of_type * type->depth +
        (item.name.text.size() + type->longest_path) / steps::kept_bytes_in_a_step;
    effort_.spend(type->values + type->columns * each_field, item.name.span);

    const std::string name(item.name.text);
    ir::Declared declared{{name, static_cast<Kind>(item.kind), fields_of(type, name)}, item.name.span};
    declared.sizes = sizes(index);
    if (declared.kind == Kind::input) {
      declared.first = end_of(kernel_.inputs);
      std::ranges::transform(declared.fields, std::back_inserter(kernel_.inputs), buffer_for);
    } else if (declared.kind == Kind::param) {
      param(index, declared);
    } else if (declared.kind == Kind::output || declared.kind == Kind::inout) {
      output(declared);
    } else if (declared.kind == Kind::emit) {
      declared.first = end_of(kernel_.emitters);
      std::ranges::transform(declared.fields, std::back_inserter(kernel_.emitters.emplace_back()),
                             buffer_for);
    } else {
      collector(item, type, declared);
    }
    return declared;
  }

  void param(std::uint32_t index, ir::Declared& declared) {
    const Item& item = checker_.item(index);
    declared.first = end_of(kernel_.params);
    for (const Field& field : declared.fields) {
      kernel_.params.push_back({.field = field, .table = end_of(kernel_.inputs)});
      if (width_of(field) > Column::most_held)
        kernel_.inputs.emplace_back(buffer_for(field)).param = end_of(kernel_.params) - 1;
    }
    const std::span<ir::Param> params = std::span(kernel_.params).subspan(declared.first);
    const auto set = [&](const syntax::Node* node, std::vector<ir::Bits> ir::Param::* setting) {
      if (node == nullptr) return;
      const typed::Expr& value = checker_.setting(index, *node);
      effort_.spend(steps::slot * checker_.annotations(index).type->values, node->span);
      for (std::size_t k = 0; k < params.size(); ++k)
        params[k].*setting = scalars_of(value, k, width_of(params[k].field));
    };
    set(item.body, &ir::Param::default_value);
    set(item.least, &ir::Param::least);
    set(item.most, &ir::Param::most);
    for (const ir::Param& each : params) require_order(each, item);
  }

  static void require_order(const ir::Param& param, const Item& item) {
    const ir::Type type = ir::read_type(param.field.type);
    const auto in_order = [&](const std::vector<ir::Bits>& low, const std::vector<ir::Bits>& high) {
      return low.empty() || high.empty() || std::ranges::equal(low, high, [&](ir::Bits a, ir::Bits b) {
               return ir::compute(ir::Op::le, type == ir::Type::boolean ? ir::Type::u32 : type,
                                  ir::Type::boolean, a, b) != 0;
             });
    };
    if (!in_order(param.least, param.least) || !in_order(param.most, param.most) ||
        !in_order(param.least, param.most))
      throw Mistake{item.name.span, fmt::format("the range of {} holds no value", ticked(param.field.name))};
    if (!in_order(param.least, param.default_value) || !in_order(param.default_value, param.most))
      throw Mistake{item.body->span,
                    fmt::format("the default of {} is outside its range", ticked(param.field.name))};
  }

  void output(ir::Declared& declared) {
    declared.first = end_of(kernel_.outputs);
    for (const Field& field : declared.fields) {
      ir::Buffer& buffer = kernel_.outputs.emplace_back(buffer_for(field));
      buffer.addressed = !declared.sizes.empty() || buffer.width > Column::most_held;
      buffer.preloaded = declared.kind == Kind::inout && buffer.addressed;
      if (declared.kind != Kind::inout || buffer.addressed) continue;
      buffer.twin = end_of(kernel_.inputs);
      kernel_.inputs.push_back(buffer_for(field));
    }
  }

  void collector(const Item& item, const Type* type, ir::Declared& declared) {
    if (type->innermost()->kind == Type::Kind::record) {
      throw Mistake{item.type->span, "this collector takes numbers, or vectors or arrays of them",
                    "give each field a collector of its own; only `emit` takes a record"};
    }
    declared.fold = item.fold;
    declared.added = type->lane();
    declared.fields[0].type = result_type(item.fold, type->stored);
    ir::Collector made = collector_for(declared);
    if (declared.kind == Kind::scan) {
      declared.first = end_of(kernel_.outputs);
      kernel_.outputs.push_back(
          {.name = made.name, .type = ir::stored_type(made.type), .width = made.width, .scan = made});
    } else {
      std::vector<ir::Collector>& list = declared.kind == Kind::reduce ? kernel_.reductions : kernel_.tables;
      declared.first = end_of(list);
      list.push_back(std::move(made));
    }
  }

  Checker& checker_;
  Effort& effort_;
  ir::Kernel& kernel_;
  Declarations made_;
};

}  // namespace

Declarations declare(const syntax::Program& program, Checker& checker, Effort& effort, ir::Kernel& kernel) {
  return Declarer(checker, effort, kernel).run(program);
}

}  // namespace bridle::lang
