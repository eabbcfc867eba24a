#include "lang/read/host_names.hpp"

#include "ir/host.hpp"
#include "lang/read/lexer.hpp"
#include "lang/read/scopes.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {

using syntax::Node;

bool is_dotted_name(std::string_view text) try {
  Lexer lexer(text, 0);
  std::string parts;
  for (Token part = lexer.next(); part.kind == Token::Kind::name; part = lexer.next()) {
    parts += part.text;
    if (!lexer.next().is(".")) return parts == text && parts != part.text;
    parts += '.';
  }
  return false;
} catch (const Mistake&) {
  return false;
}

DottedName::DottedName(const Node& path) : text(path.children[0]->word.text), span(path.children[0]->span) {
  for (const Node* step : std::span(path.children).subspan(1)) {
    if (is_called || step->kind == Node::Kind::index) break;
    text.append(".").append(step->word.text);
    span = span.to(step->word.span);
    ++steps;
    is_called = step->kind == Node::Kind::method;
  }
}

std::optional<std::uint32_t> find_host(const Hosts& hosts, std::string_view name) {
  const auto found = std::ranges::lower_bound(hosts, name, {},
                                              [](const auto& host) { return std::string_view(host->name); });
  if (found == hosts.end() || (*found)->name != name) return std::nullopt;
  return found - hosts.begin();
}

void refuse_near_host(const Hosts& hosts, const DottedName& name, bool is_known) {
  const syntax::Word word{name.text, name.span};
  if (!name.is_called) {
    if (!is_known && find_host(hosts, name.text)) refuse(word, "is a host function", "call it with `(...)`");
    return;
  }
  const std::string family = name.text.substr(0, name.text.find('.') + 1);
  std::vector<std::string_view> known;
  bool has_family = false;
  for (const auto& host : hosts) {
    known.push_back(host->name);
    has_family |= host->name.starts_with(family);
  }
  std::string fix = unknown_name_fix(name.text, known);
  if (has_family || (!is_known && !fix.empty()))
    refuse(word, "is not one of the host's functions", std::move(fix));
}

}  // namespace bridle::lang
