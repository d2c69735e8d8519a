// Formulas that the compiler replaces with quite different arithmetic, each against plain C++.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "arith/factors.hpp"
#include "ops/elementwise.hpp"
#include "support/rounded.hpp"

namespace mh::test {
namespace {

using Weights = std::array<int64_t, 3>;

Weights random_weights(Rng& rng, int bits) {
    const bool has_signs = rng.below(2) == 0;
    Weights weights;
    for (int64_t& weight : weights) weight = (1 + rng.below(1 << bits)) * (has_signs && rng.below(2) == 0 ? -1 : 1);
    return weights;
}

/// Whether the factors multiply out to the weights, and overflow nothing whatever the bytes are.
bool are_exact(const arith::Factors& factors, const Weights& weights) {
    Weights sums = {};
    for (int i = 0; i < 4; ++i) sums[factors.terms[i]] += factors.small[i] * factors.large[i / 2] + factors.rest[i];
    const auto pair_fits = [](int64_t a, int64_t b) {
        return std::max({a, b}) <= INT8_MAX && std::min({a, b}) >= INT8_MIN && std::abs(a + b) * 255 <= INT16_MAX;
    };
    return sums == weights && pair_fits(factors.small[0], factors.small[1]) &&
           pair_fits(factors.small[2], factors.small[3]) && pair_fits(factors.rest[0], factors.rest[1]) &&
           pair_fits(factors.rest[2], factors.rest[3]) && std::max(factors.large[0], factors.large[1]) <= INT16_MAX &&
           std::min(factors.large[0], factors.large[1]) >= INT16_MIN;
}

TEST(ThreeBytes, WeightsFactorWithoutOverflow) {
    Rng rng(1);
    int exact = 0, with_rest = 0;
    for (int i = 0; i < 3000; ++i) {
        const Weights weights = random_weights(rng, 1 + i % 22);
        const auto first = arith::factor_exactly(weights), second = arith::factor_with_rest(weights);
        ASSERT_TRUE(!first || are_exact(*first, weights)) << testing::PrintToString(weights);
        ASSERT_TRUE(!second || are_exact(*second, weights)) << testing::PrintToString(weights);
        exact += first ? 1 : 0;
        with_rest += second ? 1 : 0;
    }
    EXPECT_GT(exact, 1000);
    EXPECT_GT(with_rest, 1000);
}

/// Every combination of some limits and neighbours, and random bytes.
std::vector<GuardedArray> three_bytes() {
    std::vector<GuardedArray> columns;
    for (int column = 0; column < 3; ++column) {
        GuardedArray& array = columns.emplace_back(UInt(8), dense({301}));
        array.fill_random(column);
        for (int i = 0; i < 64; ++i) array.set(i, std::array{0, 1, 254, 255}[i >> 2 * column & 3]);
    }
    return columns;
}

TEST(ThreeBytes, SumWithLargeWeights) {
    const std::vector<GuardedArray> bytes = three_bytes();
    const Var x("x");
    Rng rng(2);
    for (int i = 0; i < 150; ++i) {
        const int bits = 7 + i % 15, shift = rng.below(2) == 0 ? bits : 1 + rng.below(30);
        Weights weights = random_weights(rng, bits);
        const int unit = rng.below(3) == 0 ? 1 << rng.below(7) : 1;
        const int offset = rng.below(2) == 0 ? 1 << (shift - 1) : rng.below(1 << 26) - (1 << 25);
        Expr sum = offset;
        for (int k = 0; k < 3; ++k)
            sum += cast<int>(bytes[k].buffer()(x)) * static_cast<int>(weights[k] = weights[k] / unit * unit);
        const int form = rng.below(3);
        Func f;
        f(x) = form == 0   ? sum >> shift
               : form == 1 ? cast<uint8_t>(sum >> shift)
                           : saturating_cast<uint8_t>(sum >> shift);

        GuardedArray expected(f.type(), bytes[0].shape());
        for (size_t at = 0; at < expected.size(); ++at) {
            int64_t total = offset;
            for (int k = 0; k < 3; ++k) total += bytes[k].get(at) * weights[k];
            total = static_cast<int32_t>(total) >> shift;
            expected.set(at, form == 2 ? std::clamp<int64_t>(total, 0, 255) : total);
        }
        ASSERT_TRUE(targets_give(expected, f,
                                 concat("(", testing::PrintToString(weights), " + ", offset, ") >> ", shift), bytes));
    }
}

Columns small_pairs(Type first, Type second) { return Columns({first, second, UInt(8), UInt(8)}); }

// Where a float is exact, it is computed in integers. These run from there to just past it.
TEST(ExactFloats, RoundAsFloatsDo) {
    const struct {
        const char* name;
        Expr (*build)(const Expr&);
        float (*plain)(float);
    } roundings[] = {
        {"cast", [](const Expr& e) { return e; }, [](float v) { return v; }},
        {"round", [](const Expr& e) { return round(e); }, [](float v) { return std::nearbyint(v); }},
        {"floor", [](const Expr& e) { return floor(e); }, [](float v) { return std::floor(v); }},
    };
    const struct {
        float p, q, r;
    } constants[] = {{1.5f, -0.5f, 0}, {0.5f, 0.5f, 0}, {0.25f, 0.75f, 0.5f},   {-0.125f, 0.375f, -7.25f},
                     {128.5f, 0, 0},   {129, -0.5f, 0}, {0x1p-12f, 0x1p-7f, 0}, {0x1p-13f, 0.5f, 0.5f}};
    for (const Type type : {UInt(8), Int(8), Int(16)}) {
        const Columns in = small_pairs(type, type.is_int() ? Int(8) : UInt(8));
        const Expr a = cast<float>(in[0]), b = cast<float>(in[1]);
        int turn = 0;
        for (const auto& k : constants) {
            for (const auto& rounding : roundings) {
                // Forms of the formula take turns.
                const int form = turn++ % 5;
                const Expr first = a * k.p, second = fma(b, k.q, k.r);
                const Expr forms[] = {first + second, abs(first - second), min(first, second), max(first, second),
                                      first * second};
                const auto plain = [&](const int64_t* words) {
                    const float u = static_cast<float>(words[0]) * k.p,
                                v = fused_multiply_add(static_cast<float>(words[1]), k.q, k.r);
                    const float values[] = {u + v, std::abs(u - v), std::min(u, v), std::max(u, v), u * v};
                    return static_cast<int64_t>(rounding.plain(values[form]));
                };
                ASSERT_TRUE(is_right(
                    concat(rounding.name, " of form ", form, " of ", type, " with ", k.p, ", ", k.q, ", ", k.r),
                    cast<int>(rounding.build(strict_float(forms[form]))), in, Widths::One, plain));
            }
        }
    }
}

TEST(ExactFloats, SharpenAndSaturateWithoutFloats) {
    const Columns in({UInt(8), UInt(8)});
    const Expr sharpened = saturating_cast<uint8_t>(round(cast<float>(in[0]) * 1.5f - cast<float>(in[1]) * 0.5f));
    EXPECT_TRUE(is_right("sharpening", sharpened, in, Widths::One, [](const int64_t* words) {
        return std::clamp<int64_t>(std::llrint(static_cast<double>(3 * words[0] - words[1]) / 2), 0, 255);
    }));
    Func f;
    f(Var("x")) = sharpened;
    const std::string text = f.explain(Target("interpreter"));
    EXPECT_THAT(text.substr(text.find("Loop nest:")), testing::Not(testing::HasSubstr("float32")));
}

// The weights of a blend add up to a constant, which bounds the sum; but not if one of them can be negative.
TEST(Blends, StayExactInNarrowLanes) {
    for (const auto& [first, second] :
         {std::pair(UInt(8), UInt(8)), {Int(8), Int(8)}, {UInt(8), Int(8)}, {Int(16), UInt(16)}}) {
        const Columns in = small_pairs(first, second);
        for (const Type wide : {Int(32), UInt(32), UInt(16), Int(16)}) {
            for (const int total : {127, 200, 255, 256, 257, 258}) {
                const Expr w = cast(wide, in[2]);
                const Expr sum = cast(wide, in[0]) * w + cast(wide, in[1]) * (integer(wide, total) - w);
                const auto plain = [&](const int64_t* words) {
                    return word_from_wide(wide, words[0] * words[2] + words[1] * (total - words[2])) >> 3;
                };
                ASSERT_TRUE(is_right(concat("a blend of ", first, " and ", second, " in ", wide, " out of ", total),
                                     sum >> integer(wide, 3), in, Widths::One, plain));
            }
        }
    }
}

// Shifts by whole bytes become part of the shuffle that narrows, interleaves or pairs their results.
TEST(WholeBytes, ArePickedOutOfWiderLanes) {
    const Var x("x"), c("c");
    for (const Type wide : {Int(16), UInt(32), Int(32), Int(64)}) {
        const GuardedArray input = GuardedArray::random(wide, dense({131}), 1);
        const auto part = [&](Type narrow, int byte) {
            return cast(narrow, (input.buffer()(x) * integer(wide, 77)) >> integer(wide, 8 * (byte % wide.bytes())));
        };
        for (const Type narrow : {UInt(8), Int(8), Int(16), UInt(32)}) {
            for (int byte = 1; narrow.bits() < wide.bits() && byte < wide.bytes(); byte += 1 + byte / 3) {
                const std::string what = concat(narrow, " from byte ", byte, " of ", wide);
                Func plain, reversed, channels, paired;
                plain(x) = part(narrow, byte);
                reversed(x) = plain(130 - x);
                paired(x) = cast<int>(part(narrow, byte)) * 35 - cast<int>(part(narrow, byte + 1)) * 9;
                channels(c, x) = mux(c, {part(narrow, byte), part(narrow, byte + 1), part(narrow, byte + 2)});
                channels.bound(c, 0, 3).unroll(c).vectorize(x, 64);
                channels.output_buffer().dim(1).set_stride(3);
                for (const Func& f : {plain, reversed, paired})
                    ASSERT_TRUE(targets_match_oracle(f, dense({131}), what));
                ASSERT_TRUE(targets_match_oracle(channels, dense({3, 131}), what));
            }
        }
    }
}

}  // namespace
}  // namespace mh::test
