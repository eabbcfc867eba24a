// The syntax tree. The parser builds it, and resolve() fills in what its names stand for. Its text belongs to
// the Source.
#pragma once

#include "base/source.hpp"
#include "ir/type.hpp"

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

namespace bridle::lang::syntax {

struct Word {
  std::string_view text;
  Span span;
};

struct Symbol {
  enum class Kind : std::uint8_t { local, item, builtin };
  Kind kind = Kind::builtin;
  std::uint32_t index = 0;  ///< In Item::locals or Module::items.
};

struct Node {
  enum class Kind : std::uint8_t {
    integer,     // word
    real,        // word
    boolean,     // word
    name,        // word
    unary,       // word children[0]
    chain,       // children[0] operators[0] children[1] ...: flat, so that a long sum is not deep
    call,        // word(children...)
    index,       // word[children...]
    branch,      // if children[0] children[1], and perhaps else children[2]
    block,       // { children... }
    let,         // let word: annotation = children[0]
    assign,      // children[0] word children[1]
    for_loop,    // for word in children[0]..children[1] limit children[2]
    while_loop,  // while children[0] limit children[1]
    plain_loop,  // loop limit children[0]
    break_jump,
    continue_jump,
    return_jump,  // and perhaps children[0]
  };

  Kind kind;
  Span span;
  Word word;
  std::vector<Node*> children;
  std::vector<Word> operators;
  Node* limit = nullptr;
  std::optional<ir::Type> annotation;
  unsigned nesting = 0;  ///< Within its item.
  Symbol symbol;         ///< What `word` names or declares.
};

struct Local {
  enum class Role : std::uint8_t { variable, loop_variable, entry_index };
  Word name;
  std::optional<ir::Type> annotation;
  Role role = Role::variable;
  bool reassigned = false;
};

/// Something at the top level.
struct Item {
  enum class Kind : std::uint8_t { input, param, output, constant, function };
  Kind kind;
  Word name;
  std::optional<ir::Type> type;  ///< As declared; a function's is its result's.
  Node* body = nullptr;          ///< A function's block, a const's value, or a param's default.
  std::size_t arity = 0;         ///< A function's first locals are its parameters.
  std::vector<Local> locals;

  unsigned nesting = 0;           ///< Its deepest, before inlining.
  std::uint64_t operations = 0;   ///< Before inlining.
  std::vector<const Node*> uses;  ///< Each mention of a const or a function.
};

struct Module {
  std::deque<Node> nodes;
  std::vector<Item> items;
};

inline constexpr std::string_view entry_name = "element";

}  // namespace bridle::lang::syntax
