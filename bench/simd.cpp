// Kernels in mh::simd against the same in OpenCV's universal intrinsics, compiled for this CPU. It fails if one takes
// over 1.1 times as long. With a kernel's name and a target's, it prints that one's assembly.

// OpenCV's own build for such a CPU has these, which its header does not look for.
#ifdef __AVX512VBMI2__
#define CV_AVX_512VBMI 1
#define CV_AVX_512VBMI2 1
#endif
#ifdef __FMA__
#define CV_FMA3 1
#endif
#include <opencv2/core/simd_intrinsics.hpp>
// After it, since it sets what the others read.
#include <minihalide/simd.hpp>
#include <random>
#include <string>

#include "bench/timing.hpp"

namespace {

// All kernels have one signature, and rows with no gaps. Those that write an image give 0.
using Signature = unsigned(const uint8_t* a, const uint8_t* b, uint8_t* out, int width, int height);

// The weights of blue, green and red, of 256.
constexpr int kBlue = 29, kGreen = 150, kRed = 77;

// The work on one vector, written once for both libraries.
#define VECTOR_BODIES                                                                                    \
    const auto gray_vector = [](auto bgr, auto out) {                                                    \
        v_uint8 b, g, r;                                                                                 \
        v_load_deinterleave(bgr, b, g, r);                                                               \
        const auto weigh = [](const v_uint16& blue, const v_uint16& green, const v_uint16& red) {        \
            return v_mul_wrap(blue, vx_setall_u16(kBlue)) + v_mul_wrap(green, vx_setall_u16(kGreen)) +   \
                   v_mul_wrap(red, vx_setall_u16(kRed));                                                 \
        };                                                                                               \
        v_store(out, v_rshr_pack<8>(weigh(v_expand_low(b), v_expand_low(g), v_expand_low(r)),            \
                                    weigh(v_expand_high(b), v_expand_high(g), v_expand_high(r))));       \
    };                                                                                                   \
    const auto sharpen_vector = [](auto left, auto middle, auto right, auto out) {                       \
        const auto tap = [](auto p) { return v_reinterpret_as_s16(vx_load_expand(p)); };                 \
        v_rshr_pack_u_store<2>(out, v_mul_wrap(tap(middle), vx_setall_s16(6)) - tap(left) - tap(right)); \
    };                                                                                                   \
    const auto add_squares = [](auto a, auto b, const v_uint32& sums) {                                  \
        const v_uint8 difference = v_absdiff(vx_load(a), vx_load(b));                                    \
        return v_dotprod_expand(difference, difference, sums);                                           \
    };

namespace theirs {

using namespace cv;
VECTOR_BODIES

[[gnu::noinline]] unsigned gray(const uint8_t* a, const uint8_t*, uint8_t* out, int width, int height) {
    for (int y = 0; y < height; ++y, a += ptrdiff_t{3} * width, out += width) {
        ptrdiff_t x = 0;
        for (; x <= width - v_uint8::nlanes; x += v_uint8::nlanes) gray_vector(a + 3 * x, out + x);
        for (; x < width; ++x) out[x] = (kBlue * a[3 * x] + kGreen * a[3 * x + 1] + kRed * a[3 * x + 2] + 128) >> 8;
    }
    return 0;
}

[[gnu::noinline]] unsigned sharpen(const uint8_t* a, const uint8_t*, uint8_t* out, int width, int height) {
    for (int y = 0; y < height; ++y, a += width, out += width) {
        ptrdiff_t x = 0;
        for (; x <= width - v_int16::nlanes; x += v_int16::nlanes) sharpen_vector(a + x, a + x + 1, a + x + 2, out + x);
        for (; x < width; ++x) out[x] = std::clamp((6 * a[x + 1] - a[x] - a[x + 2] + 2) >> 2, 0, 255);
    }
    return 0;
}

[[gnu::noinline]] unsigned squares(const uint8_t* a, const uint8_t* b, uint8_t*, int width, int height) {
    v_uint32 sums = vx_setzero_u32();
    unsigned rest = 0;
    for (int y = 0; y < height; ++y, a += width, b += width) {
        ptrdiff_t x = 0;
        for (; x <= width - v_uint8::nlanes; x += v_uint8::nlanes) sums = add_squares(a + x, b + x, sums);
        for (; x < width; ++x) rest += (a[x] - b[x]) * (a[x] - b[x]);
    }
    return v_reduce_sum(sums) + rest;
}

}  // namespace theirs

namespace ours {

using namespace mh::simd;
VECTOR_BODIES

const auto gray = [](auto a, auto, auto out, auto width, auto height) {
    loop(0, height, [&](const Index&) {
        v_for(0, width, VTraits<v_uint8>::vlanes(), [&](const Index& x) { gray_vector(a + 3 * x, out + x); });
        a += 3 * width;
        out += width;
    });
    return 0;
};

const auto sharpen = [](auto a, auto, auto out, auto width, auto height) {
    loop(0, height, [&](const Index&) {
        v_for(0, width, VTraits<v_int16>::vlanes(),
              [&](const Index& x) { sharpen_vector(a + x, a + x + 1, a + x + 2, out + x); });
        a += width;
        out += width;
    });
    return 0;
};

const auto squares = [](auto a, auto b, auto, auto width, auto height) {
    v_uint32 sums = vx_setzero_u32();
    loop(0, height, [&](const Index&) {
        v_for(0, width, VTraits<v_uint8>::vlanes(), [&](const Index& x) { sums = add_squares(a + x, b + x, sums); });
        a += width;
        b += width;
    });
    return v_reduce_sum(sums);
};

}  // namespace ours

template <typename Body>
bool compare(const std::string& name, const Body& body, Signature* contender, const std::vector<std::string>& listed) {
    if (!listed.empty()) {
        if (listed[0] != name) return true;
        const mh::Target target(listed[1] + "-listing");
        return std::puts(mh::simd::Function<Signature>(body, target).listing().c_str()) >= 0;
    }
    const mh::simd::Function<Signature> function(body);
    const double compile = bench::seconds([&] { const mh::simd::Function<Signature> again(body); }, 10);
    Signature* const generated = function.pointer();
    bool passes = true;
    for (const cv::Size size : {cv::Size(1920, 4), cv::Size(1920, 1080), cv::Size(333, 24)}) {
        std::vector<uint8_t> a(size_t{3} * size.area()), b(size.area()), expected(size.area()), found(size.area());
        std::minstd_rand random(1);
        for (std::vector<uint8_t>* image : {&a, &b}) std::generate(image->begin(), image->end(), std::ref(random));
        const auto run = [&](Signature* kernel, std::vector<uint8_t>& out) {
            return kernel(a.data(), b.data(), out.data(), size.width, size.height);
        };
        if (run(generated, found) != run(contender, expected) || found != expected)
            throw std::runtime_error(name + " differs from OpenCV's");
        const std::vector<double> times =
            bench::median_seconds({[&] { run(generated, found); }, [&] { run(contender, found); }}, {15, 2e-4, 0.4});
        std::printf("%-8s %4dx%-4d %10.2f %10.2f %6.2f %10.0f\n", name.c_str(), size.width, size.height, 1e6 * times[0],
                    1e6 * times[1], times[0] / times[1], 1e6 * compile);
        passes &= times[0] <= 1.1 * times[1];
    }
    return passes;
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        const std::vector<std::string> listed(argv + 1, argv + argc);
        if (!listed.empty() && listed.size() != 2) throw std::runtime_error("give a kernel and a target, or neither");
        std::printf("Microseconds, with vectors of %d bytes here and of %d in OpenCV\n%-18s %10s %10s %6s %10s\n",
                    mh::Target().natural_vector_size<uint8_t>(), CV_SIMD_WIDTH, "", "mh::simd", "OpenCV", "ratio",
                    "compiling");
        bool passes = compare("gray", ours::gray, theirs::gray, listed);
        passes &= compare("sharpen", ours::sharpen, theirs::sharpen, listed);
        passes &= compare("squares", ours::squares, theirs::squares, listed);
        return passes;
    });
}
