// Argument checks whose errors name the function, the argument and the user's line.
#pragma once

#include <initializer_list>
#include <string>

#include "minihalide/image.hpp"

namespace mh::imgproc {

/// One call of one function.
struct Call {
    const char* function;
    SourceLocation where;

    /// Throws "function: problem".
    [[noreturn]] void fail(const std::string& problem) const;
    /// Throws "function: argument is value, but must be expected." unless the condition holds.
    void check(bool condition, const char* argument, int value, const char* expected) const;
    /// The depth is one of these.
    void check_depth(const std::string& argument, int depth, std::initializer_list<int> allowed) const;
    /// The image exists and has one of these depths.
    void check_depth(const char* argument, const Image& image, std::initializer_list<int> allowed) const;
    /// The image has one of these channel counts.
    void check_channels(const char* argument, const Image& image, std::initializer_list<int> allowed) const;
    /// The mask is absent, or is one 8-bit channel of the image's size.
    void check_mask(const Image& mask, const Image& image) const;
    /// The border is one that OpenCV's filters take: any but BORDER_WRAP.
    void check_filter_border(int border_type) const;
};

/// The depths that OpenCV's arithmetic takes.
inline constexpr std::initializer_list<int> kArithmeticDepths = {DEPTH_8U,  DEPTH_8S,  DEPTH_16U, DEPTH_16S,
                                                                 DEPTH_32S, DEPTH_32F, DEPTH_64F};
/// The depths that OpenCV's linear filters and thresholds take.
inline constexpr std::initializer_list<int> kFilterDepths = {DEPTH_8U, DEPTH_16U, DEPTH_16S, DEPTH_32F, DEPTH_64F};

}  // namespace mh::imgproc
