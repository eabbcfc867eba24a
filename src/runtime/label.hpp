// What a message calls an array or a param. Binding makes one for each, so it is written out only on a
// failure.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace bridle::runtime {

struct Label {
  std::string_view before;
  std::string_view name;  ///< It is put in quotes, if there is one.
  std::string_view after;
};

}  // namespace bridle::runtime

template <>
struct fmt::formatter<bridle::runtime::Label> : fmt::formatter<fmt::string_view> {
  auto format(const bridle::runtime::Label& label, fmt::format_context& context) const
      -> decltype(context.out());
};
