// Each invocation has a place of its own in the code, so control flow needs no masks.
#include "backend/spirv/worker_interpreter.hpp"

#include "backend/spirv/arithmetic.hpp"

#include <array>

namespace bridle::spirv::worker {
namespace {

using enum spv::Op;
using ir::Type;

class Interpreter {
 public:
  Interpreter(Module& module, const Memory& memory, Number status, bool has_f64)
      : module_(module), memory_(memory), status_(status), has_f64_(has_f64) {}

  void run() {
    for (const Variable variable : {steps_, work_, fault_element_, wrote_outside_}) set(variable, u32(0));
    start_element(self_);
    set_register(u32(locals_register), memory_.get(locals_start) * 4 + memory_.get(local_bytes) * self_);
    const Number count = memory_.get(elements);
    module_.loop([&] {
      module_.exit_if(get(element_) >= count);
      module_.exit_if(get(steps_) >= most_steps);
      set(steps_, get(steps_) + 1);
      step();
    });
    report();
  }

 private:
  struct Fields {
    Number d, a, b, c, n;
  };

  Number u32(std::uint32_t value) const { return {module_, Type::u32, module_.u32(value)}; }
  Number get(Variable variable) const { return {module_, variable}; }
  void set(Variable variable, Number value) { module_.set(variable, value.to(variable.type).id()); }

  Number get_register(Number number) const {
    return {module_, Type::u64,
            module_.emit(OpLoad, Type::u64, {module_.item(registers_, (number & (registers - 1)).id())})};
  }
  void set_register(Number number, Number value) {
    module_.effect(OpStore, {module_.item(registers_, (number & (registers - 1)).id()), value.wide().id()});
  }

  Number joined(Number low, Number high) const {
    return {module_, Type::u64, join_halves(module_, low.id(), high.id())};
  }

  Number operand(Number field) const {
    const Number place = field - registers;
    return get_register(field).only_if(field < registers, joined(memory_.get(place), memory_.get(place + 1)));
  }

  void start_element(Number element) {
    set(element_, element);
    set_register(u32(element_register), element);
    set(place_, memory_.get(code_start));
  }

  void step() {
    const Number place = get(place_);
    const Number first = memory_.get(place);
    const Number second = memory_.get(place + 1);
    const Fields x{first >> 8 & 0xFF, operand(first >> 16), operand(second & 0xFFFF), operand(second >> 16),
                   memory_.get(place + 2)};
    set(place_, place + instruction_words);

    std::vector<Module::Block> cases{[&] { start_element(get(element_) + invocations); },
                                     [&] { set_register(x.d, x.b.only_if(x.a.differs_from(0), x.c)); },
                                     [&] { set(place_, x.n.only_if(x.a.differs_from(x.b), get(place_))); },
                                     [&] { set(work_, get(work_) + x.n.only_if(x.a.differs_from(0))); },
                                     [&] {
                                       module_.branch(
                                           both(module_, x.a.differs_from(0), get(fault_element_).equals(0)),
                                           [&] { fault(x); });
                                     },
                                     [&] { load(x); },
                                     [&] { module_.branch(x.b.differs_from(0), [&] { store(x); }); },
                                     [&] { reserve(x); }};
    for (const Arithmetic& code : arithmetic_codes()) {
      const bool is_wide = code.operand == Type::f64 || code.result == Type::f64;
      cases.push_back(is_wide && !has_f64_ ? Module::Block() : [&] { calculate(code, x); });
    }
    module_.choose((first & 0xFF).id(), cases);
  }

  void fault(const Fields& x) {
    set(fault_element_, get(element_) ^ UINT32_MAX);
    set(fault_site_, x.n);
    set(fault_detail_, x.b);
  }

  void calculate(const Arithmetic& code, const Fields& x) {
    Words operands;
    for (const Number& bits : {x.a, x.b, x.c}) {
      const Number own = bits.to(unsigned_like(code.operand));
      operands.push_back(code.operand == Type::boolean ? bits.differs_from(0)
                         : is_float(code.operand)      ? module_.emit(OpBitcast, code.operand, {own.id()})
                                                       : own.id());
    }
    operands.resize(static_cast<std::size_t>(info(code.op).operands));
    const Id result = compute(module_, {code.op, {{0, code.operand}}, {{0, code.result}}}, operands);
    const Type bits = unsigned_like(code.result);
    set_register(x.d, code.result == Type::boolean
                          ? u32(1).only_if(result)
                          : Number(module_, bits,
                                   is_float(code.result) ? module_.emit(OpBitcast, bits, {result}) : result));
  }

  // Device memory is volatile here, since other work changes it while the worker stays.
  struct Access {
    Number address;  // Of its first word.
    Number shift;
    Number mask;
    Id is_wide;
    Id is_inside;
  };

  Access access_of(const Fields& x) const {
    const Number address = x.c + x.a * (x.n >> 4);
    const Number bytes = x.n & 15;
    return {address & ~std::uint64_t{3}, (address.low() & 3) * 8,
            ((u32(1) << (bytes & 3) * 8) - 1).only_if(bytes < 4, UINT32_MAX), bytes.equals(8),
            address < least_device_address};
  }

  void load(const Fields& x) {
    const Access access = access_of(x);
    const auto give = [&](Number low, Number high) {
      set_register(x.d, joined(low >> access.shift & access.mask, high.only_if(access.is_wide))
                            .only_if(x.b.differs_from(0)));
    };
    const auto outside = [&] {
      const auto word = [&](Number address) {
        return Number(module_, Type::u32, module_.load_volatile(Type::u32, address.id()));
      };
      give(word(access.address), word(access.address + 4));
    };
    const auto inside = [&] {
      give(memory_.get(access.address.low() / 4), memory_.get(access.address.low() / 4 + 1));
    };
    module_.branch(both(module_, x.b.differs_from(0), access.address >= least_device_address), outside,
                   inside);
  }

  // Neighbours may be writing other bytes of the same word.
  void store(const Fields& x) {
    const Access access = access_of(x);
    const Number value = get_register(x.d);
    const auto write = [&](const auto& set_word, const auto& atomic) {
      const auto part = [&] {
        atomic(OpAtomicAnd, (access.mask << access.shift) ^ UINT32_MAX);
        atomic(OpAtomicOr, (value.low() & access.mask) << access.shift);
      };
      module_.branch(access.mask.equals(UINT32_MAX), [&] { set_word(0, value.low()); }, part);
      module_.branch(access.is_wide, [&] { set_word(1, value.high()); });
    };
    const auto inside = [&] {
      const Number place = access.address.low() / 4;
      write([&](std::uint32_t k, Number word) { memory_.set(place + k, word); },
            [&](spv::Op op, Number bits) { memory_.atomic(op, place, bits); });
    };
    const auto outside = [&] {
      write([&](std::uint64_t k,
                Number word) { module_.store_volatile(Type::u32, (access.address + 4 * k).id(), word.id()); },
            [&](spv::Op op, Number bits) { access.address.atomic(op, bits); });
      set(wrote_outside_, u32(1));
    };
    module_.branch(access.is_inside, inside, outside);
  }

  void reserve(const Fields& x) {
    const Number start = (memory_.get(sizes) >> 16) + memory_.atomic(OpAtomicIAdd, status_ + log_words, x.n);
    const Number end = memory_.get(log_end);
    set_register(x.d, start.only_if(start < end, end) * 4);
  }

  void report() {
    module_.branch(get(steps_).differs_from(0), [&] {
      memory_.atomic(OpAtomicIAdd, status_ + work, get(work_));
      memory_.atomic(OpAtomicUMax, status_ + steps, get(steps_));
      memory_.atomic(OpAtomicUMax, status_ + fault_element, get(fault_element_));
    });
    module_.branch(get(wrote_outside_).differs_from(0), [&] { module_.publish_writes(); }, {}, true);
    module_.barrier();
    const Number lowest = memory_.get(status_ + fault_element);
    const auto describe_fault = [&] {
      module_.branch(lowest.equals(get(fault_element_)), [&] {
        memory_.set(status_ + fault_site, get(fault_site_));
        memory_.set(status_ + fault_detail_low, get(fault_detail_).low());
        memory_.set(status_ + fault_detail_high, get(fault_detail_).high());
      });
      module_.barrier();
    };
    module_.branch(lowest.differs_from(0), describe_fault, {}, true);
  }

  Module& module_;
  const Memory& memory_;
  const Number status_;
  const bool has_f64_;
  const Number self_{module_, spv::BuiltIn::LocalInvocationIndex};
  const List registers_ = module_.list(spv::StorageClass::Function, Type::u64, registers);
  const Variable element_ = module_.variable(Type::u32);
  const Variable place_ = module_.variable(Type::u32);
  const Variable steps_ = module_.variable(Type::u32);
  const Variable work_ = module_.variable(Type::u32);
  const Variable fault_element_ = module_.variable(Type::u32);
  const Variable fault_site_ = module_.variable(Type::u32);
  const Variable fault_detail_ = module_.variable(Type::u64);
  const Variable wrote_outside_ = module_.variable(Type::u32);
};

}  // namespace

// No place can reach outside it.
Id Memory::pointer(const Number::Other& place) const {
  const Number last(module_, Type::u32, module_.u32(words_ - 1));
  return module_.item(list_, module_.extended(GLSLstd450UMin, Type::u32, {place.like(last), last.id()}));
}

Number Memory::get(const Number::Other& place) const {
  return {module_, Type::u32, module_.emit(OpLoad, Type::u32, {pointer(place)})};
}

void Memory::set(const Number::Other& place, const Number::Other& value) const {
  module_.effect(OpStore, {pointer(place), value.like({module_, Type::u32, 0})});
}

Number Memory::atomic(spv::Op op, Number place, Number value) const {
  return {module_, Type::u32,
          module_.atomic(op, Type::u32, spv::Scope::Workgroup, pointer(place), value.id())};
}

void interpret(Module& module, const Memory& memory, Number status, bool has_f64) {
  Interpreter(module, memory, status, has_f64).run();
}

}  // namespace bridle::spirv::worker
