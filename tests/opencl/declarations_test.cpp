// The runtime declares its own part of OpenCL. This compares it with Khronos's header.
#include <gtest/gtest.h>

#include "runtime/opencl_api.hpp"

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace mh::runtime::cl {
namespace {

/// As a call passes it: a pointer to an object, a callback or bytes is any such pointer.
template <typename T>
std::string passed() {
    using Target = std::remove_pointer_t<T>;
    if constexpr (std::is_integral_v<T>) {
        return sizeof(T) == 1 ? "" : (std::is_signed_v<T> ? "i" : "u") + std::to_string(sizeof(T));
    } else if constexpr (std::is_pointer_v<T>) {
        return (std::is_const_v<Target> ? "const " : "") + passed<std::remove_const_t<Target>>() + "*";
    } else {
        return "";
    }
}

template <typename Result, typename... Parameters>
std::vector<std::string> signature(Result (*)(Parameters...)) {
    return {passed<Result>(), passed<Parameters>()...};
}

TEST(Declarations, HaveOpenClsSignatures) {
#define MH_FUNCTION(name, ...) EXPECT_EQ(signature(Api().name), signature(decltype (&cl##name)()));
    MH_OPENCL_FUNCTIONS(MH_FUNCTION)
#undef MH_FUNCTION
}

TEST(Declarations, HaveOpenClsConstants) {
    const std::pair<int64_t, int64_t> pairs[] = {
        {kPlatformName, CL_PLATFORM_NAME},
        {kDeviceType, CL_DEVICE_TYPE},
        {kDeviceMaxWorkGroupSize, CL_DEVICE_MAX_WORK_GROUP_SIZE},
        {kDeviceMaxWorkItemSizes, CL_DEVICE_MAX_WORK_ITEM_SIZES},
        {kDeviceMaxMemAllocSize, CL_DEVICE_MAX_MEM_ALLOC_SIZE},
        {kDeviceMaxParameterSize, CL_DEVICE_MAX_PARAMETER_SIZE},
        {kDeviceSingleFpConfig, CL_DEVICE_SINGLE_FP_CONFIG},
        {kDeviceGlobalMemSize, CL_DEVICE_GLOBAL_MEM_SIZE},
        {kDeviceLocalMemSize, CL_DEVICE_LOCAL_MEM_SIZE},
        {kDeviceName, CL_DEVICE_NAME},
        {kDriverVersion, CL_DRIVER_VERSION},
        {kDeviceVersion, CL_DEVICE_VERSION},
        {kDeviceDoubleFpConfig, CL_DEVICE_DOUBLE_FP_CONFIG},
        {kDeviceHostUnifiedMemory, CL_DEVICE_HOST_UNIFIED_MEMORY},
        {kQueueContext, CL_QUEUE_CONTEXT},
        {kQueueDevice, CL_QUEUE_DEVICE},
        {kQueueProperties, CL_QUEUE_PROPERTIES},
        {kMemSize, CL_MEM_SIZE},
        {kMemContext, CL_MEM_CONTEXT},
        {kProgramDevices, CL_PROGRAM_DEVICES},
        {kProgramBinarySizes, CL_PROGRAM_BINARY_SIZES},
        {kProgramBinaries, CL_PROGRAM_BINARIES},
        {kProgramBuildLog, CL_PROGRAM_BUILD_LOG},
        {kKernelWorkGroupSize, CL_KERNEL_WORK_GROUP_SIZE},
        {kDeviceTypeCpu, CL_DEVICE_TYPE_CPU},
        {kDeviceTypeGpu, CL_DEVICE_TYPE_GPU},
        {kDeviceTypeAll, CL_DEVICE_TYPE_ALL},
        {kFpCorrectlyRoundedDivideSqrt, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
        {kQueueOutOfOrder, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
        {kMemReadWrite, CL_MEM_READ_WRITE},
        {kMapReadAndWrite, CL_MAP_READ | CL_MAP_WRITE},
        {kMemObjectAllocationFailure, CL_MEM_OBJECT_ALLOCATION_FAILURE},
        {kOutOfResources, CL_OUT_OF_RESOURCES},
        {kOutOfHostMemory, CL_OUT_OF_HOST_MEMORY},
        {kInvalidBufferSize, CL_INVALID_BUFFER_SIZE},
        {kInvalidWorkGroupSize, CL_INVALID_WORK_GROUP_SIZE},
    };
    for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

}  // namespace
}  // namespace mh::runtime::cl
#else
TEST(Declarations, AreOpenCls) { GTEST_SKIP() << "<CL/cl.h> is not installed (Debian: opencl-c-headers)"; }
#endif
