// The memory of a minihalide.DeviceArray.
#pragma once

#include <vector>

#include "arrays.hpp"
#include "minihalide/device_memory.hpp"

namespace mh::python {

/// A C-contiguous array on an OpenCL device.
struct DeviceArray {
    /// Given a tuple and an np.dtype. It has no memory yet.
    DeviceArray(nb::handle shape, nb::handle dtype);

    nb::object shape, dtype;
    std::vector<npy_intp> extents, strides;
    int64_t bytes;
    DeviceMemory memory;
};

/// Null for any other object.
const DeviceArray* as_device_array(nb::handle object);
/// An uninitialised one on the device of another.
nb::object new_device_array(nb::handle dtype, nb::handle shape, nb::handle other);

}  // namespace mh::python
