#include "formula/kernel_source.hpp"

#include "base/failure.hpp"
#include "formula/expression.hpp"
#include "formula/types.hpp"

#include <algorithm>

namespace bridle::formula {
namespace {

using enum DataType;

std::string_view identity_of(Reduction::Kind kind, DataType type) {
  if (kind == Reduction::Kind::sum) return "0";
  if (kind == Reduction::Kind::prod) return "1";
  const bool is_min = kind == Reduction::Kind::min;
  if (is_float(type)) return is_min ? "INF" : "-INF";
  if (type == i64) return is_min ? "9223372036854775807" : "-9223372036854775808";
  return is_min ? "2147483647" : "-2147483648";
}

// The source is one line, as most formulas are, so that costs by line are the formula's.
class KernelWriter {
 public:
  KernelWriter(const Syntax& syntax, const Signature& signature)
      : syntax_(syntax), signature_(signature), index_type_(name(signature.needs_i64_index ? i64 : i32)) {}

  std::string run() {
    find_coordinates();
    std::vector<Value> operands;
    operands.reserve(signature_.operands.size());
    for (std::size_t k = 0; k < signature_.operands.size(); ++k) operands.push_back(read(k));
    const Value value = write_expression(syntax_, operands, code_);
    const std::string body = syntax_.reduction ? reduce(value, *syntax_.reduction) : map(value);
    return fmt::format("{}{}fn element(i: {}) {{ {}{} }}", declarations_, expression_helpers(), index_type_,
                       coordinates_, body);
  }

 private:
  void declare(std::string_view name, std::string_view how) {
    declarations_ += fmt::format("let {} = {}; ", name, how);
  }

  bool is_looped(const Run& run) const { return run.is_reduced && signature_.method == Method::loop; }

  // Run k has the coordinate `ck`.
  void find_coordinates() {
    std::vector<std::size_t> runs;
    for (std::size_t k = 0; k < signature_.runs.size(); ++k) {
      declare(run_length_name(k), fmt::format("param({})", index_type_));
      if (!is_looped(signature_.runs[k])) runs.push_back(k);
    }
    std::string rest = "i";
    for (; runs.size() > 1; runs.pop_back()) {
      const std::size_t k = runs.back();
      coordinates_ +=
          fmt::format("let q{0} = {1} / {2}; let c{0} = {1} - q{0} * {2}; ", k, rest, run_length_name(k));
      rest = fmt::format("q{}", k);
    }
    if (!runs.empty()) coordinates_ += fmt::format("let c{} = {}; ", runs[0], rest);
  }

  // The flat index into an array that has the runs that `has` picks.
  template <class Pick>
  std::string index(const Pick& has) const {
    const std::vector<Run>& runs = signature_.runs;
    if (!runs.empty() &&
        std::ranges::all_of(runs, [&](const Run& run) { return has(run) != is_looped(run); }))
      return "i";
    std::string flat;
    for (std::size_t k = 0; k < runs.size(); ++k) {
      if (!has(runs[k])) continue;
      flat =
          flat.empty() ? fmt::format("c{}", k) : fmt::format("({} * {} + c{})", flat, run_length_name(k), k);
    }
    return flat.empty() ? "0" : flat;
  }

  Value read(std::size_t k) {
    const auto [stored, place] = signature_.operands[k];
    const DataType type = computed_type(stored);
    std::string value = operand_name(k);
    if (place == Operand::Place::result) {
      value = fmt::format("{}[i]", result_name);
    } else if (place == Operand::Place::param) {
      declare(value, fmt::format("param({})", name(stored)));
    } else {
      declare(value, fmt::format("input({})", name(stored)));
      value += fmt::format("[{}]", index([&](const Run& run) { return bool{run.varies[k]}; }));
    }
    return code_.let(type, stored == u64 ? fmt::format("i64({})", value) : value);
  }

  std::string map(const Value& value) {
    const DataType stored = signature_.given_result.value_or(value.type);
    if (!can_store(value.type, stored)) refuse_result(value.type);
    const bool is_read = std::ranges::count(signature_.operands, Operand::Place::result, &Operand::place) > 0;
    declare(result_name, fmt::format("{}({})", is_read ? "inout" : "output", name(stored)));
    const std::string cast = write_cast(value, stored, code_);
    return fmt::format("{}{}[i] = {}", code_.text(), result_name, cast);
  }

  std::string reduce(const Value& value, const Reduction& reduction) {
    const DataType type = std::max(value.type, reduction.is_extreme() ? i32 : i64);
    if (signature_.given_result.value_or(type) != type) refuse_result(type);
    if (signature_.method == Method::loop) return loop(value, reduction, type);

    const std::string leaf = code_.as(value, type);
    if (signature_.method == Method::reduce) {
      declare(result_name, fmt::format("reduce({}, {})", name(type), reduction.name()));
      return fmt::format("{}{}.add({})", code_.text(), result_name, leaf);
    }
    std::string lengths;
    for (std::size_t axis = 0; axis < signature_.scatter_rank; ++axis) {
      declare(scatter_length_name(axis), fmt::format("param({})", index_type_));
      lengths += ", " + scatter_length_name(axis);
    }
    declare(result_name, fmt::format("scatter({}, {}{})", name(type), reduction.name(), lengths));
    return fmt::format("{}{}[{}].add({})", code_.text(), result_name,
                       index([](const Run& run) { return !run.is_reduced; }), leaf);
  }

  std::string loop(const Value& value, const Reduction& reduction, DataType type) {
    // A long sum in f32 would soon stop growing.
    const DataType total = type == f32 && reduction.kind == Reduction::Kind::sum ? f64 : type;
    const std::string term = code_.as({type, code_.as(value, type)}, total);
    const std::string step =
        reduction.is_extreme()
            ? fmt::format("total = {}(total, {})", reduction.name(), term)
            : fmt::format("total {}= {}", reduction.kind == Reduction::Kind::sum ? '+' : '*', term);
    const std::size_t run =
        std::ranges::find(signature_.runs, true, &Run::is_reduced) - signature_.runs.begin();
    declare(result_name, fmt::format("output({})", name(type)));
    return fmt::format("let total: {} = {}; for c{} in 0..{} {{ {}{} }}; {}[i] = {}(total)", name(total),
                       identity_of(reduction.kind, total), run, run_length_name(run), code_.text(), step,
                       result_name, name(type));
  }

  [[noreturn]] void refuse_result(DataType type) const {
    fail(Status::bad_input, "the formula gives {}, which cannot be written to an array of {}", name(type),
         name(*signature_.given_result));
  }

  const Syntax& syntax_;
  const Signature& signature_;
  const std::string_view index_type_;
  std::string declarations_;
  std::string coordinates_;
  Statements code_;
};

}  // namespace

std::string operand_name(std::size_t operand) { return fmt::format("operand{}", operand); }
std::string run_length_name(std::size_t run) { return fmt::format("length{}", run); }
std::string scatter_length_name(std::size_t axis) { return fmt::format("result_length{}", axis); }

std::string write_kernel(const Syntax& syntax, const Signature& signature) {
  return KernelWriter(syntax, signature).run();
}

}  // namespace bridle::formula
