#include "minihalide/imgproc/statistics.hpp"

#include <cfloat>

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "reduction.hpp"

namespace mh {
namespace {

using namespace imgproc;

void check_source(const Call& call, const char* argument, const Image& src, const Image& mask) {
    call.check_depth(argument, src, kArithmeticDepths);
    call.check_mask(mask, src);
}

// The terms folded, channel by channel, with zero in place of those outside the mask.
Pixel fold_masked(Fold fold, const Size& size, const Image& mask, PixelFormula term, SourceLocation where) {
    const Image inside = clamped(mask);
    const auto masked = [&](const Expr& x, const Expr& y) {
        return mask.defined() ? select(inside(x, y), term(x, y), 0) : term(x, y);
    };
    return cast<double>(fold_all(fold, size, masked, where));
}

Pixel sum_of(const Image& src, const Image& mask, bool of_squares, SourceLocation where) {
    const Image values = clamped(src);
    const auto term = [&](const Expr& x, const Expr& y) { return of_squares ? square(values(x, y)) : values(x, y); };
    return fold_masked(Fold::Sum, src.size(), mask, term, where);
}

Pixel count_non_zero(const Image& src, SourceLocation where) {
    const Image values = clamped(src);
    const auto term = [&](const Expr& x, const Expr& y) {
        const Pixel value = values(x, y);
        // Of half the values' width, so that the sums take the same lanes as those.
        const Type type = UInt(value.type().bits() > 16 ? 16 : 8);
        return cast(type, value.type().is_uint() ? min(value, 1) : value != 0);
    };
    return fold_all(Fold::Sum, src.size(), term, where);
}

// What a sum is multiplied by to give a mean.
Pixel weight_of_pixel(const Image& src, const Image& mask, SourceLocation where) {
    if (mask.defined()) return 1.0 / cast<double>(max(count_non_zero(mask, where), 1));
    return 1.0 / (cast<double>(Pixel(src.cols())) * src.rows());
}

Pixel across_channels(Fold fold, const Pixel& value) {
    Pixel result = value[0];
    for (int c = 1; c < value.channels(); ++c) result = combine(fold, result, value[c]);
    return result;
}

struct Extreme {
    Pixel value;
    Image place;
};

// The place comes from the first group of rows that holds the value, so only that group is read a second time.
Extreme find_extreme(Fold fold, const Image& src, const Image& mask, SourceLocation where) {
    const Image values = clamped(src), inside = clamped(mask);
    // Under a mask, a wider type keeps the neutral value apart from every pixel's.
    const Type own = src.element_type();
    const Type type = !mask.defined() || own.is_float() ? own : Int(2 * own.bits());
    const auto term = [&](const Expr& x, const Expr& y) {
        return mask.defined() ? select(inside(x, y), cast(type, values(x, y)), neutral(fold, type)) : values(x, y);
    };
    const Image groups = fold_to_lanes(fold, src.size(), term, where);
    const Pixel best = across_channels(fold, fold_lanes(fold, groups, where));
    const Pixel is_empty = mask.defined() ? best == neutral(fold, type) : Pixel(false);
    const Pixel value = select(is_empty, 0, cast<double>(best));
    if (src.channels() > 1) return {value, {}};

    const auto if_best = [&](const Expr& x, const Expr& y) {
        return select(groups(x, y) == best, y, groups.rows() - 1);
    };
    const Pixel group = fold_lanes(Fold::Min, per_pixel(groups.size(), if_best, where), where);
    const Pixel none = cast<int64_t>(Pixel(kGroupRows)) << 32, top = group * kGroupRows;
    const auto first_in_column = [&](const Expr& x, const Expr&) {
        const Expr rows = min(src.rows() - Expr(top), kGroupRows);
        Local<uint8_t> row = kGroupRows;
        MH_FOR (i, 0, rows) row = select(term(x, top + rows - 1 - i) == best, rows - 1 - i, row);
        return (cast<int64_t>(row) << 32) + x;
    };
    const Pixel offset = fold_rows(Fold::Min, per_pixel({src.cols(), 1}, first_in_column, where), where)(0, 0);
    const Pixel place{cast<int>(offset), top + cast<int>(offset >> 32)};
    return {value, one_pixel(select(is_empty || offset >= none, -1, place), where)};
}

void check_extremes(const Call& call, const Image& src, const Image& mask) {
    if (mask.defined()) call.check_channels("a masked src", src, {1});
}

Pixel bits_set(const Pixel& byte, bool in_pairs) {
    return cast<uint8_t>(in_pairs ? (byte | byte >> 1) & 0x55 : byte).map([](const Expr& bits) {
        return popcount(bits);
    });
}

// The norm of `src`, less `other` if that is defined.
Pixel norm_of(const Call& call, const Image& src, const Image& other, int type, const Image& mask) {
    const bool counts_bits = type == NORM_HAMMING || type == NORM_HAMMING2;
    const bool squares = type == NORM_L2 || type == NORM_L2SQR;
    call.check(counts_bits || squares || type == NORM_INF || type == NORM_L1, "normType", type,
               "NORM_INF, NORM_L1, NORM_L2, NORM_L2SQR, NORM_HAMMING or NORM_HAMMING2");
    if (counts_bits) call.check_depth("src", src, {DEPTH_8U});
    const Image first = clamped(src), second = clamped(other);
    const auto term = [&](const Expr& x, const Expr& y) {
        const Pixel a = first(x, y), b = other.defined() ? second(x, y) : Pixel(make_zero(a.type()));
        if (counts_bits) return bits_set(a ^ b, type == NORM_HAMMING2);
        return squares ? square(absd(a, b)) : absd(a, b);
    };
    const Fold fold = type == NORM_INF ? Fold::Max : Fold::Sum;
    const Pixel total = across_channels(fold, fold_masked(fold, src.size(), mask, term, call.where));
    return type == NORM_L2 ? sqrt(total) : total;
}

// The float type in which OpenCV scales from one depth to another.
Type scaling_type(int from, int to) {
    return Float(from == DEPTH_64F || to == DEPTH_64F || (from == DEPTH_32S && to == DEPTH_32S) ? 64 : 32);
}

int result_depth(const Call& call, const Image& src, int dtype) {
    const int depth = dtype < 0 ? src.depth() : dtype;
    call.check_depth("dtype", depth, kArithmeticDepths);
    return depth;
}

// The depth in which `reduce` leaves its sums or extremes.
int reduced_depth(const Call& call, int from, int to, int rtype) {
    if (rtype == REDUCE_MAX || rtype == REDUCE_MIN) {
        call.check_depth("dtype", to, {from});
    } else if (from == DEPTH_8U) {
        if (rtype == REDUCE_AVG && to < DEPTH_32S) return DEPTH_32S;
        call.check_depth("dtype", to, {DEPTH_32S, DEPTH_32F, DEPTH_64F});
    } else {
        call.check_depth("dtype", to, {DEPTH_32F, DEPTH_64F});
        if (from == DEPTH_64F) call.check_depth("dtype", to, {DEPTH_64F});
    }
    return to;
}

}  // namespace

Image sum(const Image& src, SourceLocation where) {
    const Call call{"sum", where};
    check_source(call, "src", src, {});
    call.check_channels("src", src, {1, 2, 3, 4});
    return one_pixel(sum_of(src, {}, false, where), where);
}

Image mean(const Image& src, const Image& mask, SourceLocation where) {
    const Call call{"mean", where};
    check_source(call, "src", src, mask);
    call.check_channels("src", src, {1, 2, 3, 4});
    return one_pixel(sum_of(src, mask, false, where) * weight_of_pixel(src, mask, where), where);
}

std::tuple<Image, Image> meanStdDev(const Image& src, const Image& mask, SourceLocation where) {
    check_source({"meanStdDev", where}, "src", src, mask);
    const Pixel weight = weight_of_pixel(src, mask, where), average = sum_of(src, mask, false, where) * weight;
    const Pixel variance = sum_of(src, mask, true, where) * weight - average * average;
    return {one_pixel(average, where), one_pixel(sqrt(select(variance < 0, 0, variance)), where)};
}

Image countNonZero(const Image& src, SourceLocation where) {
    const Call call{"countNonZero", where};
    check_source(call, "src", src, {});
    call.check_channels("src", src, {1});
    return one_pixel(cast<int>(count_non_zero(src, where)), where);
}

std::tuple<Image, Image, Image, Image> minMaxLoc(const Image& src, const Image& mask, SourceLocation where) {
    const Call call{"minMaxLoc", where};
    check_source(call, "src", src, mask);
    check_extremes(call, src, mask);
    const Extreme low = find_extreme(Fold::Min, src, mask, where), high = find_extreme(Fold::Max, src, mask, where);
    return {one_pixel(low.value, where), one_pixel(high.value, where), low.place, high.place};
}

Image norm(const Image& src, int normType, const Image& mask, SourceLocation where) {
    const Call call{"norm", where};
    check_source(call, "src", src, mask);
    return one_pixel(norm_of(call, src, {}, normType, mask), where);
}

Image norm(const Image& src1, const Image& src2, int normType, const Image& mask, SourceLocation where) {
    const Call call{"norm", where};
    check_source(call, "src1", src1, mask);
    check_source(call, "src2", src2, {});
    require_same_shape(src1, src2, call.function, where);
    const int type = normType & ~NORM_RELATIVE;
    const Pixel distance = norm_of(call, src1, src2, type, mask);
    return one_pixel(type == normType ? distance : distance / (norm_of(call, src2, {}, type, mask) + DBL_EPSILON),
                     where);
}

Image normalize(const Image& src, const Scalar& alpha, const Scalar& beta, int norm_type, int dtype, const Image& mask,
                SourceLocation where) {
    const Call call{"normalize", where};
    check_source(call, "src", src, mask);
    call.check(norm_type == NORM_INF || norm_type == NORM_L1 || norm_type == NORM_L2 || norm_type == NORM_MINMAX,
               "norm_type", norm_type, "NORM_INF, NORM_L1, NORM_L2 or NORM_MINMAX");
    const int depth = result_depth(call, src, dtype);
    const Pixel a = cast<double>(alpha.for_channels(1, where)), b = cast<double>(beta.for_channels(1, where));
    Pixel scale, shift = 0.0;
    if (norm_type == NORM_MINMAX) {
        check_extremes(call, src, mask);
        const Pixel low = find_extreme(Fold::Min, src, mask, where).value;
        const Pixel span = find_extreme(Fold::Max, src, mask, where).value - low;
        // OpenCV rounds each step for a float result, so that the least value lands exactly.
        const Type step = Float(depth == DEPTH_32F ? 32 : 64);
        scale = cast(step, absd(a, b) * select(span > DBL_EPSILON, 1.0 / span, 0));
        shift = cast(step, min(a, b)) - cast(step, low * scale);
    } else {
        const Pixel length = norm_of(call, src, {}, norm_type, mask);
        scale = select(length > DBL_EPSILON, a / length, 0);
    }
    const Type type = scaling_type(src.depth(), depth);
    const Image line = one_pixel(cast(type, Pixel{scale, shift}), where);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel value = saturate_cast(depth, fma(cast(type, src(x, y)), line(0, 0)[0], line(0, 0)[1]));
        return mask.defined() ? select(mask(x, y), value, 0) : value;
    };
    return per_pixel(src.size(), formula, where);
}

Image reduce(const Image& src, int dim, int rtype, int dtype, SourceLocation where) {
    const Call call{"reduce", where};
    call.check_depth("src", src, kFilterDepths);
    call.check(dim == 0 || dim == 1, "dim", dim, "0 or 1");
    call.check(rtype >= REDUCE_SUM && rtype <= REDUCE_SUM2, "rtype", rtype,
               "REDUCE_SUM, REDUCE_AVG, REDUCE_MAX, REDUCE_MIN or REDUCE_SUM2");
    const int depth = result_depth(call, src, dtype), total_depth = reduced_depth(call, src.depth(), depth, rtype);
    const Fold fold = rtype == REDUCE_MAX ? Fold::Max : rtype == REDUCE_MIN ? Fold::Min : Fold::Sum;
    const Image values = clamped(src);
    const auto term = [&](const Expr& x, const Expr& y) {
        return rtype == REDUCE_SUM2 ? square(values(x, y)) : values(x, y);
    };
    const Image totals = dim == 0 ? fold_columns(fold, fold_groups(fold, src.size(), term, where), where)
                                  : fold_rows(fold, per_pixel(src.size(), term, where), where);
    return map_pixels(totals, where, [&](const Pixel& total) {
        if (rtype != REDUCE_AVG) return cast(type_of_depth(depth), total);
        const Type type = scaling_type(total_depth, depth);
        return saturate_cast(depth, cast(type, total) * cast(type, 1.0 / Pixel(dim == 0 ? src.rows() : src.cols())));
    });
}

}  // namespace mh
