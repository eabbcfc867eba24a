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
  Jit();

  /// A name that no other object here has.
  std::string new_symbol();
  LinkedCode link(const std::string& object, const std::string& symbol);

 private:
  struct Session;
  std::shared_ptr<Session> session_;
};

}  // namespace bridle::cpu
