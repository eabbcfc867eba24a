// How far a long run has come, for a person at a terminal.
#pragma once

#include <bridle/bridle.hpp>

#include <stop_token>

namespace bridle::cli {

/// Whether standard error is a terminal on which a line can be redrawn.
bool can_show_progress();

/// Waits for the job. If that takes a while, keeps a line on standard error, which it erases at the end or
/// after a stop.
Report wait_showing_progress(JobHandle job, const std::stop_token& stop);

}  // namespace bridle::cli
