// Values of any type as the 64-bit words of graph/op.hpp, so that tests loop over types at run time.
#pragma once

#include <string>
#include <vector>

#include "minihalide/minihalide.hpp"
#include "support/rng.hpp"

namespace mh::test {

/// Holds every value of every integer type.
__extension__ using Wide = __int128;
using Words = std::vector<int64_t>;

/// The eight integer types, without bool.
const std::vector<Type>& integer_types();
const std::vector<Type>& float_types();
/// Those ten, and bool.
const std::vector<Type>& all_types();

Wide lowest_of(Type type);
Wide highest_of(Type type);
Wide wide_of(Type type, int64_t word);
double real_of(Type type, int64_t word);
/// Wraps to an integer type, or rounds to a float type.
int64_t word_from_wide(Type type, Wide value);
int64_t word_from_real(Type type, double value);

/// Equal bits, or both NaN.
bool same_word(Type type, int64_t a, int64_t b);
/// The value in decimal, with enough digits to tell it from its neighbours.
std::string show(Type type, int64_t word);

/// The limits of this type and of the narrower ones, with their neighbours; for floats also ties, NaN and infinities.
const Words& edge_words(Type type);
/// A mix of edge values, small ones, and ones of every magnitude.
int64_t random_word(Type type, Rng& rng);

Expr constant(Type type, int64_t word);
/// A new run-time argument that holds the word.
Expr scalar(Type type, int64_t word);

}  // namespace mh::test
