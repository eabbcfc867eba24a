// Gives types to a resolved module's items, each when it is first asked for.
#pragma once

#include "base/limits.hpp"
#include "lang/syntax.hpp"
#include "lang/typing.hpp"

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace bridle::lang {

/// Owns the typed tree. Its methods throw Mistake.
class Checker {
 public:
  Checker(const syntax::Module& module, Library& library, const Limits& limits);

  const typed::Function& specialise(std::uint32_t item, std::vector<ir::Type> arguments);

  /// The value of a const, or a param's default: always a constant.
  const typed::Expr& constant(std::uint32_t item);

  const syntax::Item& item(std::uint32_t index) const { return module_.items[index]; }
  /// An input's, param's or output's place among those of its kind.
  std::uint32_t position(std::uint32_t item) const { return positions_[item]; }
  Typing& typing() { return typing_; }

 private:
  const syntax::Module& module_;
  Library& library_;
  const Limits& limits_;
  std::uint64_t fuel_;  // For evaluating constants.
  Typing typing_;
  std::vector<std::uint32_t> positions_;
  std::vector<const typed::Expr*> constants_;
  std::map<std::pair<std::uint32_t, std::vector<ir::Type>>, typed::Function> functions_;
};

}  // namespace bridle::lang
