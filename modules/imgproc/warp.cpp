#include <array>

#include "checks.hpp"
#include "minihalide/imgproc/geometry.hpp"
#include "sampling.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Fixed-point maps, and OpenCV's older warps, know so many places between two pixels.
constexpr int kSteps = 32;

// A place along one axis: a pixel, and how far towards the next.
struct Place {
    Pixel whole, fraction;
};

class Sampler {
public:
    Sampler(const Call& call, const Image& src, const char* argument, int interpolation, int border,
            const Scalar& border_value)
        : interpolation_(interpolation == INTER_AREA ? INTER_LINEAR : interpolation) {
        call.check(interpolation >= INTER_NEAREST && interpolation <= INTER_AREA, argument, interpolation,
                   "INTER_NEAREST, INTER_LINEAR, INTER_CUBIC or INTER_AREA");
        call.check_depth("src", src, interpolation == INTER_NEAREST ? kArithmeticDepths : kFilterDepths);
        call.check(border >= BORDER_CONSTANT && border <= BORDER_REFLECT_101, "borderMode", border,
                   "BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP or BORDER_REFLECT_101");
        src_ = src.border(border | BORDER_ISOLATED, border_value, call.where);
    }

    // Whether OpenCV 5 keeps the places in floats. Otherwise it rounds them to steps.
    bool is_continuous() const {
        if (interpolation_ == INTER_CUBIC) return true;
        const int depth = src_.depth(), channels = src_.channels();
        return (depth == DEPTH_8U || depth == DEPTH_16U || depth == DEPTH_32F) && channels != 2 && channels <= 4;
    }

    // Where it does not, its affine warp adds two terms in fixed point, and rounds halves up.
    Pixel fixed_sum(const Pixel& a, const Pixel& b) const {
        const double steps = interpolation_ == INTER_NEAREST ? 1 : kSteps;
        return floor((round(a * 1024) + round(b * 1024)) * (steps / 1024) + 0.5) * (1 / steps);
    }

    Pixel at(const Pixel& x, const Pixel& y) const { return at(place_of(x), place_of(y)); }

    Pixel at(const Place& x, const Place& y) const {
        if (interpolation_ == INTER_NEAREST) return src_(x.whole, y.whole);
        const Type real = real_type(src_);
        const auto tap = [&](const Expr& i, const Expr& j) { return cast(real, src_(x.whole + i, y.whole + j)); };
        if (interpolation_ == INTER_LINEAR) {
            const auto blend = [&](const Pixel& a, const Pixel& b, const Place& place) {
                return fma(cast(real, place.fraction), b - a, a);
            };
            return saturate_cast(src_.depth(),
                                 blend(blend(tap(0, 0), tap(1, 0), x), blend(tap(0, 1), tap(1, 1), x), y));
        }
        const std::vector<Pixel> across = cubic_weights(x.fraction);
        const auto row = [&](const Expr& j) {
            return weighted_sum(across, [&](const Expr& i) { return tap(i - 1, j - 1); });
        };
        return saturate_cast(src_.depth(), weighted_sum(cubic_weights(y.fraction), row));
    }

private:
    Place place_of(const Pixel& coordinate) const {
        // NaN counts as far outside too.
        constexpr int kFar = 1 << 24;
        Pixel place = select(coordinate > -kFar, min(coordinate, kFar), -kFar);
        if (interpolation_ == INTER_NEAREST) return {cast<int>(round(place)), {}};
        if (!is_continuous()) place = round(place * kSteps) * (1.0F / kSteps);
        return {cast<int>(floor(place)), cast<float>(place - floor(place))};
    }

    Image src_;
    int interpolation_;
};

// Doubles, by row and column.
using Matrix = std::array<std::array<Pixel, 3>, 3>;

// A singular matrix gives zeros, as in OpenCV.
Matrix inverse_of(const Matrix& m) {
    const auto cofactor = [&](int row, int column) {
        const auto at = [&](int i, int j) { return m[(row + i) % 3][(column + j) % 3]; };
        return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
    };
    const Pixel determinant = m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
    const Pixel reciprocal = select(determinant != 0, 1 / determinant, 0);
    Matrix inverse;
    for (int i = 0; i < 9; ++i) inverse[i / 3][i % 3] = cofactor(i % 3, i / 3) * reciprocal;
    return inverse;
}

Image warp(const Call& call, const Image& src, const Image& matrix, int rows, const Size& dsize, int flags, int border,
           const Scalar& border_value) {
    const Sampler sampler(call, src, "flags, without WARP_INVERSE_MAP,", flags & ~WARP_INVERSE_MAP, border,
                          border_value);
    call.check_depth("M", matrix, {DEPTH_32F, DEPTH_64F});
    call.check_channels("M", matrix, {1});
    require(matrix.rows() == rows && matrix.cols() == 3,
            {call.function, ": M has ", matrix.rows(), " rows and ", matrix.cols(), " columns, but must have ", rows,
             " and 3."},
            call.where);
    const Image given = matrix.border(BORDER_REPLICATE);
    Matrix m;
    for (int i = 0; i < 9; ++i) m[i / 3][i % 3] = cast<double>(i / 3 < rows ? given(i % 3, i / 3) : Pixel(i / 8));
    if ((flags & WARP_INVERSE_MAP) == 0) m = inverse_of(m);

    const Type real = Float(sampler.is_continuous() ? 32 : 64);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const auto product = [&](int row) {
            const auto at = [&](int column) { return cast(real, m[row][column]); };
            if (rows == 2 && !sampler.is_continuous()) return sampler.fixed_sum(at(0) * x, at(1) * y + at(2));
            return fma(at(0), cast(real, x), at(1) * y + at(2));
        };
        if (rows == 2) return sampler.at(product(0), product(1));
        return sampler.at(product(0) / product(2), product(1) / product(2));
    };
    const Pixel keeps_size = is_empty(dsize);
    return per_pixel({select(keeps_size, src.cols(), dsize.width), select(keeps_size, src.rows(), dsize.height)},
                     formula, call.where);
}

}  // namespace

Image remap(const Image& src, const Image& map1, const Image& map2, int interpolation, int borderMode,
            const Scalar& borderValue, SourceLocation where) {
    const Call call{"remap", where};
    const Sampler sampler(call, src, "interpolation", interpolation, borderMode, borderValue);
    call.check_depth("map1", map1, {DEPTH_16S, DEPTH_32F});
    const bool is_fixed = map1.depth() == DEPTH_16S;
    call.check_channels("map1", map1, {is_fixed || !map2.defined() ? 2 : 1});
    if (map2.defined()) {
        if (is_fixed) {
            call.check_depth("map2", map2, {DEPTH_16U, DEPTH_16S});
            if (interpolation == INTER_NEAREST) call.fail("map2 holds fractions, so with INTER_NEAREST pass Image().");
        } else {
            call.check_depth("map2", map2, {DEPTH_32F});
        }
        call.check_channels("map2", map2, {1});
        require_same_size(map1, map2, "remap", where);
    }
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel place = map1(x, y);
        if (!is_fixed) return sampler.at(place[0], map2.defined() ? map2(x, y) : place[1]);
        const Pixel steps = map2.defined() ? map2(x, y) : Pixel(0);
        const auto along = [&](int axis, const Pixel& step) {
            return Place{cast<int>(place[axis]), step % kSteps * (1.0F / kSteps)};
        };
        return sampler.at(along(0, steps), along(1, steps / kSteps));
    };
    return per_pixel(map1.size(), formula, where);
}

Image warpAffine(const Image& src, const Image& M, const Size& dsize, int flags, int borderMode,
                 const Scalar& borderValue, SourceLocation where) {
    return warp({"warpAffine", where}, src, M, 2, dsize, flags, borderMode, borderValue);
}

Image warpPerspective(const Image& src, const Image& M, const Size& dsize, int flags, int borderMode,
                      const Scalar& borderValue, SourceLocation where) {
    return warp({"warpPerspective", where}, src, M, 3, dsize, flags, borderMode, borderValue);
}

}  // namespace mh
