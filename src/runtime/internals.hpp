// What stands behind the public handles, and the way between the two.
#pragma once

#include "runtime/task.hpp"

#include <bridle/bridle.hpp>

#include <memory>
#include <utility>

namespace bridle {

struct Kernel::State : runtime::CompiledKernel {
  using CompiledKernel::CompiledKernel;
};

struct Ledger::State : admission::Account {
  using Account::Account;
};

struct Ticket::State {
  std::unique_ptr<runtime::Order> order;
};

struct JobHandle::State : runtime::Task {
  using Task::Task;
};

struct Report::State : plan::Record {};

struct Internals {
  template <class Handle>
  static auto& state(Handle& handle) {
    return handle.state_;
  }

  template <class Handle, class... Given>
  static Handle make_shared(Given&&... given) {
    return Handle(std::make_shared<typename Handle::State>(std::forward<Given>(given)...));
  }

  static Array make_array(DataType type, Shape shape, std::shared_ptr<void> memory) {
    return {type, std::move(shape), std::move(memory)};
  }

  static std::shared_ptr<void> memory_of(const Array& array) { return array.memory_; }

  static runtime::Devices& devices_of(Runtime& runtime);

  /// For an order that has asked nothing of the ledger yet.
  static JobHandle submit(Runtime& runtime, std::unique_ptr<runtime::Order> order);

  static DeviceArray make_device_array(std::shared_ptr<DeviceMemory> memory) {
    return DeviceArray(std::move(memory));
  }

  /// The run goes on filling it in.
  static plan::Record& give_plan(Report& report, plan::Record record) {
    const auto state = std::make_shared<Report::State>(std::move(record));
    report.state_ = state;
    return *state;
  }
  /// It has only the device and the plan.
  static Report blank_like(const Report& report) {
    Report blank;
    blank.device = report.device;
    blank.state_ = report.state_;
    return blank;
  }
  static const plan::Record& plan_of(const Report& report) { return *report.state_; }

  static Ticket make_ticket(std::unique_ptr<runtime::Order> order) {
    return Ticket(std::make_unique<Ticket::State>(std::move(order)));
  }
};

}  // namespace bridle
