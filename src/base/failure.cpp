#include "base/failure.hpp"

#include <stdexcept>

namespace bridle {

void throw_error(Status status, std::string message) { throw Error(status, std::move(message)); }

void broken(std::string_view invariant) {
  throw std::logic_error(fmt::format("internal error in Bridle: {}", invariant));
}

}  // namespace bridle
