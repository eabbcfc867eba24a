// Python's callables as host functions.
#pragma once

#include <bridle/bridle.hpp>

#include <nanobind/nanobind.h>

namespace bridle::python {

namespace nb = nanobind;

/// `definition` is a `_hosts.Definition`. It is only borrowed: whatever may call it keeps it alive.
HostFunction host_function_of(nb::handle definition);

}  // namespace bridle::python
