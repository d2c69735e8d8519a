#include "minihalide/imgproc/bilateral.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "minihalide/control.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

// A larger disc is a loop, so that its code does not grow with its area.
constexpr int kLargestUnrolledRadius = 7;
constexpr int kLargestRadius = 2047;
// Smaller weights hardly count, and products of denormal numbers are slow.
constexpr float kLeastExponent = -87;

// 2^exponent within two roundings, for a normal result only, which takes half the work of exp().
Pixel power_of_two(const Pixel& exponent) {
    // Adding this leaves the nearest whole number in the lowest bits.
    constexpr float kRounder = 0x1.8p23F;
    const Pixel rounded = exponent + kRounder, fraction = exponent - (rounded - kRounder);
    Pixel power = 0.00132647F;
    for (const float coefficient : {0.00967151F, 0.0555073F, 0.24022242F, 0.69314698F, 1.0F})
        power = fma(power, fraction, coefficient);
    return reinterpret<float>(reinterpret<uint32_t>(power) + (reinterpret<uint32_t>(rounded) << 23));
}

// The running sums of one pixel's neighbours.
class WeightedMean {
public:
    WeightedMean(const Pixel& centre, const Pixel& color_factor) : centre_(centre), color_factor_(color_factor) {
        for (int c = 0; c < centre.channels(); ++c) sums_.emplace_back(0);
    }

    // As in OpenCV, a NaN neighbour is left out, and a NaN centre is as near in colour to each of the others.
    void add(const Pixel& neighbour, const Pixel& space_exponent) {
        const bool is_float = neighbour.type().is_float();
        Pixel distance = cast<float>(sum_of_channels(absd(neighbour, centre_)));
        if (is_float) distance = select(is_nan(distance), 0, distance);
        const Pixel exponent = fma(distance * distance, color_factor_, space_exponent);
        Pixel weight = power_of_two(max(exponent, kLeastExponent)), value = cast<float>(neighbour);
        if (is_float) {
            const Pixel counts = exponent > kLeastExponent && !is_nan(sum_of_channels(value));
            weight = select(counts, weight, 0);
            value = select(counts, value, 0);
        }
        for (int c = 0; c < centre_.channels(); ++c) sums_[c] = fma(value[c], weight, sums_[c]);
        weights_ += weight;
    }

    Pixel mean() const { return Pixel(std::vector<Pixel>(sums_.begin(), sums_.end())) / weights_; }

private:
    static Pixel sum_of_channels(const Pixel& pixel) {
        return pixel.channels() == 1 ? pixel : pixel[0] + pixel[1] + pixel[2];
    }

    Pixel centre_, color_factor_;
    std::deque<Local<float>> sums_;
    Local<float> weights_;
};

}  // namespace

Image bilateralFilter(const Image& src, int d, const Scalar& sigmaColor, double sigmaSpace, int borderType,
                      SourceLocation where) {
    const Call call{"bilateralFilter", where};
    call.check_depth("src", src, {DEPTH_8U, DEPTH_32F});
    call.check_channels("src", src, {1, 3});
    if ((borderType & ~BORDER_ISOLATED) != BORDER_WRAP) call.check_filter_border(borderType);
    if (std::isnan(sigmaSpace)) call.fail("sigmaSpace is NaN, but must be a number.");
    const double wanted = d > 0 ? std::floor(d / 2.0) : std::nearbyint(1.5 * sigmaSpace);
    if (wanted > kLargestRadius) call.fail("d or sigmaSpace gives a diameter above 4095.");

    // A sigma of about zero leaves the image as it is.
    constexpr double kLeastSigma = 1e-6;
    // exp(-d^2 / 2) is 2^(kScale d^2).
    constexpr double kScale = -0.7213475204444817;
    const int radius = static_cast<int>(std::max(wanted, 1.0));
    const auto space_factor = static_cast<float>(kScale / std::pow(std::max(sigmaSpace, kLeastSigma), 2));
    const Pixel sigma = max(cast<double>(sigmaColor.for_channels(1, where)), kLeastSigma);
    const Pixel color_factor = cast<float>(kScale / (sigma * sigma));

    const Image bordered = src.border(borderType, 0, where);
    const bool is_unrolled = radius <= kLargestUnrolledRadius;
    const Image source =
        is_unrolled ? bordered : padded(bordered, {{2 * radius + 1, 2 * radius + 1}, {radius, radius}}, where);
    const auto formula = [&](const Expr& x, const Expr& y) {
        WeightedMean neighbours(src(x, y), color_factor);
        if (is_unrolled) {
            for (int dy = -radius; dy <= radius; ++dy) {
                const int reach = static_cast<int>(std::sqrt(radius * radius - dy * dy));
                for (int dx = -reach; dx <= reach; ++dx)
                    neighbours.add(source(x + dx, y + dy), space_factor * static_cast<float>(dx * dx + dy * dy));
            }
        } else {
            MH_FOR (dy, -radius, radius + 1) {
                const Expr reach = clamp(cast<int>(sqrt(cast<float>(radius * radius - dy * dy))), 0, radius);
                MH_FOR (dx, -reach, reach + 1) {
                    neighbours.add(source(x + dx + radius, y + dy + radius),
                                   space_factor * cast<float>(dx * dx + dy * dy));
                }
            }
        }
        return saturate_cast(src.depth(), neighbours.mean());
    };
    return per_pixel(src.size(), formula, where);
}

}  // namespace mh
