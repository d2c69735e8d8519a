// What the generators of random Halide programs share. Halide is the judge, so they keep to what it defines.
#pragma once

#include <sstream>

#include "bench/side.hpp"
#include "examples/halide/example.hpp"
#include "support/rng.hpp"

namespace peer {

template <typename... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream stream;
    (stream << ... << parts);
    return stream.str();
}

inline std::string name_of(const Halide::Type& type) {
    if (type.is_bool()) return "bool";
    return text(type.is_float() ? "float" : type.is_int() ? "int" : "uint", type.bits());
}

/// An Expr and how it was written.
struct Term {
    Halide::Expr expr;
    std::string text;
};

/// A program being written: its source of decisions, its listing, and a label for each output.
class Draft {
public:
    Draft(uint64_t seed, std::string& listing) : rng_(seed), listing_(listing) {}

    int below(int count) { return rng_.below(count); }
    int between(int low, int high) { return low + below(high - low + 1); }
    bool one_in(int count) { return below(count) == 0; }
    template <typename T>
    T pick(const std::vector<T>& options) {
        return options[below(static_cast<int>(options.size()))];
    }

    template <typename... Parts>
    void note(const Parts&... parts) {
        listing_ += text(parts...) + "\n";
    }

    /// Random bits, of which many are small numbers or near a power of two.
    Halide::Buffer<uint64_t> bits(int width, int height) {
        Halide::Buffer<uint64_t> buffer(width, height);
        for (int i = 0; i < width * height; ++i) {
            const uint64_t base = one_in(2) ? 0 : uint64_t{1} << ((8 << below(4)) - 1);
            buffer.data()[i] = one_in(3) ? base + between(-3, 3) : rng_.next();
        }
        return buffer;
    }

    std::vector<Output> labels;

private:
    mh::test::Rng rng_;
    std::string& listing_;
};

}  // namespace peer
