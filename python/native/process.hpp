// Living with the GIL, with `fork`, and with the interpreter's exit.
#pragma once

#include <bridle/bridle.hpp>

#include <nanobind/nanobind.h>

#include <atomic>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace bridle::python {

namespace nb = nanobind;

struct Process {
  unsigned generation = 0;  ///< How many forks lie behind it.
  unsigned long main_thread = 0;
  bool has_opened_gpu = false;
  bool has_inherited_gpu = false;
  std::atomic<bool> is_exiting = false;
  std::atomic<unsigned> brief_calls = 0;  ///< Into the library, without the GIL.
  std::atomic<unsigned> host_calls = 0;
};
inline Process process;

void watch_process();

/// Throws in a process that was forked from one that had opened a GPU.
void note_gpu_use();

class Counted {
 public:
  explicit Counted(std::atomic<unsigned>& count) : count_(count) { ++count_; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::atomic<unsigned>& count_;
};

/// An exiting interpreter ends any other thread that asks for the GIL, by unwinding its stack, which C++
/// frames do not survive. These three put such a thread to sleep for good instead.
void take_gil(PyThreadState* thread);
PyGILState_STATE ensure_gil();
nb::object call_python(nb::handle callable, const nb::tuple& arguments);

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take_gil(thread_); }

 private:
  PyThreadState* thread_;
};

/// For a call that ends by itself. A fork and the exit both wait for it.
template <class Call>
auto briefly_without_gil(const Call& call) {
  // It is counted before the GIL goes, and no longer once it asks for it back.
  std::optional<WithoutGil> scope;
  const Counted counted(process.brief_calls);
  scope.emplace();
  return call();
}

/// Shares an object of the library within one process. A forked child has neither its threads nor the right
/// to its locks, so there it is refused and never destroyed. Nor is it destroyed during the exit.
template <class T>
class Local {
 public:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): only some of them can be moved.
  explicit Local(T value) : object_(new T(std::move(value)), Deleter{born_}) {}

  bool is_inherited() const { return born_ != process.generation; }
  T* operator->() const { return &**this; }
  T& operator*() const {
    if (is_inherited())
      throw Error(Status::bad_input, "a job, a ticket or a device array cannot be used in a forked process");
    return *object_;
  }

 private:
  struct Deleter {
    unsigned born;
    void operator()(T* object) const {
      if (born != process.generation || process.is_exiting) return;
      if constexpr (std::is_same_v<T, Runtime>) {
        const WithoutGil scope;  // Its threads need the GIL to end, if they have called Python.
        delete object;
      } else {
        delete object;
      }
    }
  };

  unsigned born_ = process.generation;
  std::shared_ptr<T> object_;
};

}  // namespace bridle::python
