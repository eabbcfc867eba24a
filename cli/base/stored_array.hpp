// The program's arrays, which may lie in memory or in a mapped file.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace bridle::cli {

/// Packed values in C order. Copies share them.
class StoredArray {
 public:
  explicit StoredArray(const Array& array)
      : StoredArray(array.type(), array.shape(), {std::make_shared<Array>(array), array.data()}) {}

  StoredArray(DataType type, Shape shape, std::shared_ptr<void> memory)
      : type_(type), shape_(std::move(shape)), memory_(std::move(memory)) {
    for (const std::int64_t length : shape_) size_ *= static_cast<std::size_t>(length);
  }

  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::size_t size() const { return size_; }
  void* data() const { return memory_.get(); }
  ArrayView view() const { return {data(), type_, shape_}; }

 private:
  DataType type_;
  Shape shape_;
  std::size_t size_ = 1;
  std::shared_ptr<void> memory_;
};

/// Gives the array that the input `name` is to be read into.
using MakeArray = std::function<StoredArray(const std::string& name, DataType type, const Shape& shape)>;

}  // namespace bridle::cli
