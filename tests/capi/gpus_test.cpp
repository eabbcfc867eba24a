#include "capi/helpers.hpp"

#include <array>

namespace capi {
namespace {

using Gpus = Fixture;
using DeviceArray = Owned<bridle_device_array, bridle_device_array_free>;

TEST_F(Gpus, RunOnDeviceArrays) {
  const std::array<float, 3> values{1, 4, 9};
  const std::int64_t length = 3;
  DeviceArray a, o;
  bridle_view view{values.data(), BRIDLE_F32, 1, &length};
  ASSERT_OK(bridle_device_array_new(runtime, &view, nullptr, a.out(), report.out()));
  view.data = nullptr;
  ASSERT_OK(bridle_device_array_new(runtime, &view, "gpu:0", o.out(), report.out()));
  ASSERT_OK(bridle_device_array_describe(o, report.out()));
  EXPECT_STREQ(bridle_report_text(report, "device"), "gpu:0");

  const Kernel kernel = compile(roots_source);
  ASSERT_OK(bridle_set_device_input(arguments, "a", a, report.out()));
  ASSERT_OK(bridle_set_device_output(arguments, "o", o, report.out()));
  const bridle_run_options options{.size = sizeof options, .device = "gpu"};
  ASSERT_OK(bridle_run(runtime, kernel, arguments, &options, report.out()));
  EXPECT_STREQ(bridle_report_text(bridle_report_at(report, "batches", 0), "device"), "gpu:0");
  ASSERT_OK(bridle_device_array_read(o, report.out()));
  EXPECT_EQ(static_cast<const float*>(bridle_report_view(report, "result")->data)[2], 3);

  bridle_run_options cramped{.size = sizeof cramped, .device = "gpu", .device_memory = 1};
  EXPECT_EQ(bridle_run(runtime, kernel, arguments, &cramped, nullptr), BRIDLE_UNSUPPORTED);
  cramped.flags = BRIDLE_FALLBACK;
  ASSERT_OK(bridle_run(runtime, kernel, arguments, &cramped, report.out()));
  EXPECT_STREQ(bridle_report_text(report, "device"), "cpu");
}

TEST_F(Gpus, AreProbedByName) {
  EXPECT_EQ(bridle_probe(runtime, "gpu:99", nullptr), BRIDLE_BAD_INPUT);
  ASSERT_OK(bridle_probe(runtime, "cpu", report.out()));
  EXPECT_GT(bridle_report_f64(bridle_report_at(report, "probes", 0), "read_bytes_per_second", 0), 0);
}

TEST(Packer, CutsItemsAndValidatesSpans) {
  const std::array<bridle_item_bytes, 4> items{{{40, 10}, {30, 12}, {1, 0}, {95, 0}}};
  std::array<bridle_batch_span, 4> spans{};
  std::size_t count = 0;
  ASSERT_EQ(bridle_pack_batches(items.data(), items.size(), 100, nullptr, spans.data(), &count, nullptr),
            BRIDLE_OK);
  EXPECT_EQ(count, 3);
  EXPECT_THAT(spans[0], testing::FieldsAre(0, 0, 2, 92));
  EXPECT_EQ(bridle_validate_batches(spans.data(), count, 4, nullptr), BRIDLE_OK);
  EXPECT_EQ(bridle_validate_batches(spans.data(), count, 5, nullptr), BRIDLE_BAD_INPUT);
  EXPECT_EQ(bridle_pack_batches(items.data(), items.size(), 94, nullptr, spans.data(), &count, nullptr),
            BRIDLE_OVER_MEMORY);

  const std::uint64_t target = 50;
  std::uint64_t batches = 0;
  ASSERT_EQ(bridle_pack_uniform_batches({4, 4}, 20, 100, &target, 3, spans.data(), &batches, nullptr),
            BRIDLE_OK);
  EXPECT_EQ(batches, 4);
  EXPECT_THAT(spans[0], testing::FieldsAre(3, 18, 20, 16));
}

}  // namespace
}  // namespace capi
