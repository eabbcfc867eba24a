#include "base/source.hpp"

#include <algorithm>

namespace bridle {
namespace {

// An excerpt of a long line shows this many bytes on each side of the mistake's start.
constexpr std::size_t excerpt_reach = 80;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// A control character could drive the terminal that shows the excerpt.
bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  return first < 0x20 || first == 0x7F || (first == 0xC2 && static_cast<unsigned char>(character[1]) < 0xA0);
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), continues_character)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
  const bool no_character = (first == 0xED && second >= 0xA0) || (first == 0xF4 && second >= 0x90);
  return overlong || no_character ? 0 : length;
}

Source::Source(std::string_view name, std::string_view text) : name_(name) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text_.reserve(text.size());
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r' && k + 1 < text.size() && text[k + 1] == '\n') continue;
    text_ += text[k] == '\r' ? '\n' : text[k];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
  }
}

std::size_t Source::line_index(Span span) const {
  return std::ranges::upper_bound(line_starts_, span.begin) - line_starts_.begin() - 1;
}

Source::Place Source::place(Span span) const {
  const std::size_t line = line_index(span);
  const std::string_view before = std::string_view(text_).substr(0, span.begin).substr(line_starts_[line]);
  const auto characters = std::ranges::count_if(before, [](char byte) { return !continues_character(byte); });
  return {static_cast<int>(line) + 1, static_cast<int>(characters) + 1};
}

std::string Source::excerpt(Span span) const {
  const std::size_t start = line_starts_[line_index(span)];
  const std::size_t stop = std::min(text_.find('\n', span.begin), text_.size());
  std::size_t at = span.begin - std::min(span.begin - start, excerpt_reach);
  while (at > start && at < span.begin && continues_character(text_[at])) ++at;

  std::string line = at > start ? "..." : "";
  std::string carets(line.size(), ' ');
  while (at < std::min(stop, span.begin + excerpt_reach)) {
    const std::string_view rest = std::string_view(text_).substr(at);
    const std::size_t length = utf8_length(rest);
    line += rest[0] == '\t' ? " " : length == 0 || is_control(rest) ? "?" : rest.substr(0, length);
    if (at < span.end) carets += at < span.begin ? ' ' : '^';
    at += std::max<std::size_t>(length, 1);
  }
  if (at < stop) line += "...";
  if (!carets.ends_with('^')) carets += '^';
  return line + '\n' + carets;
}

Error Source::error(Status status, const Mistake& mistake, Error::Facts facts) const {
  const Place where = place(mistake.span);
  facts["source"] = name_;
  facts["line"] = std::int64_t{where.line};
  facts["column"] = std::int64_t{where.column};
  facts["excerpt"] = excerpt(mistake.span);
  if (!mistake.fix.empty()) facts["fix"] = mistake.fix;
  return {status, mistake.message, std::move(facts)};
}

}  // namespace bridle
