// BT.601 video formats, whose pixels share their chroma in pairs (packed) or in blocks of 2x2.
#include "color.hpp"
#include "minihalide/control.hpp"

namespace mh::imgproc {
namespace {

bool is_packed(Video format) { return format == Video::Uyvy || format == Video::Yuy2 || format == Video::Yvyu; }
bool is_planar(Video format) { return format == Video::I420 || format == Video::Yv12; }
int packed_luma_channel(Video format) { return format == Video::Uyvy ? 1 : 0; }

// Turns U and V into the order in which they are stored, or back.
Pixel in_stored_order(const Pixel& chroma, Video format) {
    const bool v_is_first = format == Video::Nv21 || format == Video::Yv12 || format == Video::Yvyu;
    return v_is_first ? Pixel{chroma[1], chroma[0]} : chroma;
}

void require_multiple(const Call& call, const char* name, const Expr& extent, int factor) {
    require(extent % factor == 0,
            {"cvtColor: the ", name, " of src is ", extent, ", but must be a multiple of ", factor, " for this code."},
            call.where);
}

// The size of the picture that the source holds.
Size checked_picture(const Conversion& conversion, Video format, std::initializer_list<int> results) {
    const Image& src = conversion.src;
    conversion.accept({DEPTH_8U}, {is_packed(format) ? 2 : 1}, results);
    if (!is_packed(format) || conversion.dst_channels > 1) require_multiple(conversion, "width", src.cols(), 2);
    if (is_packed(format)) return src.size();
    require_multiple(conversion, "height", src.rows(), 3);
    return {src.cols(), src.rows() / 3 * 2};
}

Pixel stored_luma(const Pixel& pixel, Video format) {
    return is_packed(format) ? pixel[packed_luma_channel(format)] : pixel;
}

// Where a row of a chroma plane starts. They are half as wide as the picture, so each row below it holds two.
struct PlaneRow {
    Expr x, y;

    PlaneRow(const Size& picture, int plane, const Expr& row) {
        const Expr index = row + picture.height / 2 * plane;
        x = select(index % 2 == 0, 0, picture.width / 2);
        y = picture.height + index / 2;
    }
};

Pixel stored_chroma(const Image& src, Video format, const Size& picture, const Expr& x, const Expr& y) {
    if (is_packed(format)) {
        const int channel = 1 - packed_luma_channel(format);
        return {src(2 * x, y)[channel], src(2 * x + 1, y)[channel]};
    }
    if (!is_planar(format)) return {src(2 * x, picture.height + y), src(2 * x + 1, picture.height + y)};
    const PlaneRow first(picture, 0, y), second(picture, 1, y);
    return {src(first.x + x, first.y), src(second.x + x, second.y)};
}

Pixel dot(const Pixel& bgr, int blue, int green, int red) { return bgr[0] * blue + bgr[1] * green + bgr[2] * red; }

Image to_planes(const Conversion& conversion, Video format) {
    const Size picture = conversion.src.size();
    require_multiple(conversion, "height", picture.height, 2);
    const Image src = conversion.src.border(BORDER_REPLICATE | BORDER_ISOLATED);
    const auto luma_at = [&](const Expr& x, const Expr& y) {
        return cast<uint8_t>(rounding_shift(dot(conversion.to_bgr(src(x, y)), 102760, 528482, 269484), 20) + 16);
    };
    // A block takes the chroma of its first pixel.
    const auto chroma_at = [&](const Expr& x, const Expr& y) {
        const Pixel bgr = conversion.to_bgr(src(2 * x, 2 * y));
        const Pixel uv{dot(bgr, 460324, -305135, -155188), dot(bgr, -74448, -385875, 460324)};
        return in_stored_order(cast<uint8_t>(rounding_shift(uv, 20) + 128), format);
    };
    // Each pair of rows gives all its planes while it is in the cache.
    const Expr columns = picture.width / 2, rows = picture.height / 2;
    Image dst = Image::uninitialized({2 * columns, 3 * rows}, DEPTH_8U, 1, conversion.where);
    MH_PARALLEL_FOR (pair, 0, rows) {
        MH_FOR (y, 2 * pair, 2 * pair + 2)
            MH_FOR (x, 0, 2 * columns) {
                dst(x, y) = luma_at(x, y);
            }
        for (int plane = 0; plane < 2; ++plane) {
            const PlaneRow row(picture, plane, pair);
            MH_FOR (x, 0, columns) {
                dst(row.x + x, row.y) = chroma_at(x, pair)[plane];
            }
        }
    }
    return dst;
}

Image to_packed(const Conversion& conversion, Video format) {
    const Image src = conversion.src.border(BORDER_REPLICATE | BORDER_ISOLATED);
    // A pair takes its mean chroma.
    const auto chroma_at = [&](const Expr& x, const Expr& y) {
        const Pixel sum = conversion.to_bgr(src(2 * x, y) + src(2 * x + 1, y));
        const Pixel uv{dot(sum, 3596, -2384, -1212), dot(sum, -582, -3015, 3596)};
        return in_stored_order(cast<uint8_t>(rounding_shift(uv, 14) + 128), format);
    };
    const Image chroma = per_pixel({src.cols() / 2, src.rows()}, chroma_at, conversion.where).border(BORDER_REPLICATE);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel luma = cast<uint8_t>(rounding_shift(dot(conversion.to_bgr(src(x, y)), 1606, 8258, 4211), 14) + 16);
        const Pixel both = chroma(x / 2, y), one = select(x % 2 == 0, both[0], both[1]);
        return packed_luma_channel(format) == 0 ? Pixel{luma, one} : Pixel{one, luma};
    };
    return per_pixel(src.size(), formula, conversion.where);
}

}  // namespace

Image video_luma(const Conversion& conversion, Video format) {
    const Size picture = checked_picture(conversion, format, {1});
    const Image src = conversion.src.border(BORDER_REPLICATE);
    return per_pixel(
        picture, [&](const Expr& x, const Expr& y) { return stored_luma(src(x, y), format); }, conversion.where);
}

Image from_video(const Conversion& conversion, Video format) {
    const Size picture = checked_picture(conversion, format, {3, 4});
    const Image src = conversion.src.border(BORDER_REPLICATE | BORDER_ISOLATED);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel stored = stored_chroma(src, format, picture, x / 2, is_packed(format) ? y : y / 2);
        const Pixel uv = in_stored_order(stored, format) - 128;
        const Pixel tint{2116026 * uv[0], -409993 * uv[0] - 852492 * uv[1], 1673527 * uv[1]};
        const Pixel luma = 1220542 * max(stored_luma(src(x, y), format) - 16, 0);
        return conversion.from_bgr(rounding_shift(luma + tint, 20));
    };
    return per_pixel(picture, formula, conversion.where);
}

Image to_video(const Conversion& conversion, Video format) {
    conversion.accept({DEPTH_8U}, {3, 4}, {is_packed(format) ? 2 : 1});
    require_multiple(conversion, "width", conversion.src.cols(), 2);
    return is_packed(format) ? to_packed(conversion, format) : to_planes(conversion, format);
}

}  // namespace mh::imgproc
