#include "backend/spirv/interface.hpp"

#include <algorithm>

namespace bridle::spirv {

backend::Tally Ledger::tally() const {
  backend::Tally total{.work = early_work};
  for (const Counter& counter : counters) total.work = saturating_add(total.work, counter.work);
  if (fault_site != 0) {
    total.fault = {.element = ~fault_site >> 32,
                   .site = static_cast<std::uint32_t>(~fault_site),
                   .detail = static_cast<std::uint32_t>(~fault_detail)};
  }
  return total;
}

std::vector<std::uint32_t> pack_parameters(std::span<const std::uint64_t> addresses,
                                           const ir::Values& uniforms, std::span<const ir::Bits> prologue) {
  std::vector<std::uint32_t> words(sizeof(Header) / 4);
  const auto append = [&](ir::Type type, ir::Bits bits) {
    words.push_back(static_cast<std::uint32_t>(bits));
    if (ir::width(type) == 64) words.push_back(static_cast<std::uint32_t>(bits >> 32));
  };
  for (const std::uint64_t address : addresses) append(ir::Type::u64, address);
  for (const ir::Value uniform : uniforms) append(uniform.type, prologue[uniform.id]);
  words.resize(std::max(words.size(), pushed_words));
  return words;
}

}  // namespace bridle::spirv
