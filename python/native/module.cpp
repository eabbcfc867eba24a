// `bridle._core`, which only the package itself uses. Enums cross as their numbers, and source as bytes.
#include "arrays.hpp"
#include "calls.hpp"
#include "hosts.hpp"
#include "portions.hpp"
#include "reports.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

namespace bridle::python {
namespace {

struct HeldTicket {
  Context context;
  Local<std::optional<Ticket>> ticket;

  Ticket& get() const {
    if (!*ticket) throw Error(Status::bad_input, "the ticket has been used or released");
    return **ticket;
  }

  std::pair<Context, Ticket> take() {
    Ticket taken = std::move(get());
    ticket->reset();
    return {std::exchange(context, {context.runtime}), std::move(taken)};
  }
};

std::string_view text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const Error& error) {
    const nb::object made = to_python(error);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise(error);
  } catch (const std::bad_alloc&) {
    raise(Error(Status::over_memory, "there is not enough memory"));
  }
}

void bind_ledger(nb::module_& module) {
  using Self = Local<Ledger>;
  nb::class_<Self>(module, "Ledger")
      .def("__init__", [](Self* self, const nb::dict& limits) { new (self) Self(Ledger(limits_of(limits))); })
      .def("limits", [](const Self& self) { return to_python(self->limits()); })
      .def("set_limits",
           [](const Self& self, const nb::dict& limits) { self->set_limits(limits_of(limits)); })
      .def("stats", [](const Self& self) { return to_python(self->stats()); });
}

void bind_runtime(nb::module_& module) {
  using Self = Local<Runtime>;
  nb::class_<Self>(module, "Runtime")
      .def(
          "__init__",
          [](Self* self, const Local<Ledger>& ledger, unsigned threads, bool validate_vulkan,
             std::optional<std::uint64_t> device_memory, bool use_cache) {
            new (self) Self(Runtime({.validate_vulkan = validate_vulkan,
                                     .ledger = *ledger,
                                     .threads = threads,
                                     .device_memory = device_memory,
                                     .use_cache = use_cache}));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("probe",
           [](const Self& self, const std::string& device) {
             if (device != "cpu" && device != "interp") note_gpu_use();
             return to_python(briefly_without_gil([&] { return self->probe(device); }));
           })
      .def("define",
           [](const Self& self, nb::handle definition, const nb::dict& kept) {
             // In one step, so that no thread compiles against a definition that is not yet kept.
             self->define(host_function_of(definition));
             kept[definition.attr("name")] = definition;
           })
      .def("devices", [](const Self& self) {
        note_gpu_use();
        return to_python(briefly_without_gil([&] { return self->devices(); }));
      });
}

void bind_values(nb::module_& module) {
  nb::class_<Values>(module, "Values")
      .def(nb::init<nb::dict, nb::dict, nb::dict, std::optional<Shape>>(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("cut", [](Values& self, std::int64_t first, std::int64_t end) { self.rows = {first, end}; });
  nb::class_<RunOptions>(module, "Options")
      .def(nb::init<>())
      .def_prop_rw(
          "device", [](const RunOptions& self) { return self.device; },
          [](RunOptions& self, std::string device) {
            if (device.starts_with("gpu")) note_gpu_use();
            self.device = std::move(device);
          })
      .def_rw("threads", &RunOptions::threads)
      .def_rw("budget", &RunOptions::budget)
      .def_rw("emit_limit", &RunOptions::emit_limit)
      .def_rw("all_or_nothing", &RunOptions::all_or_nothing)
      .def_rw("fallback", &RunOptions::fallback)
      .def_rw("device_memory", &RunOptions::device_memory)
      .def_rw("verify", &RunOptions::verify)
      .def_rw("trace", &RunOptions::trace)
      .def("force", [](RunOptions& self, const std::string& key,
                       std::string choice) { self.force[key] = std::move(choice); })
      .def("choose", [](RunOptions& self, int origin, int priority, int when_busy) {
        self.origin = static_cast<Origin>(origin);
        self.priority = static_cast<Priority>(priority);
        self.when_busy = static_cast<WhenBusy>(when_busy);
      });
  module.def("converted", [](nb::handle array, int type, std::string_view label) {
    return to_numpy(Array::converted(view_of(array).value(), static_cast<DataType>(type), label));
  });
}

void bind_device_array(nb::module_& module) {
  using Self = Local<DeviceArray>;
  nb::class_<Self>(module, "DeviceArray")
      .def("__init__",
           [](Self* self, const Local<Runtime>& runtime, nb::handle values, bool copies,
              const std::string& device) {
             note_gpu_use();
             const ArrayView view = view_of(values).value();
             new (self) Self(briefly_without_gil([&] {
               return copies ? runtime->device_array(view, device)
                             : runtime->device_array(view.type, view.shape, device);
             }));
           })
      .def_prop_ro("device", [](const Self& self) { return self->device(); })
      .def("to_numpy",
           [](const Self& self) { return to_numpy(briefly_without_gil([&] { return self->to_host(); })); });
}

void bind_kernel(nb::module_& module) {
  using Self = CompiledKernel;
  nb::class_<Self>(module, "Kernel")
      .def("__init__",
           [](Self* self, const Local<Runtime>& runtime, const Local<Runtime>& compiler,
              const nb::bytes& source, const nb::bytes& name, const nb::dict& modules, bool calls_host) {
             CompileOptions options;
             for (const auto [key, text] : modules)
               options.modules.emplace(text_of(nb::cast<nb::bytes>(key)), text_of(nb::cast<nb::bytes>(text)));
             const std::string_view text = text_of(source);
             const std::string_view title = text_of(name);
             new (self)
                 Self(runtime, briefly_without_gil([&] { return compiler->compile(text, title, options); }),
                      calls_host);
           })
      .def_static("pipeline",
                  [](const Local<Runtime>& runtime, const std::vector<const Self*>& stages,
                     std::uint64_t repeat, const std::vector<std::pair<std::string, std::string>>& feeds,
                     std::vector<std::string> keep, bool calls_host) {
                    PipelineOptions options{.repeat = repeat, .keep = std::move(keep)};
                    for (const auto& [result, input] : feeds) options.feeds.push_back({result, input});
                    std::vector<Kernel> kernels;
                    kernels.reserve(stages.size());
                    for (const Self* stage : stages) kernels.push_back(*stage->kernel());
                    return Self(runtime, Kernel::pipeline(kernels, options), calls_host);
                  })
      .def("is_inherited", [](const Self& self) { return self.kernel().is_inherited(); })
      .def("declarations", [](const Self& self) { return to_python(self.kernel()->declarations()); })
      .def("bind", &Self::bind)
      .def("try_call", &Self::try_call);
}

void bind_formula(nb::module_& module) {
  using Self = Local<Formula>;
  nb::class_<Self>(module, "Formula")
      .def("__init__", [](Self* self, const nb::bytes& text) { new (self) Self(Formula(text_of(text))); })
      .def("is_inherited", &Self::is_inherited)
      .def("names", [](const Self& self) { return self->names(); })
      .def("bind", [](const Self& self, const Local<Runtime>& runtime, const Values& values,
                      const RunOptions& options) { return bind(runtime, *self, values, options); });
}

void bind_call(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def("run", [](const Call& self) { return to_python(self.run()); })
      .def("submit", &Call::submit)
      .def("admit",
           [](const Call& self) {
             Ticket ticket = self.context.runtime->admit(*self.kernel, self.arguments, self.options);
             return HeldTicket{self.context, Local(std::optional(std::move(ticket)))};
           })
      .def("check",
           [](const Call& self) {
             return to_python(self.context.runtime->check(*self.kernel, self.arguments, self.options));
           })
      .def("explain",
           [](const Call& self) {
             return to_python(briefly_without_gil(
                 [&] { return self.context.runtime->explain(*self.kernel, self.arguments, self.options); }));
           })
      .def("emit", [](const Call& self, int stage) {
        return to_text(briefly_without_gil([&] {
          return self.context.runtime->emit(*self.kernel, static_cast<Listing>(stage), self.arguments,
                                            self.options);
        }));
      });
}

void bind_ticket(nb::module_& module) {
  nb::class_<HeldTicket>(module, "Ticket")
      .def("charge", [](const HeldTicket& self) { return to_python(self.get().charge()); })
      .def("estimate", [](const HeldTicket& self) { return to_python(self.get().estimate()); })
      .def("release",
           [](HeldTicket& self) {
             if (!self.ticket.is_inherited() && *self.ticket) self.take();
           })
      .def("run",
           [](HeldTicket& self) {
             auto [context, ticket] = self.take();
             return to_python(run(std::move(context), std::move(ticket)));
           })
      .def("submit", [](HeldTicket& self) {
        auto [context, ticket] = self.take();
        JobHandle handle = context.runtime->submit(std::move(ticket));
        return adopt(std::move(context), std::move(handle));
      });
}

void bind_report(nb::module_& module) {
  nb::class_<Report>(module, "Report").def("plan", [](const Report& self) { return to_python(self.plan()); });
}

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def("wait", &Job::wait, nb::arg().none())
      .def("report", [](const Job& self) { return to_python(self.report()); })
      .def("cancel", [](const Job& self) { self.handle->cancel(); })
      .def("stop", &Job::stop)
      .def("progress", [](const Job& self) { return to_python(self.handle->progress()); });
}

}  // namespace
}  // namespace bridle::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace bridle::python;
  nb::set_leak_warnings(false);  // Daemon threads and live jobs keep objects past the exit.
  import_numpy();
  watch_process();
  set_error_maker(nb::module_::import_("bridle._errors").attr("make_error"));
  nb::register_exception_translator(raise_error);
  module.attr("version") = bridle::version();
  bind_ledger(module);
  bind_runtime(module);
  bind_values(module);
  bind_device_array(module);
  bind_report(module);
  bind_job(module);
  bind_ticket(module);
  bind_call(module);
  bind_kernel(module);
  bind_formula(module);
  bind_portions(module);
}
