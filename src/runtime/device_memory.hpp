// What stands behind a DeviceArray.
#pragma once

#include "backend/backend.hpp"

#include <bridle/array.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

namespace bridle {

/// A buffer on a GPU, and a *mirror* on the host, whose pages are not touched unless a job needs the values
/// there. Views point into the mirror, so binding treats them like any others. Thread-safe, but for the
/// values.
class DeviceMemory {
 public:
  enum class Side : std::uint8_t { host, device };

  /// The buffer holds zeros.
  DeviceMemory(Array mirror, std::string device, std::unique_ptr<backend::DeviceBuffer> buffer,
               collect::Workers workers);

  /// Brings the latest values to that side. Throws `device_error`.
  void update(Side side);
  /// The values on the other side no longer count.
  void note_written(Side side);
  /// Neither side's values matter any more.
  void forget();

  /// For a view of as many bytes.
  void assign(const ArrayView& values);
  /// Its latest bytes, from wherever they are.
  void read(std::span<std::byte> to, std::uint64_t offset);

  const Array mirror;
  const std::string device;
  const std::unique_ptr<backend::DeviceBuffer> buffer;

 private:
  const collect::Workers workers_;
  std::mutex mutex_;
  bool is_on_host_ = true;
  bool is_on_device_ = true;
};

/// Makes a view's `data` fit to be read.
inline void bring_to_host(const ArrayView& view) {
  if (view.on_device != nullptr) view.on_device->update(DeviceMemory::Side::host);
}

}  // namespace bridle
