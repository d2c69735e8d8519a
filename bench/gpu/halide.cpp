// Halide's autoscheduled pipelines, which were compiled ahead of time, on OpenCV's context and queue.
#include <dlfcn.h>

#include <fstream>
#include <opencv2/core/ocl.hpp>

#include "bench/gpu/contenders.hpp"
#include "bench/headline/halide_buffers.hpp"
#include "bench/headline/photo.hpp"

// These replace the weak ones of Halide's runtime.
extern "C" __attribute__((visibility("default"))) int halide_acquire_cl_context(void*, void** context, void** queue,
                                                                                bool) {
    *context = cv::ocl::Context::getDefault().ptr();
    *queue = cv::ocl::Queue::getDefault().ptr();
    return 0;
}
extern "C" __attribute__((visibility("default"))) int halide_release_cl_context(void*) { return 0; }

namespace bench {
namespace {

std::string last_error;

void* library(const std::string& stem, int scope) {
    if (void* handle = dlopen((stem + ".so").c_str(), RTLD_NOW | scope)) return handle;
    std::string cause;
    if (!std::getline(std::ifstream(stem + ".failed"), cause, '\0')) throw std::runtime_error(dlerror());
    throw std::runtime_error("it does not compile: " + cause);
}

void load_runtime(const std::string& folder) {
    void* runtime = library(folder + "/runtime", RTLD_GLOBAL);
    // The default handler aborts.
    reinterpret_cast<decltype(&halide_set_error_handler)>(dlsym(runtime, "halide_set_error_handler"))(
        [](void*, const char* message) { last_error = message; });
    reinterpret_cast<decltype(&halide_reuse_device_allocations)>(dlsym(runtime, "halide_reuse_device_allocations"))(
        nullptr, true);
}

}  // namespace

Contender halide(const Task& task, const std::string& folder, const std::string& scheduler) {
    load_runtime(folder);
    const std::string& name = task.workload.name;
    void* code = library(folder + "/" + name + "-" + scheduler, RTLD_LOCAL);
    const auto function = reinterpret_cast<int (*)(void**)>(dlsym(code, "pipeline_argv"));

    const cv::Mat output = task.blank();
    headline::Frame frame{{}, headline::picture_of(output)};
    for (const cv::Mat& input : task.inputs) frame.inputs.push_back(headline::picture_of(input));
    const auto buffers = std::make_shared<std::vector<headline::Buffer>>(headline::buffers_of(name, frame));
    // The first call uploads them.
    for (size_t i = 0; i < task.inputs.size(); ++i) (*buffers)[i].set_host_dirty();

    const auto run = [function, buffers] {
        int unused_strip = 0;
        std::vector<void*> arguments{&unused_strip};
        for (headline::Buffer& buffer : *buffers) arguments.push_back(buffer.raw_buffer());
        if (function(arguments.data()) != 0) throw std::runtime_error(last_error);
        cv::ocl::finish();
    };
    const auto result = [buffers, output] {
        for (headline::Buffer& buffer : *buffers) buffer.copy_to_host();
        return output;
    };
    return {run, result};
}

}  // namespace bench
