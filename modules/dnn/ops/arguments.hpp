// Checks of an operator's inputs, and the lists that several kinds of operator read alike.
#pragma once

#include "operator.hpp"

namespace mh::dnn {

/// Throws unless the node has at most `most` inputs, and its first `least` are given.
void require_inputs(const Operation& operation, size_t least, size_t most);
/// Throws unless both have one type.
void require_same_type(const Tensor& a, const Tensor& b);
/// The tensor with no axes. Throws unless it has one element.
Tensor scalar_of(const Tensor& tensor, const char* what);
/// Each from 0 to rank - 1. Throws if one is outside, or is there twice.
std::vector<int> distinct_axes(const std::vector<int64_t>& axes, int rank);
/// The same, but that none stand for the first `count` axes. Throws unless there are `count` of them.
std::vector<int> axes_or_first(std::vector<int64_t> axes, size_t count, int rank);
/// Throws for a negative extent, or past the limits.
Shape shape_from(const std::vector<int64_t>& extents);
/// The elements from `first` up to `last`.
template <typename T>
std::vector<T> part_of(const std::vector<T>& list, size_t first, size_t last) {
    return {list.begin() + first, list.begin() + last};
}
/// The list with `count` elements from `first` on replaced.
template <typename T>
std::vector<T> spliced(std::vector<T> list, int first, int count, const std::vector<T>& others) {
    list.insert(list.erase(list.begin() + first, list.begin() + first + count), others.begin(), others.end());
    return list;
}

/// A view of `count` places along an axis, from `first` on and `step` apart.
Tensor sliced(const Tensor& tensor, int axis, int64_t first, int count, int64_t step = 1);

}  // namespace mh::dnn
