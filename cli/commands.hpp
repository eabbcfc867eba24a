// What each command does.
#pragma once

#include "call.hpp"
#include "files/output_files.hpp"
#include "interrupts.hpp"
#include "reply/reply.hpp"

namespace bridle::cli {

/// What a command uses of the process that it runs in.
struct Process {
  OutputFiles& files;
  Interrupts& interrupts;
  bool shows_progress;
};

/// Prints nothing but progress, and throws what goes wrong.
Reply perform(const Call& call, const Process& process);

}  // namespace bridle::cli
