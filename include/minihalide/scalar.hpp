// The numeric arguments of functions over whole Images.
#pragma once

#include <utility>

#include "minihalide/pixel_math.hpp"

namespace mh {

/// A value that is the same at every place of an Image. It may depend on a Kernel's scalar arguments.
class MH_API Scalar {
public:
    /// A number, an Expr or a Param applies to every channel; a Pixel gives each channel its own value.
    template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Pixel>, int> = 0>
    Scalar(const T& value) : Scalar(Pixel(value), false) {}
    /// A cv::Scalar gives the first four channels their values, and zero to the others.
    template <typename T, std::enable_if_t<std::extent_v<decltype(T::val)> == 4, int> = 0>
    Scalar(const T& values) : Scalar(from_four(values.val[0], values.val[1], values.val[2], values.val[3])) {}

    /// The value for an image of so many channels. A constant whole number comes as an int32.
    Pixel for_channels(int channels, SourceLocation where = SourceLocation::here()) const;
    /// Whether every channel is known to be this number without running anything.
    bool is(double number) const;

private:
    Scalar(const Pixel& value, bool is_padded);
    static Scalar from_four(double first, double second, double third, double fourth);

    Pixel value_;
    bool is_padded_;
};

}  // namespace mh
