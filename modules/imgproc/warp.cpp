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
            const ImageOperand& border_value)
        : call_(call),
          behind_(border_value),
          interpolation_(interpolation == INTER_AREA ? INTER_LINEAR : interpolation),
          is_transparent_(border == BORDER_TRANSPARENT) {
        call.check(interpolation >= INTER_NEAREST && interpolation <= INTER_AREA, argument, interpolation,
                   "INTER_NEAREST, INTER_LINEAR, INTER_CUBIC or INTER_AREA");
        call.check_depth("src", src, interpolation == INTER_NEAREST ? kArithmeticDepths : kFilterDepths);
        call.check(border >= BORDER_CONSTANT && border <= BORDER_TRANSPARENT, "borderMode", border,
                   "from BORDER_CONSTANT to BORDER_TRANSPARENT");
        if (behind_.image.defined()) {
            call.check(is_transparent_, "borderMode", border, "BORDER_TRANSPARENT if borderValue is an image");
            call.check_depth("borderValue", behind_.image, {src.depth()});
            call.check_channels("borderValue", behind_.image, {src.channels()});
        }
        src_ = src.border((is_transparent_ ? BORDER_REPLICATE : border) | BORDER_ISOLATED, behind_.scalar, call.where);
    }

    // The image whose pixels are read at `places(x, y)`, a pair of Places.
    template <typename Places>
    Image read(const Size& size, const Places& places) const {
        if (const Image& behind = behind_.image; behind.defined()) {
            require(behind.cols() == size.width && behind.rows() == size.height,
                    {call_.function, ": borderValue is ", behind.cols(), "x", behind.rows(), ", but the result is ",
                     size.width, "x", size.height, "."},
                    call_.where);
        }
        const auto formula = [&](const Expr& x, const Expr& y) {
            const auto [across, down] = places(x, y);
            return at(across, down, saturate_cast(src_.depth(), behind_.at(x, y, src_.channels())));
        };
        return per_pixel(size, formula, call_.where);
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

    Place place_of(const Pixel& coordinate) const {
        // NaN counts as far outside too.
        constexpr int kFar = 1 << 24;
        Pixel place = select(coordinate > -kFar, min(coordinate, kFar), -kFar);
        if (interpolation_ == INTER_NEAREST) return {cast<int>(round(place)), {}};
        if (!is_continuous()) place = round(place * kSteps) * (1.0F / kSteps);
        return {cast<int>(floor(place)), cast<float>(place - floor(place))};
    }

private:
    Pixel at(const Place& x, const Place& y, const Pixel& behind) const {
        const auto over = [&](const Pixel& value, const Pixel& column, const Pixel& row) {
            return select(column >= 0 && column < src_.cols() && row >= 0 && row < src_.rows(), value, behind);
        };
        // OpenCV 5 blends the source's edge with what lies behind it only where its places are continuous.
        const auto pixel = [&](const Pixel& column, const Pixel& row) {
            return is_transparent_ && is_continuous() ? over(src_(column, row), column, row) : src_(column, row);
        };
        const Pixel value =
            interpolated(x, y, [&](const Expr& i, const Expr& j) { return pixel(x.whole + i, y.whole + j); });
        return is_transparent_ && !is_continuous() ? over(value, x.whole, y.whole) : value;
    }

    // From the pixels at offsets from the whole part of the place.
    Pixel interpolated(const Place& x, const Place& y, PixelFormula pixel) const {
        if (interpolation_ == INTER_NEAREST) return pixel(0, 0);
        const Type real = real_type(src_);
        const auto tap = [&](const Expr& i, const Expr& j) { return cast(real, pixel(i, j)); };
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

    Call call_;
    Image src_;
    ImageOperand behind_;
    int interpolation_;
    bool is_transparent_;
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
           const ImageOperand& border_value) {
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
        const auto place = [&](int row) {
            return sampler.place_of(rows == 2 ? product(row) : product(row) / product(2));
        };
        return std::pair(place(0), place(1));
    };
    const Pixel keeps_size = is_empty(dsize);
    return sampler.read({select(keeps_size, src.cols(), dsize.width), select(keeps_size, src.rows(), dsize.height)},
                        formula);
}

}  // namespace

Image remap(const Image& src, const Image& map1, const Image& map2, int interpolation, int borderMode,
            const ImageOperand& borderValue, SourceLocation where) {
    const Call call{"remap", where};
    const bool is_relative = (interpolation & WARP_RELATIVE_MAP) != 0;
    interpolation &= ~WARP_RELATIVE_MAP;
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
        const Pixel first = map1(x, y), second = map2.defined() ? map2(x, y) : Pixel(0);
        const auto along = [&](int axis, const Expr& origin) {
            const Pixel given = axis < first.channels() ? first[axis] : second;
            Place place = is_fixed ? Place{cast<int>(given), (second >> 5 * axis) % kSteps * (1.0F / kSteps)}
                                   : sampler.place_of(is_relative && sampler.is_continuous() ? given + origin : given);
            if (is_relative && (is_fixed || !sampler.is_continuous())) place.whole += origin;
            return place;
        };
        return std::pair(along(0, x), along(1, y));
    };
    return sampler.read(map1.size(), formula);
}

Image warpAffine(const Image& src, const Image& M, const Size& dsize, int flags, int borderMode,
                 const ImageOperand& borderValue, SourceLocation where) {
    return warp({"warpAffine", where}, src, M, 2, dsize, flags, borderMode, borderValue);
}

Image warpPerspective(const Image& src, const Image& M, const Size& dsize, int flags, int borderMode,
                      const ImageOperand& borderValue, SourceLocation where) {
    return warp({"warpPerspective", where}, src, M, 3, dsize, flags, borderMode, borderValue);
}

}  // namespace mh
