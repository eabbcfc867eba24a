#include "call.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <limits>
#include <set>
#include <string_view>

#include "base/numbers.hpp"
#include "base/refuse.hpp"

namespace bridle::cli {
namespace {

/// The words as typed. CLI11's own conversions would round or wrap large numbers.
struct Words {
  std::string kernel;
  std::vector<std::string> given;
  std::vector<std::string> outputs;
  std::vector<std::string> modules;
  std::string shape;
  std::string device = RunOptions().device;
  std::string threads;
  std::string budget;
  std::string emit_limit;
  std::string emit;
};

void add_json_flag(CLI::App& app) {
  app.add_flag("--json")->disable_flag_override()->description(
      "Answer with one JSON object on standard output");
}

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& summary) {
  CLI::App* command = app.add_subcommand(name, summary);
  add_json_flag(*command);
  return command;
}

CLI::App* add_job_command(CLI::App& app, const std::string& name, const std::string& summary, Words& words) {
  CLI::App* command = add_command(app, name, summary);
  const auto add = [command](const char* option, auto& target, const char* kind, const char* help) {
    return command->add_option(option, target, help)->type_name(kind);
  };
  add("KERNEL", words.kernel, "FILE", "The kernel's source")->required();
  add("ARGUMENTS", words.given, "", "NAME=FILE.npy for an input or inout, NAME=VALUE for a param");
  add("-o", words.outputs, "NAME=FILE", "Write a result to a .npy or .png file instead of printing it")
      ->allow_extra_args(false);
  add("--module", words.modules, "NAME=FILE", "The source that `use NAME` brings in")
      ->allow_extra_args(false);
  add("--shape", words.shape, "SHAPE",
      "The domain, rows first: 1000, 1e10, 1080x1920 (default: the first input's)");
  add("--device", words.device, "DEVICE", "auto (the default), interp, cpu, gpu or gpu:N");
  add("--threads", words.threads, "N", "Default: the cores that the process may use");
  add("--budget", words.budget, "OPS", "Fail a run that counts more work than this: 1000000, 1e9");
  add("--emit-limit", words.emit_limit, "SIZE",
      "Fail a run that emits more than this: 64MiB (default: 16GiB)");
  return command;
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

Stage parse_stage(std::string_view word) {
  if (word == "ir") return Stage::ir;
  if (word == "llvm") return Stage::llvm;
  if (word == "asm") return Stage::assembly;
  if (word == "spirv") return Stage::spirv;
  refuse("--emit takes ir, llvm, asm or spirv, not `{}`", word);
}

Call job_call(Command command, const CLI::App& parsed, const Words& words) {
  for (const std::string& word : words.given) {
    if (word.ends_with(".bridle") && word.find('=') == std::string::npos) {
      throw Error(Status::unsupported, fmt::format("`{}` is a second kernel, and a call takes one", word));
    }
  }
  Call call{.command = command, .kernel = words.kernel};
  call.given = parse_bindings(words.given, "NAME=FILE or NAME=VALUE");
  call.outputs = parse_bindings(words.outputs, "-o NAME=FILE");
  call.modules = parse_bindings(words.modules, "--module NAME=FILE");
  call.options.device = words.device;
  if (parsed.count("--shape")) call.shape = parse_shape(words.shape);
  if (parsed.count("--threads")) {
    call.options.threads = static_cast<unsigned>(
        parse_count("--threads", words.threads, 1, std::numeric_limits<unsigned>::max()));
  }
  if (parsed.count("--budget")) {
    call.options.budget = parse_count("--budget", words.budget, 0, std::numeric_limits<std::uint64_t>::max());
  }
  if (parsed.count("--emit-limit")) call.options.emit_limit = parse_size("--emit-limit", words.emit_limit);
  if (command == Command::explain && parsed.count("--emit")) call.emit = parse_stage(words.emit);
  return call;
}

}  // namespace

bool wants_json(std::span<char* const> argv) {
  for (const std::string_view word : argv) {
    if (word == "--") break;
    if (word == "--json") return true;
  }
  return false;
}

Call parse_call(std::span<char* const> argv) {
  Words words;
  CLI::App app("Runs data-parallel kernels with the same bits and the same counted work on every device.",
               "bridle");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", std::string(version()), "Print the version and exit");
  add_json_flag(app);
  const CLI::App* run = add_job_command(app, "run", "Run a kernel", words);
  const CLI::App* check = add_job_command(app, "check", "Compile a kernel and give its worst case", words);
  CLI::App* explain = add_job_command(app, "explain", "Give the plan of a run, with its reasons", words);
  explain->add_option("--emit", words.emit, "Print this stage instead: ir, llvm, asm or spirv")
      ->type_name("STAGE");
  const CLI::App* devices = add_command(app, "devices", "List and test the devices");

  try {
    app.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::CallForHelp&) {
    return {.command = Command::help, .help = app.help()};
  } catch (const CLI::CallForVersion&) {
    return {.command = Command::version};
  } catch (const CLI::ExtrasError&) {
    refuse("`{}` is not a known {}; see `bridle {}--help`", app.remaining(true).at(0),
           app.get_subcommands().empty() ? "command" : "option",
           app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ");
  } catch (const CLI::ParseError& error) {
    refuse("{}; see `bridle --help`", error.what());
  }

  if (run->parsed()) return job_call(Command::run, *run, words);
  if (check->parsed()) return job_call(Command::check, *check, words);
  if (explain->parsed()) return job_call(Command::explain, *explain, words);
  if (devices->parsed()) return {.command = Command::devices};
  refuse("a command is needed: run, check, explain or devices; see `bridle --help`");
}

}  // namespace bridle::cli
