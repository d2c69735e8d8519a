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

    // Every run of that length that lies inside the image. Extremes may overlap; a sum adds what its parts leave.
    Image inside(const Image& image, int length) const {
        if (length == 1 && image.element_type() == type) return image;
        const int part = length <= kLongestDirectRun ? 0 : (how == Fold::Sum ? length : length + kParts - 1) / kParts;
        const Image parts = part == 0 ? Image() : inside(image, part);
        Size size = image.size();
        (axis == Axis::Horizontal ? size.width : size.height) -= length - 1;
        const auto formula = [&](const Expr& x, const Expr& y) {
            Pixel result;
            for (int i = 0; part > 0 && i < kParts; ++i)
                result = fold(how, result, Taps{parts, axis, type, x, y}[std::min(i * part, length - part)]);
            return direct(result, image, x, y, kParts * part, length);
        };
        return per_pixel(size, formula, where);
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
    const Runs down{how, type, Axis::Vertical, where}, across{how, type, Axis::Horizontal, where};
    const WindowSize size = window.size;
    const Image bordered = src.border(border_type, border_value, where);
    if (std::max(size.width, size.height) > kLongestDirectRun) {
        const Image folds = across.inside(down.inside(padded(bordered, window, where), size.height), size.width);
        // Later stages can tell that this is the source's size.
        return per_pixel(
            src.size(), [&](const Expr& x, const Expr& y) { return folds(x, y); }, where);
    }
    const auto column = [&](const Expr& x, const Expr& y) {
        return down.direct({}, bordered, x, y, -window.anchor.y, size.height - window.anchor.y);
    };
    const Image columns = per_pixel_with_parent(bordered, column, where).border(border_type, border_value, where);
    const auto row = [&](const Expr& x, const Expr& y) {
        return across.direct({}, columns, x, y, -window.anchor.x, size.width - window.anchor.x);
    };
    return per_pixel(src.size(), row, where);
}

}  // namespace mh::imgproc
