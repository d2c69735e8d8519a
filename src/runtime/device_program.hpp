// OpenCL source, built for one queue's device.
#pragma once

#include "runtime/queue.hpp"

namespace mh::runtime {

/// Its kernels are named k0, k1 and so on. They take some buffers, and then one block of words.
class DeviceProgram {
public:
    /// Throws with the driver's log if the build fails.
    DeviceProgram(const Queue& queue, const std::string& source, size_t kernel_count);
    ~DeviceProgram();
    DeviceProgram(const DeviceProgram&) = delete;
    DeviceProgram& operator=(const DeviceProgram&) = delete;

    bool serves(const Queue& queue) const { return queue.context() == context_ && queue.device() == device_; }

    struct Grid {
        size_t threads, columns, rows;
    };
    /// Queues a kernel. It may be called from many threads at once.
    void launch(Queue& queue, size_t kernel, const Grid& grid, const std::vector<cl::Handle>& memories,
                const void* words, size_t bytes);

private:
    void release();

    cl::Handle context_, program_ = nullptr;
    int device_;
    std::vector<cl::Handle> kernels_;
    /// A kernel's arguments are its state until it is queued.
    std::mutex mutex_;
};

}  // namespace mh::runtime
