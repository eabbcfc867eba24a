// Owners for the C handles, so that a test reads as its calls.
#pragma once

#include <bridle/bridle.h>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace capi {

template <class T, void (*free)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Owned() { reset(); }

  void reset() { free(std::exchange(handle_, nullptr)); }
  T** out() { return reset(), &handle_; }
  operator T*() const { return handle_; }

 private:
  T* handle_ = nullptr;
};

using Report = Owned<bridle_report, bridle_report_free>;
using Runtime = Owned<bridle_runtime, bridle_runtime_free>;
using Kernel = Owned<bridle_kernel, bridle_kernel_free>;
using Arguments = Owned<bridle_arguments, bridle_arguments_free>;
using Ledger = Owned<bridle_ledger, bridle_ledger_free>;
using Ticket = Owned<bridle_ticket, bridle_ticket_free>;
using Job = Owned<bridle_job, bridle_job_free>;
using Token = Owned<bridle_token, bridle_token_free>;
using Slot = Owned<bridle_slot, bridle_slot_free>;
using Formula = Owned<bridle_formula, bridle_formula_free>;

/// Each element costs 9 ops: itself, its output, a read, a root at 4, a product and an assignment.
constexpr const char* roots_source = R"(let a = input(f32)
let gain = param(f32, 1.0)
let o = output(f32)
fn element(i) { o[i] = gain * sqrt(a[i]) })";

/// It outlasts any test.
constexpr const char* endless_source = R"(let o = output(u32)
domain(4)
fn element(i) {
  let x = u32(i)
  for k in 0..i64(1125899906842624) { x = (x ^ (x >> 7)) * 2654435761 + 1 }
  o[i] = x
})";

/// Fails with the description of the fixture's `report`.
#define ASSERT_OK(call) ASSERT_EQ(call, BRIDLE_OK) << bridle_report_text(report, "description")

class Fixture : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(bridle_ledger_new(ledger.out(), report.out()));
    const bridle_runtime_options options{.size = sizeof options, .ledger = ledger};
    ASSERT_OK(bridle_runtime_new(&options, runtime.out(), report.out()));
    ASSERT_OK(bridle_arguments_new(arguments.out(), report.out()));
  }

  Kernel compile(const char* source) {
    Kernel kernel;
    EXPECT_EQ(bridle_compile(runtime, source, nullptr, kernel.out(), report.out()), BRIDLE_OK)
        << text("description");
    return kernel;
  }

  using Setter = decltype(bridle_set_input);

  void set(Setter setter, const char* name, const void* data, bridle_type type,
           const std::vector<int64_t>& shape = {}, const std::vector<int64_t>& strides = {}) {
    const bridle_view view{data, type, static_cast<uint32_t>(shape.size()), shape.data(),
                           strides.empty() ? nullptr : strides.data()};
    ASSERT_OK(setter(arguments, name, &view, report.out()));
  }

  /// With `squares` as its input.
  Kernel roots() {
    set(bridle_set_input, "a", squares, BRIDLE_F32, {3});
    return compile(roots_source);
  }

  bridle_status run(const bridle_kernel* kernel, bridle_run_options options = {}) {
    options.size = sizeof options;
    return bridle_run(runtime, kernel, arguments, &options, report.out());
  }

  const bridle_report* part(const char* key) const { return bridle_report_get(report, key); }
  std::string text(const char* key) const { return bridle_report_text(report, key); }
  int64_t number(const char* key) const { return bridle_report_i64(report, key, -1); }

  template <class T>
  std::vector<T> result(const char* name) const {
    return values<T>(bridle_report_view(part("results"), name));
  }

  template <class T>
  static std::vector<T> values(const bridle_view* view) {
    if (view == nullptr || bridle_type_size(view->type) != sizeof(T)) return {};
    int64_t count = 1;
    for (uint32_t axis = 0; axis < view->rank; ++axis) count *= view->shape[axis];
    const auto* first = static_cast<const T*>(view->data);
    return {first, first + count};
  }

  /// One of `jobs`, `ops` and `bytes`, of `all` or `untrusted`.
  int64_t held(const char* pool, const char* figure) const {
    Report stats;
    EXPECT_EQ(bridle_ledger_describe(ledger, stats.out()), BRIDLE_OK);
    return bridle_report_i64(bridle_report_get(stats, pool), figure, -1);
  }

  static constexpr float squares[] = {1, 4, 9};
  Report report;
  Ledger ledger;
  Runtime runtime;
  Arguments arguments;
};

}  // namespace capi
