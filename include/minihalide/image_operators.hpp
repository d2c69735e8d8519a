// Operators over whole Images. Each works element by element and saturates to the images' depth.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// One side of an element-wise operation: an Image, or whatever makes a Scalar.
struct MH_API ImageOperand {
    /// Undefined for a scalar.
    Image image;
    Scalar scalar = 0;
    /// An operator cannot have a default argument, so its operand remembers the line.
    SourceLocation where;

    /// Throws if the Image is undefined.
    ImageOperand(Image value, SourceLocation place = SourceLocation::here());
    template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Scalar>, int> = 0>
    ImageOperand(const T& value, SourceLocation place = SourceLocation::here()) : scalar(value), where(place) {}

    /// The value at one place, beside an image of so many channels.
    Pixel at(const Expr& x, const Expr& y, int channels) const;
};

namespace detail {

/// An operand that is no Image, so that two images match one overload only.
struct ScalarOperand : ImageOperand {
    template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Scalar>, int> = 0>
    ScalarOperand(const T& value, SourceLocation place = SourceLocation::here()) : ImageOperand(value, place) {}
};

MH_API Image combine_images(Operator op, const ImageOperand& a, const ImageOperand& b, SourceLocation where);

}  // namespace detail

#define MH_IMAGE_OPERATOR(symbol, name)                                                  \
    inline Image operator symbol(const Image& a, const ImageOperand& b) {                \
        return detail::combine_images(detail::Operator::name, {a, b.where}, b, b.where); \
    }                                                                                    \
    inline Image operator symbol(const detail::ScalarOperand& a, const Image& b) {       \
        return detail::combine_images(detail::Operator::name, a, {b, a.where}, a.where); \
    }

/// The exact result, rounded half to even and saturated. An integer divided by zero gives zero.
MH_IMAGE_OPERATOR(+, Add)
MH_IMAGE_OPERATOR(-, Subtract)
MH_IMAGE_OPERATOR(*, Multiply)
MH_IMAGE_OPERATOR(/, Divide)
/// A CV_8U mask: 255 where the comparison holds, else 0.
MH_IMAGE_OPERATOR(==, Equal)
MH_IMAGE_OPERATOR(!=, NotEqual)
MH_IMAGE_OPERATOR(<, Less)
MH_IMAGE_OPERATOR(<=, LessEqual)
MH_IMAGE_OPERATOR(>, Greater)
MH_IMAGE_OPERATOR(>=, GreaterEqual)
/// On the bits of integer images. A scalar is saturated first.
MH_IMAGE_OPERATOR(&, And)
MH_IMAGE_OPERATOR(|, Or)
MH_IMAGE_OPERATOR(^, Xor)
#undef MH_IMAGE_OPERATOR

/// Zero minus each element, saturated.
MH_API Image operator-(const Image& image);
/// Each bit of an integer image flipped.
MH_API Image operator~(const Image& image);

}  // namespace mh
