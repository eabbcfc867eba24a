#include "process.hpp"

#include "jobs.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace bridle::python {
namespace {

using namespace std::chrono_literals;

// Longer than any compile. It only matters if something is stuck.
constexpr auto patience_with_library = 10s;
constexpr auto patience_with_host = 1s;

template <class Condition>
void wait_until(std::chrono::seconds patience, const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
}

// `call` is into C, so all that can unwind it is the end of this thread. Catching that would end the process
// if another exception were being handled.
template <class Call>
auto or_sleep_for_good(const Call& call) {
  struct Sleeper {
    bool has_returned = false;
    ~Sleeper() {
      if (has_returned) return;
      for (;;) pause();
    }
  } sleeper;
  const auto result = call();
  sleeper.has_returned = true;
  return result;
}

// The compilers have locks that belong to the process, and a child would find them taken for ever. Holding
// the GIL keeps new calls out meanwhile.
void before_fork() {
  // `auto` may have opened one too.
  if (void* const loader = dlopen("libvulkan.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    process.has_opened_gpu = true;
    dlclose(loader);
  }
  if (process.is_exiting || PyGILState_Check() == 0) return;
  wait_until(patience_with_library, [] { return process.brief_calls == 0 && !any_job_may_be_compiling(); });
}

void in_child() {
  ++process.generation;
  process.main_thread = PyThread_get_thread_ident();
  process.has_inherited_gpu = process.has_opened_gpu;
  process.brief_calls = process.host_calls = 0;
}

void before_finalising() {
  process.is_exiting = true;
  const WithoutGil scope;
  wait_until(patience_with_host, [] { return process.host_calls == 0; });
}

// The library's statics are destroyed next.
void after_finalising() {
  cancel_all_jobs();
  wait_until(patience_with_library, [] { return process.brief_calls == 0 && !any_job_can_still_end(); });
  if (!process.has_inherited_gpu) return;
  // A driver's own exit handlers would wait for the threads that it had in the parent.
  const auto exit_at_once = [](int status, void* /*argument*/) {
    std::fflush(nullptr);
    _exit(status);
  };
  on_exit(exit_at_once, nullptr);
}

}  // namespace

void watch_process() {
  process.main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(before_finalising));
  if (Py_AtExit(after_finalising) != 0 || pthread_atfork(before_fork, nullptr, in_child) != 0)
    throw nb::import_error("there is no room for Bridle's exit and fork handlers");
}

void note_gpu_use() {
  if (process.has_inherited_gpu) {
    throw Error(Status::device_error,
                "this process was forked from one that had opened a GPU, and drivers do not survive that",
                {{"fix", "start it with the `spawn` or `forkserver` method, or use the device `cpu`"}});
  }
  process.has_opened_gpu = true;
}

void take_gil(PyThreadState* thread) {
  or_sleep_for_good([&] {
    PyEval_RestoreThread(thread);
    return true;
  });
}

PyGILState_STATE ensure_gil() {
  return or_sleep_for_good([] { return PyGILState_Ensure(); });
}

nb::object call_python(nb::handle callable, const nb::tuple& arguments) {
  PyObject* result = or_sleep_for_good([&] { return PyObject_CallObject(callable.ptr(), arguments.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace bridle::python
