#include "ir/print.hpp"

#include "ir/host.hpp"

#include <fmt/core.h>

namespace bridle::ir {
namespace {

std::string print_constant(Type type, Bits bits) {
  switch (type) {
    case Type::boolean: return bits != 0 ? "true" : "false";
    case Type::i32: return std::to_string(unpack<std::int32_t>(bits));
    case Type::i64: return std::to_string(unpack<std::int64_t>(bits));
    case Type::u32:
    case Type::u64: return std::to_string(bits);
    case Type::f32: return fmt::format("{:#}", unpack<float>(bits));
    case Type::f64: return fmt::format("{:#}", unpack<double>(bits));
  }
  return {};
}

class Printer {
 public:
  Printer(const Kernel& kernel, const Function& function) : kernel_(kernel), function_(function) {}

  std::string run() {
    text_ = "prologue";
    print(function_.prologue, 0);
    text_ += "\nelement";
    print(function_.body, 0);
    return text_ + '\n';
  }

 private:
  std::string list(const Values& values, bool typed = false) const {
    std::string text;
    for (const Value value : values) {
      if (!text.empty()) text += ", ";
      const auto bits = function_.constant(value);
      text += bits ? print_constant(value.type, *bits) : fmt::format("%{}", value.id);
      if (typed) text += fmt::format(": {}", name(value.type));
    }
    return text;
  }

  std::string describe(const Argument& argument) const {
    switch (argument.kind) {
      case Argument::Kind::param: {
        const Field& field = kernel_.params[argument.index].field;
        return field.shape.empty() ? field.name : fmt::format("{}[{}]", field.name, argument.axis);
      }
      case Argument::Kind::length: return fmt::format("len({})", kernel_.declared[argument.index].name);
      case Argument::Kind::dim:
        return fmt::format("dim({}, {})", kernel_.declared[argument.index].name, argument.axis);
      case Argument::Kind::size: return fmt::format("size {}", argument.index);
      case Argument::Kind::extent: return fmt::format("extent({})", argument.axis);
    }
    return {};
  }

  std::string immediate(const Instruction& instruction) const {
    const Op op = instruction.op;
    const std::uint64_t value = instruction.immediate;
    if (op == Op::argument) return describe(kernel_.arguments[value]);
    if (op == Op::call) return kernel_.library[value].name;
    if (op == Op::load || op == Op::load_own) return kernel_.inputs[value].name;
    if (op == Op::store || op == Op::fetch || op == Op::put) return kernel_.outputs[value].name;
    if (op == Op::reduce) return kernel_.reductions[value].name;
    if (op == Op::scatter) return kernel_.tables[value].name;
    if (op == Op::emit) return kernel_.emitters[value].front().name;
    if (op == Op::count) return std::to_string(value);
    if (op == Op::host) return kernel_.host_calls[value].function->name;
    if (op == Op::fault && kernel_.sites[value].kind == Site::Kind::host) return "host_function_failed";
    if (op == Op::fault)
      return kernel_.sites[value].kind == Site::Kind::loop ? "loop_limit" : "out_of_bounds";
    return op == Op::branch && value != 0 ? "rare" : "";
  }

  void start_line(std::size_t depth) { text_ += '\n' + std::string(2 * depth, ' '); }

  void print(const Region& region, std::size_t depth) {
    if (!region.params.empty()) text_ += fmt::format(" as {}", list(region.params, true));
    text_ += " {";
    for (const Instruction& instruction : region.code) {
      if (instruction.op != Op::constant) print(instruction, depth + 1);
    }
    if (!region.yields.empty()) {
      start_line(depth + 1);
      text_ += "yield " + list(region.yields);
    }
    start_line(depth);
    text_ += '}';
  }

  void print(const Instruction& instruction, std::size_t depth) {
    start_line(depth);
    if (!instruction.results.empty()) text_ += list(instruction.results, true) + " = ";
    text_ += info(instruction.op).name;
    if (const std::string detail = immediate(instruction); !detail.empty()) text_ += '[' + detail + ']';
    if (!instruction.operands.empty()) text_ += ' ' + list(instruction.operands);
    for (const Region& region : instruction.regions) {
      if (&region != &instruction.regions.front()) text_ += " else";
      print(region, depth);
    }
  }

  const Kernel& kernel_;
  const Function& function_;
  std::string text_;
};

}  // namespace

std::string print(const Kernel& kernel, const Function& function) { return Printer(kernel, function).run(); }

}  // namespace bridle::ir
