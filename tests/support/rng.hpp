// Random numbers that are the same with every standard library, so that a seed names one test.
#pragma once

#include <cstdint>

#include "support/bits.hpp"

namespace mh::test {

class Rng {
public:
    explicit Rng(uint64_t seed) : seed_(hash_combine(0x6D696E69, seed)) {}

    uint64_t next() {
        ++count_;
        return hash_combine(hash_combine(hash_combine(seed_, count_), seed_), count_);
    }
    /// From 0 to count - 1.
    int below(int count) { return static_cast<int>((next() >> 16) % count); }

private:
    uint64_t seed_;
    uint64_t count_ = 0;
};

}  // namespace mh::test
