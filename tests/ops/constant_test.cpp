// Divisors, multipliers and shift counts that are known at compile time, for which the compiler picks other
// instructions.
#include <set>

#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

/// All of them at 8 bits.
std::set<int64_t> interesting_constants(Type type) {
    std::set<int64_t> words(edge_words(type).begin(), edge_words(type).end());
    const auto add = [&](Wide value) { words.insert(word_from_wide(type, value)); };
    for (int value = 0; value < (type.bits() == 8 ? 256 : 20); ++value) add(value);
    for (int value : {25, 49, 81, 121, 125, 641, 1000, 10000, 46341, 6700417, 1000000007, -5, -6, -8, -9}) add(value);
    for (int bit = 4; bit < type.bits(); bit += 1 + bit / 12) add(Wide{1} << bit);
    return words;
}

/// A rounded reciprocal fails first beside the multiples of the divisor that are farthest from zero.
Columns dividends_for(Type type, Wide divisor) {
    if (type.bits() == 8) return Columns({type});
    Words words = edge_words(type);
    for (Wide end : {lowest_of(type), Wide{0}, highest_of(type)}) {
        for (int multiple = -2; multiple <= 2; ++multiple) {
            const Wide near = (euclidean_quotient(end, divisor) + multiple) * divisor;
            for (int step : {-1, 0, 1}) words.push_back(word_from_wide(type, near + step));
        }
    }
    Rng rng(static_cast<uint64_t>(divisor));
    while (words.size() < 301) words.push_back(random_word(type, rng));
    return {type, words};
}

class EachInteger : public testing::TestWithParam<Type> {
protected:
    /// `plain` has the one column's value.
    static testing::AssertionResult gives(const std::string& what, const Expr& value, const Columns& columns,
                                          const std::function<Wide(Wide)>& plain) {
        const Type type = GetParam();
        const Type result = value.type();
        return is_right(concat(type, " ", what), value, columns, Widths::One,
                        [&](const int64_t* words) { return word_from_wide(result, plain(wide_of(type, words[0]))); });
    }
};

TEST_P(EachInteger, DividesByConstants) {
    const Type type = GetParam();
    for (int64_t word : interesting_constants(type)) {
        const Wide divisor = wide_of(type, word);
        const Columns in = dividends_for(type, divisor);
        ASSERT_TRUE(gives("/ " + show(type, word), in[0] / constant(type, word), in,
                          [&](Wide a) { return euclidean_quotient(a, divisor); }));
        ASSERT_TRUE(gives("% " + show(type, word), in[0] % constant(type, word), in,
                          [&](Wide a) { return euclidean_remainder(a, divisor); }));
    }
}

TEST_P(EachInteger, DividesByScalars) {
    const Type type = GetParam();
    for (int64_t word : edge_words(type)) {
        const Wide divisor = wide_of(type, word);
        const Columns in = dividends_for(type, divisor);
        ASSERT_TRUE(gives("/ the scalar " + show(type, word), in[0] / scalar(type, word), in,
                          [&](Wide a) { return euclidean_quotient(a, divisor); }));
    }
}

TEST_P(EachInteger, MultipliesByConstants) {
    const Type type = GetParam();
    const Columns in({type});
    for (int64_t word : interesting_constants(type)) {
        ASSERT_TRUE(gives("* " + show(type, word), in[0] * constant(type, word), in,
                          [&](Wide a) { return static_cast<uint64_t>(a) * static_cast<uint64_t>(word); }));
    }
}

TEST_P(EachInteger, ShiftsByEveryCount) {
    const Type type = GetParam();
    const Columns in({type});
    for (int count = 0; count < type.bits(); ++count) {
        for (auto* make : {constant, scalar}) {
            if (make == scalar && count % 5 != 0 && count != type.bits() - 1) continue;
            const std::string by = concat(make == scalar ? "the scalar " : "", count);
            ASSERT_TRUE(gives("<< " + by, in[0] << make(type, count), in,
                              [&](Wide a) { return static_cast<uint64_t>(a) << count; }));
            ASSERT_TRUE(gives(">> " + by, in[0] >> make(type, count), in, [&](Wide a) { return a >> count; }));
        }
    }
}

TEST_P(EachInteger, ShiftsAlikeEverywhereByCountsOutOfRange) {
    const Type type = GetParam();
    const Columns in({type, type});
    EXPECT_TRUE(is_right(concat(type, " << vector"), in[0] << in[1], in, Widths::Several));
    EXPECT_TRUE(is_right(concat(type, " >> vector"), in[0] >> in[1], in, Widths::Several));
    const Columns one({type});
    for (int count : {type.bits(), type.bits() + 3, -1, -type.bits()}) {
        const Expr by = scalar(type, word_from_wide(type, count));
        EXPECT_TRUE(is_right(concat(type, " << the scalar ", count), one[0] << by, one, Widths::One));
        EXPECT_TRUE(is_right(concat(type, " >> the scalar ", count), one[0] >> by, one, Widths::One));
    }
}

INSTANTIATE_TEST_SUITE_P(, EachInteger, testing::ValuesIn(integer_types()), type_name);

TEST(FloatConstants, DivideAndMultiplyAsWritten) {
    for (Type type : float_types()) {
        const Columns in({type});
        for (double value : {2.0, 0.5, -1.0, 3.0, 255.0, 0.1, 0x1p127, 0x1p-149, 0x1p1023, 0x1p-1074}) {
            const int64_t word = word_from_real(type, value);
            const double b = real_of(type, word);
            EXPECT_TRUE(is_right(concat(type, " / ", b), in[0] / constant(type, word), in, Widths::One,
                                 [&](const int64_t* a) { return word_from_real(type, real_of(type, *a) / b); }));
            EXPECT_TRUE(is_right(concat(type, " * ", b), in[0] * constant(type, word), in, Widths::One,
                                 [&](const int64_t* a) { return word_from_real(type, real_of(type, *a) * b); }));
        }
    }
}

}  // namespace
}  // namespace mh::test
