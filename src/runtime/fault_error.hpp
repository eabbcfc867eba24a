// An element's fault, as its author is told of it.
#pragma once

#include "backend/backend.hpp"
#include "base/source.hpp"

namespace bridle::runtime {

Error error_of(const backend::Fault& fault, const ir::Kernel& kernel, const Source& source,
               Error::Facts facts);

}  // namespace bridle::runtime
