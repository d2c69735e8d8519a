// Halide's Buffer for programs without the compiler.
#pragma once

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <limits>

#include "HalideRuntime.h"
#include "minihalide/buffer.hpp"

namespace Halide::Runtime {

using mh::AnyDims;

/// An mh::Buffer whose copies share the elements, but each have a shape of their own.
template <typename T = void, int Dims = AnyDims, int InClassDimensions = 4>
class Buffer : public mh::Buffer<T, Dims> {
    using Base = mh::Buffer<T, Dims>;

public:
    using Base::Base;
    /// A Buffer of no dimensions and no memory.
    Buffer() : Base(empty()) {}
    Buffer(const Buffer& other) : Base(other.alias()) {}
    template <typename U, int Rank>
    Buffer(const mh::Buffer<U, Rank>& other) : Base(other.alias(), {}) {}
    Buffer& operator=(const Buffer& other) {
        if (this != &other) Base::operator=(other.alias());
        return *this;
    }
    ~Buffer() = default;

    /// The type of its elements.
    halide_type_t type() const { return this->raw_buffer()->type; }
    /// Its description in C.
    operator halide_buffer_t*() const { return this->raw_buffer(); }
    /// The same Buffer under another static type.
    template <typename U, int Rank = Dims>
    Buffer<U, Rank> as() const {
        return *this;
    }
    /// Lets go of its memory and its shape.
    void reset() { *this = Buffer(); }

private:
    static Base empty() {
        const std::vector<int> sizes(std::max(Dims, 0));
        if constexpr (std::is_void_v<T>) {
            return {mh::UInt(8), nullptr, sizes};
        } else {
            return {nullptr, sizes};
        }
    }
};

}  // namespace Halide::Runtime
