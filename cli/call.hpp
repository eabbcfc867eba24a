// What the words on the command line ask for.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "csv/layout.hpp"

namespace bridle::cli {

enum class Command : std::uint8_t { run, check, explain, eval, devices, probe, version, help };

/// `NAME=TEXT`, where the text is a path or a value.
struct Binding {
  std::string name;
  std::string text;
};

/// How the input files are read.
struct FileOptions {
  std::optional<std::string> table;
  std::vector<Binding> columns;
  std::vector<Binding> codes;
  std::vector<Binding> fills;
  Dialect dialect;
  /// A PNG can stand for 30,000 times its size in samples.
  std::uint64_t pixel_limit = std::uint64_t{1} << 28;
};

struct Call {
  Command command = Command::help;
  std::string source;                     ///< The path of a kernel, or a formula itself.
  std::vector<std::string> later_stages;  ///< The paths of a pipeline's other kernels.
  PipelineOptions pipeline;
  std::vector<Binding> given;
  std::vector<Binding> outputs;
  std::vector<Binding> modules;
  FileOptions files;
  std::optional<Shape> shape;
  std::optional<bridle::Rows> rows;
  RunOptions options;
  Ledger::Limits limits;
  std::optional<Listing> emit;
  std::optional<std::string> timeline;
  bool use_cache = true;
  std::string help;
};

/// Apart from `parse_call`, so that a call that cannot be parsed is still answered in JSON.
bool wants_json(std::span<char* const> argv);

/// Touches no file. Throws `bad_input` and `unsupported`.
Call parse_call(std::span<char* const> argv);

}  // namespace bridle::cli
