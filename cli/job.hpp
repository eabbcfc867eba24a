// A call's kernel, compiled, with the call's files and values bound to its names.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "call.hpp"
#include "input_file.hpp"

namespace bridle::cli {

enum class Format : std::uint8_t { npy, png };

struct Destination {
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

  /// By the output's name.
  const std::map<std::string, Destination>& destinations() const { return destinations_; }

  /// Replaces each input that the kernel cannot read where it lies with a copy that it can. The library would
  /// do so too, but could not let go of the file.
  void convert_inputs();

 private:
  const Declaration& declaration(const std::string& name) const;
  void bind(const Binding& given);
  void direct(const Binding& output);

  Kernel kernel_;
  Arguments arguments_;
  Estimate estimate_;
  std::map<std::string, MappedFile> files_;
  std::vector<Array> copies_;
  std::map<std::string, Destination> destinations_;
};

}  // namespace bridle::cli
