#include "minihalide/imgproc/morphology.hpp"

#include <algorithm>
#include <cmath>

#include "elementwise.hpp"
#include "minihalide/image_operators.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Up to this width, reading every pixel of a shape is cheaper than passes over the rows.
constexpr int kWidestDirectShape = 5;
// A shape that is no rectangle takes a stage for each iteration.
constexpr int kMostIterations = 1024;

// Calls `visit(row, first column, length)` for each run of values that are not zero.
template <typename Visit>
void for_each_run(const FilterKernel& shape, const Visit& visit) {
    for (int row = 0; row < shape.rows(); ++row) {
        for (int begin = 0, end = 0; begin < shape.cols(); begin = ++end) {
            while (end < shape.cols() && shape.at(row, end) != 0) ++end;
            if (end > begin) visit(row, begin, end - begin);
        }
    }
}

// Whether each step towards the anchor stays in the shape, as in a rectangle, a cross or an ellipse. Such a shape holds
// the nearest pixel to all that it covers outside the image, so BORDER_REPLICATE adds no new value.
bool is_solid(const FilterKernel& shape, Anchor anchor) {
    const auto towards = [](int from, int to) { return from + (from < to) - (from > to); };
    for (int y = 0; y < shape.rows(); ++y) {
        for (int x = 0; x < shape.cols(); ++x) {
            if (shape.at(y, x) == 0) continue;
            if (shape.at(towards(y, anchor.y), x) == 0 || shape.at(y, towards(x, anchor.x)) == 0) return false;
        }
    }
    return shape.rows() == 0 || shape.at(anchor.y, anchor.x) != 0;
}

// The extreme under any shape. Each run of a wide one is two overlapping runs whose length is a power of two.
Image fold_shape(const Image& bordered, Fold how, const FilterKernel& shape, const Window& window,
                 SourceLocation where) {
    const bool is_direct = shape.cols() <= kWidestDirectShape;
    const Anchor origin = is_direct ? window.anchor : Anchor(0, 0);
    std::vector<Image> runs = {is_direct ? bordered : padded(bordered, window, where)};
    for (int half = 1; !is_direct && 2 * half <= shape.cols(); half *= 2) {
        const Image halves = runs.back();
        const auto doubled = [&](const Expr& x, const Expr& y) { return fold(how, halves(x, y), halves(x + half, y)); };
        runs.push_back(per_pixel({halves.cols() - half, halves.rows()}, doubled, where));
    }
    const auto formula = [&](const Expr& x, const Expr& y) {
        Pixel result;
        for_each_run(shape, [&](int row, int begin, int length) {
            const int level = is_direct ? 0 : std::ilogb(length), part = 1 << level;
            for (int offset = 0; offset < length; offset += part) {
                const int column = begin + std::min(offset, length - part);
                result = fold(how, result, runs[level](x + (column - origin.x), y + (row - origin.y)));
            }
        });
        // OpenCV takes a shape of zeros for its first element alone.
        return result.defined() ? result : runs[0](x - origin.x, y - origin.y);
    };
    return per_pixel(bordered.size(), formula, where);
}

// The arguments that erosion and dilation share.
struct Morphology {
    Call call;
    const FilterKernel& kernel;
    Anchor anchor;
    int iterations, border_type;
    const Scalar& border_value;

    Image erode(const Image& src) const { return apply(src, Fold::Min); }
    Image dilate(const Image& src) const { return apply(src, Fold::Max); }

    Image apply(const Image& src, Fold how) const {
        const std::vector<double>& values = kernel.values();
        const WindowSize size = values.empty() ? WindowSize(3, 3) : WindowSize(kernel.cols(), kernel.rows());
        const Window window = checked_window(call, size, anchor);
        call.check(iterations >= 0 && iterations <= kMostIterations, "iterations", iterations, "from 0 to 1024");
        const bool copies = iterations == 0 || values.size() == 1;
        call.check_depth("src", src, copies ? kArithmeticDepths : kFilterDepths);
        if (copies) return map_pixels(src, call.where, [](const Pixel& pixel) { return pixel; });
        call.check_filter_border(border_type);

        const bool never_wins = (border_type & ~BORDER_ISOLATED) == BORDER_CONSTANT &&
                                Scalar(border_value.for_channels(src.channels(), call.where)[0]).is(DBL_MAX);
        const int rule = never_wins && is_solid(kernel, window.anchor) ? border_type | BORDER_REPLICATE : border_type;
        if (std::find(values.begin(), values.end(), 0) == values.end()) {
            // Repeating a rectangle grows it.
            const Anchor step = values.empty() ? Anchor(1, 1) : window.anchor;
            const Window grown =
                checked_window(call, {(size.width - 1) * iterations + 1, (size.height - 1) * iterations + 1},
                               {step.x * iterations, step.y * iterations});
            return fold_windows(src, how, src.element_type(), grown, rule, border_value, call.where);
        }
        const double largest = src.depth() == DEPTH_64F ? DBL_MAX : FLT_MAX;
        const Scalar outside = !never_wins ? border_value : how == Fold::Min ? largest : -largest;
        Image result = src;
        for (int i = 0; i < iterations; ++i)
            result = fold_shape(result.border(rule, outside, call.where), how, kernel, window, call.where);
        return result;
    }

    Image hit_or_miss(const Image& src) const {
        call.check_depth("src", src, {DEPTH_8U});
        call.check_channels("src", src, {1});
        Image result;
        for (const int sign : {1, -1}) {
            std::vector<double> marks = kernel.values();
            for (double& mark : marks) mark = mark == sign ? 1 : 0;
            if (std::find(marks.begin(), marks.end(), 1) == marks.end()) continue;
            const FilterKernel shape(marks, kernel.rows());
            const Image met =
                Morphology{call, shape, anchor, iterations, border_type, border_value}.erode(sign > 0 ? src : ~src);
            result = result.defined() ? result & met : met;
        }
        if (result.defined()) return result;
        const auto& values = kernel.values();
        const bool is_zero = std::all_of(values.begin(), values.end(), [](double value) { return value == 0; });
        return src | (is_zero ? 0 : 255);
    }
};

// How far a row of a round shape reaches from its middle column, `rise` rows from its middle row.
int reach_of(int shape, WindowSize size, int rise) {
    const int across = size.width / 2, down = size.height / 2;
    if (shape == MORPH_DIAMOND) return down - std::abs(rise);
    if (down == 0) return 0;
    const double square = static_cast<double>(down) * down;
    return static_cast<int>(std::nearbyint(across * std::sqrt((square - 1.0 * rise * rise) * (1 / square))));
}

}  // namespace

FilterKernel getStructuringElement(int shape, WindowSize ksize, Anchor anchor, SourceLocation where) {
    const Call call{"getStructuringElement", where};
    call.check(shape >= MORPH_RECT && shape <= MORPH_DIAMOND, "shape", shape,
               "MORPH_RECT, MORPH_CROSS, MORPH_ELLIPSE or MORPH_DIAMOND");
    anchor = checked_window(call, ksize, anchor).anchor;
    call.check(ksize.height <= (1 << 24) / ksize.width, "the window's height", ksize.height,
               "such that it has at most 2^24 elements");
    std::vector<double> values;
    for (int y = 0; y < ksize.height; ++y) {
        const int reach = reach_of(shape, ksize, y - ksize.height / 2);
        for (int x = 0; x < ksize.width; ++x) {
            const bool is_set = shape == MORPH_CROSS ? x == anchor.x || y == anchor.y
                                                     : shape == MORPH_RECT || std::abs(x - ksize.width / 2) <= reach;
            values.push_back(is_set ? 1 : 0);
        }
    }
    return {std::move(values), ksize.height, where};
}

Image erode(const Image& src, const FilterKernel& kernel, Anchor anchor, int iterations, int borderType,
            const Scalar& borderValue, SourceLocation where) {
    return Morphology{{"erode", where}, kernel, anchor, iterations, borderType, borderValue}.erode(src);
}

Image dilate(const Image& src, const FilterKernel& kernel, Anchor anchor, int iterations, int borderType,
             const Scalar& borderValue, SourceLocation where) {
    return Morphology{{"dilate", where}, kernel, anchor, iterations, borderType, borderValue}.dilate(src);
}

Image morphologyEx(const Image& src, int op, const FilterKernel& kernel, Anchor anchor, int iterations, int borderType,
                   const Scalar& borderValue, SourceLocation where) {
    // Unlike erode and dilate, this keeps the anchor of an empty kernel.
    const FilterKernel shape = kernel.values().empty() ? getStructuringElement(MORPH_RECT, {3, 3}) : kernel;
    const Morphology with{{"morphologyEx", where}, shape, anchor, iterations, borderType, borderValue};
    with.call.check(op >= MORPH_ERODE && op <= MORPH_HITMISS, "op", op, "from MORPH_ERODE to MORPH_HITMISS");
    switch (op) {
        case MORPH_ERODE: return with.erode(src);
        case MORPH_DILATE: return with.dilate(src);
        case MORPH_OPEN: return with.dilate(with.erode(src));
        case MORPH_CLOSE: return with.erode(with.dilate(src));
        case MORPH_GRADIENT: return with.dilate(src) - with.erode(src);
        case MORPH_TOPHAT: return src - with.dilate(with.erode(src));
        case MORPH_BLACKHAT: return with.erode(with.dilate(src)) - src;
        default: return with.hit_or_miss(src);
    }
}

}  // namespace mh
