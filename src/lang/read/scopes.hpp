// Which names can be seen from where.
#pragma once

#include "lang/read/syntax.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::lang {

struct Builtin;

/// Throws the Mistake "`word` problem".
[[noreturn]] void refuse(const syntax::Word& word, std::string_view problem, std::string fix = {});

class Scopes {
 public:
  /// Takes in the top level of each file, and links overloads. Throws Mistake.
  explicit Scopes(syntax::Program& program);

  /// What follows is as seen from inside this item.
  void begin(const syntax::Item& item) { item_ = &item; }
  void enter(std::uint32_t local);
  std::size_t depth() const { return open_.size(); }
  void leave_to(std::size_t depth);

  std::optional<std::uint32_t> local(std::string_view name) const;
  std::optional<std::uint32_t> item(std::string_view name) const;
  const Builtin* builtin(std::string_view name) const;
  bool is_module(std::string_view name) const { return tops_[item_->file].modules.contains(name); }
  /// Throws Mistake if there is no such module, or it has no such public item.
  std::uint32_t item_of(const syntax::Word& module, const syntax::Word& name) const;

  /// Throws Mistake, with the nearest name as its fix, or else `otherwise`.
  [[noreturn]] void unknown(const syntax::Word& word, std::string_view otherwise = {}) const;

 private:
  struct Top {
    std::map<std::string_view, std::uint32_t> items;
    std::map<std::string_view, std::uint32_t> modules;
  };

  const syntax::Program& program_;
  std::vector<Top> tops_;  // By file.
  const syntax::Item* item_ = nullptr;
  std::map<std::string_view, std::vector<std::uint32_t>> locals_;  // Those in scope, innermost last.
  std::vector<std::uint32_t> open_;
};

}  // namespace bridle::lang
