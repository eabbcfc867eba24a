// The text of a kernel and its modules, places in it, and the mistakes that point at them.
#pragma once

#include <bridle/error.hpp>

#include <cstdint>
#include <deque>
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
  Source(std::string_view name, std::string_view text) { add(name, text); }

  /// Adds a module's text, whose spans follow those of the texts before. Gives the span of all of it.
  Span add(std::string_view name, std::string_view text);

  /// The first text, which is the kernel's.
  Span whole() const { return files_.front().whole(); }
  /// Each text's, in the order in which they were added.
  std::vector<Span> wholes() const;
  /// It stays valid while the Source lives.
  std::string_view text(Span span) const;
  /// Within the text that the span is in.
  Place place(Span span) const;
  /// The same line, without the time that a column takes.
  int line(Span span) const;
  const std::string& name(Span span) const { return file_of(span).name; }

  /// An Error whose facts give the place, and show it with a caret.
  Error error(Status status, const Mistake& mistake, Error::Facts facts = {}) const;

 private:
  struct File {
    std::string name;
    std::string text;
    std::uint32_t start = 0;
    std::vector<std::size_t> line_starts{0};

    Span whole() const { return {start, start + static_cast<std::uint32_t>(text.size())}; }
    std::size_t line_index(std::size_t at) const;
    std::string excerpt(Span span) const;
  };

  const File& file_of(Span span) const;

  std::deque<File> files_;
};

}  // namespace bridle
