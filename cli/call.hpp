// What the words on the command line ask for.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bridle::cli {

enum class Command : std::uint8_t { run, check, explain, devices, version, help };

/// `NAME=TEXT`, where the text is a path or a value.
struct Binding {
  std::string name;
  std::string text;
};

struct Call {
  Command command = Command::help;
  std::string kernel;  ///< The path of its source.
  std::vector<Binding> given;
  std::vector<Binding> outputs;
  std::vector<Binding> modules;
  std::optional<Shape> shape;
  RunOptions options;
  std::optional<Stage> emit;
  std::string help;
};

/// Apart from `parse_call`, so that a call that cannot be parsed is still answered in JSON.
bool wants_json(std::span<char* const> argv);

/// Touches no file. Throws `bad_input` and `unsupported`.
Call parse_call(std::span<char* const> argv);

}  // namespace bridle::cli
