// Large weights as products of the small ones that dot-product instructions take.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace mh::arith {

/// With x[i] the byte number terms[i]: (small[0] x[0] + small[1] x[1]) large[0] + (small[2] x[2] + small[3] x[3])
/// large[1]. The small weights fit an int8, and the large ones and both inner sums an int16.
struct Factors {
    std::array<int, 4> terms;
    std::array<int64_t, 4> small;
    std::array<int64_t, 2> large;
    /// Small weights of the same four bytes, for what that leaves.
    std::array<int64_t, 4> rest = {};
};

/// The sum of three bytes with these weights in that form, if it has one.
std::optional<Factors> factor_exactly(const std::array<int64_t, 3>& weights);
/// The same with a rest, which nearly all weights of up to 21 bits allow.
std::optional<Factors> factor_with_rest(const std::array<int64_t, 3>& weights);

}  // namespace mh::arith
