// What the oracle keeps about buffers, functions and their stages.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>

#include "graph/function.hpp"
#include "interp/oracle_terms.hpp"
#include "interp/point_table.hpp"
#include "support/error.hpp"

namespace mh::interp {

using graph::Field;
using Point = std::array<int64_t, graph::kMaxDimensions>;

struct Interval {
    int64_t min, extent;

    bool holds(int64_t x) const { return x >= min && x - min < extent; }
};

/// Moves to the next point of a box, the first dimension fastest; false after the last.
inline bool next_point(const std::vector<Interval>& box, int64_t* point) {
    for (size_t d = 0; d < box.size(); ++d) {
        if (box[d].holds(++point[d])) return true;
        point[d] = box[d].min;
    }
    return false;
}

/// Moves to the first point of a box; false if it has none.
inline bool first_point(const std::vector<Interval>& box, int64_t* point) {
    for (size_t d = 0; d < box.size(); ++d) point[d] = box[d].min;
    return std::all_of(box.begin(), box.end(), [](const Interval& side) { return side.extent > 0; });
}

/// A buffer argument, seen through its slots.
struct BufferView {
    const graph::Parameter& parameter;
    const int64_t* slots;

    int64_t field(int dimension, Field which) const { return slots[graph::field_offset(dimension, which)]; }
    Interval side(int dimension) const { return {field(dimension, Field::Min), field(dimension, Field::Extent)}; }

    bool holds(const int64_t* point) const {
        for (int d = 0; d < parameter.dimensions; ++d) {
            if (!side(d).holds(point[d])) return false;
        }
        return true;
    }

    void* address(const int64_t* point) const {
        int64_t offset = 0;
        for (int d = 0; d < parameter.dimensions; ++d) {
            const Interval range = side(d);
            if (!range.holds(point[d])) {
                fail({}, "'", parameter.name, "' is read at ", point[d], " in dimension ", d, ", but holds only ",
                     range.min, " to ", range.min + range.extent - 1,
                     ". Pass a larger buffer, or add a boundary condition.");
            }
            offset += (point[d] - range.min) * field(d, Field::Stride);
        }
        return bit_cast<char*>(slots[0]) + offset * parameter.type.bytes();
    }
};

/// The graph has no cycles, so a stage runs at most one slice at a time and can hold that slice's progress itself.
struct StageState {
    StageState(FunctionState& owner, size_t index, size_t dimensions, size_t width)
        : owner(owner), index(index), started(dimensions, 1), stored(dimensions, width) {}

    FunctionState& owner;
    size_t index;
    Terms terms;
    std::vector<Term*> args, values;
    Term* predicate = nullptr;
    /// For an external stage, the coordinates of each of its `reads`.
    std::vector<std::vector<Term*>> corners;
    std::vector<bool> is_pure;
    std::vector<Interval> reduction_box;

    /// The slices that have begun, each named by a point that is zero wherever it is not pure.
    PointTable started;
    PointTable stored;

    Point pure{};
    std::vector<int64_t> reduction;
    /// The words of a procedure's variables that are in scope.
    std::unordered_map<int64_t, int64_t> variables;
    /// Terms that wait for the ones above them.
    std::vector<Term*> pending;
};

struct FunctionState {
    const graph::Function* function = nullptr;
    std::vector<Interval> domain;
    std::deque<StageState> stages;
    /// The buffers that it is stored in, if it is an output.
    std::vector<BufferView> buffers;
    /// For a procedure.
    bool has_run = false;
};

}  // namespace mh::interp
