// A host's thread or fibre may have a small stack. Compilers recurse, and large kernels have large frames.
#pragma once

#include <functional>
#include <optional>
#include <utility>

namespace bridle {

/// Only the pages that are reached take memory. For one call at a time.
class DeepStack {
 public:
  DeepStack();
  DeepStack(const DeepStack&) = delete;
  DeepStack& operator=(const DeepStack&) = delete;
  ~DeepStack();

  /// Calls it on this thread. What it gives or throws comes through.
  template <class Make>
  auto run(const Make& make) {
    std::optional<decltype(make())> made;
    call([&] { made.emplace(make()); });
    return std::move(*made);
  }

 private:
  void call(const std::function<void()>& function);

  void* pages_;
};

}  // namespace bridle
