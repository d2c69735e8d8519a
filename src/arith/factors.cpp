#include "arith/factors.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace mh::arith {
namespace {

constexpr int64_t kLargestSmall = 127;

std::vector<int64_t> small_divisors(int64_t weight) {
    std::vector<int64_t> divisors;
    for (int64_t divisor = kLargestSmall; divisor > 0 && std::abs(weight) <= divisor * INT16_MAX; --divisor) {
        if (weight % divisor == 0) divisors.push_back(divisor);
    }
    return divisors;
}

}  // namespace

// Two of the weights are products, and the third is shared out between their two large factors.
std::optional<Factors> factor_exactly(const std::array<int64_t, 3>& weights) {
    for (int shared = 0; shared < 3; ++shared) {
        const int left = (shared + 1) % 3, right = (shared + 2) % 3;
        const std::vector<int64_t> right_divisors = small_divisors(weights[right]);
        for (const int64_t a : small_divisors(weights[left])) {
            for (const int64_t d : right_divisors) {
                const int64_t p = weights[left] / a, q = weights[right] / d;
                if (weights[shared] % std::gcd(p, q) != 0) continue;
                // Two positive weights may add up to 128 before their sum of bytes overflows.
                for (int64_t b = -kLargestSmall; a + b <= kLargestSmall + 1; ++b) {
                    const int64_t rest = weights[shared] - b * p, c = rest / q;
                    if (c * q == rest && c >= -kLargestSmall && c + d <= kLargestSmall + 1)
                        return Factors{{left, shared, shared, right}, {a, b, c, d}, {p, q}};
                }
            }
        }
    }
    return std::nullopt;
}

std::optional<Factors> factor_with_rest(const std::array<int64_t, 3>& weights) {
    // Two weights of a pair, and two of the rest, may add up to this.
    constexpr int64_t kPair = kLargestSmall + 1;
    for (int64_t a = kPair / 2; a > 0; a -= 3) {
        const int64_t p = weights[0] / a, q = weights[2] / a;
        if (q == 0 || std::max(std::abs(p), std::abs(q)) > INT16_MAX) continue;
        for (int64_t b = a - kPair; b <= kPair - a; ++b) {
            const int64_t c = (weights[1] - b * p) / q, rest = weights[1] - b * p - c * q;
            if (std::abs(c) <= kPair - a && std::abs(rest) <= kPair)
                return Factors{
                    {0, 1, 1, 2}, {a, b, c, a}, {p, q}, {weights[0] % a, rest / 2, rest - rest / 2, weights[2] % a}};
        }
    }
    return std::nullopt;
}

}  // namespace mh::arith
