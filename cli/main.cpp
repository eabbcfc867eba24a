// The `bridle` program: one call in, one reply out, however it ends.
#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "call.hpp"
#include "commands.hpp"
#include "files/mapping.hpp"
#include "progress.hpp"

namespace bridle::cli {
namespace {

constexpr int run_failed = 1;
constexpr int call_was_wrong = 2;
constexpr int refused = 3;

int exit_code(const Reply& reply) {
  const Error* error = failure_of(reply);
  switch (error ? error->status() : Status::ok) {
    case Status::ok: return EXIT_SUCCESS;
    case Status::over_budget:
    case Status::over_output:
    case Status::out_of_bounds:
    case Status::loop_limit:
    case Status::cancelled:
    case Status::host_function_failed:
    case Status::device_error:
    case Status::io_error: break;
    case Status::compile_error:
    case Status::bad_input:
    case Status::unsupported: return call_was_wrong;
    case Status::element_too_heavy:
    case Status::over_ceiling:
    case Status::too_many_jobs:
    case Status::device_busy:
    case Status::over_memory: return refused;
  }
  return run_failed;
}

bool print(const std::string& text, std::FILE* stream) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

/// Returns the exit code.
int deliver(const Reply& reply, bool json) {
  const Streams streams = json ? Streams{as_json(reply)} : as_text(reply);
  if (!print(streams.out, stdout)) {
    std::perror("cannot write to standard output");
    return run_failed;
  }
  print(streams.err, stderr);
  return exit_code(reply);
}

Reply answer(std::span<char* const> argv, const Process& process, bool json) {
  try {
    process.interrupts.watch([&files = process.files, json] {
      if (files.abandon()) std::_Exit(deliver(Interrupts::failure(), json));
    });
    on_lost_page([&files = process.files, json](const Error& error) {
      files.abandon();
      std::_Exit(deliver(error, json));
    });
    return perform(parse_call(argv), process);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Status::over_memory, "there is not enough memory");
  } catch (const std::exception& error) {
    return Error(Status::device_error, fmt::format("internal error: {}", error.what()));
  } catch (...) {
    return Error(Status::device_error, "internal error");
  }
}

}  // namespace
}  // namespace bridle::cli

int main(int argc, char** argv) try {
  using namespace bridle::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // Passing a file size limit is then a failed write like any other.
  // Never destroyed, since the watching thread outlives main.
  static OutputFiles& files = *new OutputFiles;
  static Interrupts& interrupts = *new Interrupts;
  const std::span<char* const> words(argv, static_cast<std::size_t>(argc));
  const bool json = wants_json(words);
  const Reply reply = answer(words, {files, interrupts, !json && can_show_progress()}, json);
  files.discard();
  return deliver(reply, json);
} catch (...) {
  std::fputs("there is not enough memory to reply\n", stderr);
  return bridle::cli::run_failed;
}
