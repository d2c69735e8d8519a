// What OpenCV calls. Each function takes a Call, then the arguments of the hook that it stands for, and returns kServed
// or kDeclined. A declined call has written nothing. This header is C++11, and needs nothing of OpenCV's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "minihalide/hal/hook_list.hpp"

struct cvhalFilter2D;

#pragma GCC visibility push(default)
namespace mh {
namespace hal {

/// These equal CV_HAL_ERROR_OK and CV_HAL_ERROR_NOT_IMPLEMENTED.
enum Status : int { kServed = 0, kDeclined = 1 };

/// The OpenCV that is calling.
struct Host {
    int major_version, minor_version;
    /// Where the channel count starts in a type code.
    int channel_shift;
    bool (*uses_optimized_code)();
    int (*thread_count)();
    /// Calls `work` for each index below `count`, on OpenCV's threads.
    void (*run)(int count, void (*work)(void* context, int index), void* context);
};

/// Who calls which hook.
struct Call {
    const Host* host;
    Hook hook;
    /// The depth in the hook's name, if there is one.
    int depth;
};

/// For each Hook, the product of width and height below which a call is not worth making.
extern int64_t least_area[kHookCount];

template <typename... Rest>
using Binary = int(Call, const void* src1, size_t step1, const void* src2, size_t step2, void* dst, size_t dst_step,
                   int width, int height, Rest...);
template <typename... Rest>
using Mapping = int(Call, const void* src, size_t src_step, void* dst, size_t dst_step, int width, int height, Rest...);

// The hooks of core.
Binary<> add, sub, min, max, absdiff, bitwise_and, bitwise_or, bitwise_xor;
Binary<int> cmp;
Binary<double> mul, div;
Binary<const double*> addWeighted;
Mapping<double> recip;
Mapping<> bitwise_not;
int split(Call, const void* src, const void* planes, int length, int channels);
int merge(Call, const void* planes, void* dst, int length, int channels);
int sqrt(Call, const void* src, void* dst, int length);
int magnitude(Call, const void* x, const void* y, void* dst, int length);
int fastAtan(Call, const void* y, const void* x, void* dst, int length, bool in_degrees);
int minMaxIdx(Call, const void* src, size_t src_step, int width, int height, int depth, double* least, double* greatest,
              int* least_index, int* greatest_index, const void* mask);
int lut(Call, const void* src, size_t src_step, size_t src_type, const void* table, size_t entry_size,
        size_t table_channels, void* dst, size_t dst_step, int width, int height);
int flip(Call, int type, const void* src, size_t src_step, int width, int height, void* dst, size_t dst_step, int mode);
int rotate90(Call, int type, const void* src, size_t src_step, int width, int height, void* dst, size_t dst_step,
             int angle);
Mapping<int> transpose2d;

// The hooks of imgproc that convert colours.
Mapping<int, int, int, bool> cvtBGRtoBGR;
Mapping<int, int> cvtGraytoBGR;
Mapping<int, int, bool> cvtBGRtoGray, cvtBGRtoXYZ, cvtXYZtoBGR;
Mapping<int, int, bool, bool> cvtBGRtoYUV, cvtYUVtoBGR;
Mapping<int, int, bool, bool, bool> cvtBGRtoHSV, cvtHSVtoBGR, cvtBGRtoLab, cvtLabtoBGR;
Mapping<int, bool, int> cvtTwoPlaneYUVtoBGR, cvtThreePlaneYUVtoBGR, cvtBGRtoThreePlaneYUV;
Mapping<int, bool, int, int> cvtOnePlaneYUVtoBGR, cvtOnePlaneBGRtoYUV;
Binary<int, bool, int> cvtTwoPlaneYUVtoBGREx;

// Filters that OpenCV prepares, applies and frees.
int filterInit(Call, cvhalFilter2D** context, const void* kernel, size_t kernel_step, int kernel_type, int kernel_width,
               int kernel_height, int width, int height, int src_type, int dst_type, int border, double delta,
               int anchor_x, int anchor_y, bool is_region, bool is_in_place);
int sepFilterInit(Call, cvhalFilter2D** context, int src_type, int dst_type, int kernel_type, const void* kernel_x,
                  int length_x, const void* kernel_y, int length_y, int anchor_x, int anchor_y, double delta,
                  int border);
int morphInit(Call, cvhalFilter2D** context, int operation, int src_type, int dst_type, int width, int height,
              int kernel_type, const void* kernel, size_t kernel_step, int kernel_width, int kernel_height,
              int anchor_x, int anchor_y, int border, const double* border_value, int iterations, bool is_region,
              bool is_in_place);
int filter(Call, cvhalFilter2D* context, const void* src, size_t src_step, void* dst, size_t dst_step, int width,
           int height, int full_width, int full_height, int x, int y);
int morph(Call, cvhalFilter2D* context, const void* src, size_t src_step, void* dst, size_t dst_step, int width,
          int height, int full_width, int full_height, int x, int y, int dst_full_width, int dst_full_height, int dst_x,
          int dst_y);
int filterFree(Call, cvhalFilter2D* context);

// The other hooks of imgproc.
Mapping<int, int, int, int, int, int, int, size_t, size_t, int, int, bool, int> boxFilter;
Mapping<int, int, size_t, size_t, size_t, size_t, size_t, size_t, double, double, int> gaussianBlur;
Mapping<int, int, size_t, size_t, size_t, size_t, size_t, int> gaussianBlurBinomial;
Mapping<int, int, int, int, int, int, int, int, int, int, double, double, int> sobel;
Mapping<int, int, int, int, int, int, int, int, int, double, double, int> scharr;
Mapping<int, int, int> medianBlur;
Mapping<int, int, double, double, int> threshold;
Mapping<double, int, int, int, double> adaptiveThreshold;
Mapping<int, double, double, int, bool> canny;
Mapping<> equalize_hist;
int resize(Call, int type, const void* src, size_t src_step, int src_width, int src_height, void* dst, size_t dst_step,
           int dst_width, int dst_height, double factor_x, double factor_y, int interpolation);
int pyrdown(Call, const void* src, size_t src_step, int src_width, int src_height, void* dst, size_t dst_step,
            int dst_width, int dst_height, int depth, int channels, int border);
int integral(Call, int depth, int sum_depth, int squares_depth, const void* src, size_t src_step, void* sum,
             size_t sum_step, void* squares, size_t squares_step, void* tilted, size_t tilted_step, int width,
             int height, int channels);

}  // namespace hal
}  // namespace mh
#pragma GCC visibility pop
