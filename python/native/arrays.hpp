// Between NumPy's arrays and Bridle's, with no copy. Every other kind of array is made NumPy's in Python.
#pragma once

#include <bridle/bridle.hpp>

#include <nanobind/nanobind.h>

#include <optional>

namespace bridle::python {

namespace nb = nanobind;

void import_numpy();

/// Each is empty unless `value` is a plain `numpy.ndarray` of one of Bridle's types, or a device array.
std::optional<ArrayView> view_of(nb::handle value);
std::optional<MutableView> writable_view_of(nb::handle value);

/// Also takes a `bool`, a `float`, and an `int` of up to 64 bits.
std::optional<ParamValue> param_of(nb::handle value);

nb::object to_numpy(Array array);
/// An array of no axes becomes one of NumPy's scalars.
nb::object to_numpy_or_scalar(Array array);

}  // namespace bridle::python
