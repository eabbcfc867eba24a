// A target takes any bytes. Bridle may refuse them with an Error, and anything else is a fault.
#pragma once

#include <bridle/bridle.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bridle::fuzz {

void take(std::string_view bytes);

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// The path of a file in memory, which holds them until the next call.
inline std::string file_of(std::string_view bytes) {
  static const int descriptor = memfd_create("input", 0);
  require(
      ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input can be written");
  return "/proc/self/fd/" + std::to_string(descriptor);
}

/// With limits so low that any job is soon over.
inline Runtime& small_runtime() {
  static Runtime runtime({.ledger = Ledger([] {
                            Ledger::Limits limits;
                            limits.untrusted_job_work = 20'000;
                            limits.untrusted_job_memory = 1 << 20;
                            return limits;
                          }()),
                          .threads = 1,
                          .use_cache = false});
  return runtime;
}

/// Small numbers of both signs, as the type holds them.
inline Array some_values(DataType type, Shape shape) {
  const Array bytes(DataType::i8, std::move(shape));
  const bool is_unsigned = name(type).starts_with('u');
  int next = 0;
  for (std::int8_t& value : bytes.values<std::int8_t>()) {
    next = (next + 3) % 7;
    value = static_cast<std::int8_t>(type == DataType::boolean ? next % 2 : is_unsigned ? next : next - 2);
  }
  return Array::converted(bytes.view(), type);
}

}  // namespace bridle::fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's name, once in each
// target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    bridle::fuzz::take({reinterpret_cast<const char*>(bytes), size});
  } catch (const bridle::Error& error) {
    bridle::fuzz::require(!describe(error).empty(), "an error has words");
  }
  return 0;
}
