// How the plain C++ versions in this folder see an image.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <minihalide/minihalide.hpp>
#include <vector>

namespace examples {

/// Unchecked access to one channel. Passed by value, so that a store cannot alias its fields.
template <typename T>
struct Plane {
    T* data;
    int cols, rows;
    ptrdiff_t stride;

    Plane(T* first, int width, int height, ptrdiff_t row_step)
        : data(first), cols(width), rows(height), stride(row_step) {}
    template <typename U>
    Plane(const mh::Buffer<U>& buffer)
        : Plane(buffer.data(), buffer.width(), buffer.height(), buffer.dim(1).stride()) {}

    T& operator()(int x, int y) const { return data[y * stride + x]; }
};

using Gray = Plane<const uint8_t>;

/// A copy in `storage` whose edges repeat for `margin` pixels, which spares the inner loops any test of coordinates.
inline Gray padded(Gray src, int margin, std::vector<uint8_t>& storage) {
    const ptrdiff_t stride = src.cols + 2 * margin;
    storage.resize(stride * (src.rows + 2 * margin));
    const Plane<uint8_t> copy(storage.data() + margin * stride + margin, src.cols, src.rows, stride);
    for (int y = -margin; y < src.rows + margin; ++y) {
        const uint8_t* row = &src(0, std::clamp(y, 0, src.rows - 1));
        std::fill_n(&copy(-margin, y), margin, row[0]);
        std::copy_n(row, src.cols, &copy(0, y));
        std::fill_n(&copy(src.cols, y), margin, row[src.cols - 1]);
    }
    return {copy.data, copy.cols, copy.rows, stride};
}

}  // namespace examples
