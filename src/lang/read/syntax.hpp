// The syntax tree. The parser builds it, and resolve() fills in what its names stand for. Its text belongs to
// the Source.
#pragma once

#include "base/source.hpp"
#include "ir/kernel.hpp"
#include "lang/arena.hpp"
#include "lang/hosts.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::lang::syntax {

struct Word {
  std::string_view text;
  Span span;
};

struct Symbol {
  enum class Kind : std::uint8_t { local, item, builtin, host };
  Kind kind = Kind::builtin;
  std::uint32_t index = 0;  ///< In Item::locals, Program::items or Program::hosts.
};

struct Node {
  enum class Kind : std::uint8_t {
    integer,     // word
    real,        // word
    boolean,     // word
    name,        // word
    type_name,   // word, or words[0].word
    type_array,  // [children[0]; children[1]]
    unary,       // word children[0]
    chain,       // children[0] words[0] children[1] ...: flat, so that a long sum is not deep
    call,        // word(children...)
    array,       // [children...]
    repeat,      // [children[0]; children[1]]
    record,      // annotation { words[0]: children[0], ... }
    path,        // children[0], and then these steps:
    member,      //   .word
    index,       //   [children...]
    method,      //   .word(children...), of which resolve() leaves none
    add,         // a collector, word[all children but the last].add(the last)
    branch,      // if children[0] children[1], and perhaps else children[2]
    match,       // match children[0] { the other children }
    arm,         // all children but the last, or `_` if there are none, => the last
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
  std::vector<Word> words;
  Node* limit = nullptr;
  Node* annotation = nullptr;
  unsigned nesting = 0;  ///< Within its item.
  Symbol symbol;         ///< What `word` names or declares.
};

struct Local {
  enum class Role : std::uint8_t { variable, loop_variable, entry_index };
  Word name;
  Node* annotation = nullptr;
  Role role = Role::variable;
  bool reassigned = false;
};

/// Something at the top level.
struct Item {
  /// The first are those of Declaration::Kind.
  enum class Kind : std::uint8_t {
    input,
    param,
    output,
    inout,
    reduce,
    scatter,
    scan,
    emit,
    domain,
    constant,
    record,
    function,
  };
  /// A mention of another item.
  struct Use {
    const Node* node;
    std::uint32_t item;
  };

  Kind kind;
  Word name;
  Node* type = nullptr;   ///< As declared; a function's is its result's.
  Node* body = nullptr;   ///< A function's block, a const's value, or a param's default.
  std::size_t arity = 0;  ///< A function's first locals are its parameters, and a record's are its fields.
  std::vector<Local> locals;

  std::vector<Node*> sizes;  ///< Of a row, a scatter or the domain.
  Node* least = nullptr;
  Node* most = nullptr;
  ir::Edge edge = ir::Edge::fault;
  ir::Fold fold = ir::Fold::sum;

  std::uint32_t file = 0;
  std::optional<std::uint32_t> next_overload;
  unsigned nesting = 0;          ///< Its deepest, before inlining.
  std::uint64_t operations = 0;  ///< Before inlining.
  std::vector<Use> uses;

  bool is_declaration() const { return kind <= Kind::emit; }
  bool is_collector() const { return kind >= Kind::reduce && kind <= Kind::emit; }
  bool is_entry() const { return kind == Kind::function && file == 0 && name.text == "element"; }
};

/// Whose text it is. The library may use the intrinsics, and its work is not counted. `std` may overload.
enum class Author : std::uint8_t { user, standard, library };

/// The kernel's text, or a module's.
struct File {
  struct Import {
    std::string module;
    Word alias;  ///< The last part of its name, with the span of all of it.
    std::uint32_t file = 0;
  };
  Author author = Author::user;
  std::vector<Import> imports;
};

struct Program {
  Arena<Node> nodes;
  std::vector<Item> items;
  std::vector<File> files;   ///< The kernel's is the first.
  std::uint64_t tokens = 0;  ///< In all of them.
  Hosts hosts;
};

}  // namespace bridle::lang::syntax
