// The ways to run a pipeline on the device.
#pragma once

#include "bench/pipelines/workload.hpp"
#include "bench/timing.hpp"

namespace bench {

/// A pipeline at one size.
struct Task {
    Task(const Workload& workload, const cv::Mat& photo);

    const Workload& workload;
    Mats inputs;
    /// OpenCV's result on the CPU.
    cv::Mat expected;
    /// The size of the inputs and the output together.
    size_t bytes = 0;

    /// Room for a result, filled with a wrong one.
    cv::Mat blank() const;
};

/// One way, with memory of its own. Making or calling it throws std::exception if it does not work.
struct Contender {
    /// One call, which ends with the queue drained.
    Work run;
    /// What the last call gave. A copy has none.
    std::function<cv::Mat()> result;
};

/// Where the inputs and the result are before and after a call.
enum class Data { OnDevice, OnHost };

Contender minihalide(const Task& task, const mh::DynamicKernel& kernel, Data data);
Contender opencv(const Task& task, const DeviceCalls& calls, Data data);
/// What that autoscheduler made, from the folder that prepare.sh filled. The data is on the device.
Contender halide(const Task& task, const std::string& folder, const std::string& scheduler);
/// Copies between two buffers on the device: by clEnqueueCopyBuffer, and by a kernel with 16 bytes for each thread.
Contender copy_by_driver(size_t bytes);
Contender copy_by_kernel(size_t bytes);

}  // namespace bench
