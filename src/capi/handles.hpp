// What stands behind the C handles.
#pragma once

#include <bridle/bridle.h>
#include <bridle/bridle.hpp>
#include <bridle/formula.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

struct bridle_runtime {
  std::shared_ptr<bridle::Runtime> runtime;  // Shared so that a slot can tell that it is gone.
};

struct bridle_kernel {
  bridle::Kernel kernel;
};

struct bridle_arguments {
  bridle::Arguments arguments;
};

struct bridle_ledger {
  bridle::Ledger ledger;
  std::mutex changing;  // One limit is set by reading and writing them all.
};

struct bridle_ticket {
  std::optional<bridle::Ticket> ticket;  // Empty once used.
};

struct bridle_job {
  bridle::JobHandle job;
};

struct bridle_token {
  std::stop_source source;
};

struct bridle_task {
  std::function<void()> run;
};

struct bridle_slot {
  std::weak_ptr<bridle::Runtime> runtime;
  bridle::Slot slot;
};

struct bridle_device_array {
  bridle::DeviceArray array;
};

struct bridle_formula {
  bridle::Formula formula;
};
