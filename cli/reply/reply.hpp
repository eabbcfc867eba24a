// What a command has to say, as plain data, and the two ways to say it.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.hpp"

namespace bridle::cli {

struct Ran {
  /// What the program spends outside the library's run.
  struct Seconds {
    double check = 0;    ///< Of the source. Replies count it as compiling.
    double reserve = 0;  ///< Of room for the results. Replies count it as writing.
    double read = 0;
    double write = 0;
  };

  Report report;
  Seconds seconds;
  std::vector<Result> results;  ///< In the order of the source.
  std::vector<std::string> warnings;

  double compile_seconds() const { return seconds.check + report.seconds.compile; }
};

struct Checked {
  Estimate estimate;
  std::vector<std::string> line_texts;  ///< One for each of the estimate's `lines`.
  Origin origin;
  std::vector<std::string> warnings;
};

/// A reply that is one piece of text: the help, the version or a stage.
struct Text {
  std::string field;  ///< Its name in JSON.
  std::string text;
};

using Reply = std::variant<Ran, Checked, Plan, std::vector<DeviceInfo>, std::vector<Probe>, Text, Error>;

/// Null if the status is `ok`.
inline const Error* failure_of(const Reply& reply) {
  const Checked* checked = std::get_if<Checked>(&reply);
  return checked && checked->estimate.refusal ? &*checked->estimate.refusal : std::get_if<Error>(&reply);
}

/// For standard output and standard error.
struct Streams {
  std::string out;
  std::string err;
};

Streams as_text(const Reply& reply);

/// One object on one line of ASCII. Bytes that are not UTF-8 become U+FFFD.
std::string as_json(const Reply& reply);

/// Quoted and escaped, in the same way.
std::string json_string(std::string_view text);

}  // namespace bridle::cli
