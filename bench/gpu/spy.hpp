// A library that stands in for OpenCL's, passes every call on, and tells what moved between the host and the device.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace bench {

struct Traffic {
    int launches = 0;
    /// The bytes mapped, read or written, by the function of OpenCV that the program had called, or else by "a call".
    std::map<std::string, size_t> moved;
};

/// What this thread enqueues during `work`.
__attribute__((visibility("default"))) Traffic watch(const std::function<void()>& work);

}  // namespace bench
