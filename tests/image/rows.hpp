// Small images, written out as lists.
#pragma once

#include <gmock/gmock.h>

#include "minihalide/minihalide.hpp"

namespace mh::test {

/// An image of one row with these elements, channel after channel for each pixel.
template <typename T>
Buffer<T> row_of(const std::vector<T>& elements, int channels = 1) {
    const int width = static_cast<int>(elements.size()) / channels;
    Buffer<T> row = Buffer<T>::make_interleaved(width, 1, channels);
    for (size_t i = 0; i < elements.size(); ++i) row.data()[i] = elements[i];
    return row;
}

/// The elements of an image of type T, in the same order, row after row.
template <typename T>
std::vector<T> elements_of(const Buffer<>& image) {
    const Buffer<T> typed = image;
    std::vector<T> elements;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            for (int c = 0; c < image.channels(); ++c) {
                elements.push_back(image.dimensions() == 2 ? typed(x, y) : typed(x, y, c));
            }
        }
    }
    return elements;
}

/// Applies a function from Pixel to Pixel to each pixel of a row, giving elements of type To.
template <typename To, typename From, typename Formula>
std::vector<To> map_row(const std::vector<From>& elements, const Formula& formula, int channels = 1,
                        SourceLocation where = SourceLocation::here()) {
    const Kernel kernel([&](Image src) {
        return per_pixel(
            src.size(), [&](Expr x, Expr y) { return formula(src(x, y)); }, where);
    });
    return elements_of<To>(kernel(row_of(elements, channels)));
}

}  // namespace mh::test
