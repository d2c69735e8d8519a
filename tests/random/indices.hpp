// Random coordinates, each with its own rule for the values that it takes. Inputs are made exactly as large as these
// rules say, so a compiler that reads or demands more is caught.
#pragma once

#include "random/values.hpp"

namespace mh::test {

struct Interval {
    int64_t min, max;

    int extent() const { return static_cast<int>(max - min + 1); }
};
using Box = std::vector<Interval>;

Interval hull(Interval a, Interval b);
double volume_of(const Box& box);

struct Index {
    Value value;
    /// From the ranges of the caller's pure variables.
    std::function<Interval(const Box&)> range;
};

Index fixed_index(Value value, Interval range);
Index variable_index(const Var& variable, int dimension);
Index sum(const Index& a, const Index& b);
Index shifted(const Index& index, int offset);

/// What a coordinate can be made of.
struct IndexParts {
    /// The likeliest first. There may be none.
    std::vector<Index> variables;
    /// Added to the variables, as in a convolution.
    std::vector<Index> reduction_variables;
    /// Gives an int32 that depends on data. It may be null.
    std::function<Value()> data;
    /// Makes stencils rare and everything else common. Sliding and border loops are mostly met without it.
    bool is_wild = false;
    MakeScalar make_scalar = scalar;
};

Index random_index(Choices& choices, const IndexParts& parts);

}  // namespace mh::test
