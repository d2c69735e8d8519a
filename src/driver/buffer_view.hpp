// The geometry of buffer arguments: which memory they cover, whether they share any, and copies between them.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "driver/compile.hpp"

namespace mh::driver {

using Region = std::vector<Span>;

inline bool is_empty(const Region& region) {
    return std::any_of(region.begin(), region.end(), [](Span span) { return span.max < span.min; });
}

/// The addresses [begin, end).
struct AddressRange {
    int64_t begin = 0, end = 0;

    bool empty() const { return begin == end; }
    bool meets(AddressRange other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
};

/// A buffer argument, read from its slots.
struct BufferView {
    const graph::Parameter& parameter;
    const int64_t* slots;

    int dimensions() const { return parameter.dimensions; }
    int64_t element_bytes() const { return parameter.type.bytes(); }
    int64_t address() const { return slots[0]; }
    int64_t min(int d) const { return slots[graph::field_offset(d, graph::Field::Min)]; }
    int64_t extent(int d) const { return slots[graph::field_offset(d, graph::Field::Extent)]; }
    int64_t stride(int d) const { return slots[graph::field_offset(d, graph::Field::Stride)]; }
    Span span(int d) const { return {min(d), min(d) + extent(d) - 1}; }

    /// All of its coordinates.
    Region region() const;
    /// The address of the element at the mins of a region.
    int64_t address_of(const Region& part) const;
};

/// From a buffer's lowest byte to its highest. Throws if a coordinate, an extent or a stride is past the limits.
AddressRange checked_addresses(const BufferView& buffer, SourceLocation where);

/// A buffer's dimensions, from the smallest stride to the largest, in the first entries of the result.
std::array<int, graph::kMaxDimensions> dimensions_by_stride(const BufferView& buffer);

/// Whether each dimension steps over all the smaller ones, which proves that no two elements share memory.
bool has_distinct_elements(const BufferView& buffer);

/// Whether two buffers are the same elements at the same coordinates.
bool is_same_memory(const BufferView& a, const BufferView& b);

/// False if parts of two buffers share no byte, as with images side by side. Strange strides may get a needless true.
bool may_overlap(const BufferView& a, const Region& part_of_a, const BufferView& b, const Region& part_of_b);

/// Copies a region that both buffers hold. They have one element size, and do not overlap.
void copy_region(const BufferView& from, const BufferView& to, const Region& part);

}  // namespace mh::driver
