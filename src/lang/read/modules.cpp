#include "lang/read/modules.hpp"

#include "lang/read/parser.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <map>
#include <ranges>

namespace bridle::lang {
namespace {

using syntax::Author;
using Import = syntax::File::Import;

const std::map<std::string_view, std::string_view>& standard_modules() {
  static const std::map<std::string_view, std::string_view> modules{
#include "std_modules.inc"
  };
  return modules;
}

class Reader {
 public:
  Reader(Source& source, const CompileOptions& options, const Limits& limits)
      : source_(source), options_(options), limits_(limits) {}

  // Depth first, with a stack of its own: a chain of modules may be as long as their sources.
  syntax::Program run() {
    spend(source_.whole().end, {});
    open(source_.whole(), Author::user);
    while (!stack_.empty()) {
      const auto [file, next] = stack_.back();
      if (next == program_.files[file].imports.size()) {
        is_open_[file] = false;
        stack_.pop_back();
        continue;
      }
      ++stack_.back().next_import;
      const std::uint32_t used = find(Import(program_.files[file].imports[next]));
      program_.files[file].imports[next].file = used;
    }
    return std::move(program_);
  }

 private:
  struct Visit {
    std::uint32_t file;
    std::size_t next_import = 0;
  };

  void spend(std::uint64_t bytes, Span span) {
    bytes_ += bytes;
    if (bytes_ <= limits_.source_bytes) return;
    throw Mistake{span, fmt::format("the source has {} bytes{}, and the most allowed is {}", bytes_,
                                    stack_.empty() ? "" : " with its modules", limits_.source_bytes)};
  }

  std::uint32_t open(Span text, Author author) {
    const auto file = static_cast<std::uint32_t>(program_.files.size());
    Parser::parse(source_, text, author, limits_, program_);
    is_open_.push_back(true);
    stack_.push_back({file});
    return file;
  }

  std::uint32_t find(const Import& used) {
    if (const auto known = files_.find(used.module); known != files_.end()) {
      if (!is_open_[known->second]) return known->second;
      throw Mistake{used.alias.span, fmt::format("the module {} uses itself, and cycles are not allowed",
                                                 ticked(used.module))};
    }
    // No host can stand in for a std module, whose bits are part of the rules.
    if (used.module.starts_with("std.")) {
      const auto found = standard_modules().find(used.module);
      if (found == standard_modules().end()) missing(used);
      return files_[used.module] = open(source_.add(used.module, found->second), Author::standard);
    }
    const auto found = options_.modules.find(used.module);
    if (found == options_.modules.end()) missing(used);
    spend(found->second.size(), used.alias.span);
    return files_[used.module] = open(source_.add(used.module, found->second), Author::user);
  }

  [[noreturn]] void missing(const Import& used) const {
    std::vector<std::string_view> known;
    std::string listed;
    for (const std::string_view name : standard_modules() | std::views::keys) {
      known.push_back(name);
      listed += ticked(name) + ", ";
    }
    for (const std::string& name : options_.modules | std::views::keys) known.push_back(name);
    const std::string fix = unknown_name_fix(used.module, known);
    throw Mistake{used.alias.span, fmt::format("there is no module {}", ticked(used.module)),
                  fix.empty() ? fmt::format("there are {}and those that the host supplies", listed) : fix};
  }

  Source& source_;
  const CompileOptions& options_;
  const Limits& limits_;
  syntax::Program program_;
  std::map<std::string, std::uint32_t> files_;
  std::vector<bool> is_open_;
  std::vector<Visit> stack_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

syntax::Program read_program(Source& source, const CompileOptions& options, const Limits& limits) {
  return Reader(source, options, limits).run();
}

}  // namespace bridle::lang
