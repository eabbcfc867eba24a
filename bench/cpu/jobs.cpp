// Bridle for ctypes, so that one process can load two builds of it.
#include <bridle/bridle.hpp>

#include <cstdint>
#include <exception>
#include <string>

namespace {

struct Job {
  bridle::Runtime runtime{{.use_cache = false}};
  std::optional<bridle::Kernel> kernel;
  bridle::Arguments arguments;
  bridle::Report report;
  std::string failure;

  template <class Call>
  const char* attempt(const Call& call) try {
    call();
    return nullptr;
  } catch (const std::exception& error) {
    failure = error.what();
    return failure.c_str();
  }
};

}  // namespace

// Those that give text give a failure's message, or null.
extern "C" {

BRIDLE_API void* job_new() { return new Job; }

BRIDLE_API void job_free(void* job) { delete static_cast<Job*>(job); }

BRIDLE_API const char* job_compile(void* handle, const char* source) {
  Job& job = *static_cast<Job*>(handle);
  return job.attempt([&] { job.kernel = job.runtime.compile(source); });
}

/// The next array in the order of the source. An `emit` takes none.
BRIDLE_API void job_bind(void* handle, void* data, const std::int64_t* shape, int rank) {
  using Kind = bridle::Declaration::Kind;
  Job& job = *static_cast<Job*>(handle);
  for (const auto& [name, kind, fields] : job.kernel->declarations()) {
    if (kind == Kind::param || kind == Kind::emit || job.arguments.inputs.contains(name)) continue;
    if (kind == Kind::input) {
      job.arguments.inputs[name] = {data, fields[0].type, {shape, shape + rank}};
    } else {
      job.arguments.outputs[name] = {data, fields[0].type, {shape, shape + rank}};
    }
    return;
  }
}

BRIDLE_API const char* job_run(void* handle, const char* device, unsigned threads, std::uint64_t* work) {
  Job& job = *static_cast<Job*>(handle);
  return job.attempt([&] {
    job.report = {};
    bridle::RunOptions options{.device = device, .threads = threads};
    // Both go by counted work, which the unguarded build lacks.
    if (options.device == "cpu") options.force = {{"accuracy", "direct"}, {"autotune", "declared_shape"}};
    job.report = job.runtime.run(*job.kernel, job.arguments, options);
    *work = job.report.work;
  });
}

/// Of the last run, until the next. Null if the kernel has no `emit`.
BRIDLE_API void* job_emitted(void* handle, std::uint64_t* count) {
  for (const auto& [name, array] : static_cast<Job*>(handle)->report.results) {
    *count = array.size();
    return array.data();
  }
  return nullptr;
}

}  // extern "C"
