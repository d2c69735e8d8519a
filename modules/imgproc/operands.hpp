// The two sides of an element-wise function, either of which may be a scalar.
#pragma once

#include "checks.hpp"
#include "minihalide/image_operators.hpp"

namespace mh::imgproc {

/// Requires `image` to have the size, the depth and the channels of `like`.
void check_alike(const Call& call, const char* argument, const Image& image, const Image& like);

/// src1 and src2. At least one is an image, and two images have the same size and channels.
struct Operands {
    Call call;
    ImageOperand first, second;
    /// One that is an image.
    Image image;

    Operands(const Call& checked_call, const ImageOperand& src1, const ImageOperand& src2);

    /// The depth of one of them. A scalar counts as having the image's.
    int depth(const ImageOperand& operand) const { return (operand.image.defined() ? operand.image : image).depth(); }
    /// The depth of both, which must be the same.
    int common_depth() const;
    /// The depth that a `dtype` argument asks for.
    int result_depth(int dtype) const;
    /// The image of `formula(a, b)` over their values in each place, which is zero outside the mask.
    template <typename Formula>
    Image combine(const Formula& formula, const Image& mask = {}) const {
        call.check_mask(mask, image);
        const auto masked = [&](const Expr& x, const Expr& y) {
            const Pixel result = formula(first.at(x, y, image.channels()), second.at(x, y, image.channels()));
            return mask.defined() ? select(mask(x, y) != 0, result, cast(result.type(), Pixel(0))) : result;
        };
        return per_pixel(image.size(), masked, call.where);
    }
};

}  // namespace mh::imgproc
