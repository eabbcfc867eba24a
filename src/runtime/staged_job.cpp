#include "runtime/staged_job.hpp"

#include "lang/suggest.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {

StagedJob::StagedJob(const ir::Kernel& kernel, const Binding& binding, std::uint64_t budget)
    : job_{.elements = *binding.elements,
           .element_worst_case = *binding.element_worst_case,
           .budget = budget} {
  for (const auto& argument : binding.arguments) job_.arguments.push_back(*argument);

  for (std::size_t k = 0; k < kernel.inputs.size(); ++k) {
    const ArrayView& view = *binding.inputs[k];
    const DataType type = data_type(kernel.inputs[k].type);
    const bool is_written = std::ranges::any_of(binding.outputs, [&](const MutableView* output) {
      return output && may_overlap(view, read_only(*output));
    });
    const void* data = view.data;
    if (view.type != type || !is_plain(view) || is_written) {
      data =
          copies_
              .emplace_back(Array::converted(view, type, "the input " + lang::quoted(kernel.inputs[k].name)))
              .data();
    }
    job_.inputs.emplace_back(static_cast<const std::byte*>(data), count_of(view.shape, {}) * size_of(type));
  }

  for (std::size_t k = 0; k < kernel.outputs.size(); ++k) {
    const MutableView* view = binding.outputs[k];
    const DataType type = data_type(kernel.outputs[k].type);
    void* data = nullptr;
    if (view == nullptr) {
      data = results_.try_emplace(kernel.outputs[k].name, type, *binding.domain).first->second.data();
    } else if (is_plain(read_only(*view))) {
      data = view->data;
    } else {
      data = detours_.emplace_back(Array(type, *binding.domain), view).first.data();
    }
    job_.outputs.emplace_back(static_cast<std::byte*>(data), job_.elements * size_of(type));
  }
}

std::uint64_t StagedJob::bytes() const {
  std::uint64_t total = 0;
  for (const auto& input : job_.inputs) total += input.size();
  for (const auto& output : job_.outputs) total += output.size();
  return total;
}

std::map<std::string, Array, std::less<>> StagedJob::deliver() {
  for (const auto& [values, view] : detours_) scatter(values, *view);
  return std::move(results_);
}

}  // namespace bridle::runtime
