#include "bench/gpu/contenders.hpp"

#include <deque>
#include <memory>
#include <minihalide/opencv.hpp>
#include <opencv2/core/ocl.hpp>

namespace bench {
namespace {

constexpr int kCopyStep = 16;

// A task's inputs and its output, on the device.
struct Resident {
    explicit Resident(const Task& task) : inputs(task.inputs.size()) {
        upload(task.inputs);
        task.blank().copyTo(outputs[0]);
    }

    void upload(const Mats& mats) {
        for (size_t i = 0; i < mats.size(); ++i) mats[i].copyTo(inputs[i]);
    }

    cv::Mat download() const {
        cv::Mat mat;
        outputs[0].copyTo(mat);
        return mat;
    }

    UMats inputs, outputs = UMats(1), temporaries = UMats(kTemporaryCount);
};

// What kernel.into(output)(inputs..., numbers...) does.
template <typename Array>
void call(const mh::DynamicKernel& kernel, const std::vector<Array>& inputs, const std::vector<mh::Argument>& numbers,
          Array& output) {
    using Traits = mh::ArrayTraits<Array>;
    std::deque<typename Traits::Held> held;
    std::deque<mh::Argument> images;
    std::vector<const mh::Argument*> arguments;
    for (const Array& input : inputs)
        arguments.push_back(&images.emplace_back(Traits::view(input, held.emplace_back())));
    for (const mh::Argument& number : numbers) arguments.push_back(&number);
    mh::detail::ArrayDestination<const Array&> destination(output);
    mh::Destination* const results[] = {&destination};
    kernel.call(arguments.data(), static_cast<int>(arguments.size()), results, 1);
}

cv::UMat bytes_on_device(size_t bytes) {
    return {1, static_cast<int>(bytes / kCopyStep * kCopyStep), CV_8U, cv::Scalar(77)};
}

}  // namespace

Task::Task(const Workload& workload, const cv::Mat& photo) : workload(workload), inputs(workload.inputs(photo)) {
    Mats outputs(1), temporaries(kTemporaryCount);
    workload.theirs(inputs, outputs, temporaries);
    expected = outputs[0];
    bytes = expected.total() * expected.elemSize();
    for (const cv::Mat& input : inputs) bytes += input.total() * input.elemSize();
}

cv::Mat Task::blank() const { return {expected.size(), expected.type(), cv::Scalar::all(77)}; }

Contender minihalide(const Task& task, const mh::DynamicKernel& kernel, Data data) {
    if (data == Data::OnHost) {
        cv::Mat output = task.blank();
        return {[&task, kernel, output]() mutable { call(kernel, task.inputs, task.workload.numbers, output); },
                [output] { return output; }};
    }
    const auto resident = std::make_shared<Resident>(task);
    return {[&task, kernel, resident] {
                call(kernel, resident->inputs, task.workload.numbers, resident->outputs[0]);
                cv::ocl::finish();
            },
            [resident] { return resident->download(); }};
}

Contender opencv(const Task& task, const DeviceCalls& calls, Data data) {
    const auto resident = std::make_shared<Resident>(task);
    const cv::Mat output = data == Data::OnHost ? task.blank() : cv::Mat();
    return {[&task, &calls, data, resident, output] {
                if (data == Data::OnHost) resident->upload(task.inputs);
                calls.run(resident->inputs, resident->outputs, resident->temporaries);
                if (data == Data::OnHost) resident->outputs[0].copyTo(output);
                cv::ocl::finish();
            },
            [data, resident, output] { return data == Data::OnHost ? output : resident->download(); }};
}

Contender copy_by_driver(size_t bytes) {
    const cv::UMat from = bytes_on_device(bytes);
    return {[from, to = from.clone()] {
        from.copyTo(to);
        cv::ocl::finish();
    }};
}

Contender copy_by_kernel(size_t bytes) {
    static const cv::ocl::ProgramSource source(
        "kernel void copy(global const uint4* from, global uint4* to, int count) {"
        "    int i = get_global_id(0);"
        "    if (i < count) to[i] = from[i];"
        "}");
    const cv::UMat from = bytes_on_device(bytes), to = from.clone();
    cv::ocl::Kernel kernel("copy", source);
    // Given as handles, the buffers stay set from one launch to the next.
    kernel.args(from.handle(cv::ACCESS_READ), to.handle(cv::ACCESS_WRITE), from.cols / kCopyStep);
    return {[from, to, kernel]() mutable {
        size_t threads = from.cols / kCopyStep, group = 256;
        if (!kernel.run(1, &threads, &group, true)) throw std::runtime_error("the device refused the copy.");
    }};
}

}  // namespace bench
