// Bilinear demosaicing.
#include "color.hpp"

namespace mh::imgproc {
namespace {

// Four times the mean of the nearest samples of blue, of green and of red.
Pixel nearest_sums(const Image& src, Bayer pattern, const Expr& x, const Expr& y) {
    const Pixel across = src(x - 1, y) + src(x + 1, y), along = src(x, y - 1) + src(x, y + 1), own = 4 * src(x, y);
    const Pixel corners = src(x - 1, y - 1) + src(x + 1, y - 1) + src(x - 1, y + 1) + src(x + 1, y + 1);
    const Expr blue_column = x % 2 == (pattern == Bayer::Bg || pattern == Bayer::Gr ? 1 : 0);
    const Expr blue_row = y % 2 == (pattern == Bayer::Bg || pattern == Bayer::Gb ? 1 : 0);
    return select(blue_row, select(blue_column, Pixel{own, across + along, corners}, Pixel{2 * across, own, 2 * along}),
                  select(blue_column, Pixel{2 * along, own, 2 * across}, Pixel{corners, across + along, own}));
}

// As in OpenCV, the outermost pixels repeat their inner neighbours, and are black if there are none.
// With fewer than three rows, alpha is zero too.
Image demosaic(const Conversion& conversion, Bayer pattern, Pixel (*finish)(const Conversion&, const Pixel& sums)) {
    const Image src = conversion.src.border(BORDER_REPLICATE | BORDER_ISOLATED);
    const auto inner_at = [&](const Expr& x, const Expr& y) {
        return finish(conversion, nearest_sums(src, pattern, x + 1, y + 1));
    };
    const Image inner = per_pixel({max(src.cols() - 2, 1), max(src.rows() - 2, 1)}, inner_at, conversion.where)
                            .border(BORDER_REPLICATE);
    const auto formula = [&](const Expr& x, const Expr& y) {
        return select(src.rows() > 2, select(src.cols() > 2, inner(x - 1, y - 1), finish(conversion, {0, 0, 0})), 0);
    };
    return per_pixel(src.size(), formula, conversion.where);
}

}  // namespace

Image from_bayer(const Conversion& conversion, Bayer pattern) {
    conversion.accept({DEPTH_8U, DEPTH_16U}, {1}, {3, 4});
    return demosaic(conversion, pattern,
                    [](const Conversion& self, const Pixel& sums) { return self.from_bgr(rounding_shift(sums, 2)); });
}

Image bayer_gray(const Conversion& conversion, Bayer pattern) {
    conversion.accept({DEPTH_8U, DEPTH_16U}, {1}, {1});
    return demosaic(conversion, pattern, [](const Conversion& self, const Pixel& sums) {
        const Pixel wide = cast<uint32_t>(sums);
        return cast(self.src.element_type(), rounding_shift(wide[0] * 1868 + wide[1] * 9617 + wide[2] * 4899, 16));
    });
}

}  // namespace mh::imgproc
