#include "runtime/device_program.hpp"

#include "support/error.hpp"

namespace mh::runtime {
namespace {

constexpr size_t kLongestLog = 2000;

cl::Handle build(cl::Handle context, const Device& device, const std::string& source) {
    const cl::Api& api = cl::api();
    const char* options = device.divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    const char* text = source.c_str();
    cl::Code code = 0;
    const cl::Handle program = api.CreateProgramWithSource(context, 1, &text, nullptr, &code);
    cl::check(code, "take a program");
    if ((code = api.BuildProgram(program, 1, &device.id, options, nullptr, nullptr)) == 0) return program;
    size_t size = 0;
    api.GetProgramBuildInfo(program, device.id, cl::kProgramBuildLog, 0, nullptr, &size);
    std::string log(size, '\0');
    api.GetProgramBuildInfo(program, device.id, cl::kProgramBuildLog, size, log.data(), nullptr);
    api.ReleaseProgram(program);
    fail_call({}, "OpenCL could not build a program for '", device.name, "' (error ", code, "):\n",
              log.substr(0, kLongestLog).c_str());
}

}  // namespace

DeviceProgram::DeviceProgram(const Queue& queue, const std::string& source, size_t kernel_count)
    : context_(queue.context()), program_(build(context_, device_at(queue.device()), source)), device_(queue.device()) {
    while (kernels_.size() < kernel_count) {
        cl::Code code = 0;
        const cl::Handle kernel = cl::api().CreateKernel(program_, concat("k", kernels_.size()).c_str(), &code);
        if (code != 0) release();
        cl::check(code, "make a kernel");
        kernels_.push_back(kernel);
    }
}

DeviceProgram::~DeviceProgram() {
    if (cl::is_usable()) release();
}

void DeviceProgram::release() {
    for (const cl::Handle kernel : kernels_) cl::api().ReleaseKernel(kernel);
    cl::api().ReleaseProgram(program_);
}

void DeviceProgram::launch(Queue& queue, size_t kernel, const Grid& grid, const std::vector<cl::Handle>& memories,
                           const void* words, size_t bytes) {
    const cl::Api& api = cl::api();
    const size_t whole[] = {grid.columns * grid.threads, grid.rows}, group[] = {grid.threads, 1};
    const std::lock_guard<std::mutex> lock(mutex_);
    uint32_t place = 0;
    for (const cl::Handle& memory : memories)
        cl::check(api.SetKernelArg(kernels_[kernel], place++, sizeof memory, &memory), "pass memory to a kernel");
    cl::check(api.SetKernelArg(kernels_[kernel], place, bytes, words), "pass numbers to a kernel");
    cl::check(api.EnqueueNDRangeKernel(queue.handle(), kernels_[kernel], 2, nullptr, whole, group, 0, nullptr, nullptr),
              "start a kernel");
}

}  // namespace mh::runtime
