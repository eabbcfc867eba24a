#include "runtime/label.hpp"

#include "lang/suggest.hpp"

#include <algorithm>
#include <string>

auto fmt::formatter<bridle::runtime::Label>::format(const bridle::runtime::Label& label,
                                                    fmt::format_context& context) const
    -> decltype(context.out()) {
  // Not by format_to, whose symbol Clang 18 and later spell otherwise than a fmt 9 that GCC built.
  const std::string text = label.name.empty() ? std::string(label.before)
                                              : fmt::format("{} {}{}", label.before,
                                                            bridle::lang::ticked(label.name), label.after);
  return std::copy(text.begin(), text.end(), context.out());
}
