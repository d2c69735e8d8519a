#if defined(__FAST_MATH__) || __FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2
#error "This file needs IEEE arithmetic: compile it without -ffast-math, and on 32-bit x86 with -mfpmath=sse."
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "This file is for little-endian machines."
#endif
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wtautological-compare"
#pragma clang diagnostic ignored "-Wconstant-conversion"
#else
#pragma GCC optimize("fp-contract=off")
/* GCC reports these in its own intrinsics, and in loops that a test before them keeps from running. */
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"

#if __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>
#endif
#ifdef MH_PTHREADS
#include <pthread.h>
#include <unistd.h>
#endif
#ifdef __SSE4_1__
#include <immintrin.h>
#endif

/* Without optimisation, each inlined call would keep its own copy of its operands in the caller's frame. */
#ifdef __OPTIMIZE__
#define MH_INLINE static inline __attribute__((always_inline))
#else
#define MH_INLINE static inline
#endif
/* What a sanitizer must not see cannot be forced into a function that it does. */
#if defined(__SANITIZE_ADDRESS__) || defined(__clang__)
#define MH_UNCHECKED static inline __attribute__((no_sanitize_address))
#else
#define MH_UNCHECKED MH_INLINE
#endif
/* Scratch memory holds one type after another, and two neighbours may be loaded as one. */
#if defined(__x86_64__) || defined(__aarch64__)
#define MH_IN_MEMORY __attribute__((may_alias, aligned(1)))
#else
#define MH_IN_MEMORY __attribute__((may_alias))
#endif
#define MH_SCALAR(type, name) \
    typedef type name;        \
    typedef type MH_IN_MEMORY mh_##name;
MH_SCALAR(int8_t, i8)
MH_SCALAR(int16_t, i16)
MH_SCALAR(int32_t, i32)
MH_SCALAR(int64_t, i64)
MH_SCALAR(uint8_t, u8)
MH_SCALAR(uint16_t, u16)
MH_SCALAR(uint32_t, u32)
MH_SCALAR(uint64_t, u64)
MH_SCALAR(float, f32)
MH_SCALAR(double, f64)

#define MH_QUOTE(text) #text
#define MH_QUOTE_VALUE(macro) MH_QUOTE(macro)
#define MH_SYMBOL(name) __asm__(MH_QUOTE_VALUE(__USER_LABEL_PREFIX__) name)
#define MH_AT(type, address) ((mh_##type*)(uintptr_t)(address))
#define MH_ADDRESS(pointer) ((i64)(uintptr_t)(pointer))
#ifdef __clang__
#define MH_SHUFFLE(type, a, b, ...) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define MH_SHUFFLE(type, a, b, ...) __builtin_shuffle((type)(a), (type)(b), __extension__(type){__VA_ARGS__})
#endif

#define MH_REINTERPRET(name, to, from)                   \
    MH_INLINE to name(from value) {                      \
        to result;                                       \
        __builtin_memcpy(&result, &value, sizeof value); \
        return result;                                   \
    }
MH_REINTERPRET(as_float, f32, u32)
MH_REINTERPRET(as_double, f64, u64)
MH_REINTERPRET(as_uint, u32, f32)
MH_REINTERPRET(as_ulong, u64, f64)

MH_INLINE u64 mul_hi(u64 a, u64 b) {
    const u64 low = (u32)a * (u64)(u32)b, first = (a >> 32) * (u32)b + (low >> 32);
    return (a >> 32) * (b >> 32) + (first >> 32) + (((u32)a * (b >> 32) + (u32)first) >> 32);
}

#define MH_REAL(name, a) (sizeof(a) == 4 ? (f64)__builtin_##name##f((f32)(a)) : __builtin_##name((f64)(a)))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define fabs(a) MH_REAL(fabs, a)
#define sqrt(a) MH_REAL(sqrt, a)
#define floor(a) MH_REAL(floor, a)
#define ceil(a) MH_REAL(ceil, a)
#define trunc(a) MH_REAL(trunc, a)
#define rint(a) MH_REAL(rint, a)
#define fma(a, b, c) (sizeof(a) == 4 ? (f64)__builtin_fmaf((f32)(a), (f32)(b), (f32)(c)) : __builtin_fma(a, b, c))
#define popcount(a) __builtin_popcountll(a)
#define clz(a) ((a) == 0 ? 8 * (int)sizeof(a) : __builtin_clzll(a) - (64 - 8 * (int)sizeof(a)))
