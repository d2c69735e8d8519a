// Multiply-adds where an emulation is most likely to round twice, or to lose a part to underflow or overflow.
#include <cmath>
#include <limits>

#include "ops/elementwise.hpp"
#include "runtime/cpu.hpp"
#include "support/rounded.hpp"

namespace mh::test {
namespace {

/// Few bits are set, or few are clear, so that ties and near ties are common.
template <typename Real>
Real sparse_number(Rng& rng, int exponent) {
    Real value = 1;
    for (int terms = rng.below(4); terms > 0; --terms)
        value += std::ldexp(Real(rng.below(2) == 0 ? 1 : -1), -1 - rng.below(std::numeric_limits<Real>::digits - 1));
    return std::ldexp(rng.below(2) == 0 ? value : -value, exponent);
}

template <typename Real>
std::vector<Words> hard_cases() {
    using Limits = std::numeric_limits<Real>;
    constexpr int kDigits = Limits::digits, kLowest = Limits::min_exponent - kDigits, kHighest = Limits::max_exponent;
    Rng rng(kDigits);
    const auto between = [&](int low, int high) { return low + rng.below(high - low + 1); };
    std::vector<Words> columns(3);
    for (int i = 0; i < 20001; ++i) {
        const int exponents[] = {between(kLowest, kHighest), between(kLowest - 3, kLowest + 3 * kDigits),
                                 between(kHighest - 2, kHighest), 0};
        const int product = exponents[i / 64 % 4], first = product / 2 + between(-kHighest / 2, kHighest / 2);
        const Real a = sparse_number<Real>(rng, first);
        // (1 + e)(1 - e) falls just short of a power of two.
        const Real b = i % 3 == 0 ? std::ldexp(2 - std::abs(std::ldexp(a, -first)), product - first)
                                  : sparse_number<Real>(rng, product - first);
        const Real addends[] = {sparse_number<Real>(rng, product + between(-4 * kDigits, kDigits + 2)),
                                std::nextafter(sparse_number<Real>(rng, product + kDigits), Limits::max()), -(a * b),
                                -Real(0)};
        const Real terms[] = {i % 97 == 0 ? 0 : a, b, addends[rng.below(2) == 0 ? 0 : rng.below(4)]};
        for (int term = 0; term < 3; ++term) columns[term].push_back(word_from_real(type_of<Real>(), terms[term]));
    }
    return columns;
}

template <typename Real>
void check_hard_cases() {
    const Type type = type_of<Real>();
    const std::vector<Words> cases = hard_cases<Real>();
    Columns in(type, cases[0]);
    in.add(type, cases[1]);
    in.add(type, cases[2]);
    int wrong_if_rounded_twice = 0;
    const auto plain = [&](const int64_t* words) {
        const auto term = [&](int i) { return static_cast<Real>(real_of(type, words[i])); };
        const Real exact = fused_multiply_add(term(0), term(1), term(2));
#if defined(__x86_64__) && defined(__SIZEOF_FLOAT128__)
        // Windows' stand-in, against the C library's where that is right.
        EXPECT_TRUE(same_word(type, word_from_real(type, fused_in_wider_type(term(0), term(1), term(2))),
                              word_from_real(type, exact)));
#endif
        const volatile double product = double{term(0)} * term(1);
        wrong_if_rounded_twice += std::isfinite(exact) && static_cast<Real>(product + term(2)) != exact ? 1 : 0;
        return word_from_real(type, exact);
    };
    EXPECT_TRUE(is_right("fma", fma(in[0], in[1], in[2]), in, Widths::One, plain));
    EXPECT_GT(wrong_if_rounded_twice, 50);
    EXPECT_TRUE(is_right("negated fma", fma(-in[0], in[1], -in[2]), in, Widths::One));
}

TEST(MultiplyAdd, OfFloatsRoundsOnce) { check_hard_cases<float>(); }
TEST(MultiplyAdd, OfDoublesRoundsOnce) { check_hard_cases<double>(); }

TEST(MultiplyAdd, WithoutFmaRoundsOnceOnlyWhereThatIsPromised) {
    if (runtime::best_target().backend < runtime::Backend::Sse4) GTEST_SKIP() << "This CPU has no SSE4.1.";
    const Var x("x");
    constexpr int kCount = 101;
    Buffer<float> numbers(kCount);
    for (int i = 0; i < kCount; ++i) numbers(i) = 1 + static_cast<float>(2 * i + 1) * 0x1p-12F;
    const Expr a = numbers(x);
    for (const int width : {1, 8}) {
        const auto on = [&](const char* target, const Expr& value) {
            Func result("result");
            result(x) = value;
            const Buffer<float> values = result.vectorize(x, width).realize({kCount}, Target(target));
            return std::vector<float>(values.data(), values.data() + kCount);
        };
        const std::vector<float> fused = on("oracle", a * a - 1), parted = on("oracle", strict_float(a * a - 1));
        ASSERT_NE(fused, parted);
        EXPECT_EQ(on("sse4", a * a - 1), parted);
        EXPECT_EQ(on("sse4-exact_fma", a * a - 1), fused);
        EXPECT_EQ(on("sse4", fma(a, a, -1.F)), fused);
        EXPECT_EQ(on("sse4", sin(a * 1000)), on("oracle", sin(a * 1000)));
    }
}

}  // namespace
}  // namespace mh::test
