#include <algorithm>
#include <cmath>
#include <limits>

#include "api/helpers.hpp"

namespace mh::test {
namespace {

__extension__ using Exact = __int128;

template <typename T>
T saturated(Exact value) {
    return static_cast<T>(std::clamp<Exact>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <typename T>
std::vector<T> edge_values() {
    std::vector<T> values;
    const Exact highest = std::numeric_limits<T>::max(), lowest = std::numeric_limits<T>::min();
    for (const Exact centre : {lowest, lowest / 2, Exact{0}, highest / 3, highest / 2, highest}) {
        for (int step = -2; step <= 2; ++step) values.push_back(saturated<T>(centre + step));
    }
    return values;
}

template <typename T>
class FixedPoint : public testing::Test {
protected:
    /// Compares a formula with its exact result, wrapped to R, on every pair of edge values.
    template <typename R = T>
    static void check(const char* name, Expr (*formula)(const Operand&, const Operand&), Exact (*exact)(Exact, Exact)) {
        const Buffer<T> values = buffer_of(edge_values<T>());
        const Var x, y;
        Func f;
        f(x, y) = formula(values(x), values(y));
        const Buffer<R> result = f.vectorize(x, 16).realize({values.width(), values.width()});
        int wrong = 0;
        result.for_each_element(
            [&](int i, int j) { wrong += result(i, j) != static_cast<R>(exact(values(i), values(j))); });
        EXPECT_EQ(wrong, 0) << name;
    }

    template <typename From>
    static void check_cast_from_integer() {
        const Buffer<From> values = buffer_of(edge_values<From>());
        const Var x;
        Func f;
        f(x) = saturating_cast<T>(values(x));
        const std::vector<T> result = row_of<T>(f, 0, values.width());
        for (int i = 0; i < values.width(); ++i) EXPECT_EQ(result[i], saturated<T>(values(i))) << type_of<From>();
    }

    template <typename From>
    static void check_cast_from_float() {
        std::vector<From> values = {0, 0.9F, 254.5F, 3e9F, std::numeric_limits<From>::infinity()};
        for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
            const From edge = std::ldexp(From{1}, bits);
            values.insert(values.end(), {edge - 1, std::nextafter(edge, From{0}), edge, edge + 1});
        }
        for (const From value : std::vector<From>(values)) values.push_back(-value);
        values.push_back(std::numeric_limits<From>::quiet_NaN());
        const Var x;
        Func f;
        f(x) = saturating_cast<T>(buffer_of(values)(x));
        const std::vector<T> result = row_of<T>(f.vectorize(x, 16), 0, static_cast<int>(values.size()));
        for (size_t i = 0; i < values.size(); ++i) {
            const From bounded = std::isnan(values[i]) ? 0 : std::clamp<From>(values[i], -1e30F, 1e30F);
            EXPECT_EQ(result[i], saturated<T>(static_cast<Exact>(bounded))) << values[i];
        }
    }
};

using Integers = testing::Types<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t>;
TYPED_TEST_SUITE(FixedPoint, Integers);

TYPED_TEST(FixedPoint, Saturates) {
    this->check("add", saturating_add, [](Exact a, Exact b) -> Exact { return saturated<TypeParam>(a + b); });
    this->check("sub", saturating_sub, [](Exact a, Exact b) -> Exact { return saturated<TypeParam>(a - b); });
}

TYPED_TEST(FixedPoint, HalvesAndRounds) {
    this->check("add", halving_add, [](Exact a, Exact b) { return (a + b) >> 1; });
    this->check("sub", halving_sub, [](Exact a, Exact b) { return (a - b) >> 1; });
    this->check("rounding add", rounding_halving_add, [](Exact a, Exact b) { return (a + b + 1) >> 1; });
    this->check(
        "constant shift", [](const Operand& a, const Operand&) { return rounding_shift_right(a, 3); },
        [](Exact a, Exact) { return (a + 4) >> 3; });
    this->check(
        "varying shift", [](const Operand& a, const Operand& b) { return rounding_shift_right(a, b & 7); },
        [](Exact a, Exact b) { return (a + (1 << (b & 7)) / 2) >> (b & 7); });
}

TYPED_TEST(FixedPoint, WidensWithoutLoss) {
    using T = TypeParam;
    constexpr int kBits = 8 * sizeof(T);
    if constexpr (kBits < 64) {
        using Signed = std::conditional_t<kBits == 8, int16_t, std::conditional_t<kBits == 16, int32_t, int64_t>>;
        using Wide = std::conditional_t<std::is_signed_v<T>, Signed, std::make_unsigned_t<Signed>>;
        this->template check<Wide>("add", widening_add, [](Exact a, Exact b) { return a + b; });
        this->template check<Signed>("sub", widening_sub, [](Exact a, Exact b) { return a - b; });
        this->template check<Wide>("mul", widening_mul, [](Exact a, Exact b) { return a * b; });
        this->check(
            "high half", [](const Operand& a, const Operand& b) { return mul_shift_right(a, b, kBits - 1); },
            [](Exact a, Exact b) -> Exact { return saturated<T>((a * b) >> (kBits - 1)); });
        this->check(
            "rounded", [](const Operand& a, const Operand& b) { return rounding_mul_shift_right(a, b, kBits); },
            [](Exact a, Exact b) -> Exact { return saturated<T>((a * b + (Exact{1} << (kBits - 1))) >> kBits); });
    } else {
        EXPECT_ERROR("at most 32 bits", widening_add(opaque<T>(1), 1));
    }
}

TYPED_TEST(FixedPoint, CastsSaturate) {
    this->template check_cast_from_integer<int8_t>();
    this->template check_cast_from_integer<uint16_t>();
    this->template check_cast_from_integer<int32_t>();
    this->template check_cast_from_integer<int64_t>();
    this->template check_cast_from_integer<uint64_t>();
    this->template check_cast_from_float<float>();
    this->template check_cast_from_float<double>();
}

TEST(MixedSigns, MultiplyExactly) {
    EXPECT_EQ(value_of<int16_t>(widening_mul(opaque<uint8_t>(255), opaque<int8_t>(-128))), -32640);
}

}  // namespace
}  // namespace mh::test
