// Parsing all of lib/ would take longer than a small job does, so each built-in is cut out with what it
// needs.
#pragma once

#include "base/source.hpp"
#include "lang/read/syntax.hpp"

#include <string_view>

namespace bridle::lang {

struct LibraryExcerpt {
  Source source;
  syntax::Program program;  ///< Resolved. Its first item is the built-in.
};

/// It is parsed when first asked for, and lasts as long as the process. Thread-safe.
const LibraryExcerpt& library_excerpt(std::string_view builtin);

/// For a mistake in lib/, which is Bridle's own.
[[noreturn]] void broken_library(const Source& source, const Mistake& mistake);

}  // namespace bridle::lang
