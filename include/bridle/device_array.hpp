// Arrays that stay on a GPU between runs. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>

#include <memory>
#include <string>

namespace bridle {

/// Packed values in C order, within a GPU's memory budget. Copies share their memory, and may outlive the
/// runtime that made them. Any job may be given one, and a job on its GPU uses it where it lies. As with any
/// array, nothing else may use it while a job writes it.
class BRIDLE_API DeviceArray {
 public:
  DataType type() const noexcept;
  const Shape& shape() const noexcept;
  const std::string& device() const noexcept;  ///< `gpu:N`.

  /// For Arguments. This array, or a copy of it, must outlive them.
  ArrayView view() const;
  MutableView mutable_view() const;

  /// A copy of its values. Throws `device_error` if they were lost with their device.
  Array to_host() const;

 private:
  friend struct Internals;
  explicit DeviceArray(std::shared_ptr<DeviceMemory> state) noexcept;
  std::shared_ptr<DeviceMemory> state_;
};

}  // namespace bridle
