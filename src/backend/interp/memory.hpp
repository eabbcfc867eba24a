// The ops that read and write arrays. A place outside one is a broken invariant here, never a crash.
#pragma once

#include "backend/backend.hpp"
#include "backend/interp/registers.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace bridle::interp {

class Memory {
 public:
  Memory(const ir::Kernel& kernel, const backend::Job& job, std::size_t lanes)
      : kernel_(kernel), job_(job), locals_(lanes * kernel.local_words) {}

  void load_own(const Step& step) const;
  void load(const Step& step) const;
  void store(const Step& step) const;
  void fetch(const Step& step) const;
  void put(const Step& step) const;
  void get_local(const Step& step);
  void set_local(const Step& step);

  const std::uint32_t* locals() const { return locals_.data(); }

  /// Gives the first fault of the lowest lane.
  std::optional<backend::Fault> locate(const Step& step) const;

 private:
  std::uint32_t& local(std::size_t lane, ir::Bits index);

  const ir::Kernel& kernel_;
  const backend::Job& job_;
  std::vector<std::uint32_t> locals_;
};

/// Writes the low bytes of `bits`.
void write_bits(std::byte* to, ir::Bits bits, std::size_t bytes);

}  // namespace bridle::interp
