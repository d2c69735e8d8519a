#include <cfloat>
#include <cmath>

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/imgproc/geometry.hpp"
#include "sampling.hpp"

namespace mh {
namespace {

using namespace imgproc;

// OpenCV's weights for bytes are fixed point with so many bits.
constexpr int kWeightBits = 11;
constexpr int kFar = 1 << 30;

struct Axis {
    Expr source, result;
    // Doubles: result pixels per source pixel, and the inverse.
    Pixel factor, step;

    Pixel has_step(const Pixel& whole) const { return abs(step - whole) < DBL_EPSILON; }
    Pixel centre_of(const Expr& i) const { return (i + Pixel(0.5)) * step - 0.5; }
};

// Where a result pixel reads along one axis: consecutive source pixels, one for each weight.
struct Taps {
    Pixel first;
    std::vector<Pixel> weights;
};

class Resizer {
public:
    Resizer(const Image& src, const Axis& across, const Axis& down, int interpolation, SourceLocation where)
        : src_(src.border(BORDER_REPLICATE | BORDER_ISOLATED, 0, where)),
          across_(across),
          down_(down),
          interpolation_(interpolation),
          where_(where) {}

    Image result() const {
        if (interpolation_ == INTER_NEAREST) return nearest();
        if (interpolation_ == INTER_CUBIC) return columns_first(true);
        const bool is_exact = interpolation_ == INTER_LINEAR_EXACT;
        if (is_exact && src_.channels() == 2) return columns_first(true);

        const Pixel halves = across_.has_step(2) && down_.has_step(2);
        Pixel interpolates = !halves;
        if (interpolation_ == INTER_AREA) interpolates = across_.step < 1 || down_.step < 1;
        Image general = is_exact ? columns_first(interpolates) : linear();
        if (interpolation_ == INTER_AREA) general = either(interpolates, general, area(!interpolates && !halves));
        return either(halves, halved(), general);
    }

private:
    Image output(PixelFormula formula) const { return per_pixel({across_.result, down_.result}, formula, where_); }

    // A stored pass is computed even where another case applies, so there it has a single row.
    Image pass(const Pixel& is_needed, const Expr& width, PixelFormula formula) const {
        return per_pixel({width, select(is_needed, down_.result, 1)}, formula, where_).border(BORDER_REPLICATE);
    }

    Image either(const Pixel& condition, const Image& a, const Image& b) const {
        return output([&](const Expr& x, const Expr& y) { return select(condition, a(x, y), b(x, y)); });
    }

    // The same as term(x), but computed once for all rows.
    Image table(Term term) const {
        return per_pixel(
            {across_.result, 1}, [&](const Expr& x, const Expr&) { return term(x); }, where_);
    }

    Taps column_taps(const Expr& x) const {
        // The clamp only tells the compiler that the taps cannot overflow.
        const Image firsts = table([&](const Expr& i) { return clamp(taps_of(across_, i).first, -kFar, kFar); });
        const Pixel weights = table([&](const Expr& i) { return Pixel(taps_of(across_, i).weights); })(x, 0);
        Taps taps{firsts(x, 0), {}};
        for (int k = 0; k < weights.channels(); ++k) taps.weights.push_back(weights[k]);
        return taps;
    }

    Taps taps_of(const Axis& axis, const Expr& i) const {
        if (interpolation_ == INTER_LINEAR_EXACT) return exact_taps(axis, i);
        const Pixel centre = cast<float>(axis.centre_of(i));
        Pixel first = cast<int>(floor(centre)), fraction = centre - floor(centre);
        if (interpolation_ == INTER_AREA) {
            first = cast<int>(floor(i * axis.step));
            const Pixel beyond = max(cast<float>((i + 1) - (first + 1) * axis.factor), 0);
            fraction = beyond - floor(beyond);
        }
        Taps taps{first - 1, cubic_weights(fraction)};
        if (interpolation_ != INTER_CUBIC) {
            // Past its first and last rows OpenCV blends a row with itself, which rounds differently.
            if (&axis == &across_) {
                // Integers may as well take their last column as the second tap, which keeps both taps inside.
                const int back = src_.element_type().is_float() ? 0 : 1;
                fraction = select(first < 0, 0, select(first < axis.source - 1, fraction, back));
                first = max(min(first, axis.source - 1 - back), 0);
            }
            taps = {first, {1 - fraction, fraction}};
        }
        if (src_.depth() != DEPTH_8U) return taps;
        // The clamp only tells the compiler how narrow the products are.
        constexpr int kOne = 1 << kWeightBits;
        for (Pixel& weight : taps.weights) {
            weight =
                cast<int16_t>(clamp(cast<int>(round(weight * kOne)), interpolation_ == INTER_CUBIC ? -kOne : 0, kOne));
        }
        return taps;
    }

    // Bytes have whole weights out of 256. Other depths have finer ones, whose sums doubles hold.
    Taps exact_taps(const Axis& axis, const Expr& i) const {
        const double one = std::ldexp(1, src_.depth() == DEPTH_8U ? 8 : src_.depth() == DEPTH_32S ? 32 : 16);
        const Pixel centre = axis.centre_of(i), first = cast<int>(floor(centre));
        const Pixel weight = round((centre - floor(centre)) * one);
        if (src_.depth() != DEPTH_8U) return {first, {1 - weight / one, weight / one}};
        const Pixel whole = clamp(cast<int>(weight), 0, 256);
        return {first, {cast<int16_t>(256 - whole), cast<int16_t>(whole)}};
    }

    Image nearest() const {
        const Image columns = table([&](const Expr& x) { return cast<int>(floor(x * across_.step)); });
        return output(
            [&](const Expr& x, const Expr& y) { return src_(columns(x, 0), cast<int>(floor(y * down_.step))); });
    }

    // The first pass is dense, and leaves the second one gather for each of its taps.
    Image columns_first(const Pixel& is_needed) const {
        const bool is_cubic = interpolation_ == INTER_CUBIC, is_byte = src_.depth() == DEPTH_8U;
        const Image columns = pass(is_needed, across_.source, [&](const Expr& x, const Expr& y) {
            const Taps taps = taps_of(down_, y);
            const Pixel sum = weighted_sum(taps.weights, [&](const Expr& k) { return src_(x, taps.first + k); });
            return is_byte && !is_cubic ? cast<uint16_t>(sum) : sum;
        });
        return output([&](const Expr& x, const Expr& y) {
            const Taps taps = column_taps(x);
            const Pixel sum = weighted_sum(taps.weights, [&](const Expr& k) { return columns(taps.first + k, y); });
            if (is_byte) return saturate_cast<uint8_t>(rounding_shift(sum, is_cubic ? 2 * kWeightBits : 16));
            return saturate_cast(src_.depth(), is_cubic ? sum : floor(sum + 0.5));
        });
    }

    // OpenCV rounds after its pass along the rows, so that one must come first.
    Image linear() const {
        return output([&](const Expr& x, const Expr& y) {
            const Taps columns = column_taps(x), rows = taps_of(down_, y);
            const auto row = [&](const Expr& j) {
                return weighted_sum(columns.weights,
                                    [&](const Expr& i) { return src_(columns.first + i, rows.first + j); });
            };
            if (src_.depth() != DEPTH_8U) return saturate_cast(src_.depth(), weighted_sum(rows.weights, row));
            // The casts lose nothing, since each pair of weights sums to one.
            const auto share = [&](int j) { return cast<int16_t>(row(j) >> 4) * rows.weights[j] >> 16; };
            return cast<uint8_t>(rounding_shift(cast<int16_t>(share(0) + share(1)), 2));
        });
    }

    // Halves round up in OpenCV's vector code, which takes whole blocks of 1, 3 or 4 channels, and to even elsewhere.
    Image halved() const {
        const Type type = src_.element_type();
        const auto block = [&](const Expr& x, const Expr& y) {
            const auto at = [&](int i, int j) {
                return cast(src_.depth() == DEPTH_32S ? Float(64) : type, src_(2 * x + i, 2 * y + j));
            };
            const Pixel sum = (at(0, 0) + at(1, 0)) + (at(0, 1) + at(1, 1));
            return type.bits() == 8 ? cast<int16_t>(sum) : sum;
        };
        return output([&](const Expr& x, const Expr& y) {
            const Pixel sum = block(x, y);
            if (sum.type().is_float()) return saturate_cast(type, sum * 0.25F);
            const Pixel even = (sum + 1 + (sum >> 2 & 1)) >> 2;
            if (src_.channels() == 2 || src_.channels() > 4) return cast(type, even);
            return cast(type, select(x < across_.source / 2 && y < down_.source / 2, rounding_shift(sum, 2), even));
        });
    }

    // The span of the source that one result pixel covers.
    struct Cell {
        Pixel begin, end, first;

        Cell(const Axis& axis, const Expr& i) {
            const Pixel step = select(axis.has_step(round(axis.step)), round(axis.step), axis.step);
            begin = i * step;
            end = min(begin + step, cast<double>(axis.source));
            first = cast<int>(floor(begin));
        }
        // How much of its k-th pixel. OpenCV drops slivers.
        Pixel overlap(const Expr& k) const {
            const Pixel left = cast<double>(first + k), length = min(left + 1, end) - max(left, begin);
            return cast<float>(select(length > 1e-3, length, 0));
        }
        static Expr most_pixels(const Axis& axis) {
            const Pixel count = select(axis.has_step(round(axis.step)), round(axis.step), ceil(axis.step) + 1);
            return clamp(saturate_cast<int>(count), 1, axis.source);
        }
    };

    Image area(const Pixel& is_needed) const {
        const Type real = real_type(src_);
        const auto weighted = [&](const Pixel& value, const Pixel& weight) {
            // A pixel outside the cell must not spread its NaN.
            return src_.element_type().is_float() ? select(weight > 0, value * weight, 0) : value * weight;
        };
        const Image columns = pass(is_needed, across_.source, [&](const Expr& x, const Expr& y) {
            const Cell cell(down_, y);
            return sum_over(real, Cell::most_pixels(down_),
                            [&](const Expr& k) { return weighted(src_(x, cell.first + k), cell.overlap(k)); });
        });
        const Expr count = Cell::most_pixels(across_);
        const auto overlap = [&](const Expr& x, const Expr& k) { return Cell(across_, x).overlap(k); };
        const Image overlaps = per_pixel({across_.result, count}, overlap, where_).border(BORDER_REPLICATE);
        const Image firsts = table([&](const Expr& x) { return Cell(across_, x).first; });
        const auto length = [](const Cell& cell) { return cast<float>(cell.end - cell.begin); };
        const Image widths = table([&](const Expr& x) { return length(Cell(across_, x)); });
        return output([&](const Expr& x, const Expr& y) {
            const Pixel sum = sum_over(
                real, count, [&](const Expr& k) { return weighted(columns(firsts(x, 0) + k, y), overlaps(x, k)); });
            // OpenCV multiplies by a reciprocal, but divides where the source's edge cuts the cell short.
            const Pixel size = widths(x, 0) * length(Cell(down_, y)), full = cast<float>(across_.step * down_.step);
            return saturate_cast(src_.depth(), select(size == full, sum * (1 / full), sum / size));
        });
    }

    Image src_;
    Axis across_, down_;
    int interpolation_;
    SourceLocation where_;
};

}  // namespace

Image resize(const Image& src, const Size& dsize, const Scalar& fx, const Scalar& fy, int interpolation,
             SourceLocation where) {
    const Call call{"resize", where};
    call.check((interpolation >= INTER_NEAREST && interpolation <= INTER_AREA) || interpolation == INTER_LINEAR_EXACT,
               "interpolation", interpolation,
               "INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA or INTER_LINEAR_EXACT");
    if (interpolation != INTER_NEAREST || !src.defined()) {
        call.check_depth("src", src, interpolation == INTER_LINEAR_EXACT ? kArithmeticDepths : kFilterDepths);
    }
    if (interpolation == INTER_LINEAR_EXACT && src.element_type().is_float()) interpolation = INTER_LINEAR;

    const Pixel by_factors = is_empty(dsize);
    const auto axis_of = [&](const Expr& source, const Expr& wanted, const Scalar& scale, const char* argument) {
        const Pixel factor = cast<double>(scale.for_channels(1, where));
        const Pixel result = select(by_factors, saturate_cast<int>(source * factor), wanted);
        require(result >= 1,
                {"resize: dsize is empty and ", argument, " is ", factor, ", which leaves none of ", source,
                 " pixels. Give a size or a larger factor."},
                where);
        return Axis{source, result, select(by_factors, factor, cast<double>(result) / source), {}};
    };
    Axis across = axis_of(src.cols(), dsize.width, fx, "fx"), down = axis_of(src.rows(), dsize.height, fy, "fy");
    // Factors that leave the size as it is give a copy.
    const Pixel keeps_size = across.result == across.source && down.result == down.source;
    for (Axis* axis : {&across, &down}) {
        axis->factor = select(keeps_size, 1, axis->factor);
        axis->step = 1 / axis->factor;
    }
    return Resizer(src, across, down, interpolation, where).result();
}

}  // namespace mh
