#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <bridle/formula.hpp>

#include <cfenv>
#include <thread>

namespace bridle {
namespace {

using testing::ElementsAre;

std::vector<double> doubles(const Array& array) {
  const std::span<double> values = array.values<double>();
  return {values.begin(), values.end()};
}

template <class Call>
Error failure_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Status::ok, "it did not fail"};
}

// Copies of a kernel share their declarations.
const void* identity(const BoundFormula& bound) { return &bound.kernel.declarations(); }

class FormulaTest : public testing::Test {
 protected:
  Arguments shaped(Shape x, Shape y) const {
    Arguments values;
    values.inputs["x"] = {a.data(), DataType::f64, std::move(x)};
    values.inputs["y"] = {a.data(), DataType::f64, std::move(y)};
    return values;
  }

  Runtime runtime;
  const std::vector<double> a{1, 2, 3, 4, 5, 6};
};

TEST_F(FormulaTest, EvaluatesInOneCall) {
  const Array result =
      evaluate(runtime, "where(a > 4, a * gain, 0)", Arguments().input("a", a).param("gain", 0.5));
  EXPECT_THAT(doubles(result), ElementsAre(0, 0, 0, 0, 2.5, 3));
  EXPECT_THAT(doubles(evaluate(runtime, "7 / 2")), ElementsAre(3.5));
}

TEST_F(FormulaTest, ListsItsNames) {
  EXPECT_THAT(Formula("sum(b * sin(größe) + b + loop, axis=0)").names(), ElementsAre("b", "größe", "loop"));
}

TEST_F(FormulaTest, NamesThatMeanSomethingInAKernelAreOnlyNames) {
  Arguments values;
  values.input("result", a).param("i", 10.0).param("fn", 100.0).param("operand0", 1000.0).param("PI", true);
  EXPECT_EQ(doubles(evaluate(runtime, "fn + i + result + operand0 + PI", values))[1], 1113);
}

TEST_F(FormulaTest, BindsToAnOrdinaryKernel) {
  const BoundFormula bound = Formula("x * y").bind(runtime, shaped({2, 1}, {3}));
  EXPECT_EQ(bound.type, DataType::f64);
  EXPECT_THAT(bound.shape, ElementsAre(2, 3));
  const Estimate estimate = runtime.check(bound.kernel, bound.arguments);
  EXPECT_EQ(estimate.elements, 6);
  const Report report = runtime.run(bound.kernel, bound.arguments);
  EXPECT_THAT(doubles(report["result"]), ElementsAre(1, 2, 3, 2, 4, 6));
  EXPECT_EQ(report.work, estimate.worst_case);
}

TEST_F(FormulaTest, CountsWorkAgainstTheBudget) {
  // Each element: itself, its output, one read, a root of an f64 at 16, a sum and an assignment.
  const Formula formula("sqrt(a) + sqrt(a)");
  const Arguments values = Arguments().input("a", a);
  EXPECT_EQ(formula.run(runtime, values, {.budget = 6 * 21}).work, 6 * 21);
  EXPECT_EQ(failure_of([&] { formula.run(runtime, values, {.budget = 6 * 21 - 1}); }).status(),
            Status::over_budget);
}

TEST_F(FormulaTest, IsAdmittedAsAnyKernel) {
  const Formula formula("x * y");
  Arguments values = shaped({1}, {1});
  for (const auto& [length, status] :
       {std::pair{1LL << 28, Status::over_memory}, {1LL << 50, Status::over_ceiling}}) {
    values.shape = Shape{length};
    const BoundFormula bound = formula.bind(runtime, values);
    const Error error =
        failure_of([&] { runtime.run(bound.kernel, bound.arguments, {.origin = Origin::ai}); });
    EXPECT_EQ(error.status(), status);
    EXPECT_THAT(error.facts(), ElementsAre(testing::Key("asked"), testing::Key("limit")));
  }
}

TEST_F(FormulaTest, RunsInTheBackgroundAndOutlivesItsFormula) {
  const BoundFormula bound = Formula("x * gain").bind(runtime, shaped({3}, {}).param("gain", 2.0));
  JobHandle job = runtime.submit(bound.kernel, bound.arguments, {.origin = Origin::ai});
  EXPECT_THAT(doubles(job.wait()["result"]), ElementsAre(2, 4, 6));
}

TEST_F(FormulaTest, BroadcastsToTheGivenShapeAndArray) {
  Arguments values = shaped({2}, {});
  values.shape = Shape{2, 2};
  EXPECT_THAT(doubles(evaluate(runtime, "x + y", values)), ElementsAre(2, 3, 2, 3));
  EXPECT_THAT(doubles(evaluate(runtime, "sum(x + y)", values)), ElementsAre(10));

  std::vector<float> out(3);
  EXPECT_TRUE(Formula("1.5").run(runtime, Arguments().output("result", out)).results.empty());
  EXPECT_THAT(out, ElementsAre(1.5, 1.5, 1.5));
}

TEST_F(FormulaTest, NeverCopiesOutARepeatedAxis) {
  Arguments values = shaped({1'000'000'000'000, 3}, {3});
  values.inputs["x"].strides = {0, 8};
  const BoundFormula bound = Formula("sum(x * y)").bind(runtime, values);
  EXPECT_EQ(runtime.check(bound.kernel, bound.arguments).elements, 3'000'000'000'000);
  for (const auto& input : bound.arguments.inputs) {
    EXPECT_EQ(input.second.data, a.data());
    EXPECT_LE(input.second.shape.front(), 3);
  }
}

TEST_F(FormulaTest, KeepsAKernelForEachWayOfBroadcasting) {
  const Formula formula("x + y");
  const BoundFormula first = formula.bind(runtime, shaped({2, 3}, {3}));
  EXPECT_NE(identity(formula.bind(runtime, shaped({2, 3}, {2, 1}))), identity(first));
  EXPECT_EQ(identity(Formula(formula).bind(runtime, shaped({3, 1, 2}, {2}))), identity(first));

  Arguments values = shaped({1}, {1});
  for (const DataType x : {DataType::i8, DataType::u8, DataType::i16, DataType::u16, DataType::i32}) {
    for (const DataType y : {DataType::i8, DataType::u8, DataType::i16, DataType::u16}) {
      values.inputs["x"].type = x;
      values.inputs["y"].type = y;
      formula.bind(runtime, values);
    }
  }
  EXPECT_NE(identity(formula.bind(runtime, shaped({2, 3}, {3}))), identity(first));
}

TEST_F(FormulaTest, IsSharedAmongThreads) {
  const Formula formula("sum(x * y)");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (std::int64_t length = 1; length <= 4; ++length) {
    threads.emplace_back([&, length] {
      for (int turn = 0; turn < 50; ++turn) {
        EXPECT_THAT(doubles(formula.run(runtime, shaped({length}, {}))["result"]),
                    ElementsAre(length * (length + 1) / 2));
      }
    });
  }
}

TEST_F(FormulaTest, IgnoresTheCallersRounding) {
  std::fesetround(FE_UPWARD);
  const Array third = evaluate(runtime, "1 / 3");
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(doubles(third), ElementsAre(0x1.5555555555555p-2));
}

TEST_F(FormulaTest, RefusesWrongArguments) {
  const auto message = [&](const Arguments& values) {
    const Error error = failure_of([&] { Formula("x").bind(runtime, values); });
    EXPECT_EQ(error.status(), Status::bad_input);
    return std::string(error.what());
  };
  std::vector<double> out(6);
  EXPECT_EQ(message(Arguments().input("x", a).param("x", 1.0)),
            "`x` is given twice, as an array and as a number");
  EXPECT_EQ(message(Arguments().param("x", {1.0, 2.0})), "`x` is an array, so it belongs among the inputs");
  EXPECT_EQ(message(Arguments().input("x", a).output("o", out)),
            "a formula's one output is `result`, not `o`");
  EXPECT_EQ(message({.inputs = {{"x", {nullptr, DataType::f32, {2}}}}}), "`x` has no data");
  EXPECT_EQ(message(shaped({-1}, {})), "`x` has a negative length, -1");
  EXPECT_EQ(message(shaped({1LL << 32, 1LL << 32}, {})),
            "the formula's values have the shape 4294967296x4294967296, which is too many");
  EXPECT_EQ(failure_of([&] { evaluate(runtime, "1", Arguments().output("result", out)); }).status(),
            Status::bad_input);
}

}  // namespace
}  // namespace bridle
