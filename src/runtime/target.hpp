// What to generate code for.
#pragma once

#include <cstdint>
#include <string>

namespace mh::runtime {

enum class Backend : uint8_t {
    Oracle,       // the definitions evaluated on demand, ignoring every schedule
    Interpreter,  // the scheduled loop nest, interpreted
    Neon,         // AArch64
    Sse4,         // x86-64 with SSE4.1
    Avx2,         // with FMA, BMI1, BMI2, LZCNT, POPCNT and F16C
    Avx512,       // those, and F, BW, DQ and VL
    OpenCl,       // a device, with the best of the above for what must run on the host
};

/// Optional instructions, and switches with which the tests make rare paths common.
enum Feature : uint32_t {
    kVbmi = 1U << 0,
    kVnni = 1U << 1,
    kOnlyAsScheduled = 1U << 2,  // as in Halide, a pipeline with no GPU directives runs on the host
    kDotProduct = 1U << 3,
    kExactFma = 1U << 4,      // a CPU without FMA emulates every multiply-add, and so gives the same bits as the others
    kFewRegisters = 1U << 8,  // allocate as few registers as an instruction can need
    kNoOptionalRules = 1U << 9,  // no narrowing, idioms or vectorizing beyond the schedule
    kPoisonScratch = 1U << 10,   // scratch memory is filled with garbage and ends at a guard page; stores may stream
    kListing = 1U << 11,         // explain() also gives every expression, and the assembly
};

struct Target {
    Backend backend = Backend::Interpreter;
    uint32_t features = 0;
    /// For OpenCL, its number; or -1 for that of the call's arrays, and without any, the default.
    int8_t device = -1;

    bool has(Feature feature) const { return (features & feature) != 0; }
    bool operator==(const Target& other) const {
        return backend == other.backend && features == other.features && device == other.device;
    }
};

/// Whether an Fma that is not strict becomes a product and a sum. Emulating one takes some fifty instructions.
inline bool parts_products(const Target& target) { return target.backend == Backend::Sse4 && !target.has(kExactFma); }

/// Reads a name such as "avx512-no_vbmi" or "opencl:1". Throws if it is unknown or this machine cannot run it.
Target parse_target(const std::string& name);
/// MH_TARGET if that is set, else the best that this CPU runs.
Target default_target();
/// What runs on the host for a target: itself, unless it is a device.
Target host_target(const Target& target);
std::string name_of(const Target& target);

}  // namespace mh::runtime
