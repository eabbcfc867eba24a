#include "lang/read/scopes.hpp"

#include "lang/builtins.hpp"
#include "lang/suggest.hpp"
#include "lang/type.hpp"

#include <fmt/core.h>

#include <ranges>
#include <utility>

namespace bridle::lang {

using syntax::Author;
using syntax::Item;
using syntax::Word;

void refuse(const Word& word, std::string_view problem, std::string fix) {
  throw Mistake{word.span, fmt::format("{} {}", ticked(word.text), problem), std::move(fix)};
}

Scopes::Scopes(syntax::Program& program) : program_(program), tops_(program.files.size()) {
  for (std::uint32_t k = 0; k < program.items.size(); ++k) {
    const Item& item = program.items[k];
    if (item.file != 0 && item.kind <= Item::Kind::domain)
      refuse(item.name, "cannot be declared in a module", "declare it in the kernel, and pass its values");
    if (item.kind == Item::Kind::domain) continue;
    if (item.kind == Item::Kind::record && find_type(item.name.text) != nullptr)
      refuse(item.name, "is a built-in type", "choose another name");

    const auto [first, is_new] = tops_[item.file].items.emplace(item.name.text, k);
    if (is_new) continue;
    if (program.files[item.file].author != Author::standard)
      refuse(item.name, "is declared twice", "rename one of them");
    Item* last = &program.items[first->second];
    while (last->next_overload) last = &program.items[*last->next_overload];
    last->next_overload = k;
  }
  for (std::size_t file = 0; file < tops_.size(); ++file) {
    for (const syntax::File::Import& used : program.files[file].imports) {
      if (tops_[file].modules.emplace(used.alias.text, used.file).first->second != used.file)
        refuse(used.alias, "names two modules");
      const auto twin = tops_[file].items.find(used.alias.text);
      if (twin != tops_[file].items.end() && !program.items[twin->second].is_declaration())
        refuse(program.items[twin->second].name, "is the name of a module too", "rename it");
    }
  }
}

void Scopes::enter(std::uint32_t local) {
  locals_[item_->locals[local].name.text].push_back(local);
  open_.push_back(local);
}

void Scopes::leave_to(std::size_t depth) {
  for (; open_.size() > depth; open_.pop_back()) locals_[item_->locals[open_.back()].name.text].pop_back();
}

std::optional<std::uint32_t> Scopes::local(std::string_view name) const {
  const auto found = locals_.find(name);
  return found == locals_.end() || found->second.empty() ? std::nullopt : std::optional(found->second.back());
}

std::optional<std::uint32_t> Scopes::item(std::string_view name) const {
  const auto& items = tops_[item_->file].items;
  const auto found = items.find(name);
  return found == items.end() ? std::nullopt : std::optional(found->second);
}

const Builtin* Scopes::builtin(std::string_view name) const {
  const Builtin* found = find_function(name);
  const bool is_hidden =
      found && found->library_only && program_.files[item_->file].author != Author::library;
  return is_hidden ? nullptr : found;
}

std::uint32_t Scopes::item_of(const Word& module, const Word& name) const {
  if (!is_module(module.text)) refuse(module, "is not a module", "bring it in with `use`");
  const auto& items = tops_[tops_[item_->file].modules.at(module.text)].items;
  const auto found = items.find(name.text);
  if (found != items.end() && name.text.starts_with('_'))
    refuse(name, fmt::format("is private to {}", ticked(module.text)));
  if (found != items.end()) return found->second;

  std::vector<std::string_view> known;
  for (const std::string_view each : items | std::views::keys) {
    if (!each.starts_with('_')) known.push_back(each);
  }
  refuse(name, fmt::format("is not defined in {}", ticked(module.text)), unknown_name_fix(name.text, known));
}

void Scopes::unknown(const Word& word, std::string_view otherwise) const {
  for (const auto& [module, file] : tops_[item_->file].modules) {
    if (tops_[file].items.contains(word.text) && !word.text.starts_with('_'))
      refuse(word, "is not defined", fmt::format("write `{}.{}`", module, word.text));
  }
  std::vector<std::string_view> known;
  known.reserve(open_.size());
  for (const std::uint32_t local : open_) known.push_back(item_->locals[local].name.text);
  for (const std::string_view name : tops_[item_->file].items | std::views::keys) known.push_back(name);
  for (const std::string_view name : tops_[item_->file].modules | std::views::keys) known.push_back(name);
  for (const BuiltinConstant& constant : builtin_constants()) known.push_back(constant.name);
  for (const Builtin& each : builtins()) {
    if (builtin(each.name) != nullptr) known.push_back(each.name);
  }
  const std::string fix = unknown_name_fix(word.text, known);
  refuse(word, "is not defined", fix.empty() ? std::string(otherwise) : fix);
}

}  // namespace bridle::lang
