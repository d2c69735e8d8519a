#include "runtime/device_program.hpp"

#include <algorithm>

#include "runtime/binary_cache.hpp"
#include "support/error.hpp"

namespace mh::runtime {
namespace {

constexpr size_t kLongestLog = 2000, kMostInContext = 64;

cl::Handle from_source(cl::Handle context, const Device& device, const std::string& source, const char* options) {
    const cl::Api& api = cl::api();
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
    fail_call({}, "OpenCL could not build a program for '", device.name, "' (error ", code,
              "). Use another device, or a CPU target. The driver says:\n", log.substr(0, kLongestLog).c_str());
}

// Null if the driver will not have it.
cl::Handle from_binary(cl::Handle context, const Device& device, const std::string& binary, const char* options) {
    const cl::Api& api = cl::api();
    const char* bytes = binary.data();
    const size_t size = binary.size();
    const cl::Handle program = api.CreateProgramWithBinary(context, 1, &device.id, &size, &bytes, nullptr, nullptr);
    if (!program || api.BuildProgram(program, 1, &device.id, options, nullptr, nullptr) == 0) return program;
    api.ReleaseProgram(program);
    return nullptr;
}

// Empty if the driver gives none. A program has a place for one on each device of its context.
std::string binary_of(cl::Handle program, const Device& device) {
    const cl::Api& api = cl::api();
    cl::Handle ids[kMostInContext] = {};
    size_t sizes[kMostInContext] = {}, bytes = 0;
    char* places[kMostInContext] = {};
    api.GetProgramInfo(program, cl::kProgramDevices, sizeof ids, ids, &bytes);
    const size_t own = std::find(ids, ids + kMostInContext, device.id) - ids;
    if (own == kMostInContext || api.GetProgramInfo(program, cl::kProgramBinarySizes, bytes, sizes, nullptr) != 0)
        return {};
    std::string binary(sizes[own], '\0');
    places[own] = binary.data();
    if (api.GetProgramInfo(program, cl::kProgramBinaries, bytes, places, nullptr) != 0) binary.clear();
    return binary;
}

cl::Handle build(cl::Handle context, const Device& device, const std::string& source) {
    const char* options = device.divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    const CachedBinary cached(concat(device.identity, "\n", options, "\n", source));
    const std::string binary = cached.load();
    if (const cl::Handle program = binary.empty() ? nullptr : from_binary(context, device, binary, options))
        return program;
    const cl::Handle program = from_source(context, device, source, options);
    // To give a binary, PoCL compiles every kernel a second time.
    if (cached.is_usable()) cached.store(binary_of(program, device));
    return program;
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
    Queue::finish_all_when_thread_ends();
    const cl::Code code =
        api.EnqueueNDRangeKernel(queue.handle(), kernels_[kernel], 2, nullptr, whole, group, 0, nullptr, nullptr);
    // A kernel's own limit is asked for only now, since some drivers give one far below what they run.
    size_t most = grid.threads;
    if (code == cl::kInvalidWorkGroupSize || code == cl::kOutOfResources) {
        api.GetKernelWorkGroupInfo(kernels_[kernel], device_at(device_).id, cl::kKernelWorkGroupSize, sizeof most,
                                   &most, nullptr);
    }
    if (most < grid.threads) {
        fail_call({}, "OpenCL could not start a kernel with ", grid.threads, " threads to a block (error ", code,
                  "): the device allows this one ", most, ". Run with MH_OPENCL_THREADS=", most, ".");
    }
    cl::check(code, "start a kernel");
}

}  // namespace mh::runtime
