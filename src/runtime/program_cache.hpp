// The code made so far from one kernel. Thread-safe.
#pragma once

#include "backend/backend.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

namespace bridle::runtime {

class ProgramCache {
 public:
  struct Key {
    std::weak_ptr<const void> runtime;  ///< Programs are dropped once their runtime has gone.
    std::string device;
    backend::Variant variant;
  };

  bool contains(const Key& key);

  /// Threads that ask while a program is being made wait for it. A failure to make it is not remembered.
  const backend::Program& find(const Key& key,
                               const std::function<std::unique_ptr<backend::Program>()>& make);

 private:
  struct Order {
    bool operator()(const Key& a, const Key& b) const {
      if (a.runtime.owner_before(b.runtime)) return true;
      return !b.runtime.owner_before(a.runtime) &&
             std::tie(a.device, a.variant) < std::tie(b.device, b.variant);
    }
  };

  std::mutex mutex_;
  std::map<Key, std::unique_ptr<backend::Program>, Order> programs_;
};

}  // namespace bridle::runtime
