// The size of a filter's window.
#pragma once

namespace mh {

/// A size that shapes the generated code, and so is a plain number: `{5, 5}`, or a cv::Size.
struct WindowSize {
    int width = 0, height = 0;

    WindowSize() = default;
    WindowSize(int columns, int rows) : width(columns), height(rows) {}
    template <typename T, typename = decltype(int{T::width}, int{T::height})>
    WindowSize(const T& size) : width(size.width), height(size.height) {}
};

}  // namespace mh
