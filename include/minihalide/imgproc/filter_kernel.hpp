// The matrices that filters slide over an image. They shape the generated code, and so hold plain numbers.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <vector>

#include "minihalide/depth.hpp"
#include "minihalide/error.hpp"

namespace mh {

/// The place in a window that lies over the result's pixel: `{0, 0}`, or a cv::Point. -1 is the centre.
struct Anchor {
    int x = -1, y = -1;

    Anchor() = default;
    Anchor(int column, int row) : x(column), y(row) {}
    template <typename T, typename = decltype(int{T::x}, int{T::y})>
    Anchor(const T& point) : x(point.x), y(point.y) {}
};

/// A filter's weights, or a structuring element.
class MH_API FilterKernel {
public:
    /// An empty one.
    FilterKernel() = default;
    /// Rows of one length: `{{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}`.
    FilterKernel(std::initializer_list<std::initializer_list<double>> rows,
                 SourceLocation where = SourceLocation::here());
    /// One row: `{1, 2, 1}`. As a template it yields to the above, so that `{{1}, {2}, {1}}` is a column.
    template <typename = void>
    FilterKernel(std::initializer_list<double> row) : FilterKernel(std::vector<double>(row)) {}
    /// So many rows, one after another.
    FilterKernel(std::vector<double> values, int rows = 1, SourceLocation where = SourceLocation::here());
    /// A copy of a cv::Mat of one channel.
    template <typename M, typename = decltype(std::declval<const M&>().step1())>
    FilterKernel(const M& mat, SourceLocation where = SourceLocation::here()) {
        if (mat.dims > 2) throw Error("FilterKernel: the matrix has more than two dimensions.", where);
        for (int y = 0; y < mat.rows; ++y) add_row(mat.ptr(y), mat.cols, mat.depth(), mat.channels(), where);
    }
    /// The value of a cv::MatExpr, such as `cv::Mat::ones(3, 3, CV_32F) / 9`.
    template <typename E, typename M = decltype(E::a), typename = decltype(E::alpha)>
    FilterKernel(const E& expression, SourceLocation where = SourceLocation::here())
        : FilterKernel(expression.operator M(), where) {}

    /// The height.
    int rows() const { return rows_; }
    /// The width.
    int cols() const { return rows_ == 0 ? 0 : static_cast<int>(values_.size()) / rows_; }
    /// Every value, row after row.
    const std::vector<double>& values() const { return values_; }
    /// The value at a place that exists.
    double at(int row, int column) const { return values_[static_cast<size_t>(row) * cols() + column]; }

private:
    void add_row(const void* row, int columns, int depth, int channels, SourceLocation where);

    std::vector<double> values_;
    int rows_ = 0;
};

}  // namespace mh
