// A call's kernel, compiled, with the call's files and values bound to its names.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "call.hpp"
#include "files/npy.hpp"

namespace bridle::cli {

enum class Format : std::uint8_t { npy, png };

/// Whether `name` is `whole`, or a part of it as `p.pos` is of `p`.
bool is_within(const std::string& name, const std::string& whole);

/// What a name on the command line stands for: a declaration, or a part of a record.
struct Selection {
  std::string name;
  Declaration::Kind kind;
  std::vector<Field> fields;

  bool is_record() const { return fields[0].name != name; }
};

struct Destination {
  Selection selection;
  std::string path;
  Format format;
};

class Job {
 public:
  /// Checks every name, value and file header. Reads no array and writes nothing.
  Job(const Runtime& runtime, Kernel kernel, const Call& call);

  const Kernel& kernel() const { return kernel_; }
  const Arguments& arguments() const { return arguments_; }
  const Estimate& estimate() const { return estimate_; }
  const std::vector<Destination>& destinations() const { return destinations_; }

  /// Replaces each input that the kernel cannot read where it lies with a copy that it can. The library would
  /// do so too, but could not let go of the file.
  void convert_inputs();

 private:
  struct Input {
    DataType type;
    std::shared_ptr<const NpyFile> file;
    std::string bound_to;  ///< The field, or a record that holds it.
  };

  Selection select(const std::string& name) const;
  void bind(const Binding& given);
  void bind_file(const Selection& selection, const std::string& path);
  void direct(const Binding& output);
  void refuse_to_lose_fields(const Selection& written, const std::filesystem::path& file) const;
  void foresee_picture(const Runtime& runtime, const Destination& destination) const;

  Kernel kernel_;
  Arguments arguments_;
  Estimate estimate_;
  std::map<std::string, Input> inputs_;  ///< By field.
  std::vector<Array> copies_;
  std::vector<Destination> destinations_;
};

}  // namespace bridle::cli
