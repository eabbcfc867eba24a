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
constexpr const char* hash_functions = R"(
  fn hashed(h: u32, value: u32) -> u32 { (h ^ (h >> 15)) * 0x2C1B3C6D + value }
  fn hashed_wide(h: u32, value: u64) -> u32 { hashed(hashed(h, u32(value >> 32)), u32(value)) }
)";
std::uint32_t hashed(std::uint32_t hash, Bits value) {
  return (hash ^ (hash >> 15)) * 0x2C1B3C6D + static_cast<std::uint32_t>(value);
}

bool is_wide(DataType type) { return size_of(type) == 8; }
bool is_float(DataType type) { return type == DataType::f32 || type == DataType::f64; }

// With `tame`, floats are of like size, and integers of any size.
Bits random_operand(DataType type, bool tame, std::mt19937_64& random) {
  if (type == DataType::boolean) return random() & 1;
  const std::size_t width = 8 * size_of(type);
  const Bits bits = random() >> (64 - width);
  if (!tame) return bits;
  if (type == DataType::f32) return (bits & 0x83FFFFFF) + 0x3E000000;
  return type == DataType::f64 ? (bits & 0x807FFFFFFFFFFFFF) + 0x3FC0000000000000 : bits >> random() % width;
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
        const Bits value = operation.expected(operands);
        hash = hashed(is_wide(operation.gives) ? hashed(hash, value >> 32) : hash, value);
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
    std::string head = hash_functions;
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
        const bool wide = is_wide(operation.gives);
        const char* as_bits = is_float(operation.gives) ? "to_bits" : wide ? "u64" : "u32";
        body += fmt::format("h = hashed{}(h, {}({}))\n", wide ? "_wide" : "", as_bits,
                            expression_of(operation, literals));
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
  std::mt19937_64 random(1);
  for (int left = only_arrays ? 5'000 : 60; left > 0; --left) {
    Operands& operands = grid.elements.emplace_back();
    for (std::size_t k = 0; k < types.size(); ++k)
      operands[k] = random_operand(types[k], left % 2 == 0, random);
  }
  return grid;
}

void expect_operations(const std::string& device, const std::vector<Operation>& operations,
                       const Grid& grid) {
  const bool folds = grid.sources.find_first_not_of('l') == std::string::npos;
  // So that a source stays within the limits on compiling.
  constexpr std::size_t most_expressions = 3000;
  const Checker checker(device, operations.at(0).takes, grid);
  std::vector<Column> columns;
  for (const Operation& operation : operations) {
    if (!columns.empty() && (columns.size() + 1) * grid.literals.size() > most_expressions) {
      checker.check(columns);
      columns.clear();
    }
    const std::size_t most_with_loop = folds ? 300 : 4;
    const Literals literals = grid.literals;
    columns.push_back({&operation, operation.has_loop
                                       ? literals.first(std::min(literals.size(), most_with_loop))
                                       : literals});
  }
  checker.check(columns);
}

}  // namespace bridle::test
