#pragma once

#include "driver/buffer_view.hpp"
#include "support/bits.hpp"

namespace mh::driver {

struct Dimension {
    int64_t min, extent, stride;
};

/// A buffer argument with its slots.
struct TestBuffer {
    TestBuffer(Type type, int64_t address, const std::vector<Dimension>& shape)
        : parameter{"buffer", type, true, static_cast<int>(shape.size())}, slots{address} {
        for (const Dimension& d : shape) slots.insert(slots.end(), {d.min, d.extent, d.stride});
    }
    template <typename T>
    TestBuffer(T* data, const std::vector<Dimension>& shape)
        : TestBuffer(type_of<T>(), bit_cast<int64_t>(data), shape) {}

    BufferView view() const { return {parameter, slots.data()}; }

    graph::Parameter parameter;
    std::vector<int64_t> slots;
};

}  // namespace mh::driver
