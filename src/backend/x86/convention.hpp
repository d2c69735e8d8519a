// The calling conventions of x86-64, as far as functions of whole words need them. Registers go by their numbers.
#pragma once

#include <cstdint>

namespace mh::backend::x86 {

struct Convention {
    /// The registers of the first arguments. The others go on the stack, above the shadow space.
    uint8_t arguments[5];
    int argument_registers;
    /// What a caller leaves free at the top of its stack, for the callee to use.
    int shadow_bytes;
    /// The registers that a function must preserve, as bits. Of a vector register, that is its first 16 bytes.
    uint16_t preserved_scalars, preserved_vectors;
};

/// Linux, macOS and the BSDs: rdi, rsi, rdx, rcx and r8. It preserves rbx, rbp and r12 to r15.
constexpr Convention kSystemV{{7, 6, 2, 1, 8}, 5, 0, 0xF028, 0};
/// rcx, rdx, r8 and r9. It also preserves rsi, rdi and xmm6 to xmm15.
constexpr Convention kWindows{{1, 2, 8, 9}, 4, 32, 0xF0E8, 0xFFC0};

#if defined(_WIN32) || defined(__CYGWIN__)
constexpr Convention kConvention = kWindows;
#else
constexpr Convention kConvention = kSystemV;
#endif

/// Each page of a new frame is touched in turn: Windows grows a stack no other way, and elsewhere an overflow must meet
/// the guard page.
constexpr int kStackPage = 4096;

}  // namespace mh::backend::x86
