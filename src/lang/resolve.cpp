#include "lang/resolve.hpp"

#include "lang/builtins.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace bridle::lang {
namespace {

using syntax::Item;
using syntax::Local;
using syntax::Node;
using syntax::Symbol;
using syntax::Word;

class Resolver {
 public:
  Resolver(syntax::Module& module, Author author) : module_(module), author_(author) {}

  void run() {
    for (std::uint32_t k = 0; k < module_.items.size(); ++k) {
      const Word& name = module_.items[k].name;
      if (!items_.emplace(name.text, k).second) refuse(name, "is declared twice", "rename one of them");
    }
    for (Item& item : module_.items) {
      item_ = &item;
      for (std::uint32_t k = 0; k < item.arity; ++k) {
        if (find_local(item.locals[k].name.text)) refuse(item.locals[k].name, "names two parameters");
        if (is_entry(item)) item.locals[k].role = Local::Role::entry_index;
        enter_scope(k);
      }
      if (item.body != nullptr) visit(*item.body);
      leave_scope(0);
    }
  }

 private:
  // Where `break` and `continue` would go.
  enum class Place : std::uint8_t { outside_loops, loop_body, loop_condition };

  [[noreturn]] static void refuse(const Word& word, std::string_view problem, std::string fix = {}) {
    throw Mistake{word.span, fmt::format("{} {}", quoted(word.text), problem), std::move(fix)};
  }

  static bool is_entry(const Item& item) {
    return item.kind == Item::Kind::function && item.name.text == syntax::entry_name;
  }

  void enter_scope(std::uint32_t local) {
    locals_[item_->locals[local].name.text].push_back(local);
    scope_.push_back(local);
  }

  void leave_scope(std::size_t outer) {
    for (; scope_.size() > outer; scope_.pop_back())
      locals_[item_->locals[scope_.back()].name.text].pop_back();
  }

  void declare(Node& node, Local::Role role) {
    node.symbol = {Symbol::Kind::local, static_cast<std::uint32_t>(item_->locals.size())};
    item_->locals.push_back({node.word, node.annotation, role});
    enter_scope(node.symbol.index);
  }

  std::optional<std::uint32_t> find_local(std::string_view name) const {
    const auto found = locals_.find(name);
    return found == locals_.end() || found->second.empty() ? std::nullopt
                                                           : std::optional(found->second.back());
  }

  bool is_visible(const Builtin& builtin) const {
    return !builtin.library_only || author_ == Author::library;
  }

  [[noreturn]] void unknown(const Word& word, std::string_view otherwise = {}) const {
    std::vector<std::string_view> known;
    known.reserve(scope_.size());
    for (const std::uint32_t local : scope_) known.push_back(item_->locals[local].name.text);
    for (const Item& item : module_.items) known.push_back(item.name.text);
    for (const BuiltinConstant& constant : builtin_constants()) known.push_back(constant.name);
    for (const Builtin& builtin : builtins()) {
      if (is_visible(builtin)) known.push_back(builtin.name);
    }
    const std::string fix = nearest_name_fix(word.text, known);
    refuse(word, "is not defined", fix.empty() ? std::string(otherwise) : fix);
  }

  // Gives the item that the node names, if it names one.
  const Item* look_up(Node& node, std::string_view fix_if_unknown = {}) {
    const std::string_view name = node.word.text;
    if (const auto local = find_local(name)) {
      node.symbol = {Symbol::Kind::local, *local};
    } else if (const auto item = items_.find(name); item != items_.end()) {
      node.symbol = {Symbol::Kind::item, item->second};
      return &module_.items[item->second];
    } else if (const auto constant = std::ranges::find(builtin_constants(), name, &BuiltinConstant::name);
               constant != builtin_constants().end()) {
      node.symbol = {Symbol::Kind::builtin,
                     static_cast<std::uint32_t>(constant - builtin_constants().begin())};
    } else if (const Builtin* builtin = find_function(name);
               builtin && is_visible(*builtin) && fix_if_unknown.empty()) {
      refuse(node.word, "is a function", fmt::format("call it: `{}(...)`", name));
    } else {
      unknown(node.word, fix_if_unknown);
    }
    return nullptr;
  }

  void value(Node& node) {
    const Item* item = look_up(node);
    if (item == nullptr || item->kind == Item::Kind::param) return;
    if (item->kind == Item::Kind::function) refuse(node.word, "is a function", "call it with `(...)`");
    if (item->kind != Item::Kind::constant) {
      refuse(node.word, "is an array, not one value",
             "index it with `[...]`; helpers see arrays by their names");
    }
    item_->uses.push_back(&node);
  }

  const Item& array(Node& node) {
    const Item* item = look_up(node);
    if (item == nullptr || (item->kind != Item::Kind::input && item->kind != Item::Kind::output)) {
      refuse(node.word, "is not an array",
             "only inputs and outputs are, and helpers see them by their own names");
    }
    return *item;
  }

  // A variable does not hide a function, so that `let step = step(a, b)` and a param called `len` do no harm.
  void call(Node& node) {
    const auto item = items_.find(node.word.text);
    const Builtin* builtin = find_function(node.word.text);
    std::size_t arity = 0;
    std::size_t first_value = 0;
    if (item != items_.end() && module_.items[item->second].kind == Item::Kind::function) {
      if (is_entry(module_.items[item->second]))
        refuse(node.word, "is the entry, which a kernel cannot call");
      node.symbol = {Symbol::Kind::item, item->second};
      arity = module_.items[item->second].arity;
      item_->uses.push_back(&node);
      item_->operations += node.children.size();
    } else if (builtin != nullptr && is_visible(*builtin)) {
      node.symbol = {Symbol::Kind::builtin, static_cast<std::uint32_t>(builtin - builtins().data())};
      arity = builtin->arity;
      if (!builtin->on_floats.op) item_->operations += builtin->on_floats.price;
      if (builtin->name == "len" || builtin->name == "dim") first_value = 1;
    } else if (item != items_.end() || find_local(node.word.text)) {
      refuse(node.word, "is not a function", "an array is indexed with `[...]`, and a product needs `*`");
    } else {
      unknown(node.word);
    }
    if (node.children.size() != arity) {
      refuse(node.word,
             fmt::format("takes {} argument{}, not {}", arity, arity == 1 ? "" : "s", node.children.size()));
    }
    if (first_value == 1) {
      if (node.children[0]->kind != Node::Kind::name) refuse(node.word, "takes the name of an array");
      array(*node.children[0]);
    }
    for (Node* argument : std::span(node.children).subspan(first_value)) visit(*argument);
  }

  void assignment_target(Node& target) {
    if (target.kind == Node::Kind::index) {
      if (array(target).kind == Item::Kind::input) {
        refuse(target.word, "is an input, which is read-only", "write to an `output`");
      }
      return visit_children(target);
    }
    if (target.kind != Node::Kind::name) throw Mistake{target.span, "this cannot be assigned to"};
    const Item* item = look_up(target, "declare it with `let`");
    const std::string copy = "copy it to a variable with `let`";
    if (item != nullptr && item->kind == Item::Kind::output) value(target);
    if (target.symbol.kind != Symbol::Kind::local) refuse(target.word, "is read-only", copy);
    Local& local = item_->locals[target.symbol.index];
    if (local.role == Local::Role::loop_variable)
      refuse(target.word, "is a loop variable, which is read-only", copy);
    if (local.role == Local::Role::entry_index)
      refuse(target.word, "is the entry's index, which is read-only", copy);
    local.reassigned = true;
  }

  void loop(Node& node) {
    const Place outer = place_;
    if (node.kind == Node::Kind::while_loop) place_ = Place::loop_condition;
    const bool was_in_condition =
        std::exchange(in_condition_, in_condition_ || place_ == Place::loop_condition);
    for (Node* header : std::span(node.children).first(node.children.size() - 1)) visit(*header);
    in_condition_ = was_in_condition;
    place_ = outer;
    if (node.limit != nullptr) visit(*node.limit);

    const std::size_t scope = scope_.size();
    if (node.kind == Node::Kind::for_loop) declare(node, Local::Role::loop_variable);
    place_ = Place::loop_body;
    visit(*node.children.back());
    place_ = outer;
    leave_scope(scope);
  }

  void jump(Node& node) {
    const bool returns = node.kind == Node::Kind::return_jump;
    if (returns ? in_condition_ : place_ == Place::loop_condition) {
      refuse(node.word, "cannot stand in a loop's condition", "move it into the loop");
    }
    if (returns && item_->kind != Item::Kind::function) refuse(node.word, "is outside any function");
    if (!returns && place_ == Place::outside_loops) refuse(node.word, "is outside any loop");
    visit_children(node);
  }

  void visit_children(Node& node) {
    for (Node* child : node.children) visit(*child);
  }

  void visit(Node& node) {
    using enum Node::Kind;
    if (node.kind > name) item_->operations += std::max<std::size_t>(node.operators.size(), 1);
    switch (node.kind) {
      case integer:
      case real:
      case boolean:
      case unary:
      case chain:
      case branch: return visit_children(node);
      case name: return value(node);
      case call: return this->call(node);
      case index: array(node); return visit_children(node);
      case block: {
        const std::size_t scope = scope_.size();
        visit_children(node);
        return leave_scope(scope);
      }
      case let: visit_children(node); return declare(node, Local::Role::variable);
      case assign: assignment_target(*node.children[0]); return visit(*node.children[1]);
      case for_loop:
      case while_loop:
      case plain_loop: return loop(node);
      case break_jump:
      case continue_jump:
      case return_jump: return jump(node);
    }
  }

  syntax::Module& module_;
  Author author_;
  std::map<std::string_view, std::uint32_t> items_;
  Item* item_ = nullptr;
  std::map<std::string_view, std::vector<std::uint32_t>> locals_;  // Those in scope, innermost last.
  std::vector<std::uint32_t> scope_;
  Place place_ = Place::outside_loops;
  bool in_condition_ = false;
};

}  // namespace

void resolve(syntax::Module& module, Author author) { Resolver(module, author).run(); }

}  // namespace bridle::lang
