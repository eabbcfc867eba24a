// A kernel or a formula, joined to its values.
#pragma once

#include "jobs.hpp"

#include <bridle/formula.hpp>

#include <optional>

namespace bridle::python {

/// By name, as the Python side has sorted them. It gives only what arrays.hpp takes.
struct Values {
  nb::dict inputs;
  nb::dict params;
  nb::dict outputs;
  std::optional<Shape> shape;
  std::optional<Rows> rows;
};

struct Call {
  Context context;
  Local<Kernel> kernel;
  Arguments arguments;
  RunOptions options;

  Report run() const;
  std::shared_ptr<Job> submit() const;
};

class CompiledKernel {
 public:
  CompiledKernel(Local<Runtime> runtime, Kernel kernel, bool calls_host);

  const Local<Kernel>& kernel() const { return kernel_; }
  /// `hosts` keeps alive the functions that it calls.
  Call bind(const Values& values, const RunOptions& options, nb::object hosts) const;

  /// The short way for `kernel(a=a)`: the one result, or a list of them. It gives `NotImplemented`, having
  /// done nothing, if there is a record, a host function, a busy ledger, or a value that needs Python's help.
  nb::object try_call(const nb::dict& values) const;

 private:
  bool try_bind(const nb::dict& values, Arguments& arguments, Context& context) const;

  Local<Runtime> runtime_;
  Local<Kernel> kernel_;
  bool calls_host_;
  bool has_records_ = false;
  nb::dict places_;                                       // Of the declarations, by name.
  std::vector<std::pair<nb::str, std::string>> results_;  // Their names.
};

Call bind(const Local<Runtime>& runtime, const Formula& formula, const Values& values,
          const RunOptions& options);

}  // namespace bridle::python
