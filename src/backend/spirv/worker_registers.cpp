#include "backend/spirv/worker_registers.hpp"

#include <algorithm>
#include <optional>

namespace bridle::spirv::worker {
namespace {

constexpr std::uint32_t fixed_registers = 2;

struct Life {
  std::size_t first = SIZE_MAX;
  std::size_t last = 0;
};

std::vector<Life> find_lives(const std::vector<Draft>& drafts, std::uint32_t count) {
  std::vector<Life> lives(count);
  for (std::size_t place = 0; place < drafts.size(); ++place) {
    for (const Operand& operand : drafts[place].operands) {
      if (!operand.is_constant) lives[operand.number] = {std::min(lives[operand.number].first, place), place};
    }
    if (drafts[place].code != Code::jump_if || drafts[place].n > place) continue;
    // What comes into a loop is needed in every turn.
    for (Life& life : lives) {
      if (life.first < drafts[place].n && life.last >= drafts[place].n) life.last = place;
    }
  }
  return lives;
}

}  // namespace

bool share_registers(std::vector<Draft>& drafts, std::uint32_t count) {
  const std::vector<Life> lives = find_lives(drafts, count);
  std::vector<std::optional<std::uint32_t>> given(count);
  std::vector<std::size_t> free_from(registers);
  for (std::size_t place = 0; place < drafts.size(); ++place) {
    for (Operand& operand : drafts[place].operands) {
      if (operand.is_constant || operand.number < fixed_registers) continue;
      std::optional<std::uint32_t>& own = given[operand.number];
      if (!own) {
        const auto free = std::find_if(free_from.begin() + fixed_registers, free_from.end(),
                                       [&](std::size_t from) { return from <= place; });
        if (free == free_from.end()) return false;
        *free = lives[operand.number].last + 1;
        own = free - free_from.begin();
      }
      operand.number = *own;
    }
  }
  return true;
}

}  // namespace bridle::spirv::worker
