#include "backend/vulkan/host_pages.hpp"

#include "base/rounding.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace bridle::vulkan {
namespace {

constexpr VkExternalMemoryHandleTypeFlagBits host_allocation =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

constexpr std::uint64_t opening_turns = 8;
constexpr std::uint64_t turns_between_trials = 256;
constexpr double weight_of_latest = 0.25;

std::span<const std::byte> whole_pages(std::span<const std::byte> bytes, std::uint64_t page) {
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  const std::uint64_t before = std::min<std::uint64_t>(round_up(address, page) - address, bytes.size());
  return bytes.subspan(before, (bytes.size() - before) / page * page);
}

// NVIDIA's driver cannot pin pages that are read-only or a file's, and once it has tried, it fails the
// allocations that follow.
bool is_plain_memory(std::span<const std::byte> bytes) {
  auto next = reinterpret_cast<std::uintptr_t>(bytes.data());
  const std::uintptr_t end = next + bytes.size();
  std::ifstream maps("/proc/self/maps");
  for (std::string line; next < end && std::getline(maps, line);) {
    std::istringstream words(line);
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;
    words >> std::hex >> low;
    words.ignore() >> high;
    if (high <= next) continue;
    std::string rights;
    std::string offset;
    std::string disk;
    std::string inode;
    words >> rights >> offset >> disk >> inode;
    if (low > next || rights != "rw-p" || inode != "0") return false;
    next = high;
  }
  return next >= end;
}

}  // namespace

std::optional<HostPages> HostPages::import(const Device& device, std::span<const std::byte> bytes) {
  const DeviceApi& api = device.api();
  HostPages pages;
  pages.bytes_ = whole_pages(bytes, device.adapter().import_alignment);
  void* const first = const_cast<std::byte*>(pages.bytes_.data());
  VkMemoryHostPointerPropertiesEXT allowed{.sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (pages.bytes_.empty() || !is_plain_memory(pages.bytes_) ||
      api.GetMemoryHostPointerPropertiesEXT(device.handle(), host_allocation, first, &allowed) != VK_SUCCESS)
    return std::nullopt;

  const VkExternalMemoryBufferCreateInfo external{
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = host_allocation};
  pages.buffer_ = device.make(api.CreateBuffer, api.DestroyBuffer,
                              {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .pNext = &external,
                               .size = pages.bytes_.size(),
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT},
                              "make a buffer for the caller's pages");
  VkMemoryRequirements needs{};
  api.GetBufferMemoryRequirements(device.handle(), pages.buffer_.get(), &needs);
  const std::optional<std::uint32_t> type = find_memory_type(
      device.adapter(), needs.memoryTypeBits & allowed.memoryTypeBits, mappable_memory, false);
  if (!type || needs.size > pages.bytes_.size()) return std::nullopt;

  const VkImportMemoryHostPointerInfoEXT source{
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = host_allocation,
      .pHostPointer = first};
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &source,
                                  .allocationSize = pages.bytes_.size(),
                                  .memoryTypeIndex = *type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  if (api.AllocateMemory(device.handle(), &info, nullptr, &memory) != VK_SUCCESS) return std::nullopt;
  pages.memory_ = device.own(memory, api.FreeMemory);
  device.check(api.BindBufferMemory(device.handle(), pages.buffer_.get(), memory, 0),
               "bind the caller's pages");
  return pages;
}

UploadRace::Way UploadRace::choose() {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t turn = turns_++;
  if (turn < opening_turns) return static_cast<Way>(turn % 2);
  const auto [staged, imported] = seconds_per_byte_;
  const bool imports = imported > 0 && imported < staged;
  return imports == (turn % turns_between_trials != 0) ? Way::imported : Way::staged;
}

void UploadRace::measured(Way way, std::uint64_t bytes, double seconds) {
  const std::scoped_lock lock(mutex_);
  double& usual = seconds_per_byte_[static_cast<int>(way)];
  usual += (seconds / static_cast<double>(bytes) - usual) * (usual == 0 ? 1 : weight_of_latest);
}

}  // namespace bridle::vulkan
