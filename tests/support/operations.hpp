// Every element-wise operation and idiom, as one row that both the op tests and the random programs use.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/words.hpp"

namespace mh::test {

struct Operation {
    enum Kinds : uint8_t {
        kSigned = 1,
        kUnsigned = 2,
        kFloats = 4,
        kBool = 8,
        /// Leaves out the 64-bit types, which cannot be widened.
        kNot64 = 16,
        kIntegers = kSigned | kUnsigned,
        kNarrowIntegers = kIntegers | kNot64,
    };

    const char* name;
    unsigned kinds;
    /// The source of `build`.
    const char* text;
    /// The operands have the type `t`.
    Expr (*build)(Type t, const Expr& a, const Expr& b, const Expr& c);
    /// The same in plain C++, before it is wrapped or rounded to the result's type. Null where the oracle alone tells.
    Wide (*integer)(Type t, Wide a, Wide b, Wide c);
    double (*real)(Type t, double a, double b, double c);

    bool takes(Type type) const;
    int arity() const;
    bool has_plain_form(Type type) const { return type.is_float() ? real != nullptr : integer != nullptr; }
    int64_t plain(Type type, Type result, const std::array<int64_t, 3>& operands) const;
    /// The text with these in place of `t`, `a`, `b` and `c`.
    std::string show(Type type, const std::array<std::string, 3>& operands) const;
};

const std::vector<Operation>& operations();

/// Division whose remainder is never negative, and zero for a zero divisor.
Wide euclidean_quotient(Wide a, Wide b);
Wide euclidean_remainder(Wide a, Wide b);
Wide saturated(Type type, Wide value);
/// "UInt(8)" and so on.
std::string source_of(Type type);

}  // namespace mh::test
