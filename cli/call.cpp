#include "call.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <string_view>

#include "base/refuse.hpp"
#include "options.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t help_indent = 29;

struct Manual {
  Command command;
  const char* name;
  const char* summary;
  std::vector<const char*> examples;
};

std::vector<Manual> manuals() {
  return {
      {Command::run,
       "run",
       "Run a kernel or a pipeline",
       {"bridle run blur.bridle image=photo.png radius=2 -o o=blurred.png",
        "bridle run fee.bridle --table trades.csv --codes side=BUY,SELL -o fee=fees.csv",
        "bridle run mandelbrot.bridle --shape 1080x1920 --device gpu -o o=set.npy",
        "bridle run heat.bridle plate=plate.npy --repeat 10000 --feed next=plate -o next=end.npy",
        "bridle run scale.bridle a=huge.npy -o o=out.npy --device gpu:all --fallback --timeline run.json"}},
      {Command::check,
       "check",
       "Give a kernel's cost by line and admission's verdict",
       {"bridle check plugin.bridle --shape 1080x1920 --origin ai",
        "bridle check plugin.bridle --origin store --limit element_work=1e5 --json"}},
      {Command::explain,
       "explain",
       "Give the plan of a run, with its reasons",
       {"bridle explain blur.bridle image=photo.png", "bridle explain blur.bridle --emit asm"}},
      {Command::eval,
       "eval",
       "Evaluate a formula in NumExpr's syntax",
       {"bridle eval '(nir - red) / (nir + red)' nir=nir.png red=red.png -o ndvi.npy",
        "bridle eval 'sum(price * qty * rate)' rate=1.08 --table trades.csv --origin ai"}},
      {Command::devices, "devices", "List and test the devices", {"bridle devices --json"}},
      {Command::probe,
       "probe",
       "Measure the devices' speeds",
       {"bridle probe", "bridle probe --device gpu:1 --json"}},
  };
}

std::string examples_text(const std::vector<const char*>& examples) {
  std::string text = "Examples:";
  for (const char* example : examples) text += fmt::format("\n  {}", example);
  return text;
}

void add_json_flag(CLI::App& app) {
  app.add_flag("--json")->disable_flag_override()->description(
      "Answer with one JSON object on standard output");
}

void add_command(CLI::App& app, const Manual& manual, Call& call, std::vector<std::string>& given) {
  CLI::App* command = app.add_subcommand(manual.name, manual.summary)->footer(examples_text(manual.examples));
  add_json_flag(*command);
  if (manual.command == Command::eval) {
    command->add_option("FORMULA", call.source, "In quotes")->type_name("")->required();
    command->add_option("ARGUMENTS", given, "NAME=FILE for an array, NAME=VALUE for a number")->type_name("");
  } else if (manual.command != Command::devices && manual.command != Command::probe) {
    command->add_option("KERNEL", call.source, "The kernel's source")->type_name("FILE")->required();
    command
        ->add_option(
            "ARGUMENTS", given,
            "More .bridle files for a pipeline; NAME=FILE for an input or inout, NAME=VALUE for a param")
        ->type_name("");
  }
  for (const Option& option : options_of(manual.command)) {
    if (option.is_flag()) {
      command->add_flag(option.name)->disable_flag_override()->description(option.help)->group(option.group);
      continue;
    }
    CLI::Option* added = command->add_option(option.name, CLI::callback_t(), option.help);
    added->type_name(option.form)->group(option.group);
    if (option.repeats()) added->take_all();
  }
}

void read_words(const CLI::App& parsed, const std::vector<std::string>& given, Call& call) {
  std::vector<std::string> bindings;
  for (const std::string& word : given) {
    const bool is_kernel =
        call.command != Command::eval && word.ends_with(".bridle") && word.find('=') == std::string::npos;
    (is_kernel ? call.later_stages : bindings).push_back(word);
  }
  call.given = parse_bindings(bindings, "NAME=FILE or NAME=VALUE");
  for (const Option& option : options_of(call.command)) {
    const std::vector<std::string>& words = parsed.get_option(option.name)->results();
    if (words.size() > 1 && !option.repeats()) refuse("{} is given twice", option.name);
    if (!words.empty()) option.apply(call, words);
  }
}

/// Whether the word after `eval` is a formula such as `-a * b`, which would be taken for an option.
bool starts_with_minus(std::span<char* const> argv) {
  if (argv.size() < 3 || std::string_view(argv[1]) != "eval") return false;
  const std::string_view word = argv[2];
  return word.starts_with('-') && !word.starts_with("--") && word != "-o" && word != "-h";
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
  Call call;
  std::vector<std::string> given;
  CLI::App app("Runs data-parallel kernels with the same bits and the same counted work on every device.",
               "bridle");
  app.get_formatter()->column_width(help_indent);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", std::string(version()), "Print the version and exit");
  add_json_flag(app);
  std::vector<const char*> examples;
  for (const Manual& manual : manuals()) {
    add_command(app, manual, call, given);
    examples.push_back(manual.examples[0]);
  }
  app.footer(examples_text(examples));

  try {
    std::vector<const char*> words(argv.begin(), argv.end());
    if (starts_with_minus(argv)) words[2] = "formula";
    app.parse(static_cast<int>(words.size()), words.data());
    if (starts_with_minus(argv)) call.source = argv[2];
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

  for (const Manual& manual : manuals()) {
    const CLI::App& command = *app.get_subcommand(manual.name);
    if (!command.parsed()) continue;
    call.command = manual.command;
    read_words(command, given, call);
    return call;
  }
  refuse("a command is needed: run, check, explain, eval, devices or probe; see `bridle --help`");
}

}  // namespace bridle::cli
