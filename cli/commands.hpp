// What each command does.
#pragma once

#include "call.hpp"
#include "files/output_files.hpp"
#include "reply/reply.hpp"

namespace bridle::cli {

/// Prints nothing, and throws what goes wrong.
Reply perform(const Call& call, OutputFiles& files);

}  // namespace bridle::cli
