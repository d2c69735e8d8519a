// Hooks that decline.
#include "minihalide/hal/hooks.hpp"

namespace mh::hal {

int64_t least_area[kHookCount];

int add(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int sub(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int min(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int max(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int absdiff(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int bitwise_and(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int bitwise_or(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int bitwise_xor(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int cmp(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int, int) { return kDeclined; }
int mul(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int, double) { return kDeclined; }
int div(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int, double) { return kDeclined; }
int addWeighted(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int, const double*) {
    return kDeclined;
}
int recip(Call, const void*, size_t, void*, size_t, int, int, double) { return kDeclined; }
int bitwise_not(Call, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int split(Call, const void*, const void*, int, int) { return kDeclined; }
int merge(Call, const void*, void*, int, int) { return kDeclined; }
int sqrt(Call, const void*, void*, int) { return kDeclined; }
int magnitude(Call, const void*, const void*, void*, int) { return kDeclined; }
int fastAtan(Call, const void*, const void*, void*, int, bool) { return kDeclined; }
int minMaxIdx(Call, const void*, size_t, int, int, int, double*, double*, int*, int*, const void*) { return kDeclined; }
int lut(Call, const void*, size_t, size_t, const void*, size_t, size_t, void*, size_t, int, int) { return kDeclined; }
int flip(Call, int, const void*, size_t, int, int, void*, size_t, int) { return kDeclined; }
int rotate90(Call, int, const void*, size_t, int, int, void*, size_t, int) { return kDeclined; }
int transpose2d(Call, const void*, size_t, void*, size_t, int, int, int) { return kDeclined; }
int cvtBGRtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int, int, bool) { return kDeclined; }
int cvtGraytoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int) { return kDeclined; }
int cvtBGRtoGray(Call, const void*, size_t, void*, size_t, int, int, int, int, bool) { return kDeclined; }
int cvtBGRtoXYZ(Call, const void*, size_t, void*, size_t, int, int, int, int, bool) { return kDeclined; }
int cvtXYZtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int, bool) { return kDeclined; }
int cvtBGRtoYUV(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool) { return kDeclined; }
int cvtYUVtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool) { return kDeclined; }
int cvtBGRtoHSV(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool, bool) { return kDeclined; }
int cvtHSVtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool, bool) { return kDeclined; }
int cvtBGRtoLab(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool, bool) { return kDeclined; }
int cvtLabtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, int, bool, bool, bool) { return kDeclined; }
int cvtTwoPlaneYUVtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, bool, int) { return kDeclined; }
int cvtThreePlaneYUVtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, bool, int) { return kDeclined; }
int cvtBGRtoThreePlaneYUV(Call, const void*, size_t, void*, size_t, int, int, int, bool, int) { return kDeclined; }
int cvtOnePlaneYUVtoBGR(Call, const void*, size_t, void*, size_t, int, int, int, bool, int, int) { return kDeclined; }
int cvtOnePlaneBGRtoYUV(Call, const void*, size_t, void*, size_t, int, int, int, bool, int, int) { return kDeclined; }
int cvtTwoPlaneYUVtoBGREx(Call, const void*, size_t, const void*, size_t, void*, size_t, int, int, int, bool, int) {
    return kDeclined;
}
int filterInit(Call, cvhalFilter2D**, const void*, size_t, int, int, int, int, int, int, int, int, double, int, int,
               bool, bool) {
    return kDeclined;
}
int sepFilterInit(Call, cvhalFilter2D**, int, int, int, const void*, int, const void*, int, int, int, double, int) {
    return kDeclined;
}
int morphInit(Call, cvhalFilter2D**, int, int, int, int, int, int, const void*, size_t, int, int, int, int, int,
              const double*, int, bool, bool) {
    return kDeclined;
}
int filter(Call, cvhalFilter2D*, const void*, size_t, void*, size_t, int, int, int, int, int, int) { return kDeclined; }
int morph(Call, cvhalFilter2D*, const void*, size_t, void*, size_t, int, int, int, int, int, int, int, int, int, int) {
    return kDeclined;
}
int filterFree(Call, cvhalFilter2D*) { return kDeclined; }
int boxFilter(Call, const void*, size_t, void*, size_t, int, int, int, int, int, int, int, int, int, size_t, size_t,
              int, int, bool, int) {
    return kDeclined;
}
int gaussianBlur(Call, const void*, size_t, void*, size_t, int, int, int, int, size_t, size_t, size_t, size_t, size_t,
                 size_t, double, double, int) {
    return kDeclined;
}
int gaussianBlurBinomial(Call, const void*, size_t, void*, size_t, int, int, int, int, size_t, size_t, size_t, size_t,
                         size_t, int) {
    return kDeclined;
}
int sobel(Call, const void*, size_t, void*, size_t, int, int, int, int, int, int, int, int, int, int, int, int, double,
          double, int) {
    return kDeclined;
}
int scharr(Call, const void*, size_t, void*, size_t, int, int, int, int, int, int, int, int, int, int, int, double,
           double, int) {
    return kDeclined;
}
int medianBlur(Call, const void*, size_t, void*, size_t, int, int, int, int, int) { return kDeclined; }
int threshold(Call, const void*, size_t, void*, size_t, int, int, int, int, double, double, int) { return kDeclined; }
int adaptiveThreshold(Call, const void*, size_t, void*, size_t, int, int, double, int, int, int, double) {
    return kDeclined;
}
int canny(Call, const void*, size_t, void*, size_t, int, int, int, double, double, int, bool) { return kDeclined; }
int equalize_hist(Call, const void*, size_t, void*, size_t, int, int) { return kDeclined; }
int resize(Call, int, const void*, size_t, int, int, void*, size_t, int, int, double, double, int) { return kDeclined; }
int pyrdown(Call, const void*, size_t, int, int, void*, size_t, int, int, int, int, int) { return kDeclined; }
int integral(Call, int, int, int, const void*, size_t, void*, size_t, void*, size_t, void*, size_t, int, int, int) {
    return kDeclined;
}

}  // namespace mh::hal
