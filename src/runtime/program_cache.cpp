#include "runtime/program_cache.hpp"

namespace bridle::runtime {

bool ProgramCache::contains(const Key& key) {
  const std::lock_guard lock(mutex_);
  return programs_.contains(key);
}

const backend::Program& ProgramCache::find(const Key& key,
                                           const std::function<std::unique_ptr<backend::Program>()>& make) {
  const std::lock_guard lock(mutex_);
  if (const auto found = programs_.find(key); found != programs_.end()) return *found->second;
  std::erase_if(programs_, [](const auto& entry) { return entry.first.runtime.expired(); });
  return *programs_.emplace(key, make()).first->second;
}

}  // namespace bridle::runtime
