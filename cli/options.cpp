#include "options.hpp"

#include <cstdint>
#include <limits>
#include <set>
#include <utility>

#include "base/numbers.hpp"
#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

using Words = const std::vector<std::string>&;

constexpr std::uint64_t max_count = std::numeric_limits<std::uint64_t>::max();

template <class T>
T parse_choice(std::string_view option, std::string_view word,
               const std::vector<std::pair<std::string_view, T>>& choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
    names.emplace_back(name);
  }
  const std::string last = names.back();
  names.pop_back();
  refuse("{} takes {} or {}, not `{}`", option, joined(names), last, word);
}

void set_origin(Call& call, Words words) {
  std::vector<std::pair<std::string_view, Origin>> origins;
  for (const Origin origin : {Origin::host, Origin::ai, Origin::store, Origin::lan, Origin::livecode})
    origins.emplace_back(name(origin), origin);
  call.options.origin = parse_choice("--origin", words[0], origins);
}

void set_limits(Call& call, Words words) {
  using Limits = Ledger::Limits;
  const std::vector<std::pair<std::string_view, std::uint64_t Limits::*>> fields = {
      {"element_work", &Limits::element_work},
      {"untrusted_worst_case", &Limits::untrusted_worst_case},
      {"untrusted_job_work", &Limits::untrusted_job_work},
      {"untrusted_job_memory", &Limits::untrusted_job_memory},
      {"untrusted_memory", &Limits::untrusted_memory},
      {"max_jobs", &Limits::max_jobs},
      {"max_untrusted_jobs", &Limits::max_untrusted_jobs},
      {"max_in_flight", &Limits::max_in_flight},
      {"max_untrusted_in_flight", &Limits::max_untrusted_in_flight}};
  static_assert(sizeof(Limits) == 9 * sizeof(std::uint64_t), "every limit has a name above");
  for (const auto& [name, text] : parse_bindings(words, "--limit NAME=VALUE")) {
    const auto field = parse_choice("--limit", name, fields);
    const std::string option = "--limit " + name;
    call.limits.*field =
        name.ends_with("memory") ? parse_size(option, text) : parse_count(option, text, 0, max_count);
  }
}

void set_device_memory(Call& call, Words words) {
  call.options.device_memory = parse_size("--device-memory", words[0]);
  if (call.options.device_memory == 0U) refuse("--device-memory takes a size above 0, such as 64MiB");
}

void set_timeline(Call& call, Words words) {
  if (words[0].empty() || words[0].starts_with("--"))
    refuse("--timeline takes the path of a file, not `{}`", words[0]);
  call.timeline = words[0];
}

void set_rows(Call& call, Words words) {
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  const std::string_view range = words[0];
  const std::size_t dots = range.find("..");
  if (dots == std::string_view::npos) refuse("--rows takes a range such as 100..200, not `{}`", range);
  call.rows = {static_cast<std::int64_t>(parse_count("--rows", range.substr(0, dots), 0, most)),
               static_cast<std::int64_t>(parse_count("--rows", range.substr(dots + 2), 0, most))};
}

void set_feeds(Call& call, Words words) {
  // One by one, since a result may feed several inputs.
  for (const std::string& word : words) {
    const Binding feed = parse_bindings({word}, "--feed RESULT=INPUT")[0];
    call.pipeline.feeds.push_back({feed.name, feed.text});
  }
}

void set_forced(Call& call, Words words) {
  for (const auto& [key, choice] : parse_bindings(words, "--force KEY=CHOICE"))
    call.options.force[key] = choice;
}

constexpr Option device_memory_option = {
    "Device", "--device-memory", "SIZE",
    "The most to hold on each GPU: 64MiB (default: most of what is free)", set_device_memory};

constexpr Option cache_option = {"Device", "--no-cache", "", "Neither read nor write the cache on disk",
                                 [](Call& call, Words) { call.use_cache = false; }};

void set_device(Call& call, Words words) { call.options.device = words[0]; }

constexpr Option formula_options[] = {
    {"Formula", "-o", "FILE", "Write the result to a .npy, .csv, .tsv or .png file",
     [](Call& call, Words words) { call.outputs = {{"result", words[0]}}; }},
    {"Formula", "--shape", "SHAPE", "Broadcast the values to this: 1000, 1080x1920",
     [](Call& call, Words words) { call.shape = parse_shape(words[0]); }},
};

constexpr Option kernel_options[] = {
    {"Kernel", "-o", "NAME=FILE", "Write a result to a .npy, .csv, .tsv or .png file",
     [](Call& call, Words words) { call.outputs = parse_bindings(words, "-o NAME=FILE"); }},
    {"Kernel", "--shape", "SHAPE", "Rows first: 1000, 1e10, 1080x1920 (default: the first input's)",
     [](Call& call, Words words) { call.shape = parse_shape(words[0]); }},
    {"Kernel", "--module", "NAME=FILE", "The source that `use NAME` brings in",
     [](Call& call, Words words) { call.modules = parse_bindings(words, "--module NAME=FILE"); }},
    {"Kernel", "--rows", "FIRST..END", "Give only these rows of each output, inout and scan; END is left out",
     set_rows},
    {"Pipeline", "--repeat", "N", "Run all the stages so many times",
     [](Call& call, Words words) { call.pipeline.repeat = parse_count("--repeat", words[0], 1, max_count); }},
    {"Pipeline", "--feed", "RESULT=INPUT", "Each step takes this input or param from the step before",
     set_feeds},
    {"Limits", "--emit-limit", "SIZE", "Fail a run that emits more: 64MiB (default: 16GiB)",
     [](Call& call, Words words) { call.options.emit_limit = parse_size("--emit-limit", words[0]); }},
};

constexpr Option stage_option = {
    "Kernel", "--emit", "STAGE", "Print this stage instead: ir, llvm, asm or spirv",
    [](Call& call, Words words) {
      using enum Listing;
      call.emit = parse_choice<Listing>("--emit", words[0],
                                        {{"ir", ir}, {"llvm", llvm}, {"asm", assembly}, {"spirv", spirv}});
    }};

constexpr Option job_options[] = {
    {"Limits", "--origin", "WHO",
     "Who wrote it: host (the default), or the untrusted ai, store, lan or livecode", set_origin},
    {"Limits", "--limit", "NAME=VALUE",
     "Set a limit of admission: element_work=1e7, untrusted_job_memory=4GiB", set_limits},
    {"Limits", "--budget", "OPS", "Fail a run that counts more work: 1000000, 1e9",
     [](Call& call, Words words) { call.options.budget = parse_count("--budget", words[0], 0, max_count); }},
    {"Limits", "--pixel-limit", "N", "Refuse a PNG input of more pixels (default: 2^28)",
     [](Call& call, Words words) {
       call.files.pixel_limit = parse_count("--pixel-limit", words[0], 0, max_count);
     }},
    {"Device", "--device", "DEVICE", "auto (the default), interp, cpu, gpu, gpu:N, gpu:N,M or gpu:all",
     set_device},
    {"Device", "--fallback", "", "Go on with another device if that one is missing, declines or fails",
     [](Call& call, Words) { call.options.fallback = true; }},
    device_memory_option,
    cache_option,
    {"Device", "--timeline", "FILE", "Write the run's phases and batches as a trace that Perfetto opens",
     set_timeline},
    {"Device", "--threads", "N", "Default: the cores that the process may use",
     [](Call& call, Words words) {
       call.options.threads =
           static_cast<unsigned>(parse_count("--threads", words[0], 1, std::numeric_limits<unsigned>::max()));
     }},
    {"Plan", "--force", "KEY=CHOICE", "Make a choice of the plan: fusion=isolated, autotune=measure_variants",
     set_forced},
    {"Plan", "--verify", "", "Hold every element to the interpreter",
     [](Call& call, Words) { call.options.verify = true; }},
    {"Plan", "--trace", "ELEMENT", "Record each operation of the element with this flat index",
     [](Call& call, Words words) { call.options.trace = parse_count("--trace", words[0], 0, max_count); }},
    {"Tables", "--table", "FILE", "Take the inputs from the columns of the same names",
     [](Call& call, Words words) { call.files.table = words[0]; }},
    {"Tables", "--column", "NAME=HEADING", "Take another column: price=\"Trade Price\", pos=X,Y,Z",
     [](Call& call, Words words) { call.files.columns = parse_bindings(words, "--column NAME=HEADING"); }},
    {"Tables", "--codes", "NAME=WORDS", "Read words as 0, 1 and so on: side=BUY,SELL",
     [](Call& call, Words words) { call.files.codes = parse_bindings(words, "--codes NAME=WORD,WORD"); }},
    {"Tables", "--fill", "NAME=VALUE", "The value of an empty cell (default: NaN, or an error)",
     [](Call& call, Words words) { call.files.fills = parse_bindings(words, "--fill NAME=VALUE"); }},
    {"Tables", "--separator", "WORD", "comma, semicolon, tab or bar (default: found from the file)",
     [](Call& call, Words words) {
       call.files.dialect.separator = parse_choice<char>(
           "--separator", words[0], {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}});
     }},
    {"Tables", "--decimal", "WORD", "point or comma (default: found from the file)",
     [](Call& call, Words words) {
       call.files.dialect.mark = parse_choice<char>("--decimal", words[0], {{"point", '.'}, {"comma", ','}});
     }},
};

}  // namespace

std::vector<Option> options_of(Command command) {
  if (command == Command::devices) return {device_memory_option, cache_option};
  if (command == Command::probe) {
    return {{"Device", "--device", "DEVICE",
             "cpu, gpu, gpu:N, gpu:N,M, gpu:all or interp (default: cpu and every GPU)", set_device},
            device_memory_option,
            cache_option};
  }
  std::vector<Option> options(std::begin(kernel_options), std::end(kernel_options));
  if (command == Command::eval) options.assign(std::begin(formula_options), std::end(formula_options));
  if (command == Command::explain) options.push_back(stage_option);
  options.insert(options.end(), std::begin(job_options), std::end(job_options));
  return options;
}

std::vector<Binding> parse_bindings(const std::vector<std::string>& words, std::string_view form) {
  std::vector<Binding> bindings;
  std::set<std::string> seen;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == word.size()) {
      refuse("`{}` is not of the form {}", word, form);
    }
    bindings.push_back({word.substr(0, equals), word.substr(equals + 1)});
    if (!seen.insert(bindings.back().name).second) refuse("`{}` is given twice", bindings.back().name);
  }
  return bindings;
}

}  // namespace bridle::cli
