#include "conformance/fixture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace bridle::test {
namespace {

std::string text_of(const Error::Fact& fact) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, fact);
}

}  // namespace

Values i32s(const std::vector<std::int32_t>& values) { return array_of(values); }
Values u32s(const std::vector<std::uint32_t>& values) { return array_of(values); }
Values f32s(const std::vector<float>& values) { return array_of(values); }
Values f32_bits(std::vector<Bits> bits) { return array_of(DataType::f32, std::move(bits)); }
Values bools(std::vector<Bits> bytes) { return array_of(DataType::boolean, std::move(bytes)); }

Kernel Conformance::compile(const std::string& source) {
  try {
    return shared_runtime().compile(source);
  } catch (const Error& error) {
    throw std::runtime_error(describe(error));
  }
}

Values Conformance::result(const Kernel& kernel, const Job& job) {
  const Outcome outcome = run(kernel, job);
  EXPECT_TRUE(succeeded(outcome)) << summary(job);
  return outcome.status == Status::ok ? outcome.outputs.at("o") : Values{};
}

void Conformance::expect_rows(const std::vector<Row>& rows, Job job, const std::string& top_level) {
  std::string head = top_level + "\n";
  std::string body;
  for (const auto& [input, values] : job.inputs)
    head += fmt::format("let {} = input({})\n", input, name(values.type));
  for (std::size_t k = 0; k < rows.size(); ++k) {
    head += fmt::format("let row{} = output({})\n", k, name(rows[k].expected.type));
    body += fmt::format("row{}[i] = {}\n", k, rows[k].expression);
  }
  job.shape = rows.at(0).expected.shape;
  const Outcome outcome = run(head + "fn element(i) {\n" + body + "}\n", job);
  ASSERT_TRUE(succeeded(outcome));
  for (std::size_t k = 0; k < rows.size(); ++k) {
    EXPECT_EQ(outcome.outputs.at(fmt::format("row{}", k)), rows[k].expected) << rows[k].expression;
  }
}

testing::AssertionResult failed_with(const Outcome& outcome, Status status, const Error::Facts& facts) {
  if (outcome.status != status) {
    return testing::AssertionFailure()
           << "the verdict is " << name(outcome.status) << ". " << outcome.message;
  }
  for (const auto& [key, wanted] : facts) {
    const auto found = outcome.facts.find(key);
    const std::string actual = found == outcome.facts.end() ? "missing" : text_of(found->second);
    if (actual != text_of(wanted)) {
      return testing::AssertionFailure() << key << " is " << actual << ", not " << text_of(wanted);
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult succeeded(const Outcome& outcome) { return failed_with(outcome, Status::ok); }

std::string test_name_of(const testing::TestParamInfo<std::string>& device) {
  std::string text = device.param;
  std::ranges::replace(text, ':', '_');
  return text;
}

}  // namespace bridle::test
