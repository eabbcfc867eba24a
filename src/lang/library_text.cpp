#include "lang/library_text.hpp"

#include "base/failure.hpp"
#include "lang/read/parser.hpp"
#include "lang/read/resolve.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace bridle::lang {
namespace {

constexpr std::string_view whole_text =
#include "library_text.inc"
    ;

struct LibraryItem {
  std::string_view text;
  std::once_flag once;
  std::unique_ptr<LibraryExcerpt> excerpt;
};
using LibraryItems = std::map<std::string_view, LibraryItem>;

bool is_in_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

std::string_view word_at(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_in_word) - text.begin());
}

// In lib/, an item starts a line, and runs up to the next.
LibraryItems find_items() {
  LibraryItems items;
  LibraryItem* open = nullptr;
  for (std::string_view rest = whole_text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    const std::string_view word = word_at(rest);
    if (word != "fn" && word != "const" && word != "struct") continue;
    if (open != nullptr) open->text.remove_suffix(rest.size());
    open = &items[word_at(rest.substr(word.size() + 1))];
    open->text = rest;
  }
  return items;
}

// A local that is named like an item only makes it longer.
std::string text_with_needs(const LibraryItem& first, const LibraryItems& items) {
  std::string text;
  std::vector<const LibraryItem*> needed{&first};
  for (std::size_t next = 0; next < needed.size(); ++next) {
    std::string_view rest = needed[next]->text;
    text += rest;
    while (!rest.empty()) {
      const std::string_view word = word_at(rest);
      const auto found = word.empty() ? items.end() : items.find(word);
      if (found != items.end() && std::ranges::count(needed, &found->second) == 0)
        needed.push_back(&found->second);
      rest.remove_prefix(rest.starts_with("//") ? rest.find('\n') : std::max<std::size_t>(word.size(), 1));
    }
  }
  return text;
}

}  // namespace

const LibraryExcerpt& library_excerpt(std::string_view builtin) {
  static LibraryItems items = find_items();
  const auto found = items.find(builtin);
  if (found == items.end()) broken(fmt::format("the library has no `{}`", builtin));
  LibraryItem& item = found->second;
  std::call_once(item.once, [&] {
    auto made = std::make_unique<LibraryExcerpt>(Source("lib", text_with_needs(item, items)));
    try {
      Parser::parse(made->source, made->source.whole(), syntax::Author::library, {}, made->program);
      resolve(made->program);
    } catch (const Mistake& mistake) {
      broken_library(made->source, mistake);
    }
    item.excerpt = std::move(made);
  });
  return *item.excerpt;
}

void broken_library(const Source& source, const Mistake& mistake) {
  const Error error = source.error(Status::compile_error, mistake);
  broken(fmt::format("in the library, {}\n{}", mistake.message,
                     std::get<std::string>(error.facts().at("excerpt"))));
}

}  // namespace bridle::lang
