// The `bridle` program: one call in, one reply out, however it ends.
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <thread>

#include "call.hpp"
#include "commands.hpp"

namespace bridle::cli {
namespace {

constexpr int run_failed = 1;
constexpr int call_was_wrong = 2;
constexpr int refused = 3;

int exit_code(const Reply& reply) {
  if (std::holds_alternative<Cancelled>(reply)) return run_failed;
  const Error* error = std::get_if<Error>(&reply);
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

/// Takes Ctrl-C and its like on a thread of their own, where cleaning up and replying are safe. It must start
/// before any other thread, so that they all inherit the blocked signals.
void watch_for_interrupts(OutputFiles& files, bool json) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([&files, json, signals] {
    int number = 0;
    sigwait(&signals, &number);
    if (files.abandon()) std::_Exit(deliver(Cancelled{}, json));
    // The outcome is settled and its reply is on the way. A second signal ends even that.
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    for (;;) pause();
  }).detach();
}

Reply answer(std::span<char* const> argv, OutputFiles& files, bool json) {
  try {
    watch_for_interrupts(files, json);
    return perform(parse_call(argv), files);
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
  static OutputFiles& files = *new OutputFiles;  // Never destroyed, since the watching thread outlives main.
  const std::span<char* const> words(argv, static_cast<std::size_t>(argc));
  const bool json = wants_json(words);
  const Reply reply = answer(words, files, json);
  files.discard();
  return deliver(reply, json);
} catch (...) {
  std::fputs("there is not enough memory to reply\n", stderr);
  return bridle::cli::run_failed;
}
