#include "minihalide/imgproc/arithmetic.hpp"

#include <algorithm>

#include "elementwise.hpp"
#include "operands.hpp"

namespace mh {
namespace {

using namespace imgproc;
using detail::Operator;

int deepest(const Operands& in, int dtype) { return std::max({in.depth(in.first), in.depth(in.second), dtype}); }

// The type in which OpenCV adds. For an integer result it rounds a lone float operand first.
Type sum_type(const Operands& in, int dtype) {
    if (dtype < DEPTH_32F && std::min(in.depth(in.first), in.depth(in.second)) < DEPTH_32F) return Int(32);
    return type_of_depth(deepest(in, dtype));
}

// The type in which OpenCV scales two images.
Type scaling_type(const Operands& in, int dtype) {
    const bool is_all_32s = dtype == DEPTH_32S && in.depth(in.first) == dtype && in.depth(in.second) == dtype;
    return Float(is_all_32s || deepest(in, dtype) == DEPTH_64F ? 64 : 32);
}

// OpenCV multiplies and divides by a scalar in double precision. Float gives the same where it holds the operands, and
// the result is a float or is too small for the rounding to show.
Type product_type(const Operands& in, int dtype, const Scalar& scale) {
    if (in.first.image.defined() && in.second.image.defined()) return scaling_type(in, dtype);
    const Type scalar = (in.first.image.defined() ? in.second : in.first).at(0, 0, in.image.channels()).type();
    const bool float_suffices = dtype == DEPTH_32F ? scalar != Float(64) && in.image.depth() != DEPTH_32S
                                                   : !scalar.is_float() && deepest(in, dtype) < DEPTH_32S;
    return Float(float_suffices && scale.is(1) && in.image.depth() != DEPTH_64F ? 32 : 64);
}

// Past this, a scalar saturates every result of at most 16 bits. The limit keeps integers from wrapping, and their
// lanes narrow.
Pixel limited(const Operands& in, const ImageOperand& operand, const Pixel& value, int dtype) {
    if (operand.image.defined() || deepest(in, dtype) >= DEPTH_32S) return value;
    const int limit = 2 << std::max(in.image.element_type().bits(), type_of_depth(dtype).bits());
    return clamp(value, -limit, limit);
}

Image sum_or_difference(Operator op, const Operands& in, const Image& mask, int dtype) {
    const Type working = sum_type(in, dtype);
    const auto formula = [&](const Pixel& a, const Pixel& b) {
        return saturate_cast(dtype,
                             detail::combine(op, limited(in, in.first, saturate_cast(working, a), dtype),
                                             limited(in, in.second, saturate_cast(working, b), dtype), in.call.where));
    };
    return in.combine(formula, mask);
}

Image weighted_sum(const Operands& in, const Scalar& alpha, const Scalar& beta, const Scalar& gamma, int dtype) {
    const Type working = scaling_type(in, dtype);
    return in.combine([&](const Pixel& a, const Pixel& b) {
        const Pixel rest = scale_and_offset(cast(working, b), beta, gamma, in.call.where);
        const Pixel weight = cast(working, alpha.for_channels(a.channels(), in.call.where));
        return saturate_cast(dtype, fma(cast(working, a), weight, rest));
    });
}

Image extreme(Operator op, const Operands& in) {
    const int depth = in.common_depth();
    return in.combine([&](const Pixel& a, const Pixel& b) {
        return detail::combine(op, saturate_cast(depth, a), saturate_cast(depth, b), in.call.where);
    });
}

}  // namespace

Image add(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, int dtype, SourceLocation where) {
    const Operands in({"add", where}, src1, src2);
    return sum_or_difference(Operator::Add, in, mask, in.result_depth(dtype));
}

Image subtract(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, int dtype, SourceLocation where) {
    const Operands in({"subtract", where}, src1, src2);
    return sum_or_difference(Operator::Subtract, in, mask, in.result_depth(dtype));
}

Image absdiff(const ImageOperand& src1, const ImageOperand& src2, SourceLocation where) {
    const Operands in({"absdiff", where}, src1, src2);
    return sum_or_difference(Operator::Absd, in, {}, in.common_depth());
}

Image multiply(const ImageOperand& src1, const ImageOperand& src2, const Scalar& scale, int dtype,
               SourceLocation where) {
    const Operands in({"multiply", where}, src1, src2);
    const int depth = in.result_depth(dtype);
    const Type working = product_type(in, depth, scale);
    const bool is_unscaled_and_narrow = working == Float(32) && scale.is(1) && deepest(in, depth) < DEPTH_32S;
    return in.combine([&](const Pixel& a, const Pixel& b) {
        if (is_unscaled_and_narrow && a.type() == UInt(16) && b.type() == UInt(16)) {
            return saturate_cast(depth, cast<uint32_t>(a) * cast<uint32_t>(b));
        }
        const bool fits_int = in.image.element_type().bits() == 8 || (src1.image.defined() && src2.image.defined());
        if (is_unscaled_and_narrow && fits_int) {
            return saturate_cast(depth, limited(in, src1, saturate_cast<int>(a), depth) *
                                            limited(in, src2, saturate_cast<int>(b), depth));
        }
        return saturate_cast(depth, scale_and_offset(cast(working, a), scale, 0, where) * cast(working, b));
    });
}

Image divide(const ImageOperand& src1, const ImageOperand& src2, const Scalar& scale, int dtype, SourceLocation where) {
    const Operands in({"divide", where}, src1, src2);
    const int depth = in.result_depth(dtype);
    const Type working = product_type(in, depth, scale);
    return in.combine([&](const Pixel& a, const Pixel& b) {
        const Pixel quotient =
            saturate_cast(depth, scale_and_offset(cast(working, a), scale, 0, where) / cast(working, b));
        return depth < DEPTH_32F ? select(b == 0, 0, quotient) : quotient;
    });
}

Image addWeighted(const Image& src1, const Scalar& alpha, const Image& src2, const Scalar& beta, const Scalar& gamma,
                  int dtype, SourceLocation where) {
    const Operands in({"addWeighted", where}, {src1, where}, {src2, where});
    return weighted_sum(in, alpha, beta, gamma, in.result_depth(dtype));
}

Image scaleAdd(const Image& src1, const Scalar& alpha, const Image& src2, SourceLocation where) {
    const Operands in({"scaleAdd", where}, {src1, where}, {src2, where});
    return weighted_sum(in, alpha, 1, 0, in.common_depth());
}

Image min(const Image& src1, const ImageOperand& src2, SourceLocation where) {
    return extreme(Operator::Min, {{"min", where}, {src1, where}, src2});
}

Image min(const detail::ScalarOperand& src1, const Image& src2, SourceLocation where) { return min(src2, src1, where); }

Image max(const Image& src1, const ImageOperand& src2, SourceLocation where) {
    return extreme(Operator::Max, {{"max", where}, {src1, where}, src2});
}

Image max(const detail::ScalarOperand& src1, const Image& src2, SourceLocation where) { return max(src2, src1, where); }

}  // namespace mh
