// Conversions between every pair of types.
#include <cmath>

#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

/// What x86's conversion to a signed type gives.
Wide truncated(Type type, double value) {
    if (!(std::fabs(value) < 0x1p100)) return lowest_of(type);
    const auto whole = static_cast<Wide>(value);
    return whole == saturated(type, whole) ? whole : lowest_of(type);
}

int64_t plain_cast(Type to, Type from, int64_t word) {
    if (!from.is_float()) return word_from_wide(to, wide_of(from, word));
    const double value = real_of(from, word);
    if (to.is_float()) return word_from_real(to, value);
    if (to == UInt(64) && !(value < 0x1p63))
        return word_from_wide(to, truncated(Int(64), value - 0x1p63) + (Wide{1} << 63));
    return word_from_wide(to, truncated(to.bits() == 64 || to == UInt(32) ? Int(64) : Int(32), value));
}

int64_t saturated_word(Type to, double value) {
    if (std::isnan(value)) return 0;
    return word_from_wide(to, saturated(to, static_cast<Wide>(std::fmin(std::fmax(value, -0x1p100), 0x1p100))));
}

class EachSourceType : public testing::TestWithParam<Type> {};

TEST_P(EachSourceType, CastsToEveryType) {
    const Type from = GetParam();
    const Columns in({from});
    for (Type to : all_types()) {
        EXPECT_TRUE(is_right(concat(from, " to ", to), cast(to, in[0]), in, Widths::Several,
                             [&](const int64_t* a) { return plain_cast(to, from, *a); }));
    }
}

TEST_P(EachSourceType, CastsConstantsAndScalars) {
    const Type from = GetParam();
    const Columns lanes(from, Words(19));
    const Words& edges = edge_words(from);
    Rng rng(from.bits());
    for (Type to : all_types()) {
        for (auto* make : {constant, scalar, constant, scalar, constant, scalar}) {
            const int64_t word = edges[rng.below(static_cast<int>(edges.size()))];
            EXPECT_TRUE(is_right(concat(make == scalar ? "the scalar " : "", from, " ", show(from, word), " to ", to),
                                 cast(to, make(from, word)), lanes, Widths::One,
                                 [&](const int64_t*) { return plain_cast(to, from, word); }));
        }
    }
}

TEST_P(EachSourceType, CastsThroughEveryType) {
    const Type from = GetParam();
    const Columns in({from});
    for (Type through : all_types()) {
        for (Type to : all_types()) {
            if (through == from || through == to) continue;
            ASSERT_TRUE(
                is_right(concat(from, " to ", through, " to ", to), cast(to, cast(through, in[0])), in, Widths::One,
                         [&](const int64_t* a) { return plain_cast(to, through, plain_cast(through, from, *a)); }));
        }
    }
}

TEST_P(EachSourceType, SaturatesToEveryInteger) {
    const Type from = GetParam();
    const Columns in({from});
    for (Type to : integer_types()) {
        EXPECT_TRUE(is_right(concat(from, " saturated to ", to), saturating_cast(to, in[0]), in, Widths::Several,
                             [&](const int64_t* a) {
                                 if (from.is_float()) return saturated_word(to, real_of(from, *a));
                                 return word_from_wide(to, saturated(to, wide_of(from, *a)));
                             }));
    }
}

INSTANTIATE_TEST_SUITE_P(, EachSourceType, testing::ValuesIn(all_types()), type_name);

TEST(Casts, ReinterpretKeepsTheBits) {
    for (Type from : all_types()) {
        const Columns in({from});
        for (Type to : all_types()) {
            if (to == from || to.bits() != from.bits()) continue;
            EXPECT_TRUE(is_right(concat(from, " as ", to), reinterpret(to, in[0]), in, Widths::Several,
                                 [&](const int64_t* a) { return extend(*a, to.bits(), to.is_int()); }));
            if (!from.is_float()) continue;
            // A scalar has code of its own, and these do not fit the integer.
            for (const double value : {3e19, -3e19}) {
                const int64_t word = word_from_real(from, value);
                EXPECT_TRUE(is_right(concat("the scalar ", value, " as ", to), reinterpret(to, scalar(from, word)),
                                     Columns(from, Words(19)), Widths::One,
                                     [&](const int64_t*) { return extend(word, to.bits(), to.is_int()); }));
            }
        }
    }
}

TEST(Casts, FloatsRoundThenSaturate) {
    for (Type from : float_types()) {
        const Columns in({from});
        for (Type to : integer_types()) {
            const std::string pair = concat(from, " to ", to);
            EXPECT_TRUE(is_right("rounding and saturating " + pair, saturating_cast(to, round(in[0])), in,
                                 Widths::Several,
                                 [&](const int64_t* a) { return saturated_word(to, std::rint(real_of(from, *a))); }));
            EXPECT_TRUE(is_right("flooring and saturating " + pair, saturating_cast(to, floor(in[0])), in, Widths::One,
                                 [&](const int64_t* a) { return saturated_word(to, std::floor(real_of(from, *a))); }));
            EXPECT_TRUE(is_right("rounding " + pair, cast(to, round(in[0])), in, Widths::One));

            // NaN passes a clamp or not by the order of the operands, so the range of the result is easy to get wrong.
            const Expr low = constant(from, word_from_wide(from, lowest_of(to)));
            const Expr high = constant(from, word_from_wide(from, highest_of(to)));
            const Expr clamps[] = {max(min(in[0], high), low), min(max(in[0], low), high), max(low, min(high, in[0]))};
            for (size_t i = 0; i < std::size(clamps); ++i) {
                EXPECT_TRUE(
                    is_right(concat("clamp ", i, ", rounding ", pair), cast(to, round(clamps[i])), in, Widths::One));
                EXPECT_TRUE(is_right(concat("clamp ", i, ", through int32, ", pair),
                                     saturating_cast(to, cast(Int(32), clamps[i])), in, Widths::One));
            }
        }
    }
}

}  // namespace
}  // namespace mh::test
