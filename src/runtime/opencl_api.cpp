#include "runtime/opencl_api.hpp"

#include <cstdlib>

#include "runtime/system.hpp"
#include "support/error.hpp"

namespace mh::runtime::cl {
namespace {

#if defined(__APPLE__)
constexpr const char* kLibrary = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#elif defined(_WIN32)
constexpr const char* kLibrary = "OpenCL.dll";
#else
constexpr const char* kLibrary = "libOpenCL.so.1";
#endif

// The process that loaded it, until that exits.
int owner = 0;

const char* library_name() {
    const char* chosen = std::getenv("MH_OPENCL_LIBRARY");
    return chosen && *chosen ? chosen : kLibrary;
}

const Api* load() {
    static constexpr const char* kNames[] = {
#define MH_FUNCTION(name, ...) "cl" #name,
        MH_OPENCL_FUNCTIONS(MH_FUNCTION)
#undef MH_FUNCTION
    };
    static union {
        Api api;
        void* addresses[sizeof(Api) / sizeof(void*)];
    } table;
    void* library = open_library(library_name());
    void** address = table.addresses;
    for (const char* name : kNames) {
        if (!library || !(*address++ = find_function(library, name))) return nullptr;
    }
    owner = process_id();
    // This loads the drivers, so that our handler runs before theirs.
    uint32_t platforms = 0;
    table.api.GetPlatformIDs(0, nullptr, &platforms);
    std::atexit([] { owner = 0; });
    return &table.api;
}

}  // namespace

const Api* find_api() {
    static const Api* const loaded = load();
    return loaded;
}

const Api& api() {
    if (!find_api()) {
        fail_call({}, "OpenCL is not installed: ", library_name(),
                  " cannot be loaded, or lacks OpenCL 1.2's functions.",
                  " Install it, name it in MH_OPENCL_LIBRARY, or use a CPU target.");
    }
    return *find_api();
}

bool is_usable() { return owner == process_id(); }

void check(Code code, const char* action) {
    if (code == 0) return;
    const bool is_full = code == kMemObjectAllocationFailure || code == kOutOfHostMemory || code == kInvalidBufferSize;
    fail_call({}, "OpenCL could not ", action,
              is_full                   ? ": the device is out of memory"
              : code == kOutOfResources ? ": the device is out of resources"
                                        : "",
              " (error ", code, "). Use ", is_full ? "smaller images" : "another device", ", or a CPU target.");
}

}  // namespace mh::runtime::cl
