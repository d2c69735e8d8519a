// A pipeline to time, written once for minihalide and once as calls of OpenCV.
#pragma once

#include <functional>
#include <minihalide/dynamic_kernel.hpp>
#include <opencv2/core.hpp>
#include <string>
#include <vector>

namespace bench {

using Mats = std::vector<cv::Mat>;
using UMats = std::vector<cv::UMat>;

/// One way to write a pipeline as calls on cv::UMat.
struct DeviceCalls {
    std::string name;
    std::function<void(const UMats& inputs, UMats& outputs, UMats& temporaries)> run;
};

struct Workload {
    std::string name;
    /// The input images, made from a BGR photograph of the size that is timed. Their bytes count as read.
    std::function<Mats(const cv::Mat& photo)> inputs;
    /// A new mh::Kernel, which takes those images and then `numbers`.
    std::function<mh::DynamicKernel()> ours;
    /// OpenCV's calls. Both lists keep their matrices between calls, so that repeating allocates nothing.
    std::function<void(const Mats& inputs, Mats& outputs, Mats& temporaries)> theirs;
    /// How far an element may be from OpenCV's.
    double tolerance = 0;
    std::vector<mh::Argument> numbers;
    /// The number of results. Their bytes count as written.
    int output_count = 1;
    /// The ways worth trying on a GPU, where the fastest depends on the device. Only the nine pipelines have any.
    std::vector<DeviceCalls> on_device;
};

/// How many temporaries `theirs` is given.
constexpr int kTemporaryCount = 32;

/// The nine pipelines of the headline.
std::vector<Workload> nine_pipelines();

/// The body of a program that checks and times these workloads as its arguments say. Returns its exit status.
int run_workloads(const std::vector<Workload>& workloads, int argc, char** argv);

}  // namespace bench
