#include "arrays.hpp"

#include <algorithm>

#include "device_array.hpp"

namespace mh::python {
namespace {

Type element_type(PyArray_Descr* dtype) {
    const int bits = static_cast<int>(PyDataType_ELSIZE(dtype)) * 8;
    if (PyArray_ISNBO(dtype->byteorder) && bits <= 64 && dtype->type_num < NPY_NTYPES_LEGACY) {
        switch (dtype->kind) {
            case 'b': return Bool();
            case 'i': return Int(bits);
            case 'u': return UInt(bits);
            case 'f': return Float(bits);
            default: break;
        }
    }
    throw Error(std::string("the dtype ") + nb::str(nb::handle(reinterpret_cast<PyObject*>(dtype))).c_str() +
                " is not supported. Use bool, an integer or a float of up to 64 bits, in this machine's byte order.");
}

int checked_extent(npy_intp extent) {
    if (extent > INT32_MAX) throw Error("an array has " + std::to_string(extent) + " rows or columns. Split it.");
    return static_cast<int>(extent);
}

}  // namespace

Layout Layout::from(nb::handle layout) {
    const auto axis = [&](int field) { return layout[field].is_none() ? -1 : nb::cast<int>(layout[field]); };
    return {axis(0), axis(1)};
}

Type to_type(nb::handle dtype) {
    if (nb::isinstance<Type>(dtype)) return nb::cast<Type>(dtype);
    PyArray_Descr* descriptor = nullptr;
    if (PyArray_DescrConverter(dtype.ptr(), &descriptor) == 0) throw nb::python_error();
    const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
    return element_type(descriptor);
}

nb::object to_dtype(Type type) { return nb::module_::import_("numpy").attr("dtype")(type.name().c_str()); }

int to_depth(Type type) { return type == Float(16) ? DEPTH_16F : depth_of(type); }
Type stored_type(int depth) { return depth == DEPTH_16F ? Float(16) : type_of_depth(depth); }

namespace {

/// Fills in all but the address. False if its rows have no one stride.
bool describe(PyArray_Descr* dtype, int rank, const npy_intp* extents, const npy_intp* strides, Layout layout,
              ImageView& view) {
    const npy_intp element = PyDataType_ELSIZE(dtype);
    view.shape = {1, 1, 1, to_depth(element_type(dtype))};
    npy_intp rows = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (extents[axis] == 1) continue;
        if (axis == layout.channel_axis) {
            view.shape.channels = checked_extent(extents[axis]);
            view.channel_step = strides[axis];
        } else if (axis == layout.x_axis) {
            view.shape.width = checked_extent(extents[axis]);
            view.pixel_step = strides[axis];
        } else {
            if (rows == 1) view.row_step = strides[axis];
            if (strides[axis] != view.row_step * rows) return false;
            rows *= extents[axis];
        }
    }
    view.shape.height = checked_extent(rows);
    // NumPy gives an axis of one element any stride. The dense one needs no variant of its own.
    if (view.shape.channels == 1) view.channel_step = element;
    if (view.shape.width == 1) view.pixel_step = view.channel_step == element ? element * view.shape.channels : element;
    if (rows == 1) view.row_step = view.pixel_step * view.shape.width;
    return true;
}

}  // namespace

bool view_of(nb::handle object, Layout layout, ImageView& view) {
    if (PyArray_Check(object.ptr())) {
        PyArrayObject* array = as_array(object);
        view.data = PyArray_DATA(array);
        return describe(PyArray_DESCR(array), PyArray_NDIM(array), PyArray_DIMS(array), PyArray_STRIDES(array), layout,
                        view) &&
               PyArray_ISALIGNED(array);
    }
    const DeviceArray* array = as_device_array(object);
    if (!array) throw Error("an image must be an ndarray.");
    view.set_place(array->memory.place());
    if (!describe(reinterpret_cast<PyArray_Descr*>(array->dtype.ptr()), static_cast<int>(array->extents.size()),
                  array->extents.data(), array->strides.data(), layout, view)) {
        throw CompileError("the rows of this device array have no one stride.");
    }
    return true;
}

ImageView view_or_copy(nb::handle array, Layout layout, nb::object& copy) {
    ImageView view;
    if (view_of(array, layout, view)) return view;
    copy = nb::steal(PyArray_NewCopy(as_array(array), NPY_CORDER));
    if (!copy.is_valid()) throw nb::python_error();
    view_of(copy, layout, view);
    return view;
}

}  // namespace mh::python
