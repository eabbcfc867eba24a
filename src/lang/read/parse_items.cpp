#include "lang/read/parser.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace bridle::lang {
namespace {

using syntax::Item;

// In the order of Item::Kind, ir::Fold and ir::Edge.
constexpr std::string_view declaration_words[] = {"input",  "param",   "output", "inout",
                                                  "reduce", "scatter", "scan",   "emit"};
constexpr std::string_view fold_words[] = {"sum", "prod", "min", "max", "argmin", "argmax"};
constexpr std::string_view edge_words[] = {"", "clamp", "wrap", "zero"};

constexpr std::string_view declaration_forms[] = {
    "`input(T)` or `input(T, edge: clamp)`",
    "`param(T)`, `param(T, default)` or `param(T, default, min: a, max: b)`",
    "`output(T)` or `output(T, n)`",
    "`inout(T)` or `inout(T, n)`",
    "`reduce(T, op)`, with sum, prod, min, max, argmin or argmax",
    "`scatter(T, op, n)` or `scatter(T, op, n, m)`, with sum, min or max",
    "`scan(T, op)`, with sum, min or max",
    "`emit(T)`",
};

std::string form_of(const Item& declared) {
  return fmt::format("write {}", declaration_forms[static_cast<int>(declared.kind)]);
}

template <class Enum>
std::optional<Enum> one_of(std::span<const std::string_view> words, const Token& token) {
  const auto found = std::ranges::find(words, token.text);
  if (token.kind != Token::Kind::name || found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

bool takes_fold(const Item& declared) { return declared.is_collector() && declared.kind != Item::Kind::emit; }

std::size_t most_sizes(const Item& declared) {
  if (declared.kind == Item::Kind::scatter) return 2;
  return declared.kind == Item::Kind::output || declared.kind == Item::Kind::inout ? 1 : 0;
}

}  // namespace

Parser::Nested::Nested(Parser& parser, bool in_brackets)
    : parser_(parser), outer_(std::exchange(parser.tokens_.in_brackets, in_brackets)) {
  parser.deepest_ = std::max(parser.deepest_, ++parser.nesting_);
  if (parser.nesting_ > parser.limits_.nesting) {
    throw Mistake{parser.tokens_.last().span,
                  fmt::format("this is nested more than {} deep", parser.limits_.nesting)};
  }
}

Parser::Nested::~Nested() {
  --parser_.nesting_;
  parser_.tokens_.in_brackets = outer_;
}

void Parser::parse(const Source& source, Span span, syntax::Author author, const Limits& limits,
                   syntax::Program& program) {
  program.files.push_back({author});
  Parser(source, span, limits, program).items();
}

void Parser::items() {
  if (tokens_.accept("rules")) rules();
  for (tokens_.skip_semicolons(); !tokens_.at_end(); tokens_.skip_semicolons()) {
    if (tokens_.accept("use")) {
      import();
    } else {
      deepest_ = 0;
      Item& parsed = program_.items.emplace_back(item());
      parsed.nesting = deepest_;
      parsed.file = static_cast<std::uint32_t>(program_.files.size() - 1);
    }
    tokens_.expect_statement_end();
  }
}

void Parser::rules() {
  if (tokens_.next().kind != Token::Kind::integer) tokens_.unexpected("a rules version");
  const Word version = tokens_.take();
  if (version.text != "1") throw Mistake{version.span, "this version of Bridle has only rules 1"};
  tokens_.expect_statement_end();
}

void Parser::import() {
  const Span first = tokens_.next().span;
  syntax::File::Import used;
  do {
    used.alias = tokens_.expect_name("a module's name, as in `use std.noise`");
    used.module += (used.module.empty() ? "" : ".") + std::string(used.alias.text);
  } while (tokens_.accept("."));
  used.alias.span = first.to(used.alias.span);
  program_.files.back().imports.push_back(std::move(used));
}

Item Parser::item() {
  if (tokens_.accept("let")) return declaration();
  if (tokens_.accept("fn")) return function();
  if (tokens_.accept("struct")) return record();
  if (tokens_.next().is("domain")) {
    Item domain{Item::Kind::domain, tokens_.take()};
    tokens_.expect("(");
    list(")", [&] { domain.sizes.push_back(expression()); });
    return domain;
  }
  if (!tokens_.accept("const")) tokens_.unexpected("`let`, `const`, `fn`, `struct`, `use` or `domain`");
  Item constant{Item::Kind::constant, tokens_.expect_name("a name"), annotation(":")};
  tokens_.expect("=");
  constant.body = expression();
  return constant;
}

Item Parser::declaration() {
  const Word name = tokens_.expect_name("a name");
  tokens_.expect("=");
  const auto kind = one_of<Item::Kind>(declaration_words, tokens_.next());
  if (!kind) {
    tokens_.unexpected("`input`, `param`, `output`, `inout`, `reduce`, `scatter`, `scan` or `emit`",
                       "outside a function, a fixed value is a `const`");
  }
  tokens_.take();
  tokens_.expect("(");
  Item declared{*kind, name};
  std::size_t given = 0;
  list(")", [&] { declaration_argument(declared, given++); });
  if (given == 0)
    throw Mistake{tokens_.last().span, "a declaration needs a type", "write one, such as `f32`"};
  if (given < (*kind == Item::Kind::scatter ? 3 : takes_fold(declared) ? 2 : 1))
    throw Mistake{tokens_.last().span, "this declaration needs more arguments", form_of(declared)};
  return declared;
}

void Parser::declaration_argument(Item& declared, std::size_t position) {
  if (position == 0) {
    declared.type = type();
  } else if (tokens_.next().kind == Token::Kind::name && tokens_.peek(1).is(":")) {
    named_argument(declared);
  } else if (position == 1 && takes_fold(declared)) {
    const auto fold = one_of<ir::Fold>(fold_words, tokens_.next());
    const bool for_all = fold == ir::Fold::sum || fold == ir::Fold::min || fold == ir::Fold::max;
    if (!fold || (!for_all && declared.kind != Item::Kind::reduce))
      tokens_.unexpected("an operation that this collector has", form_of(declared));
    tokens_.take();
    declared.fold = *fold;
  } else if (position == 1 && declared.kind == Item::Kind::param) {
    declared.body = expression();
  } else if (declared.sizes.size() < most_sizes(declared)) {
    declared.sizes.push_back(expression());
  } else {
    tokens_.unexpected("`)`", form_of(declared));
  }
}

void Parser::named_argument(Item& declared) {
  const Word label = tokens_.take();
  tokens_.take();
  Node*& bound = label.text == "min" ? declared.least : declared.most;
  if (declared.kind == Item::Kind::input && label.text == "edge" && declared.edge == ir::Edge::fault) {
    const auto edge = one_of<ir::Edge>(edge_words, tokens_.next());
    if (!edge) tokens_.unexpected("`clamp`, `wrap` or `zero`");
    tokens_.take();
    declared.edge = *edge;
  } else if (declared.kind == Item::Kind::param && (label.text == "min" || label.text == "max") && !bound) {
    bound = expression();
  } else {
    throw Mistake{label.span, fmt::format("{} cannot be given here", ticked(label.text)), form_of(declared)};
  }
}

Item Parser::function() {
  Item defined{Item::Kind::function, tokens_.expect_name("a name")};
  tokens_.expect("(");
  list(")", [&] { defined.locals.push_back({tokens_.expect_name("a parameter's name"), annotation(":")}); });
  defined.arity = defined.locals.size();
  defined.type = annotation("->");
  defined.body = block();
  return defined;
}

Item Parser::record() {
  Item defined{Item::Kind::record, tokens_.expect_name("a name")};
  tokens_.expect("{");
  const auto field = [&] {
    const Word name = tokens_.expect_name("a field's name");
    tokens_.expect(":", "write a field as `name: type`");
    defined.locals.push_back({name, type()});
  };
  list("}", field, true);
  defined.arity = defined.locals.size();
  if (defined.arity == 0) throw Mistake{defined.name.span, "a struct needs at least one field"};
  return defined;
}

syntax::Node* Parser::type() {
  if (tokens_.next().is("[")) {
    Node* node = start(Node::Kind::type_array, tokens_.take());
    const Nested nested(*this, true);
    node->children = {type()};
    tokens_.expect(";", "write an array's type as `[f32; 4]`");
    node->children.push_back(expression());
    tokens_.expect_closing("]", node->word);
    return finish(node);
  }
  Node* node = start(Node::Kind::type_name, tokens_.expect_name("a type"));
  if (tokens_.accept(".")) node->words = {std::exchange(node->word, tokens_.expect_name("a type"))};
  return finish(node);
}

}  // namespace bridle::lang
