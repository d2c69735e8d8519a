// The ops on words: for constant folding, the interpreter and argument checks.
#pragma once

#include "graph/op.hpp"
#include "ir/range.hpp"
#include "support/bits.hpp"

namespace mh::ir {

/// The word of this type with the same low bits.
constexpr int64_t normalize(Type type, int64_t word) {
    return type == kIndex ? word : extend(word, type.bits(), type.is_int());
}

/// The integer that a word stands for.
constexpr Wide word_to_integer(Type type, int64_t word) {
    return type.is_uint() ? Wide{static_cast<uint64_t>(word)} : Wide{word};
}

double word_to_real(Type type, int64_t word);
int64_t real_to_word(Type type, double value);

/// Applies an op that depends on nothing but its operands. `operand` is the type of the first of them.
int64_t evaluate(Op op, Type type, Type operand, int64_t value, const int64_t* words);

}  // namespace mh::ir
