#include "lang/read/resolve.hpp"

#include "ir/host.hpp"
#include "lang/builtins.hpp"
#include "lang/read/host_names.hpp"
#include "lang/read/scopes.hpp"
#include "lang/suggest.hpp"
#include "lang/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

using syntax::Item;
using syntax::Local;
using syntax::Node;
using syntax::Symbol;

void require_arity(const Node& call, std::size_t least, std::size_t most, std::string_view name = {}) {
  const std::size_t given = call.children.size();
  if (given >= least && given <= most) return;
  const std::string range = least == most ? std::to_string(most) : fmt::format("{} to {}", least, most);
  refuse({name.empty() ? call.word.text : name, call.word.span},
         fmt::format("takes {} argument{}, not {}", range, most == 1 ? "" : "s", given));
}

class Resolver {
 public:
  explicit Resolver(syntax::Program& program) : program_(program), scopes_(program) {}

  void run() {
    for (Item& item : program_.items) {
      item_ = &item;
      scopes_.begin(item);
      for (std::uint32_t k = 0; k < item.arity; ++k) visit(item.locals[k].annotation);
      for (Node* part : {item.type, item.least, item.most}) visit(part);
      for (Node* size : item.sizes) visit(size);
      for (std::uint32_t k = 0; k < item.arity; ++k) {
        if (scopes_.local(item.locals[k].name.text))
          refuse(item.locals[k].name,
                 item.kind == Item::Kind::record ? "names two fields" : "names two parameters");
        if (item.is_entry()) item.locals[k].role = Local::Role::entry_index;
        scopes_.enter(k);
      }
      visit(item.body);
      scopes_.leave_to(0);
    }
  }

 private:
  // Where `break` and `continue` would go.
  enum class Place : std::uint8_t { outside_loops, loop_body, loop_condition };

  void declare(Node& node, Local::Role role) {
    node.symbol = {Symbol::Kind::local, static_cast<std::uint32_t>(item_->locals.size())};
    item_->locals.push_back({node.word, node.annotation, role});
    scopes_.enter(node.symbol.index);
  }

  const Item& use(Node& node, std::uint32_t item) {
    node.symbol = {Symbol::Kind::item, item};
    for (std::optional each(item); each; each = program_.items[*each].next_overload)
      item_->uses.push_back({&node, *each});
    return program_.items[item];
  }

  const Item* item_behind(const Node& name) const {
    const bool is_item = name.kind == Node::Kind::name && name.symbol.kind == Symbol::Kind::item;
    return is_item ? &program_.items[name.symbol.index] : nullptr;
  }

  void look_up(Node& node, std::string_view fix_if_unknown = {}) {
    const std::string_view name = node.word.text;
    if (const auto local = scopes_.local(name)) {
      node.symbol = {Symbol::Kind::local, *local};
    } else if (const auto item = scopes_.item(name)) {
      use(node, *item);
    } else if (const auto constant = std::ranges::find(builtin_constants(), name, &BuiltinConstant::name);
               constant != builtin_constants().end()) {
      node.symbol = {Symbol::Kind::builtin,
                     static_cast<std::uint32_t>(constant - builtin_constants().begin())};
    } else if (scopes_.builtin(name) && fix_if_unknown.empty()) {
      refuse(node.word, "is a function", fmt::format("call it: `{}(...)`", name));
    } else if (scopes_.is_module(name)) {
      refuse(node.word, "is a module", fmt::format("name something in it: `{}.name`", name));
    } else {
      scopes_.unknown(node.word, fix_if_unknown);
    }
  }

  void require_value(const Node& name) const {
    const Item* item = item_behind(name);
    if (item == nullptr || item->kind == Item::Kind::param || item->kind == Item::Kind::constant) return;
    if (item->kind == Item::Kind::function) refuse(name.word, "is a function", "call it with `(...)`");
    if (item->kind == Item::Kind::record)
      refuse(name.word, "is a type", "make one with `Name { field: value }`");
    if (item->is_collector()) {
      refuse(
          name.word, "is a collector, which a kernel cannot read or assign",
          fmt::format("write `{}{}.add(v)`", name.word.text, item->kind == Item::Kind::scatter ? "[k]" : ""));
    }
    refuse(name.word, "is an array, not one value",
           "index it with `[...]`; helpers see arrays by their names");
  }

  void type_name(Node& node) {
    if (node.words.empty() && find_type(node.word.text) != nullptr) return;
    const auto item =
        node.words.empty() ? scopes_.item(node.word.text) : scopes_.item_of(node.words[0], node.word);
    if (item && use(node, *item).kind == Item::Kind::record) return;
    refuse(node.word, "is not a type",
           "write one such as `i32`, `f32`, `f64`, `u8`, `vec3` or `[f32; 4]`, or a struct's name");
  }

  void call_helper(Node& node, std::uint32_t index) {
    const Item& helper = use(node, index);
    if (helper.kind == Item::Kind::record)
      refuse(node.word, "is a type", "make one with `Name { field: value }`");
    if (helper.kind != Item::Kind::function)
      refuse(node.word, "is not a function", "an array is indexed with `[...]`, and a product needs `*`");
    if (helper.is_entry()) refuse(node.word, "is the entry, which a kernel cannot call");
    if (!helper.next_overload) require_arity(node, helper.arity, helper.arity);
    item_->operations += node.children.size();
    visit_children(node);
  }

  // A variable does not hide a function, so that `let step = step(a, b)` and a param called `len` do no harm.
  void call(Node& node) {
    const auto item = scopes_.item(node.word.text);
    const Builtin* builtin = scopes_.builtin(node.word.text);
    if (item && (builtin == nullptr || program_.items[*item].kind == Item::Kind::function))
      return call_helper(node, *item);
    if (builtin == nullptr && scopes_.local(node.word.text))
      refuse(node.word, "is not a function", "an array is indexed with `[...]`, and a product needs `*`");
    if (builtin == nullptr && find_type(node.word.text) != nullptr)
      refuse(node.word, "is only for storage, and has no cast",
             "store an `i32`, which saturates, or an `f32`, which rounds");
    if (builtin == nullptr) scopes_.unknown(node.word);

    node.symbol = {Symbol::Kind::builtin, static_cast<std::uint32_t>(builtin - builtins().data())};
    require_arity(node, builtin->arity - builtin->optional_operands, builtin->arity);
    if (!builtin->on_floats.op) item_->operations += builtin->on_floats.price;
    const bool sizes_a_name =
        builtin->signature == Signature::size && node.children[0]->kind == Node::Kind::name;
    if (sizes_a_name) look_up(*node.children[0]);
    const Item* array = sizes_a_name ? item_behind(*node.children[0]) : nullptr;
    if (array != nullptr && (!array->is_declaration() || builtin->name == "extent"))
      require_value(*node.children[0]);
    // An array's shape does not wait for its declaration, so `inout(f32, dim(grid, 1))` is no cycle.
    if (array != nullptr && array->is_declaration() && array->kind != Item::Kind::param)
      item_->uses.pop_back();
    for (Node* argument : std::span(node.children).subspan(sizes_a_name ? 1 : 0)) visit(argument);
  }

  // A variable hides a module only from a field, since no variable has methods.
  bool starts_at_module(const Node& path) const {
    const Node& first = *path.children[0];
    if (first.kind != Node::Kind::name || !scopes_.is_module(first.word.text)) return false;
    const Node& step = *path.children[1];
    const bool is_hidden = scopes_.local(first.word.text) || scopes_.item(first.word.text);
    return step.kind == Node::Kind::method ? !is_hidden || step.word.text != "add"
                                           : step.kind == Node::Kind::member && !is_hidden;
  }

  void enter_module(Node& path) {
    Node& named = *path.children[1];
    const std::uint32_t item = scopes_.item_of(path.children[0]->word, named.word);
    named.span = path.children[0]->span.to(named.span);
    path.children.erase(path.children.begin());
    if (named.kind == Node::Kind::method) {
      named.kind = Node::Kind::call;
      call_helper(named, item);
    } else {
      named.kind = Node::Kind::name;
      use(named, item);
    }
  }

  // Only a collector hides a host function, since nothing else has methods.
  bool enters_host(Node& path) {
    const Node& first = *path.children[0];
    if (first.kind != Node::Kind::name || program_.hosts.empty()) return false;
    const bool is_local = scopes_.local(first.word.text).has_value();
    const auto item = scopes_.item(first.word.text);
    if (!is_local && item && program_.items[*item].is_collector() && path.children.back()->word.text == "add")
      return false;
    const DottedName name(path);
    const auto index = name.is_called ? find_host(program_.hosts, name.text) : std::nullopt;
    if (!index) {
      refuse_near_host(program_.hosts, name, is_local || item);
      return false;
    }
    path.children.erase(path.children.begin(),
                        path.children.begin() + static_cast<std::ptrdiff_t>(name.steps));
    Node& call = *path.children[0];
    call.kind = Node::Kind::call;
    call.span = name.span.to(call.span);
    call.word.span = name.span;
    call.symbol = {Symbol::Kind::host, *index};
    host_arguments(call, *program_.hosts[*index]);
    return true;
  }

  // An input's name stands for all its values where an array is wanted.
  void host_arguments(Node& call, const ir::Host& host) {
    require_arity(call, host.parameters.size(), host.parameters.size(), host.name);
    item_->operations += call.children.size();
    for (std::size_t k = 0; k < call.children.size(); ++k) {
      Node& argument = *call.children[k];
      const bool may_be_input =
          argument.kind == Node::Kind::name && host.parameters[k].form == HostType::Form::array;
      may_be_input ? look_up(argument) : visit(&argument);
      const Item* item = may_be_input ? item_behind(argument) : nullptr;
      if (item != nullptr && item->kind != Item::Kind::input) require_value(argument);
    }
  }

  // Turns the path `c.add(v)` or `c[k].add(v)` into one node.
  void addition(Node& path, const Item& collector) {
    const Node& first = *path.children[0];
    const Node& last = *path.children.back();
    const bool is_scatter = collector.kind == Item::Kind::scatter;
    const bool is_indexed = path.children[1]->kind == Node::Kind::index;
    if (last.kind != Node::Kind::method || last.word.text != "add") require_value(first);
    if (is_indexed != is_scatter || path.children.size() != (is_scatter ? 3 : 2)) {
      refuse(first.word,
             is_scatter ? "takes a whole value at one of its slots" : "takes a whole value, and no index",
             fmt::format("write `{}{}.add(v)`", first.word.text, is_scatter ? "[k]" : ""));
    }
    require_arity(last, 1, 1);
    path.children = is_scatter ? std::vector(path.children[1]->children) : std::vector<Node*>();
    path.children.push_back(last.children[0]);
    path.kind = Node::Kind::add;
    path.word = first.word;
    path.symbol = first.symbol;
    visit_children(path);
  }

  void path(Node& node) {
    Node& first = *node.children[0];
    if (starts_at_module(node)) {
      enter_module(node);
    } else if (enters_host(node)) {
      // A path needs a value, which the function may not give.
      if (node.children.size() == 1) return void(node = Node(*node.children[0]));
    } else if (first.kind == Node::Kind::name) {
      look_up(first, DottedName(node).is_called
                         ? "a module is brought in with `use`, and the host has no function of this name"
                         : "");
    } else {
      visit(&first);
    }
    const Item* item = item_behind(*node.children[0]);
    if (item != nullptr && item->is_collector()) return addition(node, *item);
    for (Node* step : std::span(node.children).subspan(1)) {
      if (step->kind == Node::Kind::method && step->word.text == "add")
        refuse(step->word, "is only for a collector", "assign with `=` or `+=`");
      if (step->kind == Node::Kind::method)
        refuse(step->word, "is not a method: there are none",
               fmt::format("call a function, as in `{}(a)`", step->word.text));
      visit_children(*step);
    }
    if (item == nullptr || !item->is_declaration() || node.children[1]->kind != Node::Kind::index)
      require_value(*node.children[0]);
  }

  void assignment_target(Node& target) {
    if (target.kind == Node::Kind::name) {
      look_up(target, "declare it with `let`");
      require_value(target);
    } else {
      visit(&target);
    }
    const Node& root = target.kind == Node::Kind::path ? *target.children[0] : target;
    if (root.kind != Node::Kind::name) throw Mistake{target.span, "this cannot be assigned to"};
    const Item* item = item_behind(root);
    if (item != nullptr && item->kind == Item::Kind::input)
      refuse(root.word, "is an input, which is read-only", "write to an `output`, or declare it `inout`");
    if (item != nullptr && (item->kind == Item::Kind::output || item->kind == Item::Kind::inout)) return;

    const std::string copy = "copy it to a variable with `let`";
    if (root.symbol.kind != Symbol::Kind::local) refuse(root.word, "is read-only", copy);
    Local& local = item_->locals[root.symbol.index];
    if (local.role == Local::Role::loop_variable)
      refuse(root.word, "is a loop variable, which is read-only", copy);
    if (local.role == Local::Role::entry_index)
      refuse(root.word, "is the entry's index, which is read-only", copy);
    local.reassigned = true;
  }

  void loop(Node& node) {
    const Place outer = place_;
    if (node.kind == Node::Kind::while_loop) place_ = Place::loop_condition;
    const bool was_in_condition =
        std::exchange(in_condition_, in_condition_ || place_ == Place::loop_condition);
    for (Node* header : std::span(node.children).first(node.children.size() - 1)) visit(header);
    in_condition_ = was_in_condition;
    place_ = outer;
    visit(node.limit);

    const std::size_t scope = scopes_.depth();
    if (node.kind == Node::Kind::for_loop) declare(node, Local::Role::loop_variable);
    place_ = Place::loop_body;
    visit(node.children.back());
    place_ = outer;
    scopes_.leave_to(scope);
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
    visit(node.annotation);
    for (Node* child : node.children) visit(child);
  }

  static std::size_t operations_in(const Node& node) {
    using enum Node::Kind;
    if (node.kind <= type_name) return 0;
    if (node.kind == path) return node.children.size() - 1;
    return node.kind == array || node.kind == arm ? node.children.size()
                                                  : std::max<std::size_t>(node.words.size(), 1);
  }

  void visit(Node* visited) {
    if (visited == nullptr) return;
    Node& node = *visited;
    item_->operations += operations_in(node);
    using Kind = Node::Kind;
    switch (node.kind) {
      case Kind::integer:
      case Kind::real:
      case Kind::boolean:
      case Kind::type_array:
      case Kind::unary:
      case Kind::chain:
      case Kind::array:
      case Kind::repeat:
      case Kind::record:
      case Kind::member:
      case Kind::index:
      case Kind::method:
      case Kind::add:
      case Kind::branch:
      case Kind::match:
      case Kind::arm: return visit_children(node);
      case Kind::name: look_up(node); return require_value(node);
      case Kind::type_name: return type_name(node);
      case Kind::call: return call(node);
      case Kind::path: return path(node);
      case Kind::block: {
        const std::size_t scope = scopes_.depth();
        visit_children(node);
        return scopes_.leave_to(scope);
      }
      case Kind::let: visit_children(node); return declare(node, Local::Role::variable);
      case Kind::assign: assignment_target(*node.children[0]); return visit(node.children[1]);
      case Kind::for_loop:
      case Kind::while_loop:
      case Kind::plain_loop: return loop(node);
      case Kind::break_jump:
      case Kind::continue_jump:
      case Kind::return_jump: return jump(node);
    }
  }

  syntax::Program& program_;
  Scopes scopes_;
  Item* item_ = nullptr;
  Place place_ = Place::outside_loops;
  bool in_condition_ = false;
};

}  // namespace

void resolve(syntax::Program& program) { Resolver(program).run(); }

}  // namespace bridle::lang
