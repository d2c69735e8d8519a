#include "minihalide/imgproc/threshold.hpp"

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "reduction.hpp"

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

// The level with the most variance between the two classes. Across empty bins only rounding decides, so the order of
// the operations matters.
Pixel otsu_level(const Image& counts, const Expr& pixels) {
    const Pixel unit = 1.0 / cast<double>(Pixel(pixels));
    Local<double> moment;
    MH_FOR (i, 0, counts.cols()) moment += cast<double>(counts(i, 0)) * i;
    const Pixel mean = moment * unit;
    Local<double> low_share, low_mean, best_variance;
    Local<int> best;
    MH_FOR (i, 0, counts.cols()) {
        const Pixel share = counts(i, 0) * unit;
        low_mean *= low_share;
        low_share += share;
        const Pixel high_share = 1.0 - low_share;
        MH_IF (min(low_share, high_share) >= 0x1p-23 && max(low_share, high_share) <= 1 - 0x1p-23) {
            low_mean = (low_mean + i * share) / low_share;
            const Pixel gap = low_mean - (mean - low_share * low_mean) / high_share;
            const Pixel variance = low_share * high_share * gap * gap;
            MH_IF (variance > best_variance) {
                best_variance = variance;
                best = i;
            }
        }
    }
    return best;
}

// The level just outside the bin that lies furthest below the line from the peak to the end of the longer tail.
Pixel triangle_level(const Image& counts) {
    Local<int> first = 255, last, peak, height;
    MH_FOR (i, 0, 256) {
        const Pixel count = counts(i, 0);
        first = select(count > 0, min(first, max(i - 1, 0)), first);
        last = select(count > 0, min(i + 1, 255), last);
        peak = select(count > height, i, peak);
        height = max(height, count);
    }
    const Pixel tail_is_right = peak - first < last - peak;
    const auto mirrored = [&](const Pixel& bin) { return select(tail_is_right, 255 - bin, bin); };
    const Pixel foot = select(tail_is_right, 255 - last, first), top = mirrored(peak);
    Local<int> best = foot;
    Local<double> best_distance;
    MH_FOR (i, 0, 256) {
        const Pixel distance = cast<double>(height) * i - cast<double>(top - foot) * counts(mirrored(i), 0);
        MH_IF (i > foot && i <= top && distance > best_distance) {
            best_distance = distance;
            best = i;
        }
    }
    return mirrored(best - 1);
}

bool is_method(int method) { return method == THRESH_OTSU || method == THRESH_TRIANGLE; }

Pixel chosen_level(const Call& call, const Image& src, int method) {
    call.check_depth("src", src, {DEPTH_8U, DEPTH_16U});
    if (method == THRESH_TRIANGLE) call.check_depth("src", src, {DEPTH_8U});
    call.check_channels("src", src, {1});
    const Image counts = histogram(src, 1 << src.element_type().bits(), call.where);
    return method == THRESH_OTSU ? otsu_level(counts, src.cols() * src.rows()) : triangle_level(counts);
}

}  // namespace

Image thresholdLevel(const Image& src, int method, SourceLocation where) {
    const Call call{"thresholdLevel", where};
    call.check(is_method(method), "method", method, "THRESH_OTSU or THRESH_TRIANGLE");
    return one_pixel(cast<double>(chosen_level(call, src, method)), where);
}

Image threshold(const Image& src, const Scalar& thresh, const Scalar& maxval, int type, SourceLocation where) {
    const Call call{"threshold", where};
    call.check_depth("src", src, kFilterDepths);
    const int kind = type & 7, method = type - kind;
    call.check(kind <= THRESH_TOZERO_INV && (method == 0 || is_method(method)), "type", type,
               "THRESH_BINARY, THRESH_BINARY_INV, THRESH_TRUNC, THRESH_TOZERO or THRESH_TOZERO_INV, alone or with "
               "one of THRESH_OTSU and THRESH_TRIANGLE");
    const Type element = src.element_type();
    const Pixel level = method ? chosen_level(call, src, method) : thresh.for_channels(src.channels(), where);
    const Pixel high = saturate_cast(element, maxval.for_channels(src.channels(), where));
    return map_pixels(src, where, [&](const Pixel& value) {
        if (element.is_float()) return threshold_float(value, cast(element, level), high, kind);
        return threshold_integer(value, floor(level), high, kind);
    });
}

}  // namespace mh
