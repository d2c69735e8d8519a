// An OpenCL that passes its work to the real one, but has the faults and limits that a test asks for.
#include "mock.hpp"

#include <dlfcn.h>

#include <cstring>
#include <tuple>

#include "runtime/opencl_api.hpp"

using namespace mh::runtime::cl;

namespace {

constexpr uint32_t kKernelLocalMemSize = 0x11B2;
constexpr Code kInvalidArgSize = -51;

struct MadeUp {
    const char* name;
    uint64_t type;
    uint32_t shares_memory;
};
MadeUp made_up[] = {{"Slow CPU", kDeviceTypeCpu, 1},
                    {"Odd Accelerator", 1 << 3, 0},
                    {"Small GPU", kDeviceTypeGpu, 1},
                    {"Big GPU", kDeviceTypeGpu, 0}};

void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
#define REAL(name) reinterpret_cast<decltype(Api::name)>(dlsym(loader, "cl" #name))

template <typename T>
Code answer(T value, void* to) {
    std::memcpy(to, static_cast<const void*>(&value), sizeof value);
    return 0;
}

Code answer_text(const std::string& text, void* to) {
    std::memcpy(to, text.c_str(), text.size() + 1);
    return 0;
}

Code list_two(MadeUp* first, int step, Handle* to, uint32_t* count) {
    if (to) std::tie(to[0], to[1]) = std::pair(first, first + step);
    return answer<uint32_t>(2, count);
}

Handle refuse(Code reason, Code* code) {
    if (code) *code = reason;
    return nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

mh::test::Mock mock;

Code clGetPlatformIDs(uint32_t most, Handle* platforms, uint32_t* count) {
    if (mock.failing == __func__) return mock.code;
    if (mock.has_made_up_devices) return list_two(made_up, 2, platforms, count);
    return REAL(GetPlatformIDs)(most, platforms, count);
}

Code clGetDeviceIDs(Handle platform, uint64_t type, uint32_t most, Handle* devices, uint32_t* count) {
    if (mock.failing == __func__) return mock.code;
    if (mock.has_made_up_devices) return list_two(static_cast<MadeUp*>(platform), 1, devices, count);
    return REAL(GetDeviceIDs)(platform, type, most, devices, count);
}

Code clGetPlatformInfo(Handle platform, uint32_t name, size_t size, void* value, size_t* needed) {
    if (mock.has_made_up_devices) return answer_text(platform == made_up ? "First" : "Second", value);
    return REAL(GetPlatformInfo)(platform, name, size, value, needed);
}

Code clGetDeviceInfo(Handle device, uint32_t name, size_t size, void* value, size_t* needed) {
    if (mock.has_made_up_devices) {
        const MadeUp& own = *static_cast<MadeUp*>(device);
        if (name == kDeviceName) return answer_text(own.name, value);
        if (name == kDeviceHostUnifiedMemory) return answer(own.shares_memory, value);
        return answer<uint64_t>(name == kDeviceType ? own.type : 1 << 15, value);
    }
    if (name == kDeviceMaxWorkGroupSize && mock.threads) return answer(mock.threads, value);
    if (name == kDeviceLocalMemSize && mock.local_bytes) return answer(mock.local_bytes, value);
    if (name == kDeviceMaxParameterSize && mock.parameter_bytes) return answer(mock.parameter_bytes, value);
    if (name == kDeviceDoubleFpConfig && mock.lacks_doubles) return answer<uint64_t>(0, value);
    if (name == kDriverVersion && !mock.driver.empty()) return answer_text(mock.driver, value);
    return REAL(GetDeviceInfo)(device, name, size, value, needed);
}

Handle clCreateContext(const intptr_t* options, uint32_t count, const Handle* ids, void* call, void* data, Code* code) {
    if (mock.failing == __func__) return refuse(mock.code, code);
    if (mock.has_made_up_devices)
        return refuse(mock.kNoContext - static_cast<Code>(static_cast<MadeUp*>(ids[0]) - made_up), code);
    return REAL(CreateContext)(options, count, ids, call, data, code);
}

Handle clCreateBuffer(Handle context, uint64_t flags, size_t size, void* host, Code* code) {
    return mock.failing == __func__ ? refuse(mock.code, code) : REAL(CreateBuffer)(context, flags, size, host, code);
}

Handle clCreateProgramWithSource(Handle context, uint32_t, const char** sources, const size_t*, Code* code) {
    ++mock.sources;
    // Without doubles, the type may not be left after the preprocessor.
    const char* no_doubles = "#undef cl_khr_fp64\n#define double no_doubles\n#undef as_double\n";
    const char* parts[] = {mock.lacks_doubles ? no_doubles : "\n", sources[0], "\n", mock.source.c_str()};
    return REAL(CreateProgramWithSource)(context, mock.source.empty() ? 2 : 4, parts, nullptr, code);
}

Handle clCreateProgramWithBinary(Handle context, uint32_t count, const Handle* ids, const size_t* sizes,
                                 const char** binaries, Code* codes, Code* code) {
    ++mock.binaries_loaded;
    if (mock.failing == __func__) return refuse(mock.code, code);
    return REAL(CreateProgramWithBinary)(context, count, ids, sizes, binaries, codes, code);
}

Code clGetProgramInfo(Handle program, uint32_t name, size_t size, void* value, size_t* needed) {
    if (name == kProgramBinarySizes) ++mock.binaries_given;
    return REAL(GetProgramInfo)(program, name, size, value, needed);
}

Handle clCreateKernel(Handle program, const char* name, Code* code) {
    return mock.failing == __func__ ? refuse(mock.code, code) : REAL(CreateKernel)(program, name, code);
}

Code clGetKernelWorkGroupInfo(Handle kernel, Handle device, uint32_t name, size_t size, void* value, size_t* needed) {
    if (name == kKernelWorkGroupSize && mock.kernel_threads) return answer(mock.kernel_threads, value);
    return REAL(GetKernelWorkGroupInfo)(kernel, device, name, size, value, needed);
}

Code clSetKernelArg(Handle kernel, uint32_t place, size_t size, const void* value) {
    // The earlier ones are all pointers.
    if (mock.parameter_bytes && place * sizeof(Handle) + size > mock.parameter_bytes) return kInvalidArgSize;
    return REAL(SetKernelArg)(kernel, place, size, value);
}

Code clEnqueueNDRangeKernel(Handle queue, Handle kernel, uint32_t dimensions, const size_t* offset, const size_t* whole,
                            const size_t* group, uint32_t count, const Handle* events, Handle* event) {
    if (mock.failing == __func__) return mock.code;
    for (const size_t most : {mock.threads, mock.kernel_threads}) {
        if (most && group[0] * group[1] > most) return kInvalidWorkGroupSize;
    }
    uint64_t local_bytes = 0;
    REAL(GetKernelWorkGroupInfo)(kernel, nullptr, kKernelLocalMemSize, sizeof local_bytes, &local_bytes, nullptr);
    if (mock.local_bytes && local_bytes > mock.local_bytes) return kOutOfResources;
    ++mock.launches;
    return REAL(EnqueueNDRangeKernel)(queue, kernel, dimensions, offset, whole, group, count, events, event);
}

Code clEnqueueWriteBuffer(Handle queue, Handle memory, uint32_t waits, size_t offset, size_t size, const void* from,
                          uint32_t count, const Handle* events, Handle* event) {
    if (mock.failing == __func__) return mock.code;
    return REAL(EnqueueWriteBuffer)(queue, memory, waits, offset, size, from, count, events, event);
}

Code clEnqueueReadBuffer(Handle queue, Handle memory, uint32_t waits, size_t offset, size_t size, void* to,
                         uint32_t count, const Handle* events, Handle* event) {
    if (mock.failing == __func__) return mock.code;
    return REAL(EnqueueReadBuffer)(queue, memory, waits, offset, size, to, count, events, event);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
