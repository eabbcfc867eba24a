#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using lang::ticked;

std::string_view with_article(Kind kind) {
  constexpr std::string_view names[] = {"the input",  "the param",   "the output", "the inout",
                                        "the reduce", "the scatter", "the scan",   "the emit"};
  return names[static_cast<std::size_t>(kind)];
}

std::string_view name_of(Kind kind) { return with_article(kind).substr(std::string_view("the ").size()); }

// Whether a declaration may be given in the Arguments' map for `role`.
bool may_be(Kind role, Kind kind) {
  if (role == Kind::output) return kind != Kind::input && kind != Kind::param && kind != Kind::emit;
  return kind == role || (role == Kind::input && kind == Kind::inout);
}

template <class Given>
void check_role(const ir::Kernel& kernel, Kind role, const Given& given) {
  std::size_t matched = 0;
  for (const Declaration& declared : kernel.declared) {
    if (!may_be(role, declared.kind)) continue;
    for (const Field& field : declared.fields) matched += given.contains(field.name) ? 1 : 0;
  }
  if (matched == given.size()) return;

  std::vector<std::string_view> names;
  for (const Declaration& declared : kernel.declared) {
    if (!may_be(role, declared.kind)) continue;
    for (const Field& field : declared.fields) names.push_back(field.name);
  }
  std::ranges::sort(names);
  for (const std::string& name : given | std::views::keys) {
    if (std::ranges::binary_search(names, name)) continue;
    const auto owner = std::ranges::find(kernel.declared, name.substr(0, name.find('.')), &Declaration::name);
    const bool is_declared = owner != kernel.declared.end();
    if (is_declared && !may_be(role, owner->kind))
      fail(Status::bad_input, "{} cannot be given among the {}s", label_of(*owner, owner->name),
           name_of(role));
    if (is_declared && owner->fields.front().name != owner->name) {
      if (name == owner->name) {
        fail(Status::bad_input, "{} is a record, so it is given field by field, as in {}",
             label_of(*owner, name), ticked(owner->fields.front().name));
      }
      if (role != Kind::param) continue;  // The caller's struct may have more members.
    }
    const std::string fix = lang::nearest_name_fix(name, names);
    throw Error(Status::bad_input, fmt::format("the kernel has no {} named {}", name_of(role), ticked(name)),
                fix.empty() ? Error::Facts{} : Error::Facts{{"fix", fix}});
  }
}

}  // namespace

Label label_of(const Declaration& declared, std::string_view name) {
  return {with_article(declared.kind), name};
}

void check_names(const ir::Kernel& kernel, const Arguments& given) {
  check_role(kernel, Kind::input, given.inputs);
  check_role(kernel, Kind::param, given.params);
  check_role(kernel, Kind::output, given.outputs);
}

}  // namespace bridle::runtime
