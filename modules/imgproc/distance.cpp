#include <cmath>

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "minihalide/imgproc/features.hpp"

namespace mh {
namespace {

using namespace imgproc;

// One pixel in fixed point, and also the exact distance in an image without zeros.
constexpr int kUnit = 1 << 16;

// A move from a pixel that a sweep has passed.
struct Step {
    int dx, dy;
    uint32_t cost;
};

// The lengths of the shortest paths to a zero that are made of these steps and their opposites, up to `limit`.
Image shortest_paths(const Image& src, const std::vector<Step>& steps, uint32_t limit, SourceLocation where) {
    const Image start = map_pixels(src, where, [&](const Pixel& p) { return select(p == 0, 0U, limit); });
    const Image lengths = start.border(BORDER_CONSTANT, limit);
    for (const int sign : {1, -1}) {
        MH_FOR (row, 0, src.rows()) {
            MH_FOR (column, 0, src.cols()) {
                const Expr x = sign > 0 ? column : src.cols() - 1 - column, y = sign > 0 ? row : src.rows() - 1 - row;
                Pixel best = lengths(x, y);
                for (const Step& step : steps) {
                    best = min(best, lengths(x - sign * step.dx, y - sign * step.dy) + step.cost);
                }
                lengths(x, y) = best;
            }
        }
    }
    return lengths;
}

Image chamfer(const Image& src, int metric, int mask, int depth, SourceLocation where) {
    const auto fixed = [](float length) { return static_cast<uint32_t>(std::lround(length * kUnit)); };
    const bool is_wide = metric == DIST_L2 && mask == DIST_MASK_5;
    const uint32_t side = fixed(metric == DIST_L2 && !is_wide ? 0.955F : 1), knight = fixed(2.1969F);
    const uint32_t diagonal = fixed(metric == DIST_C ? 1 : metric == DIST_L1 ? 2 : is_wide ? 1.4F : 1.3693F);
    std::vector<Step> steps = {{0, 1, side}};
    for (const int dx : {-1, 1}) {
        if (metric != DIST_L1) steps.push_back({dx, 1, diagonal});
        if (is_wide) steps.insert(steps.end(), {{dx, 2, knight}, {2 * dx, 1, knight}});
    }
    // Last, since each pixel must wait for it.
    steps.push_back({1, 0, side});
    const Image lengths = shortest_paths(src, steps, UINT32_MAX - (is_wide ? knight : diagonal), where);
    return map_pixels(lengths, where, [&](const Pixel& length) {
        return depth == DEPTH_8U ? saturate_cast<uint8_t>(length / kUnit) : cast<float>(length) * (1.0F / kUnit);
    });
}

// The distances along each column give each row a set of parabolas, whose lower envelope is the squared distance.
Image euclidean(const Image& src, SourceLocation where) {
    const Image heights = shortest_paths(src, {{0, 1, 1}}, kUnit, where);
    const Image result = Image::zeros(src.size(), DEPTH_32F, 1, where);
    // For each row, a stack of the parabolas on the envelope: their columns, and where each becomes the lowest.
    const Image apexes = Image::zeros(src.size(), DEPTH_32S, 1, where);
    const Image starts = Image::zeros(src.size(), DEPTH_32S, 1, where);
    MH_PARALLEL_FOR (y, 0, src.rows()) {
        const auto parabola = [&](const Pixel& apex, const Pixel& x) {
            const Pixel dx = cast<double>(x - apex), dy = cast<double>(heights(apex, y));
            return dx * dx + dy * dy;
        };
        Local<int> top = 0;
        MH_FOR (x, 1, src.cols()) {
            MH_WHILE (top >= 0 && parabola(apexes(top, y), starts(top, y)) > parabola(x, starts(top, y))) --top;
            const Pixel apex = apexes(top, y);
            const Pixel start = select(top < 0, 0, floor((parabola(x, 0) - parabola(apex, 0)) / (2 * (x - apex))) + 1);
            MH_IF (start < src.cols()) {
                ++top;
                apexes(top, y) = x;
                starts(top, y) = start;
            }
        }
        MH_FOR (i, 0, src.cols()) {
            const Expr x = src.cols() - 1 - i;
            result(x, y) = sqrt(cast<float>(parabola(apexes(top, y), x)));
            MH_IF (x == starts(top, y)) --top;
        }
    }
    return result;
}

}  // namespace

Image distanceTransform(const Image& src, int distanceType, int maskSize, int dstType, SourceLocation where) {
    const Call call{"distanceTransform", where};
    call.check_depth("src", src, {DEPTH_8U});
    call.check_channels("src", src, {1});
    call.check(distanceType >= DIST_L1 && distanceType <= DIST_C, "distanceType", distanceType,
               "DIST_L1, DIST_L2 or DIST_C");
    call.check(maskSize == DIST_MASK_PRECISE || maskSize == DIST_MASK_3 || maskSize == DIST_MASK_5, "maskSize",
               maskSize, "DIST_MASK_3, DIST_MASK_5 or DIST_MASK_PRECISE");
    call.check_depth("dstType", dstType, {DEPTH_8U, DEPTH_32F});
    if (dstType == DEPTH_8U && distanceType != DIST_L1) call.fail("dstType can be CV_8U only with DIST_L1.");
    if (distanceType == DIST_L2 && maskSize == DIST_MASK_PRECISE) return euclidean(src, where);
    return chamfer(src, distanceType, maskSize, dstType, where);
}

}  // namespace mh
