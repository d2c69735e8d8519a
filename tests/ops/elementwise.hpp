// What the tests of element-wise expressions share: columns of operands, and one check.
#pragma once

#include <functional>

#include "support/agreement.hpp"
#include "support/error.hpp"
#include "support/operations.hpp"

namespace mh::test {

/// Arrays of one length, whose elements at one index are the operands of one case.
class Columns {
public:
    /// Every combination of the first two columns' values at 8 bits, and of their edge values when they are wider; then
    /// every combination of all the columns' limits; then random cases.
    explicit Columns(const std::vector<Type>& types);
    /// One column of these words.
    Columns(Type type, const Words& words);
    /// A further column, as long as the others.
    void add(Type type, const Words& words);

    /// The element of a column at the variable of `is_right`.
    Expr operator[](size_t column) const { return reads_[column]; }
    const std::vector<GuardedArray>& arrays() const { return arrays_; }
    size_t size() const { return arrays_[0].size(); }

private:
    std::vector<GuardedArray> arrays_;
    std::vector<Expr> reads_;
};

/// The word of the result, from the words of one case.
using PlainForm = std::function<int64_t(const int64_t* operands)>;

enum class Widths : uint8_t {
    /// Unscheduled, and vectorized below, at and above a register, and by an odd number.
    Several,
    /// One of those, picked by the description, for tests that run through many expressions.
    One,
};

/// Whether the oracle gives `plain`, if there is one, and every target gives what the oracle does. With a device
/// among the targets, their part is left to a batch, which fails the test later.
testing::AssertionResult is_right(const std::string& what, const Expr& value, const Columns& columns, Widths widths,
                                  const PlainForm& plain = nullptr);

/// A constant of an integer type, wrapped.
inline Expr integer(Type type, Wide value) { return constant(type, word_from_wide(type, value)); }

/// For tests whose parameter is a Type.
inline std::string type_name(const testing::TestParamInfo<Type>& info) { return info.param.name(); }

}  // namespace mh::test
