#include "runtime/label.hpp"

#include "lang/suggest.hpp"

auto fmt::formatter<bridle::runtime::Label>::format(const bridle::runtime::Label& label,
                                                    fmt::format_context& context) const
    -> decltype(context.out()) {
  if (label.name.empty()) return fmt::format_to(context.out(), "{}", label.before);
  return fmt::format_to(context.out(), "{} {}{}", label.before, bridle::lang::quoted(label.name),
                        label.after);
}
