// The OpenCL devices of this machine.
#pragma once

#include <string>

#include "runtime/opencl_api.hpp"

namespace mh::runtime {

struct Device {
    cl::Handle id;
    std::string name, platform;
    /// All that a compiled binary depends on.
    std::string identity;
    bool is_gpu, has_doubles, divides_exactly;
    int most_threads;
    int64_t local_bytes, parameter_bytes, largest_allocation, memory_bytes;
};

/// GPUs come first, separate ones before those that share the host's memory; CPUs come last. 0 without OpenCL.
int device_count();
/// Devices are numbered for the life of the process.
const Device& device_at(int index);
/// Throws if it is none of them.
int index_of_device(cl::Handle id);
/// By its number or by part of its name. Without one: the same for MH_OPENCL_DEVICE, or else the first.
int choose_device(const std::string& choice);

}  // namespace mh::runtime
