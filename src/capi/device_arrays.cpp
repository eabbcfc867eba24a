// The C calls for arrays that stay on a GPU.
#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace bridle;
using namespace bridle::capi;

bridle_status bridle_device_array_new(bridle_runtime* runtime, const bridle_view* view, const char* device,
                                      bridle_device_array** array, bridle_report** error) {
  return create(array, "array", error, [&] {
    const ArrayView values = read_view(view);
    const std::string_view place = device != nullptr ? device : "gpu";
    return bridle_device_array{values.data == nullptr
                                   ? runtime_of(runtime).device_array(values.type, values.shape, place)
                                   : runtime_of(runtime).device_array(values, place)};
  });
}

bridle_status bridle_device_array_describe(const bridle_device_array* array, bridle_report** report) {
  return answer(report, [&] {
    const DeviceArray& held = required(array, "array").array;
    return map(
        {{"device", text(held.device())}, {"type", node_of(held.type())}, {"shape", node_of(held.shape())}});
  });
}

bridle_status bridle_device_array_read(const bridle_device_array* array, bridle_report** report) {
  return answer(report, [&] { return map({{"result", node_of(required(array, "array").array.to_host())}}); });
}

bridle_status bridle_set_device_input(bridle_arguments* arguments, const char* name,
                                      const bridle_device_array* array, bridle_report** error) {
  return attempt(error, [&] {
    required(arguments, "arguments")
        .arguments.inputs.insert_or_assign(std::string(required_text(name, "name")),
                                           required(array, "array").array.view());
  });
}

bridle_status bridle_set_device_output(bridle_arguments* arguments, const char* name,
                                       bridle_device_array* array, bridle_report** error) {
  return attempt(error, [&] {
    required(arguments, "arguments")
        .arguments.outputs.insert_or_assign(std::string(required_text(name, "name")),
                                            required(array, "array").array.mutable_view());
  });
}

void bridle_device_array_free(bridle_device_array* array) { delete array; }
