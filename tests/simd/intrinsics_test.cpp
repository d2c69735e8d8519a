// Each expression runs on our vectors, and on OpenCV's scalar emulation of vectors of the same size.
#define CV_FORCE_SIMD128_CPP
#include <opencv2/core.hpp>
#include <opencv2/core/hal/intrin.hpp>

#include "simd/helpers.hpp"

namespace mh::test {
namespace {

constexpr int kRoom = 64, kMostResults = 40;

struct Shown {
    const char* text;
    Type type;
    int count;
};

struct Ours {
    template <typename T>
    using Of = simd::Vector<T>;

    template <typename T>
    void show(const char* /*text*/, const simd::Vector<T>& v) {
        v_store(simd::pointer_cast<T>(out + kRoom * count++), v);
    }
    template <typename T>
    void show(const char* /*text*/, const simd::Number<T>& number) {
        store(simd::pointer_cast<T>(out + kRoom * count++), number);
    }

    simd::Pointer<uint8_t> out;
    int count = 0;
};

template <int Bytes>
struct Theirs {
    template <typename T>
    using Of = cv::v_reg<T, Bytes / sizeof(T)>;

    template <typename T, int N>
    void show(const char* text, const cv::v_reg<T, N>& v) {
        std::memcpy(out + kRoom * shown.size(), v.s, sizeof v.s);
        shown.push_back({text, type_of<T>(), N});
    }
    template <typename T>
    void show(const char* text, const T& number) {
        show(text, cv::v_reg<T, 1>(&number));
    }

    uint8_t* out;
    std::vector<Shown> shown = {};
};

#define SHOW(...) out.show(#__VA_ARGS__, __VA_ARGS__)
#define VECTOR_OF(...) typename std::decay_t<decltype(out)>::template Of<__VA_ARGS__>
#define ON_VECTORS [](auto& out, [[maybe_unused]] auto lane, const auto& a, [[maybe_unused]] const auto& b)

// Declared so that C++17 parses their template arguments.
using cv::v_broadcast_element, cv::v_extract, cv::v_extract_n, cv::v_rotate_left, cv::v_rotate_right;
using cv::v_rshr, cv::v_rshr_pack, cv::v_rshr_pack_u, cv::v_shl, cv::v_shr;

// Tame floats are quarters, whose sums and products are exact.
enum Floats : uint8_t { kWild, kTame };

std::vector<uint8_t> operands(Type type, Floats floats, Rng& rng) {
    std::vector<uint8_t> bytes(size_t{2} * kRoom);
    for (int at = 0; at < 2 * kRoom; at += type.bytes()) {
        const int64_t word = type.is_float() && floats == kTame ? word_from_real(type, (rng.below(4000) - 2000) / 4.0)
                                                                : random_word(type, rng);
        std::memcpy(&bytes[at], &word, type.bytes());
        if (at >= kRoom && rng.below(8) == 0) std::memcpy(&bytes[at], &bytes[at - kRoom], type.bytes());
    }
    return bytes;
}

int64_t word_at(const uint8_t* bytes, Type type, int lane) {
    int64_t word = 0;
    std::memcpy(&word, bytes + ptrdiff_t{lane} * type.bytes(), type.bytes());
    return word;
}

using Traced = std::function<void(Ours&, const simd::Pointer<const uint8_t>&)>;
using Emulated = std::function<std::vector<Shown>(int bytes, const uint8_t* in, uint8_t* out)>;

void compare(Type type, Floats floats, const Traced& traced, const Emulated& emulated) {
    on_machines([&](const Target& target) {
        int bytes = 0;
        const simd::Function<void(const uint8_t*, uint8_t*)> function(
            [&](auto in, auto out) {
                bytes = simd::VTraits<simd::v_uint8>::vlanes();
                Ours ours{out};
                traced(ours, in);
            },
            target);
        Rng rng(type.bits());
        bool agrees = true;
        for (int round = 0; round < 100 && agrees; ++round) {
            const std::vector<uint8_t> in = operands(type, floats, rng);
            uint8_t found[kMostResults * kRoom], expected[kMostResults * kRoom];
            function(in.data(), found);
            const std::vector<Shown> shown = emulated(bytes, in.data(), expected);
            for (size_t i = 0; i < shown.size(); ++i) {
                const auto [text, result, count] = shown[i];
                for (int lane = 0; lane < count; ++lane) {
                    const int64_t x = word_at(found + i * kRoom, result, lane),
                                  y = word_at(expected + i * kRoom, result, lane);
                    if (same_word(result, x, y) || (result.is_float() && real_of(result, x) == real_of(result, y)))
                        continue;
                    ADD_FAILURE() << text << " of " << type.name() << ", lane " << lane << ": " << x << " for " << y;
                    agrees = false;
                    break;
                }
            }
        }
    });
}

template <int Bytes, typename T, typename F>
std::vector<Shown> emulate(const F& body, const uint8_t* in, uint8_t* out) {
    Theirs<Bytes> theirs{out};
    using V = typename Theirs<Bytes>::template Of<T>;
    body(theirs, T(), V(reinterpret_cast<const T*>(in)), V(reinterpret_cast<const T*>(in + kRoom)));
    return theirs.shown;
}

// What goes lane by lane is the same at any size, so one emulated size is enough for it.
template <bool IsLanewise, typename T, typename F>
void check_type(const F& body, Floats floats) {
    const auto traced = [&](Ours& ours, const simd::Pointer<const uint8_t>& in) {
        body(ours, T(), v_load(simd::pointer_cast<const T>(in)), v_load(simd::pointer_cast<const T>(in + kRoom)));
    };
    compare(type_of<T>(), floats, traced, [&](int bytes, const uint8_t* in, uint8_t* out) {
        if constexpr (!IsLanewise) {
            if (bytes < 64) return bytes == 16 ? emulate<16, T>(body, in, out) : emulate<32, T>(body, in, out);
        }
        std::vector<Shown> shown = emulate<64, T>(body, in, out);
        for (Shown& each : shown) each.count = IsLanewise ? each.count * bytes / 64 : each.count;
        return shown;
    });
}
template <typename... T, typename F>
void check_lanes(const F& body, Floats floats = kWild) {
    (check_type<true, T>(body, floats), ...);
}
template <typename... T, typename F>
void check(const F& body, Floats floats = kTame) {
    (check_type<false, T>(body, floats), ...);
}

#define NARROW uint8_t, int8_t, uint16_t, int16_t
#define WIDE uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t
#define UP_TO_32 NARROW, uint32_t, int32_t
#define ALL uint8_t, int8_t, WIDE, float, double

TEST(Intrinsics, ArithmeticBitsAndComparisons) {
    check_lanes<ALL>(ON_VECTORS {
        SHOW(a + b), SHOW(a - b), SHOW(a & b), SHOW(a | b), SHOW(a ^ b);
        SHOW(a == b), SHOW(a != b), SHOW(a < b), SHOW(a <= b), SHOW(a > b), SHOW(a >= b);
        SHOW(v_select(a < b, a, a + b)), SHOW(v_select((a < b) | (a == b), b, a)), SHOW((a > b) & a);
    });
    check_lanes<ALL>(
        ON_VECTORS { SHOW(v_min(a, b)), SHOW(v_max(a, b)); }, kTame);
    // OpenCV's emulation overflows an int with uint16, which the next test covers.
    check_lanes<uint8_t, int8_t, int16_t, uint32_t, int32_t, uint64_t, int64_t>(ON_VECTORS { SHOW(a * b), SHOW(~a); });
    check_lanes<UP_TO_32>(ON_VECTORS {
        SHOW(v_add_wrap(a, b)), SHOW(v_sub_wrap(a, b)), SHOW(v_mul_wrap(a, b)), SHOW(v_mul_hi(a, b));
        SHOW(v_absdiff(a, b));
    });
    check_lanes<int8_t, int16_t>(ON_VECTORS { SHOW(v_absdiffs(a, b)); });
    check_lanes<int8_t, int16_t, int32_t>(ON_VECTORS { SHOW(v_abs(a)); });
    check_lanes<uint8_t, int8_t, WIDE>(ON_VECTORS { SHOW(v_popcount(a)), SHOW(a << 3), SHOW(a >> 3), SHOW(a >> 7); });
    check_lanes<WIDE>(ON_VECTORS {
        constexpr int kLast = 8 * sizeof lane - 1;
        SHOW(v_shl<1>(a)), SHOW(v_shl<kLast>(a)), SHOW(v_shr<0>(a)), SHOW(v_shr<kLast>(a));
        SHOW(v_rshr<1>(a)), SHOW(v_rshr<5>(a)), SHOW(v_rshr<kLast>(a));
    });
}

TEST(Intrinsics, WideProducts) {
    check<UP_TO_32>(ON_VECTORS {
        VECTOR_OF(simd::detail::Wide<decltype(lane)>) low, high;
        v_mul_expand(a, b, low, high);
        SHOW(low), SHOW(high);
        if constexpr (std::is_same_v<std::decay_t<decltype(out)>, Ours>) {
            SHOW(a * b);
        } else {
            SHOW(v_pack(low, high));
        }
    });
    check_lanes<int16_t, int32_t>(
        ON_VECTORS { SHOW(v_dotprod(a, b)), SHOW(v_dotprod(a, b, v_dotprod(a, a))), SHOW(v_dotprod_fast(a, b)); });
    check_lanes<NARROW>(
        ON_VECTORS { SHOW(v_dotprod_expand(a, b)), SHOW(v_dotprod_expand(a, b, v_dotprod_expand_fast(b, b))); });
    // OpenCV's vector code pairs neighbours here, though its emulation pairs the two halves.
    check_lanes<int32_t>(ON_VECTORS {
        if constexpr (std::is_same_v<std::decay_t<decltype(out)>, Ours>) {
            SHOW(v_dotprod_expand(a, b));
        } else {
            SHOW(v_cvt_f64(v_dotprod(a, b)));
        }
    });
}

TEST(Intrinsics, Floats) {
    check_lanes<float, double>(ON_VECTORS {
        SHOW(a * b), SHOW(a / b), SHOW(v_abs(a)), SHOW(v_absdiff(a, b)), SHOW(v_sqrt(a)), SHOW(v_invsqrt(a));
        SHOW(v_not_nan(a));
    });
    check_lanes<float, double>(
        ON_VECTORS { SHOW(v_magnitude(a, b)), SHOW(v_sqr_magnitude(a, b)); }, kTame);
    check_lanes<int32_t, float, double>(
        ON_VECTORS { SHOW(v_fma(a, b, a)), SHOW(v_muladd(a, a, b)); }, kTame);
}

TEST(Intrinsics, Conversions) {
    check<float, double>(ON_VECTORS { SHOW(v_round(a)), SHOW(v_floor(a)), SHOW(v_ceil(a)), SHOW(v_trunc(a)); });
    check<double>(ON_VECTORS { SHOW(v_round(a, b)); });
    check<double>(
        ON_VECTORS { SHOW(v_cvt_f32(a)), SHOW(v_cvt_f32(a, b)); }, kWild);
    check<int32_t, float>(
        ON_VECTORS { SHOW(v_cvt_f64(a)), SHOW(v_cvt_f64_high(a)); }, kWild);
    check_lanes<int32_t>(ON_VECTORS { SHOW(v_cvt_f32(a)); });
    check_lanes<int64_t>(ON_VECTORS { SHOW(v_cvt_f64(a)); });
    check_lanes<int8_t, uint32_t, double>(ON_VECTORS {
        SHOW(v_reinterpret_as_u8(a)), SHOW(v_reinterpret_as_s16(a < b) + v_reinterpret_as_s16(b));
        SHOW(v_reinterpret_as_u64(v_reinterpret_as_f32(a < b))), SHOW(v_reinterpret_as_s32(a) >> 9);
    });
}

TEST(Intrinsics, ExpandingAndPacking) {
    check<UP_TO_32>(ON_VECTORS {
        VECTOR_OF(simd::detail::Wide<decltype(lane)>) low, high;
        v_expand(a, low, high);
        SHOW(low), SHOW(high), SHOW(v_expand_low(a < b)), SHOW(v_expand_high(b));
    });
    check<WIDE>(ON_VECTORS { SHOW(v_pack(a, b)), SHOW(v_rshr_pack<3>(a, b)), SHOW(v_rshr_pack<8>(a, b)); });
    check<int16_t, int32_t>(ON_VECTORS { SHOW(v_pack_u(a, b)), SHOW(v_rshr_pack_u<2>(a, b)); });
    check<uint16_t>(ON_VECTORS { SHOW(v_pack_b(a < b, a == b)); });
    check<uint32_t>(ON_VECTORS { SHOW(v_pack_b(a<b, a == b, a> b, a != b)); });
}

TEST(Intrinsics, Shuffles) {
    check<uint8_t, int16_t, float, uint64_t>(ON_VECTORS {
        VECTOR_OF(decltype(lane)) low, high;
        v_zip(a, b, low, high);
        SHOW(low), SHOW(high);
        v_recombine(a, b, low, high);
        SHOW(low), SHOW(high), SHOW(v_combine_low(a, b)), SHOW(v_combine_high(a, b)), SHOW(v_reverse(a));
        SHOW(v_extract<1>(a, b)), SHOW(v_extract_n<1>(a)), SHOW(v_broadcast_element<1>(a));
        SHOW(v_rotate_left<1>(a)), SHOW(v_rotate_right<1>(a)), SHOW(v_rotate_left<2>(a, b)),
            SHOW(v_rotate_right<2>(a, b));
    });
    check<int8_t, uint16_t>(ON_VECTORS {
        SHOW(v_interleave_pairs(a)), SHOW(v_interleave_quads(a)), SHOW(v_combine_low(v_pack_triplets(a), b));
    });
}

TEST(Intrinsics, Reductions) {
    check<ALL>(ON_VECTORS {
        SHOW(v_reduce_min(a)), SHOW(v_reduce_max(a)), SHOW(v_reduce_sum(a)), SHOW(v_scan_forward(a == b));
        SHOW(v_check_any(a)), SHOW(v_check_all(a)), SHOW(v_check_any(a == b)), SHOW(v_check_all(a != b));
        SHOW(v_check_all(b <= v_max(a, b))), SHOW(v_check_any(b < v_min(a, b)));
    });
    check<uint8_t, uint16_t, uint32_t, float>(ON_VECTORS { SHOW(v_reduce_sad(a, b)); });
}

}  // namespace
}  // namespace mh::test
