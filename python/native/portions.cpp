#include "portions.hpp"

#include "arrays.hpp"
#include "calls.hpp"
#include "split/split.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace bridle::python {
namespace {

template <class Make>
nb::object made_without_gil(const Make& make) {
  return to_numpy(briefly_without_gil(make));
}

void bind_outline(nb::module_& module) {
  using Self = split::Outline;
  nb::class_<Self>(module, "Outline")
      .def("__init__",
           [](Self* self, const Call& call) {
             new (self) Self(*call.context.runtime, *call.kernel, call.arguments, call.options);
           })
      .def_prop_ro("emit_limit", &Self::emit_limit)
      .def_prop_ro("can_pass_emit_limit", &Self::can_pass_emit_limit)
      .def("reads", &Self::reads)
      .def("judge", &Self::judge);
}

void bind_summaries(nb::module_& module) {
  module.def("summary_of_leaves", [](const CompiledKernel& kernel, const std::string& name,
                                     std::uint64_t first, nb::handle leaves) {
    const ArrayView view = view_of(leaves).value();
    return made_without_gil([&] { return split::summary_of_leaves(*kernel.kernel(), name, first, view); });
  });
  module.def("merged", [](const CompiledKernel& kernel, const std::string& name, const nb::list& summaries) {
    std::vector<ArrayView> views;
    for (const nb::handle summary : summaries) views.push_back(view_of(summary).value());
    return made_without_gil([&] { return split::merged(*kernel.kernel(), name, views); });
  });
  module.def("result_of", [](const CompiledKernel& kernel, const std::string& name, nb::handle summary) {
    const ArrayView view = view_of(summary).value();
    return to_numpy_or_scalar(
        briefly_without_gil([&] { return split::result_of(*kernel.kernel(), name, view); }));
  });
  module.def("running_values", [](const CompiledKernel& kernel, const std::string& name, std::uint64_t first,
                                  nb::handle leaves, nb::handle before) {
    const ArrayView own = view_of(leaves).value();
    const ArrayView earlier = view_of(before).value();
    return made_without_gil(
        [&] { return split::running_values(*kernel.kernel(), name, first, own, earlier); });
  });
}

}  // namespace

void bind_portions(nb::module_& module) {
  bind_outline(module);
  bind_summaries(module);
  module.def("sparse_zeros", [](int type, Shape shape) {
    return to_numpy(split::sparse_zeros(static_cast<DataType>(type), std::move(shape)));
  });
  module.def("submit_portion", [](const Call& call, const split::Interval& elements) {
    return adopt(call.context,
                 split::submit(*call.context.runtime, *call.kernel, call.arguments, call.options, elements));
  });
}

}  // namespace bridle::python
