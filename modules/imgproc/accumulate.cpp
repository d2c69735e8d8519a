#include "minihalide/imgproc/accumulate.hpp"

#include "operands.hpp"

namespace mh {
namespace {

using namespace imgproc;

void check_accumulation(const Call& call, const char* argument, const Image& src, const Image& dst, const Image& mask) {
    call.check_depth(argument, src, {DEPTH_8U, DEPTH_16U, DEPTH_32F, DEPTH_64F});
    call.check_depth("dst", dst, {DEPTH_32F, DEPTH_64F});
    if (src.depth() == DEPTH_64F) call.check_depth("dst", dst, {DEPTH_64F});
    call.check_channels("dst", dst, {src.channels()});
    require_same_size(dst, src, call.function, call.where);
    call.check_mask(mask, dst);
}

// `formula(total, a, b)` inside the mask, with the sources converted to the total's type.
template <typename Formula>
Image updated(const Image& src1, const Image& src2, const Image& dst, const Image& mask, SourceLocation where,
              const Formula& formula) {
    const auto masked = [&](const Expr& x, const Expr& y) {
        const Pixel total = dst(x, y);
        const Pixel next = formula(total, cast(total.type(), src1(x, y)), cast(total.type(), src2(x, y)));
        return mask.defined() ? select(mask(x, y) != 0, next, total) : next;
    };
    return per_pixel(dst.size(), masked, where);
}

Pixel plus_product(const Pixel& total, const Pixel& a, const Pixel& b) { return fma(a, b, total); }

}  // namespace

Image accumulate(const Image& src, const Image& dst, const Image& mask, SourceLocation where) {
    check_accumulation({"accumulate", where}, "src", src, dst, mask);
    return updated(src, src, dst, mask, where,
                   [](const Pixel& total, const Pixel& value, const Pixel&) { return total + value; });
}

Image accumulateSquare(const Image& src, const Image& dst, const Image& mask, SourceLocation where) {
    check_accumulation({"accumulateSquare", where}, "src", src, dst, mask);
    return updated(src, src, dst, mask, where, plus_product);
}

Image accumulateProduct(const Image& src1, const Image& src2, const Image& dst, const Image& mask,
                        SourceLocation where) {
    const Call call{"accumulateProduct", where};
    check_accumulation(call, "src1", src1, dst, mask);
    check_alike(call, "src2", src2, src1);
    return updated(src1, src2, dst, mask, where, plus_product);
}

Image accumulateWeighted(const Image& src, const Image& dst, const Scalar& alpha, const Image& mask,
                         SourceLocation where) {
    check_accumulation({"accumulateWeighted", where}, "src", src, dst, mask);
    const Pixel weight = cast(dst.element_type(), alpha.for_channels(dst.channels(), where));
    return updated(src, src, dst, mask, where, [&](const Pixel& total, const Pixel& value, const Pixel&) {
        return fma(total, 1 - weight, value * weight);
    });
}

Image blendLinear(const Image& src1, const Image& src2, const Image& weights1, const Image& weights2,
                  SourceLocation where) {
    const Call call{"blendLinear", where};
    call.check_depth("src1", src1, {DEPTH_8U, DEPTH_32F});
    check_alike(call, "src2", src2, src1);
    call.check_depth("weights1", weights1, {DEPTH_32F});
    call.check_channels("weights1", weights1, {1});
    require_same_size(src1, weights1, call.function, where);
    check_alike(call, "weights2", weights2, weights1);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel first = weights1(x, y), second = weights2(x, y);
        return saturate_cast(src1.depth(), (src1(x, y) * first + src2(x, y) * second) / (first + second + 1e-5F));
    };
    return per_pixel(src1.size(), formula, where);
}

}  // namespace mh
