// Worker threads that last between runs. Any number of threads may use one pool at once.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace bridle::runtime {

class ThreadPool {
 public:
  ~ThreadPool();

  /// Calls `work` on this thread and on up to `threads - 1` others as they come free, and returns when every
  /// call has. So `work` must share out the job itself, and be able to do it all alone. An exception is
  /// rethrown here.
  void run(unsigned threads, const std::function<void()>& work);

  /// The cores that this process may use.
  static unsigned available_cores();

 private:
  struct Request;

  void grow_to(unsigned workers);
  void serve();

  std::mutex mutex_;
  std::condition_variable requested_;
  std::condition_variable finished_;
  std::list<Request*> requests_;  // Those that could use more helpers.
  std::vector<std::thread> workers_;
  bool closing_ = false;
};

}  // namespace bridle::runtime
