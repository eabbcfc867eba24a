#include "base/source.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace bridle {
namespace {

// An excerpt of a long line shows this many bytes on each side of the mistake's start.
constexpr std::size_t excerpt_reach = 80;

}  // namespace

Span Source::add(std::string_view name, std::string_view text) {
  // One place is left between texts, for a mistake at the end of the earlier.
  const std::uint32_t start = files_.empty() ? 0 : files_.back().whole().end + 1;
  File& file = files_.emplace_back(File{.name = std::string(name), .start = start});
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  file.text.reserve(text.size());
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r' && k + 1 < text.size() && text[k + 1] == '\n') continue;
    file.text += text[k] == '\r' ? '\n' : text[k];
    if (file.text.back() == '\n') file.line_starts.push_back(file.text.size());
  }
  return file.whole();
}

std::vector<Span> Source::wholes() const {
  std::vector<Span> spans(files_.size());
  std::ranges::transform(files_, spans.begin(), &File::whole);
  return spans;
}

const Source::File& Source::file_of(Span span) const {
  return *std::prev(std::ranges::upper_bound(files_, span.begin, {}, &File::start));
}

std::string_view Source::text(Span span) const {
  const File& file = file_of(span);
  return std::string_view(file.text).substr(span.begin - file.start, span.end - span.begin);
}

std::size_t Source::File::line_index(std::size_t at) const {
  return std::ranges::upper_bound(line_starts, at) - line_starts.begin() - 1;
}

int Source::line(Span span) const {
  const File& file = file_of(span);
  return static_cast<int>(file.line_index(span.begin - file.start)) + 1;
}

Source::Place Source::place(Span span) const {
  const File& file = file_of(span);
  const std::size_t at = span.begin - file.start;
  const std::size_t line = file.line_index(at);
  const std::string_view before = std::string_view(file.text).substr(0, at).substr(file.line_starts[line]);
  const auto characters = std::ranges::count_if(before, [](char byte) { return !continues_character(byte); });
  return {static_cast<int>(line) + 1, static_cast<int>(characters) + 1};
}

std::string Source::File::excerpt(Span span) const {
  span = {span.begin - start, span.end - start};
  const std::size_t first = line_starts[line_index(span.begin)];
  const std::size_t stop = std::min(text.find('\n', span.begin), text.size());
  std::size_t at = span.begin - std::min(span.begin - first, excerpt_reach);
  while (at > first && at < span.begin && continues_character(text[at])) ++at;

  std::string line = at > first ? "..." : "";
  std::string carets(line.size(), ' ');
  while (at < std::min(stop, span.begin + excerpt_reach)) {
    const std::string_view rest = std::string_view(text).substr(at);
    const std::size_t length = utf8_length(rest);
    line += rest[0] == '\t' ? " " : fit_for_terminal(rest.substr(0, std::max<std::size_t>(length, 1)));
    if (at < span.end) carets += at < span.begin ? ' ' : '^';
    at += std::max<std::size_t>(length, 1);
  }
  if (at < stop) line += "...";
  if (!carets.ends_with('^')) carets += '^';
  return line + '\n' + carets;
}

Error Source::error(Status status, const Mistake& mistake, Error::Facts facts) const {
  const Place where = place(mistake.span);
  facts["source"] = file_of(mistake.span).name;
  facts["line"] = std::int64_t{where.line};
  facts["column"] = std::int64_t{where.column};
  facts["excerpt"] = file_of(mistake.span).excerpt(mistake.span);
  if (!mistake.fix.empty()) facts["fix"] = mistake.fix;
  return {status, mistake.message, std::move(facts)};
}

}  // namespace bridle
