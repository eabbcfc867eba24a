// A machine with parts of Vulkan missing, and calls that fail.
#include "backend/vulkan/arena.hpp"
#include "backend/vulkan/gpus.hpp"
#include "backend/vulkan/workshop.hpp"
#include "gpu/helpers.hpp"

#include <bridle/bridle.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace bridle::test {
namespace {

constexpr const char* squares = "let o = output(i32)\nfn element(i) { o[i] = i * i }";

// The loader reads the environment, so each of these tests has a new process.
class MissingPart : public testing::Test {
 protected:
  MissingPart() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  // Exits with 0, and the GPU's error on stderr, if the other devices work.
  [[noreturn]] static void run_without_a_gpu(bool validate) {
    Runtime runtime({.validate_vulkan = validate});
    const Kernel kernel = runtime.compile(squares);
    const Arguments arguments{.shape = Shape{5}};
    bool works = true;
    for (const DeviceInfo& info : runtime.devices()) {
      works &= !info.device.starts_with("gpu") &&
               runtime.run(kernel, arguments, {.device = info.device})["o"].values<int>()[4] == 16;
    }
    works &= runtime.run(kernel, arguments)["o"].values<int>()[3] == 9;
    try {
      runtime.run(kernel, arguments, {.device = "gpu"});
    } catch (const Error& error) {
      std::fprintf(stderr, "%s: %s\n", std::string(name(error.status())).c_str(), error.what());
    }
    std::_Exit(works ? 0 : 1);
  }
};

TEST_F(MissingPart, TheDriver) {
  const auto run = [] {
    setenv("VK_DRIVER_FILES", "/no/such/driver.json", 1);
    setenv("VK_ICD_FILENAMES", "/no/such/driver.json", 1);
    run_without_a_gpu(false);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^device_error: [^\n]*no driver is installed\n$");
}

TEST_F(MissingPart, TheValidationLayer) {
  const auto run = [] {
    setenv("VK_LAYER_PATH", "/no/such/folder", 1);
    run_without_a_gpu(true);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^device_error: [^\n]*validation layer is not installed\n$");
}

TEST_F(MissingPart, TheLoader) {
  // An empty file stands before the real loader. The new process comes this way too, and finds the same
  // folder.
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  const std::string before = inherited != nullptr ? inherited : "";
  const auto folder = std::filesystem::current_path() / "no_vulkan_loader";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "libvulkan.so.1").close();
  setenv("LD_LIBRARY_PATH", (folder.string() + ":" + before).c_str(), 1);
  EXPECT_EXIT(run_without_a_gpu(false), testing::ExitedWithCode(0),
              "^device_error: [^\n]*loader could not be opened[^\n]*\n$");
  setenv("LD_LIBRARY_PATH", before.c_str(), 1);
  std::filesystem::remove_all(folder);
}

void submit_nothing(const std::shared_ptr<const vulkan::Device>& device) {
  vulkan::Stream stream(device, 0);
  stream.begin(0);
  stream.finish();
}

TEST(Device, AValidationMessageIsADeviceError) {
  if (!validates_vulkan()) GTEST_SKIP() << "it needs the validation layer";
  const auto device = open_device();
  EXPECT_NO_THROW(submit_nothing(device));
  device->make(device->api().CreateFence, device->api().DestroyFence,
               {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, "make a mislabelled fence");
  EXPECT_THAT([&] { submit_nothing(device); }, fails_with(Status::device_error, "VkFenceCreateInfo-sType"));
}

TEST(Device, OneThatLacksAFeatureSaysWhichAndLeavesTheOthersUsable) {
  const auto instance = std::make_shared<vulkan::Instance>(validates_vulkan());
  const vulkan::Adapter whole = vulkan::list_adapters(*instance).at(0);
  vulkan::Adapter lacking = whole;
  lacking.lacks = "64-bit atomics";
  EXPECT_THAT([&] { vulkan::Device(instance, lacking); }, fails_with(Status::unsupported, "64-bit atomics"));
  EXPECT_NO_THROW(submit_nothing(std::make_shared<vulkan::Device>(instance, whole)));
}

TEST(Device, AProgramMayOutliveItsBackend) {
  const ir::Kernel kernel = checked(squares);
  const std::unique_ptr<backend::Program> program =
      vulkan::Gpus(validates_vulkan()).open(0).compile(kernel, {});
  EXPECT_NE(program, nullptr);
}

TEST(Memory, AFailedAllocationSaysWhatItWasFor) {
  const auto instance = std::make_shared<vulkan::Instance>(false);
  const auto device = std::make_shared<vulkan::Device>(instance, vulkan::list_adapters(*instance).at(0));
  const auto allocate = [&] {
    vulkan::Buffer(*device, vulkan::Buffer::Use::shaders, std::uint64_t{1} << 50, "input `a`");
  };
  EXPECT_THAT(allocate, fails_with(Status::device_error, "allocate 1125899906842624 bytes for input `a`"));
}

TEST(Workshop, CarriesArraysOfAwkwardSizesThereAndBack) {
  vulkan::Workshop workshop(open_device());
  const std::vector<vulkan::Arena::Request> requests{
      {"", 1}, {"", 0}, {"", (9 << 20) + 3}, {"", 4 << 20}, {"", 257}};
  const vulkan::Arena arena(*workshop.memory, requests, saturated);
  std::vector<std::vector<std::uint8_t>> sent;
  std::vector<std::vector<std::uint8_t>> received;
  for (std::size_t k = 0; k < requests.size(); ++k) {
    std::vector<std::uint8_t>& bytes = sent.emplace_back(requests[k].bytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>((i + k + 1) % 251);
    workshop.upload(arena[k], std::as_bytes(std::span(bytes)), collect::in_turn);
  }
  for (std::size_t k = 0; k < requests.size(); ++k) {
    workshop.download(std::as_writable_bytes(std::span(received.emplace_back(requests[k].bytes))), arena[k],
                      collect::in_turn);
  }
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace bridle::test
