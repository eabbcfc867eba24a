// The C call that defines a host function.
#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

#include <fmt/core.h>

#include <cstddef>
#include <span>

using namespace bridle;
using namespace bridle::capi;

namespace {

static_assert(static_cast<int>(HostType::Form::array) == BRIDLE_FORM_ARRAY);

// Shared by every copy of the function.
struct Callbacks {
  explicit Callbacks(const bridle_host_function& given) : given(given) {}
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() {
    if (was_defined && given.release != nullptr) given.release(given.context);
  }

  const bridle_host_function given;
  bool was_defined = false;
};

// A call is made for each element, so its arguments are not copied.
const bridle_host_argument* c_arguments(HostFunction::Arguments arguments) {
  static_assert(sizeof(HostArgument) == sizeof(bridle_host_argument) &&
                offsetof(HostArgument, size) == offsetof(bridle_host_argument, count));
  return reinterpret_cast<const bridle_host_argument*>(arguments.data());
}

HostType read_host_type(const bridle_host_type& given) {
  return {read_type(given.type),
          read_enum<HostType::Form>(given.form, BRIDLE_FORM_SCALAR, BRIDLE_FORM_ARRAY, "bridle_form")};
}

std::vector<Origin> read_origins(std::uint32_t bits) {
  std::vector<Origin> origins;
  for (bridle_origin origin = 0; bits != 0; ++origin, bits >>= 1) {
    if ((bits & 1) != 0) origins.push_back(read_origin(origin));
  }
  return origins;
}

HostFunction read_declaration(const bridle_host_function& given) {
  require_known_flags(given.flags, BRIDLE_THREAD_SAFE | BRIDLE_REPEATABLE, "bridle_host_function");
  HostFunction read{.name = std::string(required_text(given.name, "name")),
                    .options = {.worst_cost = given.worst_cost,
                                .open_to = read_origins(given.open_to),
                                .thread_safe = (given.flags & BRIDLE_THREAD_SAFE) != 0,
                                .repeatable = (given.flags & BRIDLE_REPEATABLE) != 0}};
  if (given.parameter_count > 0) required(given.parameters, "parameters");
  for (const bridle_host_type& parameter : std::span(given.parameters, given.parameter_count)) {
    read.parameters.push_back(read_host_type(parameter));
    if (parameter.form != BRIDLE_FORM_ARRAY) continue;
    if (parameter.longest == 0) {
      throw Error(Status::bad_input, fmt::format("parameter {} of `{}` is an array, and needs its `longest`",
                                                 read.parameters.size(), read.name));
    }
    read.options.longest.push_back(parameter.longest);
  }
  if (given.result != nullptr) read.result = read_host_type(*given.result);
  return read;
}

}  // namespace

bridle_status bridle_define(bridle_runtime* runtime, const bridle_host_function* function,
                            bridle_report** error) {
  return attempt(error, [&] {
    Runtime& owner = runtime_of(runtime);
    const auto shared =
        std::make_shared<Callbacks>(read_sized(&required(function, "function"), "bridle_host_function"));
    HostFunction read = read_declaration(shared->given);
    if (shared->given.call == nullptr) refuse_null("call");
    read.call = [shared](HostFunction::Arguments arguments, void* result) -> std::optional<HostFailure> {
      const char* message = shared->given.call(shared->given.context, c_arguments(arguments), result);
      if (message == nullptr) return std::nullopt;
      return HostFailure{message};
    };
    if (shared->given.cost != nullptr) {
      read.cost = [shared](HostFunction::Arguments arguments) {
        return shared->given.cost(shared->given.context, c_arguments(arguments));
      };
    }
    owner.define(std::move(read));
    shared->was_defined = true;
  });
}
