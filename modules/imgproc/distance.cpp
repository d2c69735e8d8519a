#include <cmath>

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "minihalide/imgproc/features.hpp"
#include "reduction.hpp"

namespace mh {
namespace {

using namespace imgproc;

// One pixel in fixed point, and also the exact distance in an image without zeros.
constexpr int kUnit = 1 << 16;

// The cube of this fits an int64.
constexpr int kWidestExact = 1 << 20;

// A move from a pixel that a sweep has passed.
struct Step {
    int dx, dy;
    uint32_t cost;
};

// The lengths of the shortest paths to a zero that are made of these steps and their opposites, up to `limit`. Only
// the step along a row, which costs `side` unless that is zero, has to wait for the pixel before.
Image shortest_paths(const Image& src, const std::vector<Step>& steps, uint32_t side, uint32_t limit,
                     SourceLocation where) {
    const Image start = map_pixels(src, where, [&](const Pixel& p) { return select(p == 0, 0U, limit); });
    const Image lengths = start.border(BORDER_CONSTANT, limit),
                stepped = Image::zeros({src.cols(), 1}, DEPTH_32U, 1, where);
    MH_IF (true) {
        for (const int sign : {1, -1}) {
            MH_FOR (row, 0, src.rows()) {
                const Expr y = sign > 0 ? row : src.rows() - 1 - row;
                MH_FOR (x, 0, src.cols()) {
                    Pixel best = lengths(x, y);
                    for (const Step& step : steps)
                        best = min(best, lengths(x - step.dx, y - sign * step.dy) + step.cost);
                    (side == 0 ? lengths(x, y) : stepped(x, 0)) = best;
                }
                if (side != 0) {
                    // Less the cost of walking from the row's start, the lengths are a running minimum.
                    Local<int64_t> least = limit;
                    MH_FOR (column, 0, src.cols()) {
                        const Expr x = sign > 0 ? column : src.cols() - 1 - column;
                        const Pixel walk = cast<int64_t>(Pixel(column)) * side;
                        least = min(least, stepped(x, 0) - walk);
                        lengths(x, y) = cast<uint32_t>(least + walk);
                    }
                }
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
    const Image lengths = shortest_paths(src, steps, side, UINT32_MAX - (is_wide ? knight : diagonal), where);
    return map_pixels(lengths, where, [&](const Pixel& length) {
        return depth == DEPTH_8U ? saturate_cast<uint8_t>(length / kUnit) : cast<float>(length) * (1.0F / kUnit);
    });
}

// The distances along each column give each row a set of parabolas, whose lower envelope is the squared distance. Less
// the x^2 that they share they are lines, and those on the envelope are the lower hull of (column, value at 0).
Image euclidean(const Image& src, SourceLocation where) {
    constexpr int kStripRows = 16;
    require(src.cols() <= kWidestExact,
            {"distanceTransform: src has ", src.cols(), " columns, but DIST_MASK_PRECISE takes at most ", kWidestExact,
             "."},
            where);
    const Image heights = clamped(shortest_paths(src, {{0, 1, 1}}, 0, kUnit, where));
    const Image result = Image::zeros(src.size(), DEPTH_32F, 1, where);
    // For each strip of rows, a stack of the hull's points.
    const Expr strips = (src.rows() + (kStripRows - 1)) / kStripRows;
    const Image hulls = clamped(Image::zeros({src.cols(), strips}, DEPTH_64S, 2, where));
    MH_PARALLEL_FOR (strip, 0, strips) {
        MH_FOR (y, strip * kStripRows, min((strip + 1) * kStripRows, src.rows())) {
            Local<int> top = -1;
            // The point on top, and the edge that leads to it.
            Local<int64_t> column, value, run, rise;
            const auto load = [&] {
                const Pixel point = hulls(top, strip), edge = point - hulls(top - 1, strip);
                column = point[0];
                value = point[1];
                run = edge[0];
                rise = edge[1];
            };
            MH_FOR (x, 0, src.cols()) {
                const Pixel place = cast<int64_t>(Pixel(x)), height = cast<int64_t>(heights(x, y));
                const Pixel own = place * place + height * height;
                MH_WHILE ((own - value) * run < rise * (place - column)) {
                    --top;
                    load();
                }
                ++top;
                hulls(top, strip) = Pixel{place, own};
                run = select(top > 0, place - column, 0);
                rise = select(top > 0, own - value, 0);
                column = place;
                value = own;
            }
            MH_FOR (i, 0, src.cols()) {
                const Expr x = src.cols() - 1 - i;
                const Pixel place = cast<int64_t>(Pixel(x));
                MH_WHILE (rise > 2 * place * run) {
                    --top;
                    load();
                }
                result(x, y) = sqrt(cast<float>(value + place * (place - 2 * column)));
            }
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
