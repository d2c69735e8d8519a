#include "minihalide/imgproc/arithmetic.hpp"

#include <algorithm>

#include "checks.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Checks both operands, and gives one that is an image.
const Image& check_operands(const Call& call, const ImageOperand& src1, const ImageOperand& src2) {
    const Image &a = src1.image, &b = src2.image;
    if (!a.defined() && !b.defined()) call.fail("src1 or src2 must be an image.");
    if (a.defined()) call.check_depth("src1", a, kArithmeticDepths);
    if (b.defined()) call.check_depth("src2", b, kArithmeticDepths);
    if (a.defined() && b.defined()) {
        call.check_channels("src2", b, {a.channels()});
        require_same_size(a, b, call.function, call.where);
    }
    return a.defined() ? a : b;
}

// The type in which OpenCV adds. For an integer result it rounds a lone float operand first; a scalar counts as
// having the image's depth, since it is converted to that.
Type working_type(int depth1, int depth2, int dtype) {
    if (dtype < DEPTH_32F && std::min(depth1, depth2) < DEPTH_32F) return Int(32);
    return type_of_depth(std::max({depth1, depth2, dtype}));
}

Image add_or_subtract(const Call& call, const ImageOperand& src1, const ImageOperand& src2, const Image& mask,
                      int dtype, bool subtracts) {
    const Image& image = check_operands(call, src1, src2);
    call.check_mask(mask, image);
    const int depth1 = image.depth(), depth2 = src2.image.defined() ? src2.image.depth() : depth1;
    if (dtype < 0 && depth1 != depth2) call.fail("src1 and src2 differ in depth, so dtype must be given.");
    if (dtype < 0) dtype = depth1;
    call.check_depth("dtype", dtype, kArithmeticDepths);

    const Type working = working_type(depth1, depth2, dtype);
    const bool is_narrow = std::max({depth1, depth2, dtype}) < DEPTH_32S;
    const auto formula = [&](const Expr& x, const Expr& y) {
        const auto value_of = [&](const ImageOperand& operand) {
            const Pixel value = saturate_cast(working, operand.at(x, y, image.channels()));
            if (operand.image.defined() || !is_narrow) return value;
            // Every result saturates beyond this; the limit keeps the sum from wrapping, and its lanes narrow.
            const int limit = 2 << std::max(image.element_type().bits(), type_of_depth(dtype).bits());
            return clamp(value, -limit, limit);
        };
        const Pixel a = value_of(src1), b = value_of(src2);
        const Pixel result = saturate_cast(dtype, subtracts ? a - b : a + b);
        return mask.defined() ? select(mask(x, y) != 0, result, 0) : result;
    };
    return per_pixel(image.size(), formula, call.where);
}

}  // namespace

Image add(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, int dtype, SourceLocation where) {
    return add_or_subtract({"add", where}, src1, src2, mask, dtype, false);
}

Image subtract(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, int dtype, SourceLocation where) {
    return add_or_subtract({"subtract", where}, src1, src2, mask, dtype, true);
}

}  // namespace mh
