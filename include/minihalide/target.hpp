// What to compile for.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "minihalide/type.hpp"

namespace mh {

namespace runtime {
struct Target;
}

/// Where Halide can run a loop. A GPU's loop runs on OpenCL if the target has that, and else on the CPU.
enum class DeviceAPI : uint8_t {
    None,
    Host,
    Default_GPU,
    CUDA,
    OpenCL,
    Metal,
    Hexagon,
    HexagonDma,
    D3D12Compute,
    Vulkan,
    WebGPU
};

/// One of our back ends by name, or a machine as Halide describes it. A description steers the schedules that ask
/// about it, but code runs here: on this CPU, with AVX2 for an x86 without AVX-512, or on a device if it has OpenCL.
class MH_API Target {
public:
    enum OS { OSUnknown, Linux, Windows, OSX, Android, IOS, QuRT, NoOS, Fuchsia, WebAssemblyRuntime };
    enum Arch { ArchUnknown, X86, ARM, Hexagon, POWERPC, WebAssembly, RISCV };
    // clang-format off
    enum Feature {
        JIT, Debug, EnableBacktraces, NoAsserts, NoBoundsQuery, NoRuntime, UserContext, CPlusPlusMangling, LargeBuffers,
        StrictFloat, CheckUnsafePromises, FuzzFloatStores, SoftFloatABI, Profile, ProfileByTimer,
        TraceLoads, TraceStores, TraceRealizations, TracePipeline, ASAN, MSAN, TSAN, SanitizerCoverage,
        EmbedBitcode, EnableLLVMLoopOpt, LLVMLargeCodeModel, Semihosting, Simulator,
        SSE41, AVX, AVX2, AVXVNNI, FMA, FMA4, F16C, AVX10_1, X86APX,
        AVX512, AVX512_KNL, AVX512_Skylake, AVX512_Cannonlake, AVX512_SapphireRapids, AVX512_Zen4, AVX512_Zen5,
        ARMv7s, NoNEON, SVE, SVE2, ARMDotProd, ARMFp16,
        ARMv8a, ARMv81a, ARMv82a, ARMv83a, ARMv84a, ARMv85a, ARMv86a, ARMv87a, ARMv88a, ARMv89a,
        VSX, POWER_ARCH_2_07, RVV, WasmMvpOnly, WasmSimd128, WasmThreads, WasmBulkMemory,
        HVX_64, HVX_128, HVX_v62, HVX_v65, HVX_v66, HVX_v68, HexagonDma,
        CUDA, CUDACapability30, CUDACapability32, CUDACapability35, CUDACapability50, CUDACapability61,
        CUDACapability70, CUDACapability75, CUDACapability80, CUDACapability86,
        OpenCL, CLDoubles, CLHalf, CLAtomics64, EGL, Metal, D3D12Compute, WebGPU, SPIRV,
        Vulkan, VulkanInt8, VulkanInt16, VulkanInt64, VulkanFloat16, VulkanFloat64, VulkanV10, VulkanV12, VulkanV13,
        FeatureEnd,
        HVX = HVX_128,
    };
    // clang-format on

    /// Whatever MH_TARGET names, or else the best that this CPU runs. It describes no machine.
    Target() = default;
    Target(OS os, Arch arch, int bits, const std::vector<Feature>& features = {});
    /// By a back end's name, such as "avx512", "avx2" or "opencl", or by one of Halide's, such as "host-cuda" or
    /// "x86-64-linux-sse41". Throws if it is unknown, or a back end that this CPU cannot run.
    explicit Target(const std::string& name, SourceLocation where = SourceLocation::here());
    /// Whether that would succeed.
    static bool validate_target_string(const std::string& name);
    /// A name that gives this Target again.
    std::string to_string() const;
    /// A feature's part of such a name, and the reverse, which gives FeatureEnd for any other word.
    static std::string feature_to_name(Feature feature);
    static Feature feature_from_name(const std::string& name);

    /// Reading and changing its features. Only StrictFloat changes a result: no product is fused with a sum.
    bool has_feature(Feature feature) const {
        return feature < FeatureEnd && (flags_[feature / 64] >> feature % 64 & 1);
    }
    bool features_any_of(const std::vector<Feature>& features) const;
    bool features_all_of(const std::vector<Feature>& features) const;
    void set_feature(Feature feature, bool value = true);
    void set_features(const std::vector<Feature>& features, bool value = true);
    Target with_feature(Feature feature) const;
    Target without_feature(Feature feature) const;

    /// What the machine that it describes has.
    bool has_unknowns() const { return os == OSUnknown || arch == ArchUnknown || bits == 0; }
    bool has_gpu_feature() const { return features_any_of({CUDA, OpenCL, Metal, D3D12Compute, Vulkan, WebGPU}); }
    bool has_large_buffers() const { return bits == 64 && has_feature(LargeBuffers); }
    int64_t maximum_buffer_size() const { return has_large_buffers() ? INT64_MAX : INT32_MAX; }
    bool supports_device_api(DeviceAPI device) const;
    DeviceAPI get_required_device_api() const;
    /// The major and minor version as one number, such as 61; -1 without CUDA.
    int get_cuda_capability_lower_bound() const;
    /// Whether code for it runs here, and with values of a type. The CPU stands in for every device.
    bool supported() const { return true; }
    bool supports_type(Type type, DeviceAPI = DeviceAPI::None) const { return type.bits() <= 64; }
    /// How many values of a type fill one vector register.
    int natural_vector_size(Type type) const;
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }

    /// Whether both have one name.
    bool operator==(const Target& other) const { return to_string() == other.to_string(); }
    bool operator!=(const Target& other) const { return !(*this == other); }

    /// The compiler's own form.
    runtime::Target resolved() const;

    OS os = OSUnknown;
    Arch arch = ArchUnknown;
    int bits = 0;
    /// The width of scalable vectors, or 0.
    int vector_bits = 0;

private:
    void parse_description(const std::vector<std::string>& words);
    void parse_back_end(const std::vector<std::string>& words);

    uint64_t flags_[2] = {};
    bool is_named_ = false;
    uint8_t backend_ = 0;
    int8_t device_ = -1;
    uint32_t features_ = 0;
};

/// An OpenCL device, which the target "opencl:N" picks by its place in the list.
struct DeviceInfo {
    std::string name, platform;
    bool is_gpu, has_doubles;
    int64_t memory_bytes;
};
/// GPUs first. The target "opencl" uses the first, unless MH_OPENCL_DEVICE names another. Empty without OpenCL.
MH_API std::vector<DeviceInfo> opencl_devices();

/// A description of this machine.
MH_API Target get_host_target();
/// The Target that MH_TARGET names, else HL_TARGET, else this machine.
MH_API Target get_target_from_environment(SourceLocation where = SourceLocation::here());
/// The same with HL_JIT_TARGET, and with the feature JIT.
MH_API Target get_jit_target_from_environment(SourceLocation where = SourceLocation::here());

/// Prints its name.
template <typename Char, typename Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const Target& target) {
    return stream << target.to_string();
}

}  // namespace mh
