#include "minihalide/imgproc/pyramids.hpp"

#include "checks.hpp"
#include "elementwise.hpp"
#include "separable.hpp"

namespace mh {
namespace {

using namespace imgproc;

bool is_zero(const Size& size) { return Scalar(size.width).is(0) || Scalar(size.height).is(0); }

Type sum_type(const Image& src) { return src.element_type().is_float() ? src.element_type() : Int(32); }

// sum / 2^bits in the source's type.
Pixel mean_of(const Image& src, const Pixel& sum, int bits) {
    const Type type = src.element_type();
    return type.is_float() ? sum * cast(type, Pixel(1.0 / (1 << bits))) : cast(type, rounding_shift(sum, bits));
}

Pixel binomial(const Taps& taps) { return taps[0] * 6 + (taps[-1] + taps[1]) * 4 + (taps[-2] + taps[2]); }

// Eight times the value at a place of the doubled axis. OpenCV reflects the doubled image, which mirrors the source
// before its start but repeats it after its end.
Pixel doubled(const Image& image, Axis axis, const Expr& x, const Expr& y) {
    const bool is_across = axis == Axis::Horizontal;
    const Expr column = is_across ? x / 2 : x, row = is_across ? y : y / 2;
    const Image reflected = image.border(BORDER_REFLECT_101), repeated = image.border(BORDER_REPLICATE);
    const Taps before{reflected, axis, sum_type(image), column, row}, after{repeated, axis, before.type, column, row};
    return select((is_across ? x : y) % 2 == 0, before[-1] + after[0] * 6 + after[1], (after[0] + after[1]) * 4);
}

}  // namespace

Image pyrDown(const Image& src, const Size& dstsize, int borderType, SourceLocation where) {
    const Call call{"pyrDown", where};
    call.check_depth("src", src, kFilterDepths);
    const int rule = borderType & ~BORDER_ISOLATED;
    call.check(rule > BORDER_CONSTANT && rule <= BORDER_REFLECT_101, "borderType", borderType,
               "BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP or BORDER_REFLECT_101");
    Size size{(src.cols() + 1) / 2, (src.rows() + 1) / 2};
    if (!is_zero(dstsize)) {
        size = dstsize;
        require(abs(2 * size.width - src.cols()) <= 2 && abs(2 * size.height - src.rows()) <= 2,
                {"pyrDown: dstsize is ", size.width, "x", size.height, ", but must be within 1 of half of src's size."},
                where);
    }
    const Type type = sum_type(src);
    const Image bordered = src.border(rule | BORDER_ISOLATED, 0, where);
    const auto down = [&](const Expr& x, const Expr& y) {
        return binomial({bordered, Axis::Vertical, type, x, 2 * y});
    };
    const Image columns = per_pixel({src.cols(), size.height}, down, where).border(rule);
    const auto across = [&](const Expr& x, const Expr& y) {
        return mean_of(src, binomial({columns, Axis::Horizontal, type, 2 * x, y}), 8);
    };
    return per_pixel(size, across, where);
}

Image pyrUp(const Image& src, const Size& dstsize, int borderType, SourceLocation where) {
    const Call call{"pyrUp", where};
    call.check_depth("src", src, kFilterDepths);
    call.check(borderType == BORDER_DEFAULT, "borderType", borderType, "BORDER_DEFAULT");
    const Size twice{2 * src.cols(), 2 * src.rows()}, size = is_zero(dstsize) ? twice : dstsize;
    if (!is_zero(dstsize)) {
        require(abs(size.width - twice.width) <= 1 && abs(size.height - twice.height) <= 1,
                {"pyrUp: dstsize is ", size.width, "x", size.height, ", but must be within 1 of twice src's size."},
                where);
    }
    const Image isolated = src.border(BORDER_DEFAULT | BORDER_ISOLATED, 0, where);
    const Image rows = per_pixel(
        {size.width, src.rows()},
        [&](const Expr& x, const Expr& y) { return doubled(isolated, Axis::Horizontal, x, y); }, where);
    const auto formula = [&](const Expr& x, const Expr& y) {
        // A row past twice the height repeats the last even one.
        const Expr row = is_zero(dstsize) ? y : 2 * min(y / 2, src.rows() - 1) + y % 2;
        return mean_of(src, doubled(rows, Axis::Vertical, x, row), 6);
    };
    return per_pixel(size, formula, where);
}

}  // namespace mh
