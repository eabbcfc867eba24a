#include "runtime/program_cache.hpp"

namespace bridle::runtime {

bool ProgramCache::contains(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.ready;
}

ProgramCache::Entry& ProgramCache::entry(const Key& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& each) { return each.first.runtime.expired(); });
  return entries_[key];
}

const backend::Program& ProgramCache::find(const Key& key,
                                           const std::function<std::unique_ptr<backend::Program>()>& make) {
  Entry& wanted = entry(key);
  const std::lock_guard lock(wanted.making);
  if (!wanted.program) wanted.program = make();
  wanted.ready = true;
  return *wanted.program;
}

}  // namespace bridle::runtime
