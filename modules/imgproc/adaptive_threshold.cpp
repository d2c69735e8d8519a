#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/imgproc/box.hpp"
#include "minihalide/imgproc/features.hpp"
#include "minihalide/imgproc/gaussian.hpp"
#include "minihalide/imgproc/threshold.hpp"

namespace mh {

using namespace imgproc;

Image adaptiveThreshold(const Image& src, const Scalar& maxValue, int adaptiveMethod, int thresholdType, int blockSize,
                        const Scalar& C, SourceLocation where) {
    const Call call{"adaptiveThreshold", where};
    call.check_depth("src", src, {DEPTH_8U});
    call.check_channels("src", src, {1});
    call.check(adaptiveMethod == ADAPTIVE_THRESH_MEAN_C || adaptiveMethod == ADAPTIVE_THRESH_GAUSSIAN_C,
               "adaptiveMethod", adaptiveMethod, "ADAPTIVE_THRESH_MEAN_C or ADAPTIVE_THRESH_GAUSSIAN_C");
    call.check(thresholdType == THRESH_BINARY || thresholdType == THRESH_BINARY_INV, "thresholdType", thresholdType,
               "THRESH_BINARY or THRESH_BINARY_INV");
    call.check(blockSize > 1 && blockSize % 2 == 1, "blockSize", blockSize, "odd and at least 3");

    constexpr int kBorder = BORDER_REPLICATE | BORDER_ISOLATED;
    const WindowSize block(blockSize, blockSize);
    const Image mean = adaptiveMethod == ADAPTIVE_THRESH_MEAN_C
                           ? blur(src, block, {-1, -1}, kBorder, where)
                           : GaussianBlur(map_pixels(src, where, [](const Pixel& p) { return cast<float>(p); }), block,
                                          0, 0, kBorder, where);
    const bool is_inverted = thresholdType == THRESH_BINARY_INV;
    const Pixel high = saturate_cast<uint8_t>(maxValue.for_channels(1, where)), offset = C.for_channels(1, where);
    const Pixel margin = saturate_cast<int16_t>(-(is_inverted ? floor(offset) : ceil(offset)));
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel excess = src(x, y) - saturate_cast<uint8_t>(mean(x, y));
        return select(is_inverted ? excess <= margin : excess > margin, high, 0);
    };
    return per_pixel(src.size(), formula, where);
}

}  // namespace mh
