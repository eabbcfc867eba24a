#include "lang/effort.hpp"

#include <fmt/core.h>

namespace bridle::lang {

void Effort::give_up(Span span) const {
  throw Mistake{
      span,
      fmt::format("the kernel is too large: by here, compiling it has taken the most allowed, {} steps",
                  limits.steps),
      "use a loop where code or calls repeat, and an input for a large table"};
}

}  // namespace bridle::lang
