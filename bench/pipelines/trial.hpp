// A workload with its inputs, and with room for the results of both implementations.
#pragma once

#include "bench/pipelines/workload.hpp"

namespace bench {

/// Calls a kernel with images and then numbers, into outputs that already have their shapes.
void call_kernel(const mh::DynamicKernel& kernel, const Mats& inputs, const std::vector<mh::Argument>& numbers,
                 const Mats& outputs);

class Trial {
public:
    /// Runs OpenCV's calls once, which gives the outputs their shapes.
    Trial(Workload workload, const cv::Mat& photo);

    /// A copy with inputs and outputs of its own. It shares OpenCV's temporaries, as the frames of a video would.
    Trial next_frame() const;
    void run_ours(const mh::DynamicKernel& kernel) { call_kernel(kernel, inputs_, workload_.numbers, ours_); }
    void run_theirs() { workload_.theirs(inputs_, theirs_, temporaries_); }
    /// Runs the kernel, and throws if a result is further from OpenCV's than the workload allows.
    void check(const mh::DynamicKernel& kernel);
    std::string explain(const mh::DynamicKernel& kernel) const;
    /// The size of the inputs and the outputs together.
    size_t bytes() const;

private:
    Workload workload_;
    Mats inputs_, ours_, theirs_, temporaries_;
};

}  // namespace bench
