// The part of OpenCL 1.2 that we call. It is loaded when first needed, so neither building nor starting needs it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mh::runtime::cl {

/// Every OpenCL object is a pointer.
using Handle = void*;
using Code = int32_t;

enum : uint32_t {
    kPlatformName = 0x0902,
    kDeviceType = 0x1000,
    kDeviceMaxWorkGroupSize = 0x1004,
    kDeviceMaxWorkItemSizes = 0x1005,
    kDeviceMaxMemAllocSize = 0x1010,
    kDeviceMaxParameterSize = 0x1017,
    kDeviceSingleFpConfig = 0x101B,
    kDeviceGlobalMemSize = 0x101F,
    kDeviceLocalMemSize = 0x1023,
    kDeviceName = 0x102B,
    kDriverVersion = 0x102D,
    kDeviceVersion = 0x102F,
    kDeviceDoubleFpConfig = 0x1032,
    kDeviceHostUnifiedMemory = 0x1035,
    kQueueContext = 0x1090,
    kQueueDevice = 0x1091,
    kQueueProperties = 0x1093,
    kMemSize = 0x1102,
    kMemContext = 0x1106,
    kProgramDevices = 0x1163,
    kProgramBinarySizes = 0x1165,
    kProgramBinaries = 0x1166,
    kProgramBuildLog = 0x1183,
    kKernelWorkGroupSize = 0x11B0,
};

constexpr uint64_t kDeviceTypeCpu = 1 << 1, kDeviceTypeGpu = 1 << 2, kDeviceTypeAll = 0xFFFFFFFF;
constexpr uint64_t kFpCorrectlyRoundedDivideSqrt = 1 << 7;
constexpr uint64_t kQueueOutOfOrder = 1, kMemReadWrite = 1, kMapReadAndWrite = 1 | 2;
constexpr Code kMemObjectAllocationFailure = -4, kOutOfResources = -5, kOutOfHostMemory = -6, kInvalidBufferSize = -61;
constexpr Code kInvalidWorkGroupSize = -54;

using GetInfo = Code(Handle object, uint32_t name, size_t size, void* value, size_t* needed);
using Count = Code(Handle object);

// clang-format off
#define MH_OPENCL_FUNCTIONS(X)                                                                                        \
    X(GetPlatformIDs, Code(uint32_t, Handle*, uint32_t*))                                                             \
    X(GetDeviceIDs, Code(Handle, uint64_t, uint32_t, Handle*, uint32_t*))                                             \
    X(GetPlatformInfo, GetInfo) X(GetDeviceInfo, GetInfo) X(GetCommandQueueInfo, GetInfo)                             \
    X(GetMemObjectInfo, GetInfo) X(GetProgramInfo, GetInfo)                                                           \
    X(GetKernelWorkGroupInfo, Code(Handle, Handle, uint32_t, size_t, void*, size_t*))                                 \
    X(GetProgramBuildInfo, Code(Handle, Handle, uint32_t, size_t, void*, size_t*))                                    \
    X(CreateContext, Handle(const intptr_t*, uint32_t, const Handle*, void*, void*, Code*))                           \
    X(CreateCommandQueue, Handle(Handle, Handle, uint64_t, Code*))                                                    \
    X(CreateBuffer, Handle(Handle, uint64_t, size_t, void*, Code*))                                                   \
    X(CreateProgramWithSource, Handle(Handle, uint32_t, const char**, const size_t*, Code*))                          \
    X(CreateProgramWithBinary, Handle(Handle, uint32_t, const Handle*, const size_t*, const char**, Code*, Code*))    \
    X(BuildProgram, Code(Handle, uint32_t, const Handle*, const char*, void*, void*))                                 \
    X(CreateKernel, Handle(Handle, const char*, Code*))                                                               \
    X(SetKernelArg, Code(Handle, uint32_t, size_t, const void*))                                                      \
    X(EnqueueNDRangeKernel, Code(Handle, Handle, uint32_t, const size_t*, const size_t*, const size_t*, uint32_t,     \
                                 const Handle*, Handle*))                                                             \
    X(EnqueueReadBuffer, Code(Handle, Handle, uint32_t, size_t, size_t, void*, uint32_t, const Handle*, Handle*))     \
    X(EnqueueWriteBuffer, Code(Handle, Handle, uint32_t, size_t, size_t, const void*, uint32_t, const Handle*,        \
                               Handle*))                                                                              \
    X(EnqueueCopyBuffer, Code(Handle, Handle, Handle, size_t, size_t, size_t, uint32_t, const Handle*, Handle*))      \
    X(EnqueueMapBuffer, void*(Handle, Handle, uint32_t, uint64_t, size_t, size_t, uint32_t, const Handle*, Handle*,   \
                              Code*))                                                                                 \
    X(EnqueueUnmapMemObject, Code(Handle, Handle, void*, uint32_t, const Handle*, Handle*))                           \
    X(Flush, Count) X(Finish, Count) X(RetainCommandQueue, Count) X(ReleaseCommandQueue, Count)                       \
    X(ReleaseContext, Count) X(ReleaseMemObject, Count) X(ReleaseProgram, Count) X(ReleaseKernel, Count)
// clang-format on

template <typename Signature>
using Pointer = Signature*;

/// Each is OpenCL's function of that name after "cl".
struct Api {
#define MH_FUNCTION(name, ...) Pointer<__VA_ARGS__> name;
    MH_OPENCL_FUNCTIONS(MH_FUNCTION)
#undef MH_FUNCTION
};

/// Null if OpenCL is not installed.
const Api* find_api();
/// Throws if it is not.
const Api& api();
/// Whether OpenCL's objects may be released. A driver's threads do not survive a fork, and it may end before we do.
bool is_usable();

/// Throws unless the code is success. `action` completes "OpenCL could not ...".
void check(Code code, const char* action);

}  // namespace mh::runtime::cl
