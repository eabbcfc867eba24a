// The dotted names of host functions.
#pragma once

#include "lang/read/syntax.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bridle::lang {

/// Two or more names with dots between them, and nothing else.
bool is_dotted_name(std::string_view text);

/// How a path starts: a name, its members, and perhaps one method.
struct DottedName {
  /// `path.children[0]` is a name.
  explicit DottedName(const syntax::Node& path);

  std::string text;
  Span span;
  std::size_t steps = 0;
  bool is_called = false;
};

std::optional<std::uint32_t> find_host(const Hosts& hosts, std::string_view name);

/// Throws Mistake if the name seems meant for a host function, but is no call of one. `is_known` tells
/// whether the kernel has something of its own that is called as the name's first part.
void refuse_near_host(const Hosts& hosts, const DottedName& name, bool is_known);

}  // namespace bridle::lang
