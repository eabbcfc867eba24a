#include "arrays.hpp"

#include "process.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <bit>
#include <utility>

namespace bridle::python {
namespace {

// In the order of DataType.
constexpr int type_numbers[] = {NPY_BOOL,   NPY_INT8,  NPY_UINT8,  NPY_INT16,   NPY_UINT16,  NPY_INT32,
                                NPY_UINT32, NPY_INT64, NPY_UINT64, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64};

PyArrayObject* as_array(nb::handle value) { return reinterpret_cast<PyArrayObject*>(value.ptr()); }

std::optional<DataType> type_of(PyArrayObject* array) {
  using enum DataType;
  const int number = PyArray_TYPE(array);
  if (number == NPY_FLOAT32) return f32;
  if (number == NPY_FLOAT64) return f64;
  if (number == NPY_FLOAT16) return f16;
  if (number == NPY_BOOL) return boolean;
  // `long` and `long long` have two numbers for one type.
  const int width = std::countr_zero(static_cast<unsigned>(PyArray_ITEMSIZE(array)));
  if (PyTypeNum_ISSIGNED(number)) return std::array{i8, i16, i32, i64}[width];
  if (PyTypeNum_ISUNSIGNED(number)) return std::array{u8, u16, u32, u64}[width];
  return std::nullopt;
}

template <class View>
std::optional<View> make_view(nb::handle value) {
  if (!PyArray_CheckExact(value.ptr())) {
    if (!nb::isinstance<Local<DeviceArray>>(value)) return std::nullopt;
    const MutableView view = nb::cast<const Local<DeviceArray>&>(value)->mutable_view();
    return View{.data = view.data, .type = view.type, .shape = view.shape, .on_device = view.on_device};
  }
  PyArrayObject* array = as_array(value);
  const std::optional<DataType> type = type_of(array);
  if (!type) return std::nullopt;
  const int rank = PyArray_NDIM(array);
  View view{PyArray_DATA(array), *type, {PyArray_DIMS(array), PyArray_DIMS(array) + rank}};
  if (!PyArray_IS_C_CONTIGUOUS(array))
    view.strides.assign(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
  view.byte_swapped = PyArray_ISBYTESWAPPED(array);
  return view;
}

std::optional<ParamValue> integer_of(nb::handle value) {
  int overflow = 0;
  const std::int64_t narrow = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return narrow;
  const std::uint64_t wide = PyLong_AsUnsignedLongLong(value.ptr());
  if (PyErr_Occurred() == nullptr) return wide;
  PyErr_Clear();
  return std::nullopt;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

std::optional<ArrayView> view_of(nb::handle value) { return make_view<ArrayView>(value); }

std::optional<MutableView> writable_view_of(nb::handle value) {
  std::optional<MutableView> view = make_view<MutableView>(value);
  if (view && view->on_device == nullptr && !PyArray_ISWRITEABLE(as_array(value))) view.reset();
  return view;
}

std::optional<ParamValue> param_of(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (PyBool_Check(value.ptr())) return value.is(Py_True);
  if (PyLong_Check(value.ptr())) return integer_of(value);
  const std::optional<ArrayView> view = view_of(value);
  if (!view) return std::nullopt;
  return Array::converted(*view, view->type);
}

nb::object to_numpy(Array array) {
  if (array.shape().size() > NPY_MAXDIMS)
    throw Error(Status::unsupported, "a result has more axes than NumPy allows");
  nb::object made = nb::steal(
      PyArray_SimpleNewFromData(static_cast<int>(array.shape().size()), array.shape().data(),
                                type_numbers[static_cast<std::size_t>(array.type())], array.data()));
  if (!made) throw nb::python_error();
  nb::capsule owner(new Array(std::move(array)),
                    [](void* kept) noexcept { delete static_cast<Array*>(kept); });
  if (PyArray_SetBaseObject(as_array(made), owner.release().ptr()) < 0) throw nb::python_error();
  return made;
}

nb::object to_numpy_or_scalar(Array array) {
  nb::object made = nb::steal(PyArray_Return(as_array(to_numpy(std::move(array)).release())));
  if (!made) throw nb::python_error();
  return made;
}

}  // namespace bridle::python
