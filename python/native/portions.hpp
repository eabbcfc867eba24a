// What `bridle.dask` needs of the library.
#pragma once

#include <nanobind/nanobind.h>

namespace bridle::python {

/// After the classes that its functions take.
void bind_portions(nanobind::module_& module);

}  // namespace bridle::python
