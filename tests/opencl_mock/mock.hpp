// How a test steers the mock of OpenCL, and what it learns from it.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>

namespace mh::test {

/// The library's variable "mock". Zero or empty leaves the real driver's behaviour.
struct Mock {
    /// This function gives this code, and does nothing.
    std::string failing;
    int code = 0;
    /// Lists a CPU and an accelerator, and then on another platform a GPU in the CPU and a card. None has contexts:
    /// making one gives kNoContext minus the device's place in that list.
    bool has_made_up_devices = false;
    static constexpr int kNoContext = -9000;
    /// The limits are both reported and enforced.
    size_t threads = 0, kernel_threads = 0, local_bytes = 0, parameter_bytes = 0;
    bool lacks_doubles = false;
    std::string driver;
    /// Added to every program.
    std::string source;

    std::atomic<int> sources{0}, binaries_loaded{0}, binaries_given{0}, launches{0};
};

}  // namespace mh::test
