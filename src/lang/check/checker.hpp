// Gives types to a resolved program's items, each when it is first asked for.
#pragma once

#include "lang/check/typing.hpp"
#include "lang/read/syntax.hpp"

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

namespace bridle::lang {

/// Owns the typed tree. Its methods throw Mistake.
class Checker {
 public:
  /// What an item's annotations say. One that is left out is null.
  struct Annotations {
    std::vector<const Type*> parameters;
    const Type* type = nullptr;  ///< A declaration's or a const's; a function's result; or the record itself.
  };

  Checker(const syntax::Program& program, Library& library, Effort& effort);

  const Annotations& annotations(std::uint32_t index);
  /// Where `literals` has an open constant, each use of that parameter stands for it.
  const typed::Function& specialise(std::uint32_t index, const std::vector<const Type*>& arguments,
                                    std::vector<const typed::Expr*> literals = {});

  /// The value of a const: always a constant.
  const typed::Expr& constant(std::uint32_t index);
  /// The same for a part of a param's declaration. A scalar stands for every lane.
  const typed::Expr& setting(std::uint32_t index, const syntax::Node& node);
  /// One of an item's sizes, as a function that gives an integer.
  typed::Function size(std::uint32_t index, const syntax::Node& node);

  const syntax::Item& item(std::uint32_t index) const { return program_.items[index]; }
  const std::shared_ptr<const ir::Host>& host(std::uint32_t index) const { return program_.hosts[index]; }
  bool is_standard(const syntax::Item& item) const {
    return program_.files[item.file].author == syntax::Author::standard;
  }
  /// A declaration's place among them.
  std::uint32_t position(std::uint32_t item) const { return positions_[item]; }
  Typing& typing() { return typing_; }

  /// Of the entry's indices, and of every size.
  ir::Type index_type = ir::Type::i32;

 private:
  const typed::Expr& evaluated(const typed::Function& value);
  const typed::Expr* first_like(const typed::Expr* literal);

  const syntax::Program& program_;
  Typing typing_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::optional<Annotations>> annotations_;
  std::vector<const typed::Expr*> constants_;
  std::map<std::tuple<const Type*, const Literals*, ir::Bits, ir::Bits>, const typed::Expr*> literals_;
  std::map<std::tuple<std::uint32_t, std::vector<const Type*>, std::vector<const typed::Expr*>>,
           typed::Function>
      functions_;
};

}  // namespace bridle::lang
