// Where a job's results go.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "files/output_files.hpp"
#include "inputs.hpp"
#include "reply/reply.hpp"

namespace bridle::cli {

/// Whether `name` is `whole`, or a part of it as `p.pos` is of `p`.
bool is_within(const std::string& name, const std::string& whole);

/// What a name on the command line stands for: a declaration, or a part of a record.
struct Selection {
  std::string name;
  Declaration::Kind kind;
  std::vector<Field> fields;

  bool is_record() const { return fields[0].name != name; }
};

class Outputs {
 public:
  /// Only a table takes more than one result.
  void add(Selection selection, const std::string& path);

  /// Throws if a file would lose what it holds, or is already known not to suit its results.
  void foresee(const Estimate& estimate, const Inputs& inputs) const;

  /// Throws if a file could not be written.
  void probe(OutputFiles& files) const;

  /// That of the first file, which is likely to have room for more of its size.
  std::optional<std::filesystem::path> folder() const;

  /// Gives each large result of the domain's shape a place outside memory: its own .npy file, or else
  /// scratch.
  void place(const std::vector<Declaration>& declarations, const Estimate& estimate, const Scratch& scratch,
             OutputFiles& files);
  const Places& places() const { return places_; }

  /// Writes the rest of the files, and lists every result in `ran`, where those that go to no file are
  /// printed from.
  void write(const std::vector<Declaration>& declarations, OutputFiles& files, Ran& ran) const;

 private:
  enum class Format : std::uint8_t { npy, png, csv, tsv };
  struct Destination {
    std::string path;
    Format format;
    std::vector<Selection> selections;
    OutputFile* file = nullptr;  ///< If it was made before the run.
    bool is_mapped = false;      ///< The run itself fills it.

    bool is_table() const { return format == Format::csv || format == Format::tsv; }
    std::vector<Field> fields() const;
  };

  static Format format_of(const std::string& path);
  std::optional<StoredArray> map_destination(const Field& field, const Shape& shape, OutputFiles& files);
  Result result_of(const Report& report, const std::string& name, const std::vector<Field>& fields) const;
  void write_file(const Destination& destination, OutputFile& file, Ran& ran) const;

  std::vector<Destination> destinations_;
  Places places_;
};

}  // namespace bridle::cli
