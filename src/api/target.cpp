#include "minihalide/target.hpp"

#include <algorithm>

#include "api/types.hpp"
#include "runtime/devices.hpp"
#include "runtime/target.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

static_assert(Target::FeatureEnd <= 128);

bool has_avx512(const Target& target) {
    for (int feature = Target::AVX512; feature <= Target::AVX512_Zen5; ++feature) {
        if (target.has_feature(static_cast<Target::Feature>(feature))) return true;
    }
    return false;
}

struct Device {
    DeviceAPI api;
    Target::Feature feature;
};
constexpr Device kDevices[] = {{DeviceAPI::CUDA, Target::CUDA},     {DeviceAPI::D3D12Compute, Target::D3D12Compute},
                               {DeviceAPI::Hexagon, Target::HVX},   {DeviceAPI::HexagonDma, Target::HexagonDma},
                               {DeviceAPI::Metal, Target::Metal},   {DeviceAPI::OpenCL, Target::OpenCL},
                               {DeviceAPI::Vulkan, Target::Vulkan}, {DeviceAPI::WebGPU, Target::WebGPU}};

}  // namespace

Target::Target(OS os, Arch arch, int bits, const std::vector<Feature>& features) : os(os), arch(arch), bits(bits) {
    set_features(features);
}

runtime::Target Target::resolved() const {
    const runtime::Target best = is_named_
                                     ? runtime::Target{static_cast<runtime::Backend>(backend_), features_, device_}
                                     : runtime::default_target();
    if (has_feature(OpenCL) && best.backend != runtime::Backend::OpenCl)
        return {runtime::Backend::OpenCl, runtime::kOnlyAsScheduled};
    if (is_named_) return best;
    const bool is_wide = best.backend == runtime::Backend::Avx2 || best.backend == runtime::Backend::Avx512;
    if (arch != X86 || !is_wide || has_avx512(*this)) return best;
    return {has_feature(SSE41) && !has_feature(AVX2) ? runtime::Backend::Sse4 : runtime::Backend::Avx2,
            best.features & ~(runtime::kVbmi | runtime::kVnni)};
}

std::vector<DeviceInfo> opencl_devices() {
    std::vector<DeviceInfo> devices;
    for (int i = 0; i < runtime::device_count(); ++i) {
        const runtime::Device& device = runtime::device_at(i);
        devices.push_back({device.name, device.platform, device.is_gpu, device.has_doubles, device.memory_bytes});
    }
    return devices;
}

bool Target::features_any_of(const std::vector<Feature>& features) const {
    return std::any_of(features.begin(), features.end(), [&](Feature feature) { return has_feature(feature); });
}

bool Target::features_all_of(const std::vector<Feature>& features) const {
    return std::all_of(features.begin(), features.end(), [&](Feature feature) { return has_feature(feature); });
}

void Target::set_feature(Feature feature, bool value) {
    if (feature < FeatureEnd && has_feature(feature) != value) flags_[feature / 64] ^= uint64_t{1} << feature % 64;
}

void Target::set_features(const std::vector<Feature>& features, bool value) {
    for (const Feature feature : features) set_feature(feature, value);
}

Target Target::with_feature(Feature feature) const {
    Target result = *this;
    result.set_feature(feature);
    return result;
}

Target Target::without_feature(Feature feature) const {
    Target result = *this;
    result.set_feature(feature, false);
    return result;
}

bool Target::supports_device_api(DeviceAPI device) const {
    for (const Device& row : kDevices) {
        if (row.api == device) return has_feature(row.feature);
    }
    return device != DeviceAPI::Default_GPU || has_gpu_feature();
}

DeviceAPI Target::get_required_device_api() const {
    for (const Device& row : kDevices) {
        if (has_feature(row.feature)) return row.api;
    }
    return DeviceAPI::None;
}

int Target::get_cuda_capability_lower_bound() const {
    if (!has_feature(CUDA)) return -1;
    int feature = CUDACapability30;
    for (const int version : {30, 32, 35, 50, 61, 70, 75, 80, 86}) {
        if (has_feature(static_cast<Feature>(feature++))) return version;
    }
    return 20;
}

int Target::natural_vector_size(Type type) const {
    api::require_valid(type.element_of(), {});
    if (arch == ArchUnknown) return get_target_from_environment({}).natural_vector_size(type);
    int bytes = 16;
    if (arch == X86 && has_avx512(*this)) {
        const bool has_short_lanes =
            features_any_of({AVX512_Skylake, AVX512_Cannonlake, AVX512_SapphireRapids, AVX512_Zen4, AVX512_Zen5});
        bytes = has_short_lanes || type.is_float() ? 64 : 32;
    } else if (arch == X86 && (has_feature(AVX2) || (has_feature(AVX) && type.is_float()))) {
        bytes = 32;
    } else if (arch == Hexagon) {
        bytes = has_feature(HVX_64) ? 64 : 128;
    } else if (vector_bits != 0 && features_any_of({SVE, SVE2, RVV})) {
        bytes = vector_bits / 8;
    }
    return bytes / type.bytes();
}

}  // namespace mh
