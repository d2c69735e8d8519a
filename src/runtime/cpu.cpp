#include "runtime/cpu.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "support/bits.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#if defined(__linux__)
#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>
#endif

#include <atomic>

namespace mh::runtime {
namespace {

#if defined(__x86_64__)
Target detect_target() {
    struct Leaf {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        explicit Leaf(unsigned number) { __get_cpuid_count(number, 0, &eax, &ebx, &ecx, &edx); }
    };
    const auto all = [](unsigned word, unsigned bits) { return (word & bits) == bits; };
    const Leaf basic(1), extended(7), vendor(0x80000001);
    if (!all(basic.ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1)) return {};
    if (!all(basic.ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT | bit_F16C) ||
        !all(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2) || !all(vendor.ecx, bit_LZCNT)) {
        return {Backend::Sse4, 0};
    }

    constexpr unsigned kYmmState = 0x06, kZmmAndMaskState = 0xE0;
    unsigned saved_state = 0;
    __asm__("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");
    if (!all(saved_state, kYmmState)) return {Backend::Sse4, 0};
    if (!all(saved_state, kZmmAndMaskState) ||
        !all(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)) {
        return {Backend::Avx2, 0};
    }

    Target target{Backend::Avx512, 0};
    if (all(extended.ecx, bit_AVX512VBMI)) target.features |= kVbmi;
    if (all(extended.ecx, bit_AVX512VNNI)) target.features |= kVnni;
    return target;
}
#elif defined(__aarch64__) && defined(__linux__)
Target detect_target() { return {Backend::Neon, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? kDotProduct : 0U}; }
#elif defined(__aarch64__) && defined(__APPLE__)
// Every Mac with such a processor has them.
Target detect_target() { return {Backend::Neon, kDotProduct}; }
#else
Target detect_target() { return {}; }
#endif

/// The start of a small text file; empty if it cannot be read.
std::string read_text(const std::string& path) {
    std::string text;
    if (std::FILE* file = std::fopen(path.c_str(), "r")) {
        text.resize(8192);
        text.resize(std::fread(text.data(), 1, text.size(), file));
        std::fclose(file);
    }
    return text;
}

/// Reads "QUOTA PERIOD". No quota is written "max" or "-1", and gives 0.
int whole_cpus(const std::string& text) {
    char* rest = nullptr;
    const int64_t quota = std::strtoll(text.c_str(), &rest, 10), period = std::strtoll(rest, nullptr, 10);
    return quota > 0 && period > 0 ? static_cast<int>(std::min<int64_t>(ceil_div(quota, period), INT32_MAX)) : 0;
}

int tighter(int a, int b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

}  // namespace

Target best_target() {
    static const Target target = detect_target();
    return target;
}

int cgroup_cpu_limit(const std::string& membership, const std::string& mount) {
    int limit = 0;
    // Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
    for (size_t start = 0, end = 0; start < membership.size(); start = end + 1) {
        end = std::min(membership.find('\n', start), membership.size());
        const size_t first = membership.find(':', start), second = membership.find(':', first + 1);
        if (first >= end || second >= end) continue;
        const std::string controllers = membership.substr(first + 1, second - first - 1);
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;

        std::string path = membership.substr(second + 1, end - second - 1) + "/";
        for (size_t slash = path.rfind('/'); slash != std::string::npos; slash = path.rfind('/')) {
            path.resize(slash);
            const std::string folder = (controllers.empty() ? mount : mount + "/cpu") + path;
            const std::string quota = controllers.empty() ? read_text(folder + "/cpu.max")
                                                          : read_text(folder + "/cpu.cfs_quota_us") +
                                                                read_text(folder + "/cpu.cfs_period_us");
            limit = tighter(limit, whole_cpus(quota));
        }
    }
    return limit;
}

int64_t largest_cache_bytes() {
    // Larger figures are those of a whole socket, which is split up or shared with many others.
    constexpr int64_t kLargest = int64_t{32} << 20;
#if defined(_SC_LEVEL3_CACHE_SIZE)
    // The guard of an initialised static could be held by another thread at a fork.
    static std::atomic<int64_t> known{0};
    if (known == 0) known = sysconf(_SC_LEVEL3_CACHE_SIZE);
    const int64_t bytes = known;
    if (bytes > 0) return std::min(bytes, kLargest);
#endif
    return kLargest;
}

int usable_cpu_count() {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return tighter(CPU_COUNT(&allowed), cgroup_cpu_limit(read_text("/proc/self/cgroup"), "/sys/fs/cgroup"));
    }
#endif
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace mh::runtime
