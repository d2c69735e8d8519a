#include "windows.hpp"

#include <algorithm>

#include "separable.hpp"

namespace mh::imgproc {
namespace {

constexpr int kLongestSide = 1 << 20;
// Up to this length, reading every pixel of a run is cheaper than another pass.
constexpr int kLongestDirectRun = 9;
// A longer run is made of this many shorter ones.
constexpr int kParts = 4;

// Folds runs of pixels along one axis.
struct Runs {
    Fold how;
    Type type;
    Axis axis;
    SourceLocation where;

    // `so_far`, with the pixels from `begin` up to `end` steps after (x, y).
    Pixel direct(Pixel so_far, const Image& image, const Expr& x, const Expr& y, int begin, int end) const {
        for (int offset = begin; offset < end; ++offset)
            so_far = fold(how, so_far, Taps{image, axis, type, x, y}[offset]);
        return so_far;
    }

    // The run of that length that starts `begin` steps from each of `size` places, along a row. Extremes may overlap; a
    // sum adds what its parts leave.
    Image along(const Image& image, const Size& size, int begin, int length) const {
        const int part = length <= kLongestDirectRun ? 0 : (how == Fold::Sum ? length : length + kParts - 1) / kParts;
        const Image parts =
            part == 0 ? Image() : clamped(along(image, {size.width + (length - part), size.height}, begin, part));
        const auto formula = [&](const Expr& x, const Expr& y) {
            Pixel result;
            for (int i = 0; part > 0 && i < kParts; ++i)
                result = fold(how, result, Taps{parts, axis, type, x, y}[std::min(i * part, length - part)]);
            return direct(result, image, x, y, begin + kParts * part, begin + length);
        };
        return per_pixel(size, formula, where);
    }

    // Down a column, two neighbouring runs share all but a row each, and what they share is a run of pairs of rows.
    // There are half as many of those, so the work does not grow with the length. A short run has none.
    Image middles(const Image& image, Anchor origin, const Size& size, int length) const {
        if (length <= kLongestDirectRun) return {};
        const int shared = (length - 1) / 2;
        const Size half{size.width, (size.height + 1) / 2};
        const auto pair = [&](const Expr& x, const Expr& y) {
            return direct({}, image, x - origin.x, 2 * y - origin.y, 1, 3);
        };
        const Image pairs = clamped(per_pixel({half.width, half.height + (shared - 1)}, pair, where));
        const Image inner = middles(pairs, {0, 0}, half, shared);
        const auto run = [&](const Expr& x, const Expr& y) { return down(pairs, {0, 0}, inner, x, y, shared); };
        return clamped(per_pixel(half, run, where));
    }

    // The run of that length down from `origin.y` rows above (x, y). The middles start `origin.x` columns further left.
    Pixel down(const Image& image, Anchor origin, const Image& shared, const Expr& x, const Expr& y, int length) const {
        const int first = -origin.y, last = first + (length - 1) / 2 * 2;
        if (!shared.defined()) return direct({}, image, x, y, first, first + length);
        const Taps taps{image, axis, type, x, y};
        const Pixel run = fold(how, shared(x + origin.x, y / 2), select(y % 2 == 0, taps[first], taps[last]));
        return direct(run, image, x, y, last + 1, first + length);
    }
};

}  // namespace

Window checked_window(const Call& call, WindowSize size, Anchor anchor) {
    call.check(size.width > 0 && size.width <= kLongestSide, "the window's width", size.width, "from 1 to 2^20");
    call.check(size.height > 0 && size.height <= kLongestSide, "the window's height", size.height, "from 1 to 2^20");
    call.check(anchor.x >= -1 && anchor.x < size.width, "anchor.x", anchor.x, "inside the window, or -1");
    call.check(anchor.y >= -1 && anchor.y < size.height, "anchor.y", anchor.y, "inside the window, or -1");
    return {size, {anchor.x < 0 ? size.width / 2 : anchor.x, anchor.y < 0 ? size.height / 2 : anchor.y}};
}

Pixel fold(Fold how, const Pixel& so_far, const Pixel& next) {
    if (!so_far.defined()) return next;
    if (how == Fold::Sum) return so_far + next;
    return how == Fold::Min ? min(so_far, next) : max(so_far, next);
}

Image padded(const Image& bordered, const Window& window, SourceLocation where) {
    return per_pixel(
        {bordered.cols() + (window.size.width - 1), bordered.rows() + (window.size.height - 1)},
        [&](const Expr& x, const Expr& y) { return bordered(x - window.anchor.x, y - window.anchor.y); }, where);
}

Image fold_windows(const Image& src, Fold how, Type type, const Window& window, int border_type,
                   const Scalar& border_value, SourceLocation where) {
    const Runs vertical{how, type, Axis::Vertical, where}, horizontal{how, type, Axis::Horizontal, where};
    const WindowSize size = window.size;
    const Image bordered = src.border(border_type, border_value, where);
    const Anchor anchor = window.anchor;
    const Image middles = vertical.middles(bordered, anchor, {src.cols() + (size.width - 1), src.rows()}, size.height);
    const auto column = [&](const Expr& x, const Expr& y) {
        return vertical.down(bordered, anchor, middles, x, y, size.height);
    };
    // The columns beyond the edge are copies, and are not folded again.
    const Image columns = per_pixel_with_parent(bordered, column, where).border(border_type, border_value, where);
    return horizontal.along(columns, src.size(), -anchor.x, size.width);
}

}  // namespace mh::imgproc
