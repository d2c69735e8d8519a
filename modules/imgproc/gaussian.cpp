#include "minihalide/imgproc/gaussian.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "elementwise.hpp"
#include "separable.hpp"

namespace mh {
namespace {

using namespace imgproc;

int window_for(const Call& call, const char* argument, int size, double sigma, int depth) {
    if (size <= 0 && sigma > 0) {
        const double reach = (depth == DEPTH_8U ? 3 : 4) * sigma;
        size = static_cast<int>(std::nearbyint(std::min(2 * reach + 1, 1e9))) | 1;
    }
    call.check(size > 0 && size % 2 == 1, argument, size, "odd and positive, or 0 with a positive sigma");
    call.check(size <= kMostTaps, argument, size, "at most 4095");
    return size;
}

// They sum to 1.
Weights gaussian_weights(int size, double sigma) {
    Weights weights;
    if (sigma <= 0 && size <= 9) {
        const Weights fixed[] = {
            {1}, {1, 2, 1}, {1, 4, 6, 4, 1}, {2, 7, 14, 18, 14, 7, 2}, {4, 13, 30, 51, 60, 51, 30, 13, 4}};
        weights = fixed[size / 2];
    } else {
        if (sigma <= 0) sigma = std::fma(size, 0.15, 0.35);
        for (int distance = -size / 2; distance <= size / 2; ++distance) {
            weights.push_back(distance == 0 ? 1 : std::exp(distance * distance * (-0.5 / (sigma * sigma))));
        }
    }
    double sum = 0;
    for (const double weight : weights) sum += weight;
    for (double& weight : weights) weight /= sum;
    return weights;
}

// Whole weights that sum to 2^bits.
struct FixedPoint {
    Weights weights;
    int bits;
};

// OpenCV rounds from the edge inwards, carrying each error to the next tap, and gives the centre what remains.
FixedPoint to_fixed_point(Weights weights, int bits) {
    const size_t centre = weights.size() / 2;
    double error = 0, remainder = std::ldexp(1, bits);
    for (size_t i = 0; i < centre; ++i) {
        const double wanted = std::ldexp(weights[i], bits) + error;
        weights[i] = weights[weights.size() - 1 - i] = std::nearbyint(wanted);
        error = wanted - weights[i];
        remainder -= 2 * weights[i];
    }
    weights[centre] = remainder;
    // Smaller weights give the same pixels in narrower lanes.
    while (std::all_of(weights.begin(), weights.end(), [](double weight) { return std::fmod(weight, 2) == 0; })) {
        for (double& weight : weights) weight /= 2;
        --bits;
    }
    return {weights, bits};
}

}  // namespace

Image GaussianBlur(const Image& src, WindowSize ksize, double sigmaX, double sigmaY, int borderType,
                   SourceLocation where) {
    const Call call{"GaussianBlur", where};
    call.check_depth("src", src, kFilterDepths);
    if (std::isnan(sigmaX) || std::isnan(sigmaY)) call.fail("sigmaX or sigmaY is NaN, but must be a number.");
    if (sigmaY <= 0) sigmaY = sigmaX;
    const Weights horizontal =
        gaussian_weights(window_for(call, "ksize.width", ksize.width, sigmaX, src.depth()), sigmaX);
    const Weights vertical =
        gaussian_weights(window_for(call, "ksize.height", ksize.height, sigmaY, src.depth()), sigmaY);

    // OpenCV blurs unsigned images in fixed point, and only there takes BORDER_WRAP.
    const Type type = src.element_type();
    if (!type.is_uint() || (borderType & ~BORDER_ISOLATED) != BORDER_WRAP) call.check_filter_border(borderType);
    if (type.is_uint()) {
        const FixedPoint across = to_fixed_point(horizontal, type.bits()), down = to_fixed_point(vertical, type.bits());
        return map_pixels(integer_sums(src, across.weights, down.weights, borderType, where), where,
                          [&](const Pixel& sum) { return cast(type, rounding_shift(sum, across.bits + down.bits)); });
    }
    return map_pixels(float_sums(src, Float(type.bits() == 64 ? 64 : 32), horizontal, vertical, borderType, where),
                      where, [&](const Pixel& sum) { return saturate_cast(type, sum); });
}

}  // namespace mh
