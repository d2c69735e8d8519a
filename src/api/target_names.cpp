// Targets as text, and the Targets of this machine and its environment.
#include <algorithm>
#include <cstdlib>

#include "minihalide/target.hpp"
#include "runtime/cpu.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

// Each lists an enumeration in order.
constexpr char kSystems[] = "os_unknown-linux-windows-osx-android-ios-qurt-noos-fuchsia-wasmrt";
constexpr char kArchitectures[] = "arch_unknown-x86-arm-hexagon-powerpc-wasm-riscv";
constexpr char kFeatures[] =
    "jit-debug-enable_backtraces-no_asserts-no_bounds_query-no_runtime-user_context-c_plus_plus_name_mangling-"
    "large_buffers-strict_float-check_unsafe_promises-fuzz_float_stores-soft_float_abi-profile-profile_by_timer-"
    "trace_loads-trace_stores-trace_realizations-trace_pipeline-asan-msan-tsan-sanitizer_coverage-"
    "embed_bitcode-enable_llvm_loop_opt-llvm_large_code_model-semihosting-simulator-"
    "sse41-avx-avx2-avxvnni-fma-fma4-f16c-avx10_1-x86apx-"
    "avx512-avx512_knl-avx512_skylake-avx512_cannonlake-avx512_sapphirerapids-avx512_zen4-avx512_zen5-"
    "armv7s-no_neon-sve-sve2-arm_dot_prod-arm_fp16-"
    "armv8a-armv81a-armv82a-armv83a-armv84a-armv85a-armv86a-armv87a-armv88a-armv89a-"
    "vsx-power_arch_2_07-rvv-wasm_mvponly-wasm_simd128-wasm_threads-wasm_bulk_memory-"
    "hvx_64-hvx-hvx_v62-hvx_v65-hvx_v66-hvx_v68-hexagon_dma-"
    "cuda-cuda_capability_30-cuda_capability_32-cuda_capability_35-cuda_capability_50-cuda_capability_61-"
    "cuda_capability_70-cuda_capability_75-cuda_capability_80-cuda_capability_86-"
    "opencl-cl_doubles-cl_half-cl_atomics64-egl-metal-d3d12compute-webgpu-spirv-"
    "vulkan-vk_int8-vk_int16-vk_int64-vk_float16-vk_float64-vk_v10-vk_v12-vk_v13";
constexpr char kVectorBits[] = "vector_bits_";

std::vector<std::string> words_of(const std::string& text) {
    std::vector<std::string> words(1);
    for (const char letter : text) letter == '-' ? void(words.emplace_back()) : words.back().push_back(letter);
    return words;
}

/// The place of a word in a list, or -1.
int place_in(const char* list, const std::string& word) {
    const std::vector<std::string> words = words_of(list);
    const auto found = std::find(words.begin(), words.end(), word);
    return found == words.end() ? -1 : static_cast<int>(found - words.begin());
}

/// This machine, with the instructions that a back end uses.
Target describe(const runtime::Target& own) {
    const runtime::Backend backend = own.backend;
#if defined(__APPLE__)
    constexpr Target::OS kSystem = Target::OSX;
#elif defined(_WIN32)
    constexpr Target::OS kSystem = Target::Windows;
#else
    constexpr Target::OS kSystem = Target::Linux;
#endif
#if defined(__aarch64__)
    constexpr Target::Arch kArchitecture = Target::ARM;
#else
    constexpr Target::Arch kArchitecture = Target::X86;
#endif
    Target target(kSystem, kArchitecture, 8 * sizeof(void*));
    target.set_feature(Target::SSE41, backend >= runtime::Backend::Sse4);
    target.set_features({Target::AVX, Target::AVX2, Target::FMA, Target::F16C}, backend >= runtime::Backend::Avx2);
    target.set_features({Target::AVX512, Target::AVX512_Skylake}, backend >= runtime::Backend::Avx512);
    target.set_feature(Target::ARMDotProd, own.has(runtime::kDotProduct));
    target.set_feature(Target::AVXVNNI, own.has(runtime::kVnni));
    return target;
}

Target from_environment(const char* variable, SourceLocation where) {
    const char* own = std::getenv("MH_TARGET");
    const char* name = std::getenv(variable);
    try {
        if (own && *own) return Target(runtime::name_of(runtime::default_target()), {});
    } catch (const Error& error) {
        fail(where, error.what());
    }
    return name && *name ? Target(name, where) : get_host_target();
}

}  // namespace

Target::Target(const std::string& name, SourceLocation where) {
    const std::vector<std::string> words = words_of(name.empty() ? "host" : name);
    const std::string& first = words[0];
    const bool is_description = first == "host" || place_in("0-32-64", first) >= 0 ||
                                place_in(kArchitectures, first) >= 0 || place_in(kSystems, first) >= 0;
    try {
        is_description ? parse_description(words) : parse_back_end(words);
    } catch (const Error& error) {
        fail(where, error.what());
    }
}

void Target::parse_back_end(const std::vector<std::string>& words) {
    std::string own_words = words[0];
    std::vector<Feature> features;
    for (size_t i = 1; i < words.size(); ++i) {
        features.push_back(feature_from_name(words[i]));
        if (features.back() == FeatureEnd) own_words += "-" + words[i];
    }
    const runtime::Target target = runtime::parse_target(own_words);
    *this = describe(runtime::host_target(target));
    set_feature(OpenCL, target.backend == runtime::Backend::OpenCl);
    set_features(features);
    is_named_ = true;
    backend_ = static_cast<uint8_t>(target.backend);
    features_ = target.features;
    device_ = target.device;
}

void Target::parse_description(const std::vector<std::string>& words) {
    const bool is_host = words[0] == "host";
    *this = get_host_target();
    if (!is_host) flags_[0] = flags_[1] = 0;
    int architectures = 0, widths = 0, systems = 0;
    for (size_t i = is_host ? 1 : 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        if (place_in("0-32-64", word) >= 0) {
            bits = std::stoi(word);
            ++widths;
        } else if (const int architecture = place_in(kArchitectures, word); architecture >= 0) {
            arch = static_cast<Arch>(architecture);
            ++architectures;
        } else if (const int system = place_in(kSystems, word); system >= 0) {
            os = static_cast<OS>(system);
            ++systems;
        } else if (word == "trace_all") {
            set_features({TraceLoads, TraceStores, TraceRealizations});
        } else if (word.rfind(kVectorBits, 0) == 0) {
            vector_bits = static_cast<int>(std::strtol(word.c_str() + sizeof kVectorBits - 1, nullptr, 10));
        } else if (feature_from_name(word) != FeatureEnd) {
            set_feature(feature_from_name(word));
        } else {
            fail({}, "unknown target feature '", word, "'. Use Halide's names, as in 'host-strict_float'.");
        }
    }
    const bool has_features = (flags_[0] | flags_[1]) != 0;
    if (std::max({architectures, widths, systems}) > 1 ||
        (bits == 0 && (arch != ArchUnknown || os != OSUnknown || has_features))) {
        fail({}, "a target has one architecture, one width of 32 or 64 and one system, as in 'x86-64-linux'.");
    }
}

bool Target::validate_target_string(const std::string& name) {
    try {
        return !Target(name).has_unknowns();
    } catch (const Error&) {
        return false;
    }
}

std::string Target::to_string() const {
    const runtime::Target own{static_cast<runtime::Backend>(backend_), features_, device_};
    std::string name = is_named_ ? runtime::name_of(own)
                                 : concat(words_of(kArchitectures)[arch], "-", bits, "-", words_of(kSystems)[os]);
    Target listed = *this;
    const Target implied = is_named_ ? describe(runtime::host_target(own)) : Target();
    if (own.backend == runtime::Backend::OpenCl) listed.set_feature(OpenCL, false);
    std::vector<std::string> words = words_of(kFeatures);
    if (!is_named_ && features_all_of({TraceLoads, TraceStores, TraceRealizations})) {
        listed.set_features({TraceStores, TraceRealizations}, false);
        words[TraceLoads] = "trace_all";
    }
    std::vector<const std::string*> sorted;
    for (int i = 0; i < FeatureEnd; ++i) {
        if (!listed.has_feature(static_cast<Feature>(i)) || implied.has_feature(static_cast<Feature>(i))) continue;
        const auto is_later = [&](const std::string* word) { return *word > words[i]; };
        sorted.insert(std::find_if(sorted.begin(), sorted.end(), is_later), &words[i]);
    }
    for (const std::string* word : sorted) name += "-" + *word;
    return vector_bits == 0 ? name : concat(name, "-", kVectorBits, vector_bits);
}

std::string Target::feature_to_name(Feature feature) {
    return feature < FeatureEnd ? words_of(kFeatures)[feature] : "";
}

Target::Feature Target::feature_from_name(const std::string& name) {
    const int place = name == "hvx_128" ? HVX_128 : place_in(kFeatures, name);
    return place < 0 ? FeatureEnd : static_cast<Feature>(place);
}

Target get_host_target() { return describe(runtime::best_target()); }

Target get_target_from_environment(SourceLocation where) { return from_environment("HL_TARGET", where); }

Target get_jit_target_from_environment(SourceLocation where) {
    return from_environment("HL_JIT_TARGET", where).with_feature(Target::JIT);
}

}  // namespace mh
