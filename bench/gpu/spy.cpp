#include "bench/gpu/spy.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>

#include <cstdlib>
#include <cstring>
#include <memory>

namespace bench {
namespace {

thread_local Traffic* watched = nullptr;

// The outermost function of OpenCV on the stack.
std::string caller() {
    void* frames[64];
    for (int i = backtrace(frames, 64); i-- > 0;) {
        Dl_info place;
        if (!dladdr(frames[i], &place) || !place.dli_sname || !std::strstr(place.dli_fname, "libopencv_")) continue;
        char* signature = abi::__cxa_demangle(place.dli_sname, nullptr, nullptr, nullptr);
        const std::string name = signature ? signature : place.dli_sname;
        std::free(signature);
        return name.substr(0, name.find('('));
    }
    return "a call";
}

void count(size_t bytes) {
    if (watched) watched->moved[caller()] += bytes;
}

size_t volume(const size_t* region) { return region[0] * region[1] * region[2]; }

}  // namespace

Traffic watch(const std::function<void()>& work) {
    Traffic traffic;
    watched = &traffic;
    const std::unique_ptr<Traffic, void (*)(Traffic*)> stop(watched, [](Traffic*) { watched = nullptr; });
    work();
    return traffic;
}

}  // namespace bench

// Defines an enqueueing function, which does `action` and then calls the real one.
#define SPY(name, action, parameters, ...) SPY_WITH_RESULT(cl_int, name, action, parameters, __VA_ARGS__)
#define SPY_WITH_RESULT(Result, name, action, parameters, ...)                               \
    Result name parameters {                                                                 \
        static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
        action;                                                                              \
        return real(__VA_ARGS__);                                                            \
    }
#define EVENTS cl_uint count, const cl_event *waits, cl_event *event
#define BUFFER cl_command_queue queue, cl_mem buffer, cl_bool blocks
#define SPY_ON_SPAN(name, Pointer)                                                                                   \
    SPY(name, bench::count(size), (BUFFER, size_t offset, size_t size, Pointer host, EVENTS), queue, buffer, blocks, \
        offset, size, host, count, waits, event)
#define SPY_ON_RECTANGLE(name, Pointer)                                                                           \
    SPY(name, bench::count(bench::volume(region)),                                                                \
        (BUFFER, const size_t* origin, const size_t* host_origin, const size_t* region, size_t row, size_t slice, \
         size_t host_row, size_t host_slice, Pointer host, EVENTS),                                               \
        queue, buffer, blocks, origin, host_origin, region, row, slice, host_row, host_slice, host, count, waits, \
        event)

SPY_ON_SPAN(clEnqueueReadBuffer, void*)
SPY_ON_SPAN(clEnqueueWriteBuffer, const void*)
SPY_ON_RECTANGLE(clEnqueueReadBufferRect, void*)
SPY_ON_RECTANGLE(clEnqueueWriteBufferRect, const void*)
SPY_WITH_RESULT(void*, clEnqueueMapBuffer, bench::count(size),
                (BUFFER, cl_map_flags flags, size_t offset, size_t size, EVENTS, cl_int* status), queue, buffer, blocks,
                flags, offset, size, count, waits, event, status)
SPY(clEnqueueNDRangeKernel, if (bench::watched)++ bench::watched->launches,
    (cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset, const size_t* global,
     const size_t* local, EVENTS),
    queue, kernel, rank, offset, global, local, count, waits, event)
