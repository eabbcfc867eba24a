// Links compiled kernels into this process, with ORC. They can call nothing outside themselves. Thread-safe.
#pragma once

#include "backend/llvm/entry.hpp"

#include <memory>
#include <string>

namespace bridle::cpu {

struct LinkedCode {
  Entry entry;
  std::shared_ptr<void> lifetime;  ///< The code is freed with it. It may outlive the Jit.
};

class Jit {
 public:
  /// What every object calls its entry.
  static constexpr const char* symbol = "kernel";

  Jit();

  LinkedCode link(const std::string& object);

 private:
  struct Session;
  std::shared_ptr<Session> session_;
};

}  // namespace bridle::cpu
