// The intrinsics that move or combine lanes, or change their width. The names and meanings are OpenCV's.
#pragma once

#include "minihalide/simd/vectors.hpp"

namespace mh::simd {

/// Lane i is lane `from(i)` of `a` followed by `b`, or zero if that is in neither. OpenCV has no such function.
template <typename T, typename F>
Vector<T> v_shuffle(const Vector<T>& a, const Vector<T>& b, const F& from, MH_SIMD_HERE) {
    std::vector<int64_t> places(detail::lanes<T>());
    for (size_t i = 0; i < places.size(); ++i) places[i] = from(static_cast<int>(i));
    return {detail::Step::Shuffle, {&a, &b}, places};
}

// A shuffle as a formula of the lane `i` and the number of lanes `n`.
#define MH_SIMD_PICK(a, b, ...) \
    v_shuffle(a, b, [&, n = detail::lanes<T>()]([[maybe_unused]] int i) { return static_cast<void>(n), __VA_ARGS__; })

/// The low or the high half of `a`, and then that of `b`.
MH_SIMD_BINARY(Vector<T>, v_combine_low, MH_SIMD_PICK(a, b, i < n / 2 ? i : i + n / 2))
MH_SIMD_BINARY(Vector<T>, v_combine_high, MH_SIMD_PICK(a, b, i < n / 2 ? i + n / 2 : i + n))
MH_SIMD_UNARY(Vector<T>, v_reverse, MH_SIMD_PICK(a, a, n - 1 - i))
/// Lanes 0 2 1 3 of each four; 0 4 1 5 2 6 3 7 of each eight; the first three of each four, followed by zeros.
MH_SIMD_UNARY(Vector<T>, v_interleave_pairs, MH_SIMD_PICK(a, a, i / 4 * 4 + i % 2 * 2 + i % 4 / 2))
MH_SIMD_UNARY(Vector<T>, v_interleave_quads, MH_SIMD_PICK(a, a, i / 8 * 8 + i % 2 * 4 + i % 8 / 2))
MH_SIMD_UNARY(Vector<T>, v_pack_triplets, MH_SIMD_PICK(a, a, i < n / 4 * 3 ? i / 3 * 4 + i % 3 : -1))

/// Moves the lanes towards lane 0 (right) or away from it (left). Those of `b` come in, or else zeros.
template <int Count, typename T>
Vector<T> v_rotate_right(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    return MH_SIMD_PICK(a, b, i + Count);
}
template <int Count, typename T>
Vector<T> v_rotate_left(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    return MH_SIMD_PICK(b, a, i + n - Count);
}
template <int Count, typename T>
Vector<T> v_rotate_right(const Vector<T>& a, MH_SIMD_HERE) {
    return MH_SIMD_PICK(a, a, i + Count < n ? i + Count : -1);
}
template <int Count, typename T>
Vector<T> v_rotate_left(const Vector<T>& a, MH_SIMD_HERE) {
    return MH_SIMD_PICK(a, a, i - Count);
}
template <int First, typename T>
Vector<T> v_extract(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    return v_rotate_right<First>(a, b);
}

/// One lane, as a number or in every lane.
MH_SIMD_UNARY(Number<T>, v_get0, {detail::Step::FirstLane, {&a}})
MH_SIMD_UNARY(Vector<T>, v_broadcast_highest, MH_SIMD_PICK(a, a, n - 1))
MH_SIMD_UNARY(Number<T>, v_extract_highest, v_get0(v_broadcast_highest(a)))
template <int Lane, typename T>
Vector<T> v_broadcast_element(const Vector<T>& a, MH_SIMD_HERE) {
    return MH_SIMD_PICK(a, a, Lane < n ? Lane : -1);
}
template <int Lane, typename T>
Number<T> v_extract_n(const Vector<T>& a, MH_SIMD_HERE) {
    return v_get0(v_broadcast_element<Lane>(a));
}

/// The low or the high half, in lanes of twice the width.
MH_SIMD_UNARY(Vector<detail::Wide<T>>, v_expand_low, {detail::Step::Expand, {&a}, {0}})
MH_SIMD_UNARY(Vector<detail::Wide<T>>, v_expand_high, {detail::Step::Expand, {&a}, {1}})

namespace detail {

template <typename T>
using Rounded = std::enable_if_t<std::is_floating_point_v<T>, v_int32>;

// Either result may be an operand too.
template <typename V>
void set_both(V& first, V& second, const V& a, const V& b) {
    first = a;
    second = b;
}

// The even or the odd lanes, at twice the width.
MH_SIMD_UNARY(Vector<Wide<T>>, odd_lanes, bits_as<Wide<T>>(a) >> 8 * sizeof(T))
MH_SIMD_UNARY(Vector<Wide<T>>, even_lanes,
              std::is_signed_v<T> ? bits_as<Wide<T>>(a) << 8 * sizeof(T) >> 8 * sizeof(T)
                                  : bits_as<Wide<T>>(a) & v_setall_<Vector<Wide<T>>>(static_cast<T>(-1)))
// The products of the even or the odd lanes of 32 bits.
MH_SIMD_BINARY(Vector<Wide<T>>, even_products, {Step::MulEven, {&a, &b}})
MH_SIMD_BINARY(Vector<Wide<T>>, odd_products,
               even_products(bits_as<T>(bits_as<uint64_t>(a) >> 32), bits_as<T>(bits_as<uint64_t>(b) >> 32)))

template <typename T, typename F>
Number<T> reduce(Vector<T> a, const F& combine) {
    for (int distance = lanes<T>() / 2; distance > 0; distance /= 2) a = combine(a, MH_SIMD_PICK(a, a, i ^ distance));
    return v_get0(a);
}

}  // namespace detail

/// Both halves at once.
template <typename T>
void v_expand(const Vector<T>& a, Vector<detail::Wide<T>>& low, Vector<detail::Wide<T>>& high, MH_SIMD_HERE) {
    detail::set_both(low, high, v_expand_low(a), v_expand_high(a));
}
template <typename T>
void v_recombine(const Vector<T>& a, const Vector<T>& b, Vector<T>& low, Vector<T>& high, MH_SIMD_HERE) {
    detail::set_both(low, high, v_combine_low(a, b), v_combine_high(a, b));
}

/// a0 b0 a1 b1 ..., in two vectors.
template <typename T>
void v_zip(const Vector<T>& a, const Vector<T>& b, Vector<T>& low, Vector<T>& high, MH_SIMD_HERE) {
    detail::set_both<Vector<T>>(low, high, {detail::Step::Zip, {&a, &b}, {0}}, {detail::Step::Zip, {&a, &b}, {1}});
}

/// The whole products of the low and of the high half.
template <typename T>
void v_mul_expand(const Vector<T>& a, const Vector<T>& b, Vector<detail::Wide<T>>& low, Vector<detail::Wide<T>>& high,
                  MH_SIMD_HERE) {
    if constexpr (sizeof(T) == 1) {
        low = v_mul_wrap(v_expand_low(a), v_expand_low(b));
        high = v_mul_wrap(v_expand_high(a), v_expand_high(b));
    } else if constexpr (sizeof(T) == 2) {
        Vector<T> first, second;
        v_zip(v_mul_wrap(a, b), v_mul_hi(a, b), first, second);
        detail::set_both(low, high, detail::bits_as<detail::Wide<T>>(first), detail::bits_as<detail::Wide<T>>(second));
    } else {
        v_zip(detail::even_products(a, b), detail::odd_products(a, b), low, high);
    }
}

/// The lanes of `a` and then of `b` at half the width: saturated, but from 64 bits cut. v_pack_u makes them unsigned.
MH_SIMD_BINARY(Vector<detail::Narrow<T>>, v_pack, {detail::Step::Pack, {&a, &b}})
MH_SIMD_BINARY(Vector<detail::Absolute<detail::Narrow<T>>>, v_pack_u, {detail::Step::Pack, {&a, &b}})
/// The same after v_rshr.
template <int Count, typename T>
auto v_rshr_pack(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    return v_pack(v_rshr<Count>(a), v_rshr<Count>(b));
}
template <int Count, typename T>
auto v_rshr_pack_u(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    return v_pack_u(v_rshr<Count>(a), v_rshr<Count>(b));
}
/// Masks as one mask of bytes.
inline v_uint8 v_pack_b(const v_uint16& a, const v_uint16& b, MH_SIMD_HERE) {
    return v_reinterpret_as_u8(v_pack(v_reinterpret_as_s16(a), v_reinterpret_as_s16(b)));
}
inline v_uint8 v_pack_b(const v_uint32& a, const v_uint32& b, const v_uint32& c, const v_uint32& d, MH_SIMD_HERE) {
    return v_pack_b(v_pack(a, b), v_pack(c, d));
}

/// To floats, rounding to nearest. Narrowing one vector leaves the high half zero; widening takes the low half.
inline v_float32 v_cvt_f32(const v_int32& a, MH_SIMD_HERE) { return {detail::Step::Cast, {&a}}; }
inline v_float32 v_cvt_f32(const v_float64& a, MH_SIMD_HERE) { return {detail::Step::Cast, {&a}}; }
inline v_float32 v_cvt_f32(const v_float64& a, const v_float64& b, MH_SIMD_HERE) {
    return v_combine_low(v_cvt_f32(a), v_cvt_f32(b));
}
inline v_float64 v_cvt_f64(const v_int32& a, MH_SIMD_HERE) { return {detail::Step::Cast, {&a}}; }
inline v_float64 v_cvt_f64(const v_float32& a, MH_SIMD_HERE) { return {detail::Step::Cast, {&a}}; }
MH_SIMD_UNARY(v_float64, v_cvt_f64_high, v_cvt_f64(v_combine_high(a, a)))
inline v_float64 v_cvt_f64(const v_int64& a, MH_SIMD_HERE) {
    // With the low word's top bit flipped, both words convert exactly as signed, and only their sum rounds.
    using T = int32_t;
    const v_int32 words = v_reinterpret_as_s32(a ^ v_setall_s64(0x80000000));
    const v_int32 sorted = MH_SIMD_PICK(words, words, i % (n / 2) * 2 + i / (n / 2));
    return v_cvt_f64_high(sorted) * v_setall_f64(0x1p32) + (v_cvt_f64(sorted) + v_setall_f64(0x1p31));
}

/// Floats to int32, which they must fit. v_round takes ties to even. From one v_float64, the high half is zero.
MH_SIMD_UNARY(detail::Rounded<T>, v_round, {detail::Step::RoundToInt, {&a}})
MH_SIMD_UNARY(detail::Rounded<T>, v_trunc, {detail::Step::Cast, {&a}})
MH_SIMD_UNARY(detail::Rounded<T>, v_floor, v_trunc(Vector<T>(detail::Step::Floor, {&a})))
MH_SIMD_UNARY(detail::Rounded<T>, v_ceil, v_trunc(Vector<T>(detail::Step::Ceil, {&a})))
inline v_int32 v_round(const v_float64& a, const v_float64& b, MH_SIMD_HERE) {
    return v_combine_low(v_round(a), v_round(b));
}

/// The sums of the products of neighbouring pairs, at twice the width.
inline v_int32 v_dotprod(const v_int16& a, const v_int16& b, MH_SIMD_HERE) { return {detail::Step::Dot, {&a, &b}}; }
inline v_int64 v_dotprod(const v_int32& a, const v_int32& b, MH_SIMD_HERE) {
    return detail::even_products(a, b) + detail::odd_products(a, b);
}
/// The same of fours, at four times the width; but of v_int32, that of pairs as v_float64.
template <typename T>
auto v_dotprod_expand(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    if constexpr (sizeof(T) == 4) {
        return v_cvt_f64(v_dotprod(a, b));
    } else {
        using Factor = std::make_signed_t<detail::Wide<T>>;
        const auto even = [](const Vector<T>& v) { return detail::bits_as<Factor>(detail::even_lanes(v)); };
        const auto odd = [](const Vector<T>& v) { return detail::bits_as<Factor>(detail::odd_lanes(v)); };
        return detail::bits_as<detail::Quad<T>>(v_dotprod(even(a), even(b)) + v_dotprod(odd(a), odd(b)));
    }
}
/// Either, plus `c`. OpenCV's fast forms may group the lanes in any way; these group them as above.
MH_SIMD_TERNARY(auto, v_dotprod, decltype(v_dotprod(a, b)), v_dotprod(a, b) + c)
MH_SIMD_TERNARY(auto, v_dotprod_expand, decltype(v_dotprod_expand(a, b)), v_dotprod_expand(a, b) + c)
MH_SIMD_BINARY(auto, v_dotprod_fast, v_dotprod(a, b))
MH_SIMD_BINARY(auto, v_dotprod_expand_fast, v_dotprod_expand(a, b))
MH_SIMD_TERNARY(auto, v_dotprod_fast, decltype(v_dotprod(a, b)), v_dotprod(a, b, c))
MH_SIMD_TERNARY(auto, v_dotprod_expand_fast, decltype(v_dotprod_expand(a, b)), v_dotprod_expand(a, b, c))

/// How many bits of each lane are set.
template <typename T>
detail::Integers<detail::Absolute<T>> v_popcount(const Vector<T>& a, MH_SIMD_HERE) {
    using V = Vector<detail::Absolute<T>>;
    V counts = detail::bits_as<detail::Absolute<T>>(a);
    for (int width = 1; width < 8 * static_cast<int>(sizeof(T)); width *= 2) {
        const V low = v_setall_<V>(UINT64_MAX / ((uint64_t{1} << width) + 1));
        counts = v_add_wrap(counts & low, counts >> width & low);
    }
    return counts;
}

/// Of all lanes. Sums are of 32 bits at least; floats are added in pairs, so their sum depends on the target's width.
MH_SIMD_UNARY(Number<T>, v_reduce_min, detail::reduce(a, [](const auto& x, const auto& y) { return v_min(x, y); }))
MH_SIMD_UNARY(Number<T>, v_reduce_max, detail::reduce(a, [](const auto& x, const auto& y) { return v_max(x, y); }))
template <typename T>
auto v_reduce_sum(const Vector<T>& a, MH_SIMD_HERE) {
    if constexpr (sizeof(T) < 4) {
        return v_reduce_sum(detail::even_lanes(a) + detail::odd_lanes(a));
    } else {
        return detail::reduce(a, [](const auto& x, const auto& y) { return x + y; });
    }
}
MH_SIMD_BINARY(auto, v_reduce_sad, v_reduce_sum(v_absdiff(a, b)))

/// Whether the top bit of any lane is set, or that of all.
MH_SIMD_UNARY(Number<bool>, v_check_any, {detail::Step::AnyLane, {&a}})
MH_SIMD_UNARY(Number<bool>, v_check_all, !v_check_any(~a))
/// The first lane whose top bit is set, or 0.
template <typename T>
Number<int> v_scan_forward(const Vector<T>& a, MH_SIMD_HERE) {
    using V = Vector<detail::SignedOf<sizeof(T)>>;
    const V is_set = detail::bits_as<typename V::lane_type>(a) < v_setzero_<V>();
    const int n = detail::lanes<T>();
    return v_reduce_min(v_select(is_set, v_table<V>([](int i) { return i; }), v_setall_<V>(n))) & (n - 1);
}

}  // namespace mh::simd

#undef MH_SIMD_PICK
#undef MH_SIMD_UNARY
#undef MH_SIMD_BINARY
#undef MH_SIMD_TERNARY
