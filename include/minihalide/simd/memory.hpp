// Vector loads and stores. The names and meanings are OpenCV's; no address has to be aligned.
#pragma once

#include "minihalide/simd/across.hpp"

namespace mh::simd {

namespace detail {

template <typename T>
using VectorAt = Vector<std::remove_const_t<T>>;

// Whole registers of interleaved channels.
template <typename T, typename... V>
void load_channels(const Pointer<T>& p, V&... channels) {
    int channel = 0;
    ((channels = VectorAt<T>(Step::Load, {&p}, {vector_bytes(), sizeof...(V), channel++})), ...);
}
template <typename T, typename... V>
void store_channels(const Pointer<T>& p, const V&... channels) {
    record(Step::Store, {&p, &channels...}, {vector_bytes(), sizeof...(V)});
}

// As many elements as fill a vector of Lane, each extended.
template <typename Lane, typename T>
Vector<Lane> load_as(const Pointer<T>& p) {
    return {Step::Load, {&p}, {lanes<Lane>() * static_cast<int64_t>(sizeof(T)), 1, 0, 8 * sizeof(T)}};
}

}  // namespace detail

#define MH_SIMD_LOAD(name, ...)                         \
    template <typename T>                               \
    auto v_##name(const Pointer<T>& p, MH_SIMD_HERE) {  \
        return __VA_ARGS__;                             \
    }                                                   \
    template <typename T>                               \
    auto vx_##name(const Pointer<T>& p, MH_SIMD_HERE) { \
        return v_##name(p);                             \
    }
/// A whole vector. Each load is also spelled vx_..., and both fill the target's widest register.
MH_SIMD_LOAD(load, detail::load_as<std::remove_const_t<T>>(p))
MH_SIMD_LOAD(load_aligned, v_load(p))
/// The low half; the high half holds anything.
MH_SIMD_LOAD(load_low, detail::VectorAt<T>(detail::Step::Load, {&p}, {detail::vector_bytes() / 2, 1, 0}))
/// Integers, into lanes of twice or four times their width.
MH_SIMD_LOAD(load_expand, detail::load_as<detail::Wide<std::remove_const_t<T>>>(p))
MH_SIMD_LOAD(load_expand_q, detail::load_as<detail::Quad<std::remove_const_t<T>>>(p))
#undef MH_SIMD_LOAD

/// Each half from its own address.
template <typename T, typename U>
auto v_load_halves(const Pointer<T>& low, const Pointer<U>& high, MH_SIMD_HERE) {
    return v_combine_low(v_load_low(low), v_load_low(high));
}
template <typename T, typename U>
auto vx_load_halves(const Pointer<T>& low, const Pointer<U>& high, MH_SIMD_HERE) {
    return v_load_halves(low, high);
}

/// Pixels of two, three or four channels, with a vector for each channel.
template <typename T, typename V>
void v_load_deinterleave(const Pointer<T>& p, V& a, V& b, MH_SIMD_HERE) {
    detail::load_channels(p, a, b);
}
template <typename T, typename V>
void v_load_deinterleave(const Pointer<T>& p, V& a, V& b, V& c, MH_SIMD_HERE) {
    detail::load_channels(p, a, b, c);
}
template <typename T, typename V>
void v_load_deinterleave(const Pointer<T>& p, V& a, V& b, V& c, V& d, MH_SIMD_HERE) {
    detail::load_channels(p, a, b, c, d);
}
template <typename T>
void v_store_interleave(const Pointer<T>& p, const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    detail::store_channels(p, a, b);
}
template <typename T>
void v_store_interleave(const Pointer<T>& p, const Vector<T>& a, const Vector<T>& b, const Vector<T>& c, MH_SIMD_HERE) {
    detail::store_channels(p, a, b, c);
}
template <typename T>
void v_store_interleave(const Pointer<T>& p, const Vector<T>& a, const Vector<T>& b, const Vector<T>& c,
                        const Vector<T>& d, MH_SIMD_HERE) {
    detail::store_channels(p, a, b, c, d);
}

#define MH_SIMD_STORE(name, Element, ...)                                    \
    template <typename T>                                                    \
    void name(const Pointer<Element>& p, const Vector<T>& a, MH_SIMD_HERE) { \
        __VA_ARGS__;                                                         \
    }
/// A whole vector, or one half.
MH_SIMD_STORE(v_store, T, detail::store_channels(p, a))
MH_SIMD_STORE(v_store_aligned, T, v_store(p, a))
MH_SIMD_STORE(v_store_low, T, detail::record(detail::Step::Store, {&p, &a}, {detail::vector_bytes() / 2, 1}))
MH_SIMD_STORE(v_store_high, T, v_store_low(p, v_combine_high(a, a)))
/// The lanes of one vector, as v_pack and its kin narrow them.
MH_SIMD_STORE(v_pack_store, detail::Narrow<T>, v_store_low(p, v_pack(a, a)))
MH_SIMD_STORE(v_pack_u_store, detail::Absolute<detail::Narrow<T>>, v_store_low(p, v_pack_u(a, a)))
#undef MH_SIMD_STORE
template <int Count, typename T>
void v_rshr_pack_store(const Pointer<detail::Narrow<T>>& p, const Vector<T>& a, MH_SIMD_HERE) {
    v_pack_store(p, v_rshr<Count>(a));
}
template <int Count, typename T>
void v_rshr_pack_u_store(const Pointer<detail::Absolute<detail::Narrow<T>>>& p, const Vector<T>& a, MH_SIMD_HERE) {
    v_pack_u_store(p, v_rshr<Count>(a));
}

/// Lane i is `table[indices[i]]`. Every lane is read, in the tail of a v_for too.
template <typename T>
std::enable_if_t<sizeof(T) >= 4, detail::VectorAt<T>> v_lut(const Pointer<T>& table, const v_int32& indices,
                                                            MH_SIMD_HERE) {
    return {detail::Step::LookUp, {&table, &indices}};
}
template <typename T>
detail::VectorAt<T> v_lut(const Pointer<T>& table, const Pointer<const int32_t>& indices, MH_SIMD_HERE) {
    const auto part = [&](int i) { return v_load(indices + i * detail::lanes<int32_t>()); };
    if constexpr (sizeof(T) >= 4) {
        return v_lut(table, sizeof(T) == 4 ? part(0) : v_load_low(indices));
    } else {
        // Two vectors of indices serve for 16 bits.
        const v_int32 a = part(0), b = part(1), c = sizeof(T) == 1 ? part(2) : a, d = sizeof(T) == 1 ? part(3) : a;
        return {detail::Step::LookUp, {&table, &a, &b, &c, &d}};
    }
}
template <typename T>
detail::VectorAt<T> vx_lut(const Pointer<T>& table, const Pointer<const int32_t>& indices, MH_SIMD_HERE) {
    return v_lut(table, indices);
}

/// In a v_for, the mask of the lanes that a load of V at offset `x` would fill: all, except in the tail.
template <typename V>
V v_active(const Index& x, MH_SIMD_HERE) {
    return {detail::Step::Active, {&x}};
}

}  // namespace mh::simd
