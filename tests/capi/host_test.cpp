// Host functions, from C.
#include "capi/helpers.hpp"

#include <numeric>
#include <stdexcept>

namespace capi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class HostFunctions : public Fixture {
 protected:
  void TearDown() override { runtime.reset(); }  // It counts in `released`.

  // The sum of an array, times a vector. It fails for a negative sum.
  static const char* scale(void* /*context*/, const bridle_host_argument* arguments, void* result) {
    const auto* values = static_cast<const int32_t*>(arguments[0].data);
    const auto* vector = static_cast<const float*>(arguments[1].data);
    const int sum = std::accumulate(values, values + arguments[0].count, 0);
    if (sum < 0) return "the sum is negative";
    for (int lane = 0; lane < 2; ++lane)
      static_cast<float*>(result)[lane] = static_cast<float>(sum) * vector[lane];
    return nullptr;
  }

  bridle_status define() { return bridle_define(runtime, &function, report.out()); }

  Kernel caller() {
    return compile(R"(let o = output(vec2); let last = param(i32, 3); domain(2)
      fn element(i) { o[i] = my.scale([i, 2, last], vec2(1, 10)) })");
  }

  int released = 0;
  bridle_host_type parameters[2] = {{BRIDLE_I32, BRIDLE_FORM_ARRAY, 3}, {BRIDLE_F32, BRIDLE_FORM_VEC2}};
  bridle_host_function function{.size = sizeof function,
                                .name = "my.scale",
                                .parameters = parameters,
                                .parameter_count = 2,
                                .result = &parameters[1],
                                .worst_cost = 100,
                                .call = scale,
                                .release = [](void* count) { ++*static_cast<int*>(count); },
                                .context = &released};
};

TEST_F(HostFunctions, TakeArraysAndVectorsAndCountTheirCost) {
  ASSERT_OK(define());
  ASSERT_OK(run(caller()));
  EXPECT_THAT(result<float>("o"), ElementsAre(5, 50, 6, 60));
  const int64_t at_worst = number("work");

  function.cost = [](void*, const bridle_host_argument* arguments) -> uint64_t { return arguments[0].count; };
  ASSERT_OK(define());
  ASSERT_OK(run(caller()));
  EXPECT_EQ(at_worst - number("work"), 2 * (100 - 3));
}

TEST_F(HostFunctions, FailWithAMessageOrAnException) {
  ASSERT_OK(define());
  const int32_t last = -9;
  set(bridle_set_param, "last", &last, BRIDLE_I32);
  EXPECT_EQ(run(caller()), BRIDLE_HOST_FUNCTION_FAILED);
  EXPECT_EQ(text("message"), "in element 0, `my.scale` failed: the sum is negative");
  EXPECT_EQ(text("function"), "my.scale");

  function.call = [](void*, const bridle_host_argument*, void*) -> const char* {
    throw std::runtime_error("from C++");
  };
  ASSERT_OK(define());
  EXPECT_EQ(run(caller()), BRIDLE_HOST_FUNCTION_FAILED);
}

TEST_F(HostFunctions, AreOpenOnlyToTheOriginsNamed) {
  function.open_to = 1 << BRIDLE_ORIGIN_STORE | 1 << BRIDLE_ORIGIN_LIVECODE;
  ASSERT_OK(define());
  const Kernel kernel = caller();
  EXPECT_EQ(run(kernel, {.origin = BRIDLE_ORIGIN_AI}), BRIDLE_COMPILE_ERROR);
  EXPECT_EQ(run(kernel, {.origin = BRIDLE_ORIGIN_STORE}), BRIDLE_OK);
  EXPECT_EQ(run(kernel, {.origin = BRIDLE_ORIGIN_LAN}), BRIDLE_COMPILE_ERROR);
  EXPECT_EQ(run(kernel, {.origin = BRIDLE_ORIGIN_LIVECODE}), BRIDLE_OK);
}

TEST_F(HostFunctions, AreReleasedOnceWhenNothingCanCallThem) {
  ASSERT_OK(define());
  Kernel kernel = caller();
  ASSERT_OK(run(kernel));
  runtime.reset();
  EXPECT_EQ(released, 0);
  kernel.reset();
  EXPECT_EQ(released, 1);
}

TEST_F(HostFunctions, AreRefusedWithoutBeingReleased) {
  const auto expect_refused = [&](auto& field, auto wrong, const char* message) {
    const auto right = std::exchange(field, wrong);
    EXPECT_EQ(define(), BRIDLE_BAD_INPUT);
    EXPECT_THAT(text("message"), HasSubstr(message));
    field = right;
  };
  expect_refused(function.name, nullptr, "`name` is null");
  expect_refused(function.name, "undotted", "dotted");
  expect_refused(function.call, nullptr, "`call` is null");
  expect_refused(function.parameters, nullptr, "`parameters` is null");
  expect_refused(function.worst_cost, 0, "`worst_cost`");
  expect_refused(function.open_to, 1U << 31, "31 is not a bridle_origin");
  expect_refused(parameters[0].longest, 0, "needs its `longest`");
  expect_refused(parameters[1].form, 256, "256 is not a bridle_form");
  EXPECT_EQ(released, 0);
}

}  // namespace
}  // namespace capi
