// The hooks behind cvtColor. Each works out the code that OpenCV was called with; an RGB code follows its BGR twin
// unless it says otherwise.
#include "request.hpp"

namespace mh::hal {
namespace {

int convert(Call call, Match match, const ImageView& src, const ImageView& dst, int code) {
    return serve(call, match, into(dst), MH_FORMULA(cvtColor), src, code, dst.shape.channels);
}

Match exact_on_integers(int depth) { return exact_if(depth != DEPTH_32F); }

// The planes of a 4:2:0 picture, one below the other.
ImageView planes_of(const void* data, size_t step, int width, int height) {
    return view_of(data, step, width, height / 2 * 3, {DEPTH_8U, 1});
}

int two_plane_code(bool is_rgb, int u_index) {
    return (u_index == 0 ? COLOR_YUV2BGR_NV12 : COLOR_YUV2BGR_NV21) - is_rgb;
}

}  // namespace

int cvtBGRtoBGR(MH_MAPPING, int depth, int src_channels, int dst_channels, bool swaps) {
    const int kept = dst_channels == 4 ? COLOR_BGR2BGRA : COLOR_BGRA2BGR;
    const int swapped = dst_channels == 4 ? COLOR_BGR2RGBA : COLOR_RGBA2BGR;
    return convert(call, if_faster(dst_channels == 3, Match::Exact), MH_SOURCE({depth, src_channels}),
                   MH_RESULT({depth, dst_channels}), swaps ? swapped : kept);
}

int cvtBGRtoGray(MH_MAPPING, int depth, int channels, bool is_rgb) {
    return convert(call, exact_on_integers(depth), MH_SOURCE({depth, channels}), MH_RESULT({depth, 1}),
                   COLOR_BGR2GRAY + is_rgb);
}

int cvtGraytoBGR(MH_MAPPING, int depth, int channels) {
    return convert(call, if_faster(channels == 3, Match::Exact), MH_SOURCE({depth, 1}), MH_RESULT({depth, channels}),
                   COLOR_GRAY2BGR);
}

int cvtBGRtoXYZ(MH_MAPPING, int depth, int channels, bool is_rgb) {
    return convert(call, exact_on_integers(depth), MH_SOURCE({depth, channels}), MH_RESULT({depth, 3}),
                   COLOR_BGR2XYZ + is_rgb);
}

int cvtXYZtoBGR(MH_MAPPING, int depth, int channels, bool is_rgb) {
    return convert(call, exact_on_integers(depth), MH_SOURCE({depth, 3}), MH_RESULT({depth, channels}),
                   COLOR_XYZ2BGR + is_rgb);
}

int cvtBGRtoYUV(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_ycrcb) {
    return convert(call, exact_on_integers(depth), MH_SOURCE({depth, channels}), MH_RESULT({depth, 3}),
                   (is_ycrcb ? COLOR_BGR2YCrCb : COLOR_BGR2YUV) + is_rgb);
}

int cvtYUVtoBGR(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_ycrcb) {
    return convert(call, exact_on_integers(depth), MH_SOURCE({depth, 3}), MH_RESULT({depth, channels}),
                   (is_ycrcb ? COLOR_YCrCb2BGR : COLOR_YUV2BGR) + is_rgb);
}

int cvtBGRtoHSV(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_full_range, bool is_hsv) {
    constexpr int kCodes[2][2] = {{COLOR_BGR2HLS, COLOR_BGR2HLS_FULL}, {COLOR_BGR2HSV, COLOR_BGR2HSV_FULL}};
    return convert(call, exact_if(is_hsv && depth == DEPTH_8U), MH_SOURCE({depth, channels}), MH_RESULT({depth, 3}),
                   kCodes[is_hsv][is_full_range] + is_rgb);
}

int cvtHSVtoBGR(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_full_range, bool is_hsv) {
    constexpr int kCodes[2][2] = {{COLOR_HLS2BGR, COLOR_HLS2BGR_FULL}, {COLOR_HSV2BGR, COLOR_HSV2BGR_FULL}};
    return convert(call, Match::Rounding, MH_SOURCE({depth, 3}), MH_RESULT({depth, channels}),
                   kCodes[is_hsv][is_full_range] + is_rgb);
}

// On floats OpenCV interpolates a coarse table, which is more than rounding.
int cvtBGRtoLab(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_lab, bool is_srgb) {
    return convert(call, only_if(is_lab && depth == DEPTH_8U), MH_SOURCE({depth, channels}), MH_RESULT({depth, 3}),
                   (is_srgb ? COLOR_BGR2Lab : COLOR_LBGR2Lab) + is_rgb);
}

int cvtLabtoBGR(MH_MAPPING, int depth, int channels, bool is_rgb, bool is_lab, bool is_srgb) {
    return convert(call, only_if(is_lab && depth == DEPTH_8U), MH_SOURCE({depth, 3}), MH_RESULT({depth, channels}),
                   (is_srgb ? COLOR_Lab2BGR : COLOR_Lab2LBGR) + is_rgb);
}

// From the video formats, an RGB code comes before its twin.

int cvtTwoPlaneYUVtoBGR(MH_MAPPING, int channels, bool is_rgb, int u_index) {
    return convert(call, Match::Exact, planes_of(src, src_step, width, height), MH_RESULT({DEPTH_8U, channels}),
                   two_plane_code(is_rgb, u_index));
}

int cvtTwoPlaneYUVtoBGREx(Call call, const void* luma, size_t luma_step, const void* chroma, size_t chroma_step,
                          void* dst, size_t dst_step, int width, int height, int channels, bool is_rgb, int u_index) {
    const auto formula = [](const Image& upper, const Image& lower, int code, int count) {
        return cvtColor(vconcat(upper, lower), code, count);
    };
    return serve(call, Match::Exact, into(MH_RESULT({DEPTH_8U, channels})), formula,
                 view_of(luma, luma_step, width, height, {DEPTH_8U, 1}),
                 view_of(chroma, chroma_step, width, height / 2, {DEPTH_8U, 1}), two_plane_code(is_rgb, u_index),
                 channels);
}

int cvtThreePlaneYUVtoBGR(MH_MAPPING, int channels, bool is_rgb, int u_index) {
    return convert(call, Match::Exact, planes_of(src, src_step, width, height), MH_RESULT({DEPTH_8U, channels}),
                   (u_index == 0 ? COLOR_YUV2BGR_I420 : COLOR_YUV2BGR_YV12) - is_rgb);
}

int cvtBGRtoThreePlaneYUV(MH_MAPPING, int channels, bool is_rgb, int u_index) {
    return convert(call, Match::Exact, MH_SOURCE({DEPTH_8U, channels}), planes_of(dst, dst_step, width, height),
                   (u_index == 2 ? COLOR_BGR2YUV_YV12 : COLOR_BGR2YUV_I420) - is_rgb);
}

int cvtOnePlaneYUVtoBGR(MH_MAPPING, int channels, bool is_rgb, int u_index, int y_index) {
    const int code = y_index == 1 ? COLOR_YUV2BGR_UYVY : u_index == 1 ? COLOR_YUV2BGR_YVYU : COLOR_YUV2BGR_YUY2;
    return convert(call, only_if(u_index + y_index < 2), MH_SOURCE({DEPTH_8U, 2}), MH_RESULT({DEPTH_8U, channels}),
                   code - is_rgb);
}

int cvtOnePlaneBGRtoYUV(MH_MAPPING, int channels, bool is_rgb, int u_index, int y_index) {
    const int code = y_index == 1 ? COLOR_BGR2YUV_UYVY : u_index == 1 ? COLOR_BGR2YUV_YVYU : COLOR_BGR2YUV_YUY2;
    return convert(call, only_if(u_index + y_index < 2), MH_SOURCE({DEPTH_8U, channels}), MH_RESULT({DEPTH_8U, 2}),
                   code - is_rgb);
}

}  // namespace mh::hal
