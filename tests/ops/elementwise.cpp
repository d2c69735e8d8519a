#include "ops/elementwise.hpp"

#include <numeric>

#include "ops/batch.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

Words values_to_combine(Type type, bool exhaustive) {
    if (type.bits() != 8 || !exhaustive) return edge_words(type);
    Words words(256);
    std::iota(words.begin(), words.end(), static_cast<int64_t>(lowest_of(type)));
    return words;
}

Words limits_of(Type type) {
    if (type.is_float()) return {word_from_real(type, -1e30), word_from_real(type, 1e30)};
    return {word_from_wide(type, lowest_of(type)), word_from_wide(type, highest_of(type))};
}

/// Appends every combination of the first columns' `values`, with random words in the other columns.
void add_combinations(std::vector<Words>& columns, const std::vector<Type>& types, const std::vector<Words>& values,
                      Rng& rng) {
    size_t count = 1;
    for (const Words& words : values) count *= words.size();
    size_t period = 1;
    for (size_t column = 0; column < columns.size(); ++column) {
        const Words* words = column < values.size() ? &values[column] : nullptr;
        for (size_t i = 0; i < count; ++i) {
            columns[column].push_back(words ? (*words)[i / period % words->size()] : random_word(types[column], rng));
        }
        if (words) period *= words->size();
    }
}

Func function_of(const Expr& value, int width) {
    const Var x("x");
    Func result("result");
    result(x) = value;
    if (width > 0) result.vectorize(x, width);
    return result;
}

}  // namespace

Columns::Columns(const std::vector<Type>& types) {
    Rng rng(types.size());
    std::vector<Words> columns(types.size());
    std::vector<Words> pairs;
    std::vector<Words> limits;
    for (Type type : types) {
        // Sums of many products get their cover from the limits.
        if (pairs.size() < 2) pairs.push_back(values_to_combine(type, types.size() <= 3));
        if (limits.size() < 8) limits.push_back(limits_of(type));
    }
    add_combinations(columns, types, pairs, rng);
    add_combinations(columns, types, limits, rng);
    // An odd length leaves a tail at every even width.
    const size_t length = (columns[0].size() + 200) | 1;
    while (columns[0].size() < length) add_combinations(columns, types, {}, rng);
    for (size_t i = 0; i < types.size(); ++i) add(types[i], columns[i]);
}

Columns::Columns(Type type, const Words& words) { add(type, words); }

void Columns::add(Type type, const Words& words) {
    arrays_.push_back(GuardedArray::of(type, words));
    reads_.push_back(arrays_.back().buffer()(Var("x")));
}

testing::AssertionResult is_right(const std::string& what, const Expr& value, const Columns& columns, Widths widths,
                                  const PlainForm& plain) {
    const std::vector<GuardedArray>& operands = columns.arrays();
    const Func unscheduled = function_of(value, 0);
    GuardedArray expected(value.type(), operands[0].shape());
    if (plain) {
        Words words(operands.size());
        for (size_t i = 0; i < columns.size(); ++i) {
            for (size_t column = 0; column < operands.size(); ++column) words[column] = operands[column].get(i);
            expected.set(i, plain(words.data()));
        }
        if (auto result = oracle_gives(expected, unscheduled, what, operands); !result) return result;
    } else {
        expected = oracle_result(unscheduled, expected.shape());
    }

    if (tests_a_device()) {
        check_in_a_batch({what, unscheduled, expected, operands});
        return testing::AssertionSuccess();
    }

    uint64_t seed = 0;
    for (char letter : what) seed = hash_combine(seed, letter);
    Rng rng(seed);
    const std::vector<std::vector<int>> classes = {{0}, {2, 4, 8}, {3, 7, 13, 33}, {16, 32}, {64, 64, 128}};
    const size_t only = rng.below(4) == 0 ? rng.below(3) : 3 + rng.below(2);
    for (size_t i = 0; i < classes.size(); ++i) {
        if (widths == Widths::One && i != only) continue;
        const int width = classes[i][rng.below(static_cast<int>(classes[i].size()))];
        const std::string schedule = width == 0 ? ", unscheduled" : concat(", vectorized by ", width);
        if (auto result = targets_give(expected, function_of(value, width), what + schedule, operands); !result) {
            return result;
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace mh::test
