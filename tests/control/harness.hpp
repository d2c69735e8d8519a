// Comparing a kernel with plain C++ on every target.
#pragma once

#include "image/rows.hpp"
#include "support/targets.hpp"

namespace mh::test {

constexpr int kWidth = 71, kHeight = 9;

/// Values below `limit`, in an image that is no multiple of any vector.
inline Buffer<uint8_t> noise(int limit = 256, int channels = 1) {
    Buffer<uint8_t> image = Buffer<uint8_t>::make_interleaved(kWidth, kHeight, channels);
    uint32_t state = 12345;
    for (size_t i = 0; i < image.number_of_elements(); ++i) {
        state = state * 1664525 + 1013904223;
        image.data()[i] = static_cast<uint8_t>((state >> 16) % limit);
    }
    return image;
}

/// `value(x, y)` for each pixel of such an image, row after row.
template <typename T, typename F>
std::vector<T> tabulate(const F& value) {
    std::vector<T> result;
    for (int y = 0; y < kHeight; ++y) {
        for (int x = 0; x < kWidth; ++x) result.push_back(static_cast<T>(value(x, y)));
    }
    return result;
}

template <typename T, typename K, typename... Arguments>
void expect_result(const std::vector<T>& expected, const K& kernel, const Arguments&... arguments) {
    for (const std::string& target : targets())
        EXPECT_EQ(elements_of<T>(kernel.on(target)(arguments...)), expected) << target;
}

}  // namespace mh::test
