#include "minihalide/imgproc/filter_kernel.hpp"

#include <cstdint>

#include "checks.hpp"

namespace mh {
namespace {

double element(const void* row, int column, int depth) {
    switch (depth) {
        case DEPTH_8U: return static_cast<const uint8_t*>(row)[column];
        case DEPTH_8S: return static_cast<const int8_t*>(row)[column];
        case DEPTH_16U: return static_cast<const uint16_t*>(row)[column];
        case DEPTH_16S: return static_cast<const int16_t*>(row)[column];
        case DEPTH_32S: return static_cast<const int32_t*>(row)[column];
        case DEPTH_32F: return static_cast<const float*>(row)[column];
        default: return static_cast<const double*>(row)[column];
    }
}

}  // namespace

FilterKernel::FilterKernel(std::initializer_list<std::initializer_list<double>> rows, SourceLocation where) {
    for (const std::initializer_list<double>& row : rows) {
        const int length = static_cast<int>(row.size());
        imgproc::Call{"FilterKernel", where}.check(row.size() == rows.begin()->size(), "the length of a row", length,
                                                   "that of the first");
        add_row(row.begin(), length, DEPTH_64F, 1, where);
    }
}

FilterKernel::FilterKernel(std::vector<double> values, int rows, SourceLocation where)
    : values_(std::move(values)), rows_(values_.empty() ? 0 : rows) {
    imgproc::Call{"FilterKernel", where}.check(rows > 0 && values_.size() % rows == 0, "rows", rows,
                                               "a divisor of the number of values");
}

void FilterKernel::add_row(const void* row, int columns, int depth, int channels, SourceLocation where) {
    const imgproc::Call call{"FilterKernel", where};
    call.check_depth("the depth", depth, imgproc::kArithmeticDepths);
    call.check(channels == 1, "the channel count", channels, "1");
    for (int column = 0; column < columns; ++column) values_.push_back(element(row, column, depth));
    if (columns > 0) ++rows_;
}

}  // namespace mh
