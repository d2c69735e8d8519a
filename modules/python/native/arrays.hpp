// NumPy's arrays and dtypes, as the library's views and types.
#pragma once

#include "bindings.hpp"
#include "minihalide/array.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL minihalide_numpy_api
#ifndef MH_OWNS_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace mh::python {

/// Which axes of an array are an image's channels and columns, or -1. The others, in order, make up its rows.
struct Layout {
    int channel_axis = -1, x_axis = -1;

    /// From a minihalide._layout.Layout.
    static Layout from(nb::handle layout);
};

inline PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// The Type of a dtype, of what np.dtype takes, or of a Type. Throws for one that has none.
Type to_type(nb::handle dtype);
nb::object to_dtype(Type type);
/// The same for the depths of images, whose float16 is DEPTH_16F.
int to_depth(Type type);
Type stored_type(int depth);

/// An uninitialised C-contiguous ndarray, given an np.dtype and a tuple.
nb::object new_array(nb::handle dtype, nb::handle shape, bool is_fortran);

/// Describes an ndarray or a device array. False if an ndarray's strides cannot be a view's, so that it must be copied.
bool view_of(nb::handle array, Layout layout, ImageView& view);
/// The same, but where that is needed it views a copy, which `copy` then holds.
ImageView view_or_copy(nb::handle array, Layout layout, nb::object& copy);

}  // namespace mh::python
