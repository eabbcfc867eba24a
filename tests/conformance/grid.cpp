#include "conformance/grid.hpp"

#include "conformance/fixture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

namespace bridle::test {
namespace {

using Literals = std::span<const Operands>;

std::vector<Operands> edge_combinations(const std::vector<DataType>& types, const std::string& sources,
                                        std::string_view wanted_sources, std::size_t most) {
  std::vector<Operands> all = {{}};
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (wanted_sources.find(sources[k]) == std::string_view::npos) continue;
    std::vector<Operands> longer;
    for (Operands operands : all) {
      for (const Bits value : edge_values(types[k])) {
        operands[k] = value;
        longer.push_back(operands);
      }
    }
    all = std::move(longer);
  }
  if (all.size() <= most) return all;
  // A stride with no factor in common with the count visits every value of every operand.
  std::size_t stride = all.size() * 5 / 8;
  while (std::gcd(stride, all.size()) != 1) ++stride;
  std::vector<Operands> spread(most);
  for (std::size_t k = 0; k < most; ++k) spread[k] = all[k * stride % all.size()];
  return spread;
}

/// One output. With several sets of literals it holds a hash of their results.
struct Column {
  const Operation* operation;
  Literals literals;

  bool is_hashed() const { return literals.size() > 1; }
};

// One-to-one in `hash`, and not linear, so that two wrong sign bits do not cancel.
constexpr const char* hash_step = "h = (h ^ (h >> 15)) * 0x2C1B3C6D + ";
std::uint32_t hashed(std::uint32_t hash, Bits value) {
  return (hash ^ (hash >> 15)) * 0x2C1B3C6D + static_cast<std::uint32_t>(value);
}

class Checker {
 public:
  Checker(const std::string& device, const std::vector<DataType>& types, const Grid& grid)
      : device_(device), types_(types), grid_(grid) {}

  /// Whether all are right.
  bool check(const std::vector<Column>& columns) const {
    const Kernel kernel = shared_runtime().compile(source_of(columns));
    std::vector<bool> wrong(columns.size());
    for (const Operands& run : grid_.runs) {
      const Outcome outcome = run_job(kernel, job_for(run), device_);
      if (outcome.status != Status::ok) {
        ADD_FAILURE() << grid_.sources << ": " << outcome.message;
        return false;
      }
      for (std::size_t k = 0; k < columns.size(); ++k) {
        wrong[k] = wrong[k] || !check(columns[k], run, outcome.outputs.at(fmt::format("o{}", k)));
      }
    }
    return std::ranges::count(wrong, true) == 0;
  }

 private:
  bool check(const Column& column, const Operands& run, const Values& actual) const {
    const Operation& operation = *column.operation;
    for (std::size_t at = 0; at < grid_.elements.size(); ++at) {
      std::uint32_t hash = 0;
      Operands operands{};
      for (const Operands& literals : column.literals) {
        operands = combined(literals, run, grid_.elements[at]);
        hash = hashed(hash, operation.expected(operands));
      }
      if (actual.bits[at] == (column.is_hashed() ? hash : operation.expected(operands))) continue;
      if (column.is_hashed()) {
        find_wrong_literals(column);
      } else {
        ADD_FAILURE() << expression_of(operation, column.literals[0]) << " on " << shown(operands) << "gives "
                      << show(operation.gives, actual.bits[at]) << ", not "
                      << show(operation.gives, operation.expected(operands));
      }
      return false;
    }
    return true;
  }

  void find_wrong_literals(const Column& column) const {
    const std::size_t half = column.literals.size() / 2;
    if (check({{column.operation, column.literals.first(half)}}) &&
        check({{column.operation, column.literals.subspan(half)}})) {
      ADD_FAILURE() << column.operation->pattern << " from " << grid_.sources
                    << " is wrong only among others";
    }
  }

  Operands combined(const Operands& literals, const Operands& run, const Operands& element) const {
    Operands operands{};
    for (std::size_t k = 0; k < types_.size(); ++k) {
      const char source = grid_.sources[k];
      operands[k] = (source == 'l' ? literals : source == 'a' ? element : run)[k];
    }
    return operands;
  }

  std::string shown(const Operands& operands) const {
    std::string text;
    for (std::size_t k = 0; k < types_.size(); ++k) {
      text += fmt::format("{} {}, ", name(types_[k]), show(types_[k], operands[k]));
    }
    return text;
  }

  std::string expression_of(const Operation& operation, const Operands& literals) const {
    std::array<std::string, 3> texts;
    for (std::size_t k = 0; k < types_.size(); ++k) {
      const char source = grid_.sources[k];
      texts[k] = source == 'l' ? typed_literal(types_[k], literals[k])
                               : operand_name(k) + (source == 'a'   ? "[i]"
                                                    : source == 'u' ? "[0]"
                                                                    : "");
    }
    return fmt::format(fmt::runtime(operation.pattern), texts[0], texts[1], texts[2]);
  }

  std::string operand_name(std::size_t k) const { return fmt::format("{}{}", grid_.sources[k], k); }

  std::string source_of(const std::vector<Column>& columns) const {
    std::string head;
    std::string body;
    for (std::size_t k = 0; k < types_.size(); ++k) {
      if (grid_.sources[k] == 'l') continue;
      const char* kind = grid_.sources[k] == 'p' ? "param" : "input";
      head += fmt::format("let {} = {}({})\n", operand_name(k), kind, name(types_[k]));
    }
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Operation& operation = *columns[k].operation;
      head +=
          fmt::format("let o{} = output({})\n", k, columns[k].is_hashed() ? "u32" : name(operation.gives));
      if (!columns[k].is_hashed()) {
        body += fmt::format("o{}[i] = {}\n", k, expression_of(operation, columns[k].literals[0]));
        continue;
      }
      body += "let h: u32 = 0\n";
      for (const Operands& literals : columns[k].literals) {
        const char* as_bits = operation.gives == DataType::f32 ? "to_bits" : "u32";
        body += fmt::format("{}{}({})\n", hash_step, as_bits, expression_of(operation, literals));
      }
      body += fmt::format("o{}[i] = h\n", k);
    }
    return head + "fn element(i) {\n" + body + "}\n";
  }

  Job job_for(const Operands& run) const {
    Job job{.shape = Shape{std::ssize(grid_.elements)}};
    for (std::size_t k = 0; k < types_.size(); ++k) {
      const char source = grid_.sources[k];
      if (source == 'p') job.params[operand_name(k)] = scalar_of(types_[k], run[k]);
      if (source == 'u') job.inputs[operand_name(k)] = array_of(types_[k], {run[k]});
      if (source != 'a') continue;
      std::vector<Bits> bits(grid_.elements.size());
      std::ranges::transform(grid_.elements, bits.begin(),
                             [k](const Operands& element) { return element[k]; });
      job.inputs[operand_name(k)] = array_of(types_[k], std::move(bits));
    }
    return job;
  }

  const std::string& device_;
  const std::vector<DataType>& types_;
  const Grid& grid_;
};

}  // namespace

Grid edge_grid(const std::vector<DataType>& types, const std::string& sources, std::size_t most_literals,
               std::size_t most_runs) {
  const bool only_arrays = sources.find_first_not_of('a') == std::string::npos;
  Grid grid{sources, edge_combinations(types, sources, "l", most_literals),
            edge_combinations(types, sources, "pu", most_runs),
            edge_combinations(types, sources, "a", only_arrays ? 60'000 : 150)};
  if (sources.find('a') == std::string::npos) return grid;
  std::mt19937 random(1);
  for (int left = only_arrays ? 5'000 : 60; left > 0; --left) {
    Operands& operands = grid.elements.emplace_back();
    for (std::size_t k = 0; k < types.size(); ++k) {
      operands[k] = random();
      if (types[k] == DataType::boolean) operands[k] &= 1;
      // Every other set has floats of like size, and integers of any size.
      if (left % 2 == 0 && types[k] == DataType::f32) operands[k] = (operands[k] & 0x83FFFFFF) + 0x3E000000;
      if (left % 2 == 0 && types[k] != DataType::f32) operands[k] >>= random() % 32;
    }
  }
  return grid;
}

void expect_operations(const std::string& device, const std::vector<Operation>& operations,
                       const Grid& grid) {
  const bool folds = grid.sources.find_first_not_of('l') == std::string::npos;
  std::vector<Column> columns;
  for (const Operation& operation : operations) {
    const std::size_t most_with_loop = folds ? 300 : 4;
    const Literals literals = grid.literals;
    columns.push_back({&operation, operation.has_loop
                                       ? literals.first(std::min(literals.size(), most_with_loop))
                                       : literals});
  }
  Checker(device, operations.at(0).takes, grid).check(columns);
}

}  // namespace bridle::test
