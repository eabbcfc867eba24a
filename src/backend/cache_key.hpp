#pragma once

#include "backend/backend.hpp"
#include "cache/key.hpp"

namespace bridle::backend {

/// For what holds of one kernel's code on one device, in this build. The kernel must have a fingerprint.
inline cache::Key cache_key(std::string_view kind, const Backend& device, const ir::Kernel& kernel,
                            const Variant& variant) {
  const auto& [covered, small_tables, long_elements, slow_elements, form, is_resident, is_untrusted] =
      variant;
  cache::Key key = cache::Key::for_build(kind).add(device.identity()).add(kernel.fingerprint);
  for (const std::vector<bool>& flags :
       {covered, small_tables, {long_elements, slow_elements, is_resident, is_untrusted}})
    key.add(std::string(flags.begin(), flags.end()));
  return key.add(form.width).add(form.group);
}

}  // namespace bridle::backend
