#include "minihalide/imgproc/threshold.hpp"

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh {
namespace {

using namespace imgproc;

// The inverted kinds compare the other way round, so that NaN gives zero in them too.
Pixel threshold_float(const Pixel& value, const Pixel& level, const Pixel& high, int type) {
    switch (type) {
        case THRESH_BINARY: return select(value > level, high, 0);
        case THRESH_BINARY_INV: return select(value <= level, high, 0);
        case THRESH_TRUNC: return select(value > level, level, value);
        case THRESH_TOZERO: return select(value > level, value, 0);
        default: return select(value <= level, value, 0);
    }
}

// The comparison stays in the image's own type. That is wrong only for the type's lowest value under a level lower
// still, which the other arm of each select puts right.
Pixel threshold_integer(const Pixel& value, const Pixel& whole_level, const Pixel& high, int type) {
    const Pixel level = saturate_cast(value.type(), whole_level);
    const Pixel above = value > level, all_above = whole_level < level;
    const bool is_signed = value.type().is_int();
    const auto unless_all_above = [&](const Pixel& result) {
        return is_signed ? select(all_above, 0, result) : result;
    };
    switch (type) {
        case THRESH_BINARY: return select(above, high, select(all_above, high, 0));
        case THRESH_BINARY_INV: return select(above, 0, select(all_above, 0, high));
        case THRESH_TRUNC: return unless_all_above(min(value, level));  // OpenCV gives 0 there, not the limit
        case THRESH_TOZERO: return select(above, value, is_signed ? select(all_above, level, 0) : Pixel(0));
        default: return unless_all_above(select(above, 0, value));
    }
}

}  // namespace

Image threshold(const Image& src, const Scalar& thresh, const Scalar& maxval, int type, SourceLocation where) {
    const Call call{"threshold", where};
    call.check_depth("src", src, kFilterDepths);
    call.check(type >= THRESH_BINARY && type <= THRESH_TOZERO_INV, "type", type,
               "THRESH_BINARY, THRESH_BINARY_INV, THRESH_TRUNC, THRESH_TOZERO or THRESH_TOZERO_INV");
    const Type element = src.element_type();
    const Pixel level = thresh.for_channels(src.channels(), where);
    const Pixel high = saturate_cast(element, maxval.for_channels(src.channels(), where));
    return map_pixels(src, where, [&](const Pixel& value) {
        if (element.is_float()) return threshold_float(value, cast(element, level), high, type);
        return threshold_integer(value, floor(level), high, type);
    });
}

}  // namespace mh
