/* Calls a generated function under an emulator. It reads a job of 64-bit words, and writes it back changed, with the
   function's result for its first. The job is the number of arguments and of threads, and then for each argument:
   -1 and a scalar's word; or a rank, a type, three words for each dimension, the offset in bytes of the element at the
   mins, and the number of words of elements that follow. */
#include "generated.h"

static int64_t job[1 << 24];
static size_t job_bytes;

#if __STDC_HOSTED__
#include <unistd.h>
#else
/* Debian has no C library for Hexagon, so here is what generated code needs of one. */
static long call_system(long number, long a, const void* b, size_t c) {
    register long r6 __asm__("r6") = number, r0 __asm__("r0") = a, r1 __asm__("r1") = (long)b,
                     r2 __asm__("r2") = (long)c;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
    return r0;
}
#define read(file, to, bytes) call_system(63, file, to, bytes)
#define write(file, from, bytes) call_system(64, file, from, bytes)

int main(void);
void _start(void) { call_system(93, main(), 0, 0); }

void* halide_malloc(void* context, size_t bytes) {
    (void)context;
    if (bytes > sizeof job - job_bytes) return 0;
    job_bytes += bytes;
    return (char*)job + job_bytes - bytes;
}

void halide_free(void* context, void* block) { (void)context, (void)block; }

void halide_error(void* context, const char* message) {
    for ((void)context; *message; ++message) write(2, message, 1);
}

void* memcpy(void* to, const void* from, size_t bytes) {
    while (bytes-- > 0) ((char*)to)[bytes] = ((const char*)from)[bytes];
    return to;
}

void* memset(void* to, int byte, size_t bytes) {
    while (bytes-- > 0) ((char*)to)[bytes] = (char)byte;
    return to;
}

void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void* to, const void* from, size_t bytes) {
    memcpy(to, from, bytes);
}

uint64_t __hexagon_udivdi3(uint64_t a, uint64_t b) {
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; --bit) {
        if (a >> bit >= b) a -= b << bit, quotient |= (uint64_t)1 << bit;
    }
    return quotient;
}

uint64_t __hexagon_umoddi3(uint64_t a, uint64_t b) { return a - __hexagon_udivdi3(a, b) * b; }
uint32_t __hexagon_udivsi3(uint32_t a, uint32_t b) { return (uint32_t)__hexagon_udivdi3(a, b); }
uint32_t __hexagon_umodsi3(uint32_t a, uint32_t b) { return (uint32_t)__hexagon_umoddi3(a, b); }

int64_t __hexagon_divdi3(int64_t a, int64_t b) {
    const int64_t size = (int64_t)__hexagon_udivdi3((uint64_t)(a < 0 ? -a : a), (uint64_t)(b < 0 ? -b : b));
    return (a < 0) == (b < 0) ? size : -size;
}

int64_t __hexagon_moddi3(int64_t a, int64_t b) { return a - __hexagon_divdi3(a, b) * b; }
int32_t __hexagon_divsi3(int32_t a, int32_t b) { return (int32_t)__hexagon_divdi3(a, b); }
int32_t __hexagon_modsi3(int32_t a, int32_t b) { return (int32_t)__hexagon_moddi3(a, b); }

double rint(double x) {
    const double size = __builtin_fabs(x);
    return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}

double floor(double x) { return rint(x) > x ? rint(x) - 1 : rint(x); }
double ceil(double x) { return -floor(-x); }
double trunc(double x) { return x < 0 ? ceil(x) : floor(x); }
float rintf(float x) { return (float)rint(x); }
float floorf(float x) { return (float)floor(x); }
float ceilf(float x) { return (float)ceil(x); }
float truncf(float x) { return (float)trunc(x); }

/* These are only for zeros and for normal numbers, which is all that the examples have. */
double __hexagon_divdf3(double a, double b) {
    const uint64_t one = (uint64_t)1 << 52;
    union {
        double real;
        uint64_t bits;
    } x = {a}, y = {b};
    if (a == 0) return a * b;
    uint64_t rest = x.bits % one + one, divisor = y.bits % one + one, quotient = 0;
    const int is_less = rest < divisor;
    rest <<= is_less;
    for (int bit = 0; bit < 54; ++bit, rest *= 2) {
        quotient = 2 * quotient + (rest >= divisor);
        if (rest >= divisor) rest -= divisor;
    }
    x.bits = (x.bits / one - y.bits / one + 1022 - (uint64_t)is_less) * one + (quotient + 1) / 2;
    return x.real;
}

float __hexagon_divsf3(float a, float b) { return b == 0 ? a * __builtin_inff() : (float)__hexagon_divdf3(a, b); }

float __hexagon_sqrtf(float x) {
    double root = x > 1 ? x : 1;
    for (int step = 0; step < 80; ++step) root = (root + x / root) / 2;
    return x == 0 ? x : (float)root;
}

float sqrtf(float x) { return __hexagon_sqrtf(x); }
float fmaf(float a, float b, float c) { return __builtin_HEXAGON_F2_sffma(c, a, b); }
#endif

int main(void) {
    static halide_buffer_t buffers[64];
    static halide_dimension_t shapes[64][16];
    void* arguments[64];
    for (long count; (count = read(0, (char*)job + job_bytes, sizeof job - job_bytes)) > 0;) job_bytes += (size_t)count;
    const size_t bytes = job_bytes;
    int64_t* next = job + 2;
    for (int i = 0; i < job[0]; ++i) {
        const int rank = (int)*next++;
        arguments[i] = rank < 0 ? (void*)next : (void*)&buffers[i];
        __builtin_memcpy(&buffers[i].type, next++, sizeof(halide_type_t));
        if (rank < 0) continue;
        for (int d = 0; d < rank; ++d, next += 3)
            shapes[i][d] = (halide_dimension_t){(int32_t)next[0], (int32_t)next[1], (int32_t)next[2], 0};
        buffers[i].dimensions = rank;
        buffers[i].dim = shapes[i];
        buffers[i].host = (uint8_t*)(next + 2) + next[0];
        next += 2 + next[1];
    }
    halide_set_num_threads((int)job[1]);
    job[0] = generated_argv(arguments);
    return write(1, job, bytes) == (long)bytes ? 0 : 1;
}
