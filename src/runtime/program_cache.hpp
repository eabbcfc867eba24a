// The code made so far from one kernel. Thread-safe.
#pragma once

#include "backend/backend.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

namespace bridle::runtime {

class ProgramCache {
 public:
  struct Key {
    std::weak_ptr<const void> runtime;  ///< Programs are dropped once their runtime has gone.
    const backend::Backend* device;     ///< Null for `cpu`, which may be asked about before it has started.
    backend::Variant variant;
  };

  bool contains(const Key& key);

  /// Only threads that ask for the same program wait while it is made. A failure to make it is not
  /// remembered.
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

  struct Entry {
    std::mutex making;
    std::unique_ptr<backend::Program> program;
    std::atomic<bool> ready = false;
  };

  Entry& entry(const Key& key);

  std::mutex mutex_;
  std::map<Key, Entry, Order> entries_;
};

}  // namespace bridle::runtime
