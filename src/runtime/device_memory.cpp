#include "runtime/device_memory.hpp"

#include "base/bulk_copy.hpp"
#include "runtime/guarded.hpp"
#include "runtime/views.hpp"

#include <bridle/device_array.hpp>

#include <utility>

namespace bridle {

using runtime::bytes_of;

DeviceMemory::DeviceMemory(Array mirror, std::string device, std::unique_ptr<backend::DeviceBuffer> buffer,
                           collect::Workers workers)
    : mirror(std::move(mirror)),
      device(std::move(device)),
      buffer(std::move(buffer)),
      workers_(std::move(workers)) {}

void DeviceMemory::update(Side side) {
  const std::scoped_lock lock(mutex_);
  if (side == Side::host ? is_on_host_ : is_on_device_) return;
  side == Side::host ? buffer->download(bytes_of(mirror), 0, workers_)
                     : buffer->upload(bytes_of(mirror), workers_);
  is_on_host_ = is_on_device_ = true;
}

void DeviceMemory::note_written(Side side) {
  const std::scoped_lock lock(mutex_);
  is_on_host_ = side == Side::host;
  is_on_device_ = side == Side::device;
}

void DeviceMemory::forget() {
  const std::scoped_lock lock(mutex_);
  is_on_host_ = is_on_device_ = true;
}

void DeviceMemory::assign(const ArrayView& values) {
  bring_to_host(values);
  if (runtime::is_plain(values)) {
    buffer->upload({static_cast<const std::byte*>(values.data), bytes_of(mirror).size()}, workers_);
  } else {
    buffer->upload(bytes_of(Array::converted(values, values.type)), workers_);
  }
  note_written(Side::device);
}

void DeviceMemory::read(std::span<std::byte> to, std::uint64_t offset) {
  std::unique_lock lock(mutex_);
  const bool is_on_host = is_on_host_;
  lock.unlock();
  is_on_host ? bulk_copy(to.data(), bytes_of(mirror).subspan(offset, to.size()))
             : buffer->download(to, offset, workers_);
}

DeviceArray::DeviceArray(std::shared_ptr<DeviceMemory> state) noexcept : state_(std::move(state)) {}

DataType DeviceArray::type() const noexcept { return state_->mirror.type(); }
const Shape& DeviceArray::shape() const noexcept { return state_->mirror.shape(); }
const std::string& DeviceArray::device() const noexcept { return state_->device; }

ArrayView DeviceArray::view() const { return runtime::read_only(mutable_view()); }

MutableView DeviceArray::mutable_view() const {
  return {.data = state_->mirror.data(), .type = type(), .shape = shape(), .on_device = state_.get()};
}

Array DeviceArray::to_host() const {
  return runtime::guarded([&] {
    Array values(type(), shape());
    state_->read(bytes_of(values), 0);
    return values;
  });
}

}  // namespace bridle
