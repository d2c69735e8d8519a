// Vectors, and the intrinsics that work lane by lane. The names and meanings are OpenCV's.
#pragma once

#include "minihalide/simd/scalars.hpp"

namespace mh::simd {

/// One register of the target, in lanes of T.
template <typename T>
class Vector : public detail::Value {
public:
    using lane_type = T;

    Vector() : Value(kType) {}
    Vector(const Vector& other, MH_SIMD_HERE) : Value(other) {}
    Vector(detail::Step step, std::initializer_list<const Value*> operands, const std::vector<int64_t>& numbers = {})
        : Value(step, kType, operands, numbers) {}
    ~Vector() = default;
    Vector& operator=(const Vector&) = default;

#define MH_SIMD_OPERATOR(symbol, name) \
    friend Vector operator symbol(const detail::Located<Vector>& a, const Vector& b) { return name(a.value, b); }
#define MH_SIMD_ARITHMETIC(symbol, name, Right)                                                           \
    friend Vector operator symbol(const detail::Located<Vector>& a, Right b) { return name(a.value, b); } \
    friend Vector& operator symbol##=(Vector& a, const detail::Located<std::decay_t<Right>>& b) {         \
        return a = name(a, b.value);                                                                      \
    }
    /// OpenCV 4's spelling of the functions below.
    MH_SIMD_ARITHMETIC(+, v_add, const Vector&)
    MH_SIMD_ARITHMETIC(-, v_sub, const Vector&)
    MH_SIMD_ARITHMETIC(*, v_mul, const Vector&)
    MH_SIMD_ARITHMETIC(/, v_div, const Vector&)
    MH_SIMD_ARITHMETIC(&, v_and, const Vector&)
    MH_SIMD_ARITHMETIC(|, v_or, const Vector&)
    MH_SIMD_ARITHMETIC(^, v_xor, const Vector&)
    MH_SIMD_ARITHMETIC(<<, v_shl, int)
    MH_SIMD_ARITHMETIC(>>, v_shr, int)
    MH_SIMD_OPERATOR(==, v_eq)
    MH_SIMD_OPERATOR(!=, v_ne)
    MH_SIMD_OPERATOR(<, v_lt)
    MH_SIMD_OPERATOR(<=, v_le)
    MH_SIMD_OPERATOR(>, v_gt)
    MH_SIMD_OPERATOR(>=, v_ge)
#undef MH_SIMD_ARITHMETIC
#undef MH_SIMD_OPERATOR
    friend Vector operator~(const detail::Located<Vector>& a) { return v_not(a.value); }

private:
    static constexpr Type kType = type_of<T>().with_lanes(0);
};

template <typename V>
struct VTraits {
    using lane_type = typename V::lane_type;
    /// How many lanes V has on the target of the function that is being traced.
    static int vlanes(MH_SIMD_HERE) { return detail::vector_bytes() / static_cast<int>(sizeof(lane_type)); }
};

namespace detail {

template <size_t Bytes>
using SignedOf = std::conditional_t<
    Bytes == 1, int8_t,
    std::conditional_t<Bytes == 2, int16_t,
                       std::conditional_t<Bytes == 4, int32_t, std::enable_if_t<Bytes <= 8, int64_t>>>>;
/// The integer of so many bytes that has T's sign.
template <typename T, size_t Bytes>
using Resized = std::conditional_t<std::is_signed_v<T>, SignedOf<Bytes>, std::make_unsigned_t<SignedOf<Bytes>>>;
template <typename T>
using Wide = std::enable_if_t<std::is_integral_v<T>, Resized<T, 2 * sizeof(T)>>;
template <typename T>
using Quad = Wide<Wide<T>>;
template <typename T>
using Narrow = std::enable_if_t<std::is_integral_v<T> && (sizeof(T) > 1), Resized<T, sizeof(T) / 2>>;
template <typename T>
using Absolute = std::conditional_t<std::is_integral_v<T>, Resized<unsigned, sizeof(T)>, T>;

/// Vector<T>, for the types that an intrinsic takes.
template <typename T>
using Integers = std::enable_if_t<std::is_integral_v<T>, Vector<T>>;
template <typename T>
using Reals = std::enable_if_t<std::is_floating_point_v<T>, Vector<T>>;

template <typename T>
int lanes() {
    return VTraits<Vector<T>>::vlanes();
}

template <typename To, typename From>
Vector<To> bits_as(const Vector<From>& a) {
    return {Step::Reinterpret, {&a}};
}

}  // namespace detail

/// The same value in every lane.
template <typename V>
V v_setall_(const Number<typename V::lane_type>& value, MH_SIMD_HERE) {
    return {detail::Step::Broadcast, {&value}};
}
template <typename V>
V v_setzero_(MH_SIMD_HERE) {
    return v_setall_<V>(0);
}

/// The constant whose lane i is `lane(i)`. OpenCV has a constructor for each width instead.
template <typename V, typename F>
V v_table(const F& lane, MH_SIMD_HERE) {
    std::vector<int64_t> words(VTraits<V>::vlanes());
    for (size_t i = 0; i < words.size(); ++i)
        words[i] = detail::to_word(static_cast<typename V::lane_type>(lane(static_cast<int>(i))));
    return {detail::Step::Table, {}, words};
}

#define MH_SIMD_TYPE(V, T, suffix)                                                                    \
    using V = Vector<T>;                                                                              \
    inline V v_setall_##suffix(const Number<T>& value, MH_SIMD_HERE) { return v_setall_<V>(value); }  \
    inline V vx_setall_##suffix(const Number<T>& value, MH_SIMD_HERE) { return v_setall_<V>(value); } \
    inline V v_setzero_##suffix(MH_SIMD_HERE) { return v_setzero_<V>(); }                             \
    inline V vx_setzero_##suffix(MH_SIMD_HERE) { return v_setzero_<V>(); }                            \
    template <typename From>                                                                          \
    V v_reinterpret_as_##suffix(const Vector<From>& a, MH_SIMD_HERE) {                                \
        return detail::bits_as<T>(a);                                                                 \
    }
MH_SIMD_TYPE(v_uint8, uint8_t, u8)
MH_SIMD_TYPE(v_int8, int8_t, s8)
MH_SIMD_TYPE(v_uint16, uint16_t, u16)
MH_SIMD_TYPE(v_int16, int16_t, s16)
MH_SIMD_TYPE(v_uint32, uint32_t, u32)
MH_SIMD_TYPE(v_int32, int32_t, s32)
MH_SIMD_TYPE(v_uint64, uint64_t, u64)
MH_SIMD_TYPE(v_int64, int64_t, s64)
MH_SIMD_TYPE(v_float32, float, f32)
MH_SIMD_TYPE(v_float64, double, f64)
#undef MH_SIMD_TYPE

#define MH_SIMD_UNARY(Result, name, ...)            \
    template <typename T>                           \
    Result name(const Vector<T>& a, MH_SIMD_HERE) { \
        return __VA_ARGS__;                         \
    }
#define MH_SIMD_BINARY(Result, name, ...)                               \
    template <typename T>                                               \
    Result name(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) { \
        return __VA_ARGS__;                                             \
    }
#define MH_SIMD_TERNARY(Result, name, Third, ...)                                       \
    template <typename T>                                                               \
    Result name(const Vector<T>& a, const Vector<T>& b, const Third& c, MH_SIMD_HERE) { \
        return __VA_ARGS__;                                                             \
    }

/// Lanes of 8 and 16 bits saturate, and wider integers wrap.
MH_SIMD_BINARY(Vector<T>, v_add, {sizeof(T) <= 2 ? detail::Step::AddSat : detail::Step::Add, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_sub, {sizeof(T) <= 2 ? detail::Step::SubSat : detail::Step::Sub, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_mul, {sizeof(T) <= 2 ? detail::Step::MulSat : detail::Step::Mul, {&a, &b}})
MH_SIMD_BINARY(detail::Reals<T>, v_div, {detail::Step::Div, {&a, &b}})
/// Of three operands or more, from left to right.
template <typename T, typename... Rest>
Vector<T> v_add(const Vector<T>& a, const Vector<T>& b, const Vector<T>& c, const Rest&... rest) {
    return v_add(v_add(a, b), c, rest...);
}
template <typename T, typename... Rest>
Vector<T> v_mul(const Vector<T>& a, const Vector<T>& b, const Vector<T>& c, const Rest&... rest) {
    return v_mul(v_mul(a, b), c, rest...);
}
/// The low bits of the result.
MH_SIMD_BINARY(Vector<T>, v_add_wrap, {detail::Step::Add, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_sub_wrap, {detail::Step::Sub, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_mul_wrap, {detail::Step::Mul, {&a, &b}})
/// The high half of the product.
MH_SIMD_BINARY(Vector<detail::Narrow<detail::Wide<T>>>, v_mul_hi, {detail::Step::MulHigh, {&a, &b}})

/// Bits, of floats too.
MH_SIMD_BINARY(Vector<T>, v_and, {detail::Step::And, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_or, {detail::Step::Or, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_xor, {detail::Step::Xor, {&a, &b}})
MH_SIMD_UNARY(Vector<T>, v_not, a ^ detail::bits_as<T>(v_setall_<Vector<detail::SignedOf<sizeof(T)>>>(-1)))

/// Masks: all ones where the comparison holds, and zero elsewhere. Only v_ne holds for a NaN.
MH_SIMD_BINARY(Vector<T>, v_eq, {detail::Step::Eq, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_lt, {detail::Step::Lt, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_le, {detail::Step::Le, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_ne, ~(a == b))
MH_SIMD_BINARY(Vector<T>, v_gt, b < a)
MH_SIMD_BINARY(Vector<T>, v_ge, b <= a)
MH_SIMD_UNARY(detail::Reals<T>, v_not_nan, v_eq(a, a))
/// `b` where the mask `a` is all ones, and `c` where it is zero.
MH_SIMD_TERNARY(Vector<T>, v_select, Vector<T>, {detail::Step::Select, {&a, &b, &c}})

/// Of floats, `b` if either is a NaN.
MH_SIMD_BINARY(Vector<T>, v_min, {detail::Step::Min, {&a, &b}})
MH_SIMD_BINARY(Vector<T>, v_max, {detail::Step::Max, {&a, &b}})

/// |a - b| and |a|. Integers come out unsigned, and so exact.
template <typename T>
Vector<detail::Absolute<T>> v_absdiff(const Vector<T>& a, const Vector<T>& b, MH_SIMD_HERE) {
    if constexpr (std::is_integral_v<T>) {
        return {detail::Step::Absd, {&a, &b}};
    } else {
        const Vector<T> difference = a - b;
        return {detail::Step::Abs, {&difference}};
    }
}
MH_SIMD_UNARY(Vector<detail::Absolute<T>>, v_abs,
              std::is_integral_v<T> ? v_absdiff(a, v_setzero_<Vector<T>>())
                                    : Vector<detail::Absolute<T>>(detail::Step::Abs, {&a}))
/// |a - b|, saturated to the operands' type.
MH_SIMD_BINARY(detail::Integers<T>, v_absdiffs, v_max(a, b) - v_min(a, b))

/// a * b + c. Floats round once, if the CPU has FMA.
template <typename T>
Vector<T> v_fma(const Vector<T>& a, const Vector<T>& b, const Vector<T>& c, MH_SIMD_HERE) {
    return std::is_integral_v<T> ? a * b + c : Vector<T>(detail::Step::Fma, {&a, &b, &c});
}
MH_SIMD_TERNARY(Vector<T>, v_muladd, Vector<T>, v_fma(a, b, c))
/// Each is rounded from exact operations; none is an estimate.
MH_SIMD_UNARY(detail::Reals<T>, v_sqrt, {detail::Step::Sqrt, {&a}})
MH_SIMD_UNARY(detail::Reals<T>, v_invsqrt, v_setall_<Vector<T>>(1) / v_sqrt(a))
MH_SIMD_BINARY(detail::Reals<T>, v_sqr_magnitude, v_fma(a, a, (b * b)))
MH_SIMD_BINARY(detail::Reals<T>, v_magnitude, v_sqrt(v_sqr_magnitude(a, b)))

#define MH_SIMD_SHIFT(name, step)                                           \
    template <typename T>                                                   \
    detail::Integers<T> name(const Vector<T>& a, int count, MH_SIMD_HERE) { \
        return {detail::Step::step, {&a}, {count}};                         \
    }                                                                       \
    template <int Count, typename T>                                        \
    detail::Integers<T> name(const Vector<T>& a, MH_SIMD_HERE) {            \
        return name(a, Count);                                              \
    }
/// By a count that is known while tracing. v_rshr first adds half of the last place, which wraps in 32 bits or more.
MH_SIMD_SHIFT(v_shl, Shl)
MH_SIMD_SHIFT(v_shr, Shr)
MH_SIMD_SHIFT(v_rshr, ShrRound)
#undef MH_SIMD_SHIFT

}  // namespace mh::simd
