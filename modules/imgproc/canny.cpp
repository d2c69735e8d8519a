#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "minihalide/imgproc/derivatives.hpp"
#include "minihalide/imgproc/features.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

// What is known of a pixel. A seed is a weak ridge beside a strong one. From kReached on, the difference is the step
// by which the search came to it.
enum Mark : uint8_t { kNone, kWeak, kSeed, kStrong, kReached };

// tan(22.5 degrees) * 2^15.
constexpr int kTangent = 13573;

struct Gradient {
    Pixel dx, dy, magnitude;
};

// That of the first channel in which it is steepest.
Gradient steepest(const Pixel& dx, const Pixel& dy, bool is_squared) {
    const Pixel magnitude = is_squared ? dx * dx + dy * dy : abs(dx) + abs(dy);
    Gradient best{dx[0], dy[0], magnitude[0]};
    for (int c = 1; c < dx.channels(); ++c) {
        const Pixel wins = magnitude[c] > best.magnitude;
        best = {select(wins, dx[c], best.dx), select(wins, dy[c], best.dy), max(magnitude[c], best.magnitude)};
    }
    return best;
}

Image ridges(const Image& dx, const Image& dy, const Pixel& low, const Pixel& high, bool is_squared,
             SourceLocation where) {
    const auto gradient = [&](const Expr& x, const Expr& y) { return steepest(dx(x, y), dy(x, y), is_squared); };
    const auto magnitude = [&](const Expr& x, const Expr& y) { return gradient(x, y).magnitude; };
    const Image m = per_pixel(dx.size(), magnitude, where).border(BORDER_CONSTANT);
    const auto mark = [&](const Expr& x, const Expr& y) {
        const Gradient g = gradient(x, y);
        const Pixel here = m(x, y), run = abs(g.dx), rise = abs(g.dy);
        // OpenCV compares rise * 2^15 with multiples of the tangent. These are the same tests in narrower numbers.
        const Pixel shallow = run * kTangent >> 15;
        const Pixel is_flat = rise <= shallow && run != 0, is_steep = rise - 2 * run > shallow;
        const Pixel diagonal =
            select((g.dx ^ g.dy) < 0, max(m(x + 1, y - 1), m(x - 1, y + 1)), max(m(x - 1, y - 1), m(x + 1, y + 1)));
        const Pixel is_ridge = select(is_flat, here > m(x - 1, y) && here >= m(x + 1, y),
                                      select(is_steep, here > m(x, y - 1) && here >= m(x, y + 1), here > diagonal));
        return cast<uint8_t>(select(is_ridge && here > low, select(here > high, kStrong, kWeak), kNone));
    };
    return per_pixel(dx.size(), mark, where);
}

// Finding the seeds with vectors leaves the scalar search only the weak pixels.
Image with_seeds(const Image& marks, SourceLocation where) {
    const Image m = marks.border(BORDER_REPLICATE);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const auto column = [&](const Expr& i) { return max(m(i, y - 1), m(i, y), m(i, y + 1)); };
        return select(m(x, y) == kWeak && max(column(x - 1), column(x), column(x + 1)) == kStrong, kSeed, m(x, y));
    };
    return per_pixel(marks.size(), formula, where);
}

// A depth-first search from a seed. The marks record the way back, so it needs no stack.
void follow(const Image& marks, const Expr& column, const Expr& row) {
    marks(column, row) = kStrong;
    Local<int> x = column, y = row;
    MH_WHILE (true) {
        // Each step is two bits for each axis. The frame of the marks keeps it inside.
        Pixel open = 0;
        for (const int step : {0, 1, 2, 4, 6, 8, 9, 10})
            open |= cast<int>(cast<uint8_t>(marks(x + (step % 4 - 1), y + (step / 4 - 1)) - kWeak) <= kSeed - kWeak)
                    << step;
        MH_IF (open != 0) {
            const Pixel step = count_trailing_zeros(open);
            x += (step & 3) - 1;
            y += (step >> 2) - 1;
            marks(x, y) = cast<uint8_t>(kReached + step);
        }
        MH_ELSE {
            const Pixel step = marks(x, y) - kReached;
            MH_IF (step < 0) MH_BREAK;
            x -= (step & 3) - 1;
            y -= (step >> 2) - 1;
        }
    }
}

Image connected(const Image& seeded, SourceLocation where) {
    const Image marks = clamped(padded(seeded.border(BORDER_CONSTANT), {{3, 3}, {1, 1}}, where));
    MH_FOR (row, 0, marks.rows()) {
        MH_FOR (column, 0, marks.cols()) {
            MH_IF (marks(column, row) == kSeed) follow(marks, column, row);
        }
    }
    const auto formula = [&](const Expr& x, const Expr& y) {
        return cast<uint8_t>(select(marks(x + 1, y + 1) >= kStrong, 255, 0));
    };
    return per_pixel(seeded.size(), formula, where);
}

Image edges(const Image& dx, const Image& dy, const Scalar& threshold1, const Scalar& threshold2, double scale,
            bool is_squared, SourceLocation where) {
    const auto level_of = [&](const Scalar& threshold) {
        Pixel level = threshold.for_channels(1, where) * scale;
        if (is_squared) level = select(level > 0, min(level, 32767) * min(level, 32767), level);
        return saturate_cast<int>(floor(level));
    };
    const Pixel first = level_of(threshold1), second = level_of(threshold2);
    return connected(with_seeds(ridges(dx, dy, min(first, second), max(first, second), is_squared, where), where),
                     where);
}

}  // namespace

Image Canny(const Image& image, const Scalar& threshold1, const Scalar& threshold2, int apertureSize, bool L2gradient,
            SourceLocation where) {
    const Call call{"Canny", where};
    call.check_depth("image", image, {DEPTH_8U});
    call.check(
        (apertureSize == FILTER_SCHARR && L2gradient) || apertureSize == 3 || apertureSize == 5 || apertureSize == 7,
        "apertureSize", apertureSize, "3, 5 or 7, or FILTER_SCHARR with L2gradient");
    // The widest derivatives would not fit 16 bits.
    const double scale = apertureSize == 7 ? 1.0 / 16 : 1;
    const auto derivative = [&](int dx) {
        return Sobel(image, DEPTH_16S, dx, 1 - dx, apertureSize, scale, 0, BORDER_REPLICATE | BORDER_ISOLATED, where);
    };
    return edges(derivative(1), derivative(0), threshold1, threshold2, scale, L2gradient, where);
}

Image Canny(const Image& dx, const Image& dy, const Scalar& threshold1, const Scalar& threshold2, bool L2gradient,
            SourceLocation where) {
    const Call call{"Canny", where};
    call.check_depth("dx", dx, {DEPTH_16S});
    call.check_depth("dy", dy, {DEPTH_16S});
    require_same_shape(dx, dy, "Canny", where);
    return edges(dx, dy, threshold1, threshold2, 1, L2gradient, where);
}

}  // namespace mh
