#include "device_array.hpp"

#include <nanobind/stl/string.h>

namespace mh::python {
namespace {

void* bytes_of(const DeviceArray& array, nb::handle host, bool is_written) {
    if (!PyArray_Check(host.ptr()) || !PyArray_IS_C_CONTIGUOUS(as_array(host)) ||
        PyArray_NBYTES(as_array(host)) != array.bytes || (is_written && !PyArray_ISWRITEABLE(as_array(host)))) {
        throw Error("a device array is copied to or from a C-contiguous ndarray of its own size.");
    }
    return PyArray_DATA(as_array(host));
}

nb::list list_devices() {
    nb::list devices;
    for (const DeviceInfo& device : opencl_devices())
        devices.append(
            nb::make_tuple(device.name, device.platform, device.is_gpu, device.has_doubles, device.memory_bytes));
    return devices;
}

}  // namespace

DeviceArray::DeviceArray(nb::handle shape, nb::handle dtype)
    : shape(nb::borrow(shape)), dtype(nb::borrow(dtype)), extents(nb::len(shape)), strides(extents.size()) {
    if (!PyArray_DescrCheck(dtype.ptr())) throw nb::type_error("a dtype is expected");
    bytes = to_type(dtype).bytes();
    for (size_t axis = extents.size(); axis-- > 0;) {
        extents[axis] = nb::cast<npy_intp>(shape[axis]);
        strides[axis] = bytes;
        if (extents[axis] < 0 || __builtin_mul_overflow(bytes, extents[axis], &bytes))
            throw Error("no array can have this shape. Its sizes must not be negative, and must fit in memory.");
    }
}

const DeviceArray* as_device_array(nb::handle object) {
    const bool is_one = !PyArray_Check(object.ptr()) && nb::isinstance<DeviceArray>(object) && nb::inst_ready(object);
    return is_one ? nb::inst_ptr<DeviceArray>(object) : nullptr;
}

nb::object new_device_array(nb::handle dtype, nb::handle shape, nb::handle other) {
    DeviceArray array(shape, dtype);
    array.memory = as_device_array(other)->memory.beside(array.bytes);
    nb::object object = nb::inst_alloc(other.type());
    new (nb::inst_ptr<DeviceArray>(object)) DeviceArray(std::move(array));
    nb::inst_mark_ready(object);
    return object;
}

void bind_device_array(nb::module_& module) {
    nb::class_<DeviceArray>(module, "DeviceArray", "A C-contiguous array on an OpenCL device.")
        .def(
            "__init__",
            [](DeviceArray* self, const nb::tuple& shape, nb::handle dtype, const std::string& target) {
                DeviceArray array(shape, dtype);
                array.memory = DeviceMemory(Target(target, {}), array.bytes, {});
                new (self) DeviceArray(std::move(array));
            },
            nb::arg("shape"), nb::arg("dtype"), nb::arg("target"))
        .def_ro("shape", &DeviceArray::shape)
        .def_ro("dtype", &DeviceArray::dtype)
        .def_ro("nbytes", &DeviceArray::bytes)
        .def_prop_ro(
            "device", [](const DeviceArray& array) { return "opencl:" + std::to_string(array.memory.device()); },
            "The target that names its device.")
        .def("_write",
             [](const DeviceArray& array, nb::handle host) {
                 const void* from = bytes_of(array, host, false);
                 const nb::gil_scoped_release release;
                 array.memory.write(from, array.bytes);
             })
        .def("_read",
             [](const DeviceArray& array, nb::handle host) {
                 void* to = bytes_of(array, host, true);
                 const nb::gil_scoped_release release;
                 array.memory.read(to, array.bytes);
             })
        .def(
            "sync", [](const DeviceArray& array) { array.memory.finish(); }, nb::call_guard<nb::gil_scoped_release>(),
            "Waits until its device has done all the work so far.");
    module.def("devices", &list_devices, "The fields of a Device, for each OpenCL device.");
}

}  // namespace mh::python
