// Functions that move pixels and channels without changing their values. They take every depth.
#pragma once

#include <vector>

#include "minihalide/image.hpp"

namespace mh {

/// The turns of `rotate`. These equal OpenCV's constants, which may be passed in their place.
enum RotateFlags : int { ROTATE_90_CLOCKWISE = 0, ROTATE_180 = 1, ROTATE_90_COUNTERCLOCKWISE = 2 };

/// A rectangle of pixels: integers that depend on a Kernel's arguments alone.
struct Rect {
    Expr x, y, width, height;

    Rect(Expr left, Expr top, Expr columns, Expr rows)
        : x(std::move(left)), y(std::move(top)), width(std::move(columns)), height(std::move(rows)) {}
    /// From a cv::Rect.
    template <typename T, typename = decltype(Expr(T::x), Expr(T::y), Expr(T::width), Expr(T::height))>
    Rect(const T& rect) : x(rect.x), y(rect.y), width(rect.width), height(rect.height) {}
};

/// One image for each channel.
MH_API std::vector<Image> split(const Image& src, SourceLocation where = SourceLocation::here());
/// All the channels of these images, which share a size and a depth.
MH_API Image merge(const std::vector<Image>& mv, SourceLocation where = SourceLocation::here());
/// `dst`, after each pair in `fromTo` has copied a channel of `src` to it. Channels are counted across each list, and a
/// negative source gives zero. Image::zeros makes a fresh destination.
MH_API std::vector<Image> mixChannels(const std::vector<Image>& src, const std::vector<Image>& dst,
                                      const std::vector<int>& fromTo, SourceLocation where = SourceLocation::here());
/// Channel `coi` alone.
MH_API Image extractChannel(const Image& src, int coi, SourceLocation where = SourceLocation::here());
/// `dst` with the one channel of `src` in place of its channel `coi`.
MH_API Image insertChannel(const Image& src, const Image& dst, int coi, SourceLocation where = SourceLocation::here());

/// Reverses the rows if `flipCode` is 0, the columns if it is positive, and both if it is negative.
MH_API Image flip(const Image& src, int flipCode, SourceLocation where = SourceLocation::here());
/// Turns by one of RotateFlags.
MH_API Image rotate(const Image& src, int rotateCode, SourceLocation where = SourceLocation::here());
/// Swaps rows and columns.
MH_API Image transpose(const Image& src, SourceLocation where = SourceLocation::here());
/// OpenCV's `src(roi).clone()`: later borders start at the rectangle's edge.
MH_API Image crop(const Image& src, const Rect& roi, SourceLocation where = SourceLocation::here());

/// Images of one type and height, side by side.
MH_API Image hconcat(const std::vector<Image>& src, SourceLocation where = SourceLocation::here());
MH_API Image hconcat(const Image& src1, const Image& src2, SourceLocation where = SourceLocation::here());
/// Images of one type and width, each below the last.
MH_API Image vconcat(const std::vector<Image>& src, SourceLocation where = SourceLocation::here());
MH_API Image vconcat(const Image& src1, const Image& src2, SourceLocation where = SourceLocation::here());
/// `src` inside margins that follow a border rule. The margins and `value` may be Params.
MH_API Image copyMakeBorder(const Image& src, const Expr& top, const Expr& bottom, const Expr& left, const Expr& right,
                            int borderType, const Scalar& value = 0, SourceLocation where = SourceLocation::here());

/// `src` where the mask is not zero, and elsewhere `dst`, or zero if that is `{}`. The mask has one channel or `src`'s.
MH_API Image copyTo(const Image& src, const Image& dst, const Image& mask,
                    SourceLocation where = SourceLocation::here());
/// The saturated `value` where the mask is absent or not zero, and elsewhere `dst`.
MH_API Image setTo(const Image& dst, const Scalar& value, const Image& mask = {},
                   SourceLocation where = SourceLocation::here());

}  // namespace mh
