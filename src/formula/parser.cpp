#include "formula/parser.hpp"

#include "formula/constants.hpp"
#include "formula/functions.hpp"
#include "formula/lexer.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace bridle::formula {
namespace {

using enum Operator;
using Pairs = std::span<const std::pair<std::string_view, std::string_view>>;

struct Infix {
  std::string_view symbol;
  Operator op;
  int precedence;
};

constexpr Infix infixes[] = {
    {"<", less, 1},     {"<=", less_equal, 1}, {">", greater, 1},      {">=", greater_equal, 1},
    {"==", equal, 1},   {"!=", not_equal, 1},  {"|", bit_or, 2},       {"^", bit_xor, 3},
    {"&", bit_and, 4},  {"<<", shift_left, 5}, {">>", shift_right, 5}, {"+", add, 6},
    {"-", subtract, 6}, {"*", multiply, 7},    {"/", divide, 7},       {"//", floor_divide, 7},
    {"%", modulo, 7},
};

constexpr std::pair<std::string_view, std::string_view> keywords[] = {
    {"and", "write `&`, with brackets round each comparison"},
    {"or", "write `|`, with brackets round each comparison"},
    {"not", "write `~`, with brackets round a comparison"},
    {"if", "write `where(condition, a, b)`"},
    {"None", "it can only be a reduction's axis"},
};

constexpr std::pair<std::string_view, std::string_view> foreign_functions[] = {
    {"asin", "write `arcsin`"},
    {"acos", "write `arccos`"},
    {"atan", "write `arctan`"},
    {"atan2", "write `arctan2`"},
    {"asinh", "write `arcsinh`"},
    {"acosh", "write `arccosh`"},
    {"atanh", "write `arctanh`"},
    {"ln", "write `log`"},
    {"pow", "write `a ** b`"},
    {"complex", "a formula has no complex numbers"},
    {"contains", "a formula has no strings"},
};

std::string fix_in(Pairs fixes, std::string_view word) {
  const auto found = std::ranges::find(fixes, word, [](const auto& row) { return row.first; });
  return found == fixes.end() ? "" : std::string(found->second);
}

std::optional<Reduction::Kind> find_reduction(std::string_view name) {
  const auto* found = std::ranges::find(Reduction::names, name);
  if (found == std::end(Reduction::names)) return std::nullopt;
  return static_cast<Reduction::Kind>(found - Reduction::names);
}

Mistake unknown_function(const Token& name) {
  std::vector<std::string_view> known(std::begin(Reduction::names), std::end(Reduction::names));
  for (const Function& function : functions()) known.push_back(function.name);
  const std::string fix = fix_in(foreign_functions, name.text);
  return {name.span, fmt::format("there is no function named {}", lang::ticked(name.text)),
          fix.empty() ? lang::nearest_name_fix(name.text, known) : fix};
}

// Each rule leaves its value as the last node.
class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

  Syntax run() && {
    if (peek().kind == Token::Kind::end) throw Mistake{peek().span, "the formula is empty"};
    expression();
    if (peek().kind != Token::Kind::end) refuse("an operator");
    return std::move(syntax_);
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[at_++]; }
  std::size_t last() const { return syntax_.nodes.size() - 1; }

  bool accept(std::string_view word) {
    if (peek().text != word) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    const Token& found = peek();
    if (found.kind == Token::Kind::end)
      throw Mistake{found.span, fmt::format("the formula ends where {} is needed", wanted)};
    throw Mistake{found.span, fmt::format("{} is needed here, not {}", wanted, lang::ticked(found.text)),
                  found.text == "=" ? "a comparison is `==`" : fix_in(keywords, found.text)};
  }

  void close(const Token& opening) {
    if (peek().kind == Token::Kind::end) throw Mistake{opening.span, "this bracket is never closed"};
    if (!accept(")")) refuse("an operator or `)`");
  }

  [[noreturn]] static void refuse_inner(const Reduction& reduction) {
    throw Mistake{reduction.span,
                  fmt::format("`{}` reduces, so it must be the formula's last step", reduction.name()),
                  "work it out with a formula of its own, and give its result a name"};
  }

  // These two are written out at length.
  static std::size_t operations_in(const Node& node) {
    const auto* op = std::get_if<Operator>(&node.what);
    const auto* function = std::get_if<const Function*>(&node.what);
    return (op != nullptr && *op == Operator::power) ||
                   (function != nullptr && (*function)->name == "nextafter")
               ? 3
               : 1;
  }

  void add_step(Node node) {
    if (syntax_.reduction) refuse_inner(*syntax_.reduction);
    operations_ += operations_in(node);
    if (operations_ > most_operations)
      throw Mistake{node.span, fmt::format("the formula has more than {} operations", most_operations)};
    syntax_.nodes.push_back(std::move(node));
  }

  void add_operator(Operator op, Span span, std::vector<std::size_t> operands) {
    const auto* a = std::get_if<Constant>(&syntax_.nodes[operands.front()].what);
    const auto* b = std::get_if<Constant>(&syntax_.nodes[operands.back()].what);
    const bool can_fold = a != nullptr && b != nullptr && !syntax_.reduction;
    const std::optional<Constant> folded = can_fold ? fold(op, *a, *b, span) : std::nullopt;
    if (!folded) return add_step({op, span, std::move(operands)});
    const Span first = operands.size() == 1 ? span : syntax_.nodes[operands.front()].span;
    const Node constant{*folded, first.to(syntax_.nodes.back().span)};
    syntax_.nodes.resize(operands.front());
    syntax_.nodes.push_back(constant);
  }

  void expression(int least_precedence = 1) {
    signed_power();
    bool has_compared = false;
    while (true) {
      const Infix* infix = std::ranges::find(infixes, peek().text, &Infix::symbol);
      if (infix == std::end(infixes) || infix->precedence < least_precedence) return;
      const Span span = take().span;
      if (is_comparison(infix->op) && std::exchange(has_compared, true)) {
        throw Mistake{span, "comparisons cannot be chained",
                      "write `(a < b) & (b < c)`, with the brackets, since `&` and `|` bind tighter"};
      }
      const std::size_t left = last();
      expression(infix->precedence + 1);
      add_operator(infix->op, span, {left, last()});
    }
  }

  // `**` binds tighter than a sign on its left, and looser than one on its right.
  void signed_power() {
    const Token& first = peek();
    if (depth_++ > most_nesting)
      throw Mistake{first.span, fmt::format("the formula is nested more than {} deep", most_nesting)};
    if (accept("+") || accept("-") || accept("~")) {
      signed_power();
      if (first.text != "+") add_operator(first.text == "-" ? negate : invert, first.span, {last()});
    } else {
      atom();
      while (accept(".")) attribute();
      const std::size_t base = last();
      if (const Span span = peek().span; accept("**")) {
        signed_power();
        add_operator(power, span, {base, last()});
      }
    }
    --depth_;
  }

  void attribute() {
    if (peek().text != "real" && peek().text != "imag") {
      throw Mistake{peek().span, "only `real` or `imag` may follow a dot",
                    find_function(peek().text) != nullptr ? "call a function by its name alone" : ""};
    }
    const Token& name = take();
    add_step({find_function(name.text), name.span, {last()}});
  }

  void atom() {
    const Token& token = peek();
    if (accept("(")) {
      expression();
      close(token);
    } else if (token.kind == Token::Kind::constant) {
      syntax_.nodes.push_back({token.value, take().span});
    } else if (token.kind != Token::Kind::name || !fix_in(keywords, token.text).empty()) {
      refuse("a value");
    } else if (take(); peek().text != "(") {
      variable(token);
    } else if (const auto kind = find_reduction(token.text)) {
      reduction({*kind, token.span});
    } else {
      call(token);
    }
  }

  void variable(const Token& name) {
    const auto [found, is_new] = indices_.try_emplace(name.text, syntax_.names.size());
    if (is_new) {
      if (indices_.size() > most_names)
        throw Mistake{name.span, fmt::format("the formula has more than {} names", most_names)};
      syntax_.names.emplace_back(name.text);
      syntax_.name_spans.push_back(name.span);
    }
    syntax_.nodes.push_back({Name{found->second}, name.span});
  }

  void call(const Token& name) {
    const Function* function = find_function(name.text);
    if (function == nullptr) throw unknown_function(name);
    const Token& opening = take();
    std::vector<std::size_t> arguments;
    while (peek().text != ")") {
      expression();
      arguments.push_back(last());
      if (!accept(",")) break;
    }
    close(opening);
    if (arguments.size() != function->arguments) {
      throw Mistake{name.span,
                    fmt::format("`{}` takes {} argument{}, not {}", function->name, function->arguments,
                                function->arguments == 1 ? "" : "s", arguments.size())};
    }
    add_step({function, name.span, std::move(arguments)});
  }

  void reduction(Reduction found) {
    const Token& opening = take();
    expression();
    if (accept(",") && peek().text != ")") {
      if (peek().text == "axis" && peek(1).text == "=") at_ += 2;
      if (!accept("None")) axis(found);
      accept(",");
    }
    close(opening);
    if (syntax_.reduction) refuse_inner(*syntax_.reduction);
    syntax_.reduction = found;
  }

  void axis(Reduction& reduction) {
    const Span first = peek().span;
    expression();
    reduction.axis_span = first.to(tokens_[at_ - 1].span);
    const auto* constant = std::get_if<Constant>(&syntax_.nodes.back().what);
    const auto* number = constant == nullptr ? nullptr : std::get_if<Integer>(constant);
    if (number == nullptr || *number != static_cast<std::int32_t>(*number)) {
      throw Mistake{
          reduction.axis_span,
          fmt::format("the second argument of `{}` is an axis: a small constant integer", reduction.name()),
          reduction.is_extreme()
              ? fmt::format("to choose between two values, write `{}imum(a, b)`", reduction.name())
              : ""};
    }
    reduction.axis = static_cast<std::int64_t>(*number);
    syntax_.nodes.pop_back();
  }

  const std::vector<Token> tokens_;
  std::size_t at_ = 0;
  unsigned depth_ = 0;
  std::size_t operations_ = 0;
  std::map<std::string_view, std::size_t> indices_;
  Syntax syntax_;
};

}  // namespace

Syntax parse(std::string_view text) { return Parser(text).run(); }

}  // namespace bridle::formula
