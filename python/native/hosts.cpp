#include "hosts.hpp"

#include "arrays.hpp"
#include "process.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <stdexcept>

namespace bridle::python {
namespace {

using Arguments = HostFunction::Arguments;

// Making a thread's state costs more than most calls, so each of the runtime's threads keeps its own.
class KeptThreadState {
 public:
  KeptThreadState() { ensure_gil(); }
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
  ~KeptThreadState() {
    const Counted counted(process.host_calls);
    if (process.is_exiting) return;
    const PyGILState_STATE state = ensure_gil();
    PyGILState_Release(PyGILState_LOCKED);  // For the constructor, which ran with the GIL.
    PyGILState_Release(state);
  }
};

class InPython {
 public:
  InPython() {
    if (process.is_exiting) throw std::runtime_error("Python is exiting");
    const bool is_pythons = PyGILState_GetThisThreadState() != nullptr;
    state_ = ensure_gil();
    if (!is_pythons) {
      static thread_local const KeptThreadState kept;
    }
  }
  InPython(const InPython&) = delete;
  InPython& operator=(const InPython&) = delete;
  ~InPython() { PyGILState_Release(state_); }

 private:
  Counted counted_{process.host_calls};
  PyGILState_STATE state_;
};

template <class T>
nb::object number_at(const void* data) {
  return nb::cast(*static_cast<const T*>(data));
}

// An array is copied, since Python may keep it.
nb::object to_python(HostType type, HostArgument argument) {
  if (type.form != HostType::Form::scalar)
    return to_numpy(
        Array::converted({argument.data, type.type, {static_cast<std::int64_t>(argument.size)}}, type.type));
  switch (type.type) {
    case DataType::boolean: return number_at<bool>(argument.data);
    case DataType::i32: return number_at<std::int32_t>(argument.data);
    case DataType::u32: return number_at<std::uint32_t>(argument.data);
    case DataType::i64: return number_at<std::int64_t>(argument.data);
    case DataType::u64: return number_at<std::uint64_t>(argument.data);
    case DataType::f32: return number_at<float>(argument.data);
    default: return number_at<double>(argument.data);
  }
}

// The method gives its failure as text, which `use` never sees.
template <class Use>
auto call_method(nb::handle definition, const char* method, const std::vector<HostType>& types,
                 Arguments arguments, const Use& use) {
  const InPython scope;
  try {
    nb::list given;
    for (std::size_t k = 0; k < types.size(); ++k) given.append(to_python(types[k], arguments[k]));
    const nb::object outcome = call_python(nb::getattr(definition, method), nb::tuple(given));
    if (nb::isinstance<nb::str>(outcome)) throw std::runtime_error(nb::cast<std::string>(outcome));
    return use(outcome);
  } catch (const nb::python_error& error) {
    throw std::runtime_error(error.what());
  }
}

HostType type_of(nb::handle codes) {
  const auto [type, form] = nb::cast<std::pair<int, int>>(codes);
  return {static_cast<DataType>(type), static_cast<HostType::Form>(form)};
}

}  // namespace

HostFunction host_function_of(nb::handle definition) {
  HostFunction function{.name = nb::cast<std::string>(definition.attr("name"))};
  for (const nb::handle codes : definition.attr("parameters")) function.parameters.push_back(type_of(codes));
  if (!definition.attr("result").is_none()) function.result = type_of(definition.attr("result"));
  function.options = {.worst_cost = nb::cast<std::uint64_t>(definition.attr("worst_cost")),
                      .longest = nb::cast<std::vector<std::uint64_t>>(definition.attr("longest")),
                      .thread_safe = nb::cast<bool>(definition.attr("thread_safe")),
                      .repeatable = nb::cast<bool>(definition.attr("repeatable"))};
  for (const nb::handle origin : definition.attr("open_to"))
    function.options.open_to.push_back(static_cast<Origin>(nb::cast<int>(origin)));

  function.call = [definition, types = function.parameters](Arguments arguments, void* result) {
    call_method(definition, "call", types, arguments, [&](nb::handle outcome) {
      const std::optional<ArrayView> view = view_of(outcome);
      if (view)
        std::memcpy(result, view->data, size_of(view->type) * (view->shape.empty() ? 1 : view->shape[0]));
    });
    return std::optional<HostFailure>();
  };
  if (definition.attr("cost").is_none()) return function;
  function.cost = [definition, types = function.parameters](Arguments arguments) {
    return call_method(definition, "count", types, arguments,
                       [](nb::handle ops) { return nb::cast<std::uint64_t>(ops); });
  };
  return function;
}

}  // namespace bridle::python
