#include "csv/headings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <utility>

#include "base/refuse.hpp"
#include "base/values.hpp"
#include "csv/text.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_listed_columns = 20;

/// The indices in `stem.2.x`, which are {2, 0}.
std::optional<Shape> part_index(std::string_view key, std::string_view stem, char joint) {
  if (key.size() <= stem.size() || !key.starts_with(stem) || key[stem.size()] != joint) return std::nullopt;
  Shape index;
  for (const std::string_view piece : split(key.substr(stem.size() + 1), joint)) {
    std::uint32_t place = 0;
    const auto [end, error] = std::from_chars(piece.data(), piece.data() + piece.size(), place);
    if (piece.size() == 1 && part_letters.find(piece[0]) != std::string_view::npos) {
      place = static_cast<std::uint32_t>(part_letters.find(piece[0]));
    } else if (error != std::errc() || end != piece.data() + piece.size()) {
      return std::nullopt;
    }
    index.push_back(place);
  }
  return index.size() < max_axes ? std::optional(index) : std::nullopt;
}

}  // namespace

std::string key_of(std::string_view heading) {
  if (heading.starts_with("# ")) heading.remove_prefix(2);  // As numpy.savetxt writes a header.
  std::string key = lower_case(std::string(heading));
  std::ranges::replace(key, ' ', '_');
  return key;
}

bool is_named(std::string_view heading, std::string_view stem) {
  return heading == stem || part_index(heading, stem, '.') || part_index(heading, stem, '_');
}

Headings::Headings(std::string path, std::vector<std::string> texts, std::set<std::string> wanted)
    : path_(std::move(path)), texts_(std::move(texts)), wanted_(std::move(wanted)) {
  // Separators at the header's end make no columns: the rows need not have cells there.
  while (!texts_.empty() && texts_.back().empty()) texts_.pop_back();
  for (const std::string& text : texts_) keys_.push_back(key_of(text));
}

std::optional<Columns> Headings::find(const std::string& name, bool with_parts) const {
  const std::string key = key_of(name);
  for (const bool exactly : {true, false}) {
    std::optional<std::size_t> found;
    for (std::size_t place = 0; place < texts_.size(); ++place) {
      if (exactly ? texts_[place] != name : keys_[place] != key || wanted_.contains(texts_[place])) continue;
      if (found) refuse_twins(name, *found, place);
      found = place;
    }
    if (found) return Columns{{}, {*found}};
  }
  std::optional<Columns> parts = find_parts(name, '.');
  return parts || !with_parts ? parts : find_parts(name, '_');
}

std::optional<Columns> Headings::find_parts(const std::string& name, char joint) const {
  const std::string stem = key_of(name);
  std::map<Shape, std::size_t> parts;
  for (std::size_t place = 0; place < keys_.size(); ++place) {
    const std::optional<Shape> index = part_index(keys_[place], stem, joint);
    if (index && !parts.emplace(*index, place).second) refuse_twins(name, parts[*index], place);
  }
  if (parts.empty()) return std::nullopt;
  Columns columns{Shape(parts.begin()->first.size())};
  for (const auto& [index, place] : parts) {
    if (index.size() != columns.shape.size()) refuse_twins(name, parts.begin()->second, place);
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      columns.shape[axis] = std::max(columns.shape[axis], index[axis] + 1);
    columns.places.push_back(place);
  }
  if (value_count(columns.shape) != std::ssize(parts)) {
    refuse("`{}` has {} of the {} parts of {}, which count from 0; its columns are {}", path_, parts.size(),
           shape_text(columns.shape), cited(name), list());
  }
  return columns;
}

void Headings::refuse_twins(const std::string& name, std::size_t first, std::size_t second) const {
  refuse("{} could be column {} ({}) or column {} ({}) of `{}`; rename one", cited(name), first + 1,
         cited(texts_[first]), second + 1, cited(texts_[second]), path_);
}

std::string Headings::list() const {
  std::vector<std::string> shown;
  for (const std::string& text : texts_) {
    if (!text.empty()) shown.push_back(shown.size() < max_listed_columns ? cited(text) : "...");
    if (shown.size() > max_listed_columns) break;
  }
  return joined(shown);
}

}  // namespace bridle::cli
