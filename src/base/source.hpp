// A kernel's text, places in it, and the mistakes that point at them.
#pragma once

#include <bridle/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bridle {

/// The bytes [begin, end) of a source.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  Span to(Span last) const { return {begin, last.end}; }
};

/// An author's mistake. The front end throws it, and its caller turns it into an Error with Source::error.
struct Mistake {
  Span span;
  std::string message;
  std::string fix;
};

class Source {
 public:
  /// Both count from 1; a column counts characters, not bytes.
  struct Place {
    int line;
    int column;
  };

  /// Drops a byte order mark, and turns every kind of line end into '\n'.
  Source(std::string_view name, std::string_view text);

  const std::string& text() const { return text_; }
  Place place(Span span) const;

  /// An Error whose facts give the place, and show it with a caret.
  Error error(Status status, const Mistake& mistake, Error::Facts facts = {}) const;

 private:
  std::size_t line_index(Span span) const;
  std::string excerpt(Span span) const;

  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_{0};
};

/// The length of the UTF-8 character that starts `text`, or 0 if it is not valid.
std::size_t utf8_length(std::string_view text);

}  // namespace bridle
