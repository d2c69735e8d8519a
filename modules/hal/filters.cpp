// The hooks that slide a window over an image, and read the parent of a region.
#include <new>

#include "request.hpp"

namespace mh::hal {
namespace {

#define MH_MARGINS(T) T left, T top, T right, T bottom

template <typename T>
ImageView within_parent(ImageView view, MH_MARGINS(T)) {
    view.left = static_cast<int>(left);
    view.top = static_cast<int>(top);
    view.right = static_cast<int>(right);
    view.bottom = static_cast<int>(bottom);
    return view;
}

WindowSize window_of(size_t width, size_t height) { return {static_cast<int>(width), static_cast<int>(height)}; }

// In a region that is smaller than the window, OpenCV may reflect into rows and columns that it has not read.
bool has_room(const ImageView& view, WindowSize window) {
    return view.left + view.top + view.right + view.bottom == 0 ||
           (view.shape.width >= window.width && view.shape.height >= window.height);
}

/// A bound on sums of products: they are multiples of 2^-bits, and at most `magnitude` times an element.
struct Sums {
    double magnitude = 1;
    int bits = 0;
};

// How many binary places a number has, or more than a float has.
int fraction_bits(double number) {
    int bits = 0;
    for (; bits < 25 && number != std::trunc(number); ++bits) number *= 2;
    return bits;
}

// Such sums, weighted by a kernel and added.
Sums operator*(Sums sums, const FilterKernel& kernel) {
    Sums own{0, 0};
    for (const double weight : kernel.values()) {
        own = {own.magnitude + std::abs(weight), own.bits > 24 ? own.bits : std::max(own.bits, fraction_bits(weight))};
    }
    return {sums.magnitude * own.magnitude, sums.bits + own.bits};
}

// While a float holds every partial sum, neither their order nor fusing shows. Past an int, OpenCV does not saturate.
Match match_of(Sums sums, int src_depth, int dst_depth, double delta) {
    if (src_depth > DEPTH_16S) return only_if(dst_depth >= DEPTH_32F, Match::Rounding);
    const double largest = sums.magnitude * (src_depth <= DEPTH_8S ? 255 : 65535) + std::abs(delta);
    const int bits = std::max(sums.bits, fraction_bits(delta));
    // Where OpenCV sums in integers, it rounds `delta` first.
    const bool is_exact = std::ldexp(largest, bits) <= 0x1p24 && (dst_depth >= DEPTH_32F || delta == std::trunc(delta));
    return only_if(largest < 0x1p30 || dst_depth >= DEPTH_32F, exact_if(is_exact));
}

int derivative(Call call, const ImageView& src, const ImageView& dst, int dx, int dy, int ksize, double scale,
               double delta, int border) {
    const double magnitude = ksize <= 0 ? 32 : std::ldexp(1, 2 * std::clamp(ksize, 3, 31) - 2);
    const Sums sums{magnitude * std::abs(scale), fraction_bits(scale)};
    // A negative scale would give zeros a sign.
    const Match match = std::min(match_of(sums, src.shape.depth, dst.shape.depth, delta),
                                 exact_if(scale > 0 || dst.shape.depth < DEPTH_32F));
    return serve(call, match, into(dst), MH_FORMULA(Sobel), src, dst.shape.depth, dx, dy, ksize, Number{scale, 1},
                 Number{delta, 0}, border);
}

int gaussian(Call call, Match match, const ImageView& src, const ImageView& dst, WindowSize size, double sigma_x,
             double sigma_y, int border) {
    return serve(call, match, into(dst), MH_FORMULA(GaussianBlur), src, size, sigma_x, sigma_y, border);
}

/// What FilterKernel reads of a cv::Mat.
struct Matrix {
    const void* data;
    size_t step;
    int cols, rows;
    PixelType type;
    int dims = 2;

    const void* ptr(int row) const { return static_cast<const char*>(data) + row * step; }
    size_t step1() const { return step; }
    int depth() const { return type.depth; }
    int channels() const { return type.channels; }
};

/// What lies behind a cvhalFilter2D. OpenCV prepares one for each call, however small, and keeps the kernels alive
/// until it is freed, so they are read only when it is applied.
struct Filter {
    PixelType src_type, dst_type;
    /// Only a separable filter has both.
    Matrix kernel, vertical;
    Anchor anchor;
    int border;
    double delta = 0;
    int operation = 0, iterations = 1;
    const double* outside = nullptr;
};

int prepare(cvhalFilter2D** context, const Filter& filter) {
    *context = reinterpret_cast<cvhalFilter2D*>(new (std::nothrow) Filter(filter));
    return *context ? kServed : kDeclined;
}

#define MH_APPLYING                                                                                             \
    Call call, cvhalFilter2D *context, const void *src, size_t src_step, void *dst, size_t dst_step, int width, \
        int height, int full_width, int full_height, int x, int y
#define MH_REGION(type) within_parent(MH_SOURCE(type), x, y, full_width - width - x, full_height - height - y)

int apply_whole(Call call, const Filter& how, const ImageView& src, const ImageView& dst) {
    // From so many weights OpenCV may use a Fourier transform, which rounds otherwise and is soon faster.
    const int from = src.shape.depth, to = dst.shape.depth;
    const int fourier_area = from == DEPTH_8U && (to == DEPTH_8U || to == DEPTH_16S) ? 130 : 50;
    if (int64_t{how.kernel.cols} * how.kernel.rows >= fourier_area) return conclude(call, kDeclined);
    const FilterKernel weights(how.kernel);
    return serve(call, match_of(Sums() * weights, from, to, how.delta), into(dst), MH_FORMULA(filter2D), src, to,
                 weights, how.anchor, Number{how.delta, 0}, how.border);
}

int apply_separably(Call call, const Filter& how, const ImageView& src, const ImageView& dst) {
    const int from = src.shape.depth, to = dst.shape.depth;
    const FilterKernel across(how.kernel), down(how.vertical);
    const Sums sums = Sums() * across * down;
    // OpenCV smooths bytes in fixed point, where ties go one way in its vector loop and another after it.
    const bool has_ties = from == DEPTH_8U && to == DEPTH_8U && sums.bits > 0;
    return serve(call, std::min(match_of(sums, from, to, how.delta), exact_if(!has_ties)), into(dst),
                 MH_FORMULA(sepFilter2D), src, to, across, down, how.anchor, Number{how.delta, 0}, how.border);
}

int apply_morphology(Call call, const Filter& how, const ImageView& src, const ImageView& dst) {
    const auto formula = [](const Image& source, int operation, const FilterKernel& shape, Anchor anchor,
                            int iterations, int border, auto... outside) {
        const struct { double val[4]; } values{{outside...}};
        return morphologyEx(source, operation, shape, anchor, iterations, border, values);
    };
    const FilterKernel shape(how.kernel);
    const auto taps =
        std::count_if(shape.values().begin(), shape.values().end(), [](double value) { return value != 0; });
    // OpenCV takes the largest double for the value that never wins only if all four are it.
    const bool is_usual =
        taps > 0 && std::count(how.outside, how.outside + 4, DBL_MAX) % 4 == 0 && src.shape.channels <= 4;
    // A small shape takes less time than the copy that working in place needs.
    return serve(call, if_faster(src.data != dst.data || taps > 25, only_if(is_usual)), into(dst), formula, src,
                 how.operation, shape, how.anchor, how.iterations, how.border, how.outside[0], how.outside[1],
                 how.outside[2], how.outside[3]);
}

// Reading a kernel may throw.
int apply(decltype(apply_whole)* work, Call call, const Filter& how, const ImageView& src,
          const ImageView& dst) noexcept {
    const WindowSize window(how.kernel.cols, how.vertical.data ? how.vertical.cols : how.kernel.rows);
    try {
        return has_room(src, window) ? work(call, how, src, dst) : conclude(call, kDeclined);
    } catch (...) {
        return conclude(call, kDeclined);
    }
}

}  // namespace

int boxFilter(MH_MAPPING, int src_depth, int dst_depth, int channels, MH_MARGINS(int), size_t window_width,
              size_t window_height, int anchor_x, int anchor_y, bool normalize, int border) {
    const size_t area = window_width * window_height;
    const bool is_exact =
        normalize ? src_depth == DEPTH_8U && dst_depth == DEPTH_8U && area <= 256 : src_depth < DEPTH_32S;
    // OpenCV's sums wrap in 32 bits, its mean of two bytes wraps past its vector loop, and it converts a mean to
    // another depth without saturating from below.
    const bool is_sound = (area != 2 || !normalize) && src_depth != DEPTH_32S && area <= 1 << 15 &&
                          (dst_depth == src_depth || dst_depth > DEPTH_32S || src_depth == DEPTH_8U);
    const ImageView source = within_parent(MH_SOURCE({src_depth, channels}), left, top, right, bottom);
    const WindowSize window = window_of(window_width, window_height);
    return serve(call, only_if(is_sound && has_room(source, window), exact_if(is_exact)),
                 into(MH_RESULT({dst_depth, channels})), MH_FORMULA(boxFilter), source, dst_depth, window,
                 Anchor(anchor_x, anchor_y), normalize, border);
}

// OpenCV comes here only where it does not use fixed point. On unsigned images we always do, which can differ by 2.
int gaussianBlur(MH_MAPPING, int depth, int channels, MH_MARGINS(size_t), size_t window_width, size_t window_height,
                 double sigma_x, double sigma_y, int border) {
    return gaussian(call, only_if(depth >= DEPTH_16S, Match::Rounding),
                    within_parent(MH_SOURCE({depth, channels}), left, top, right, bottom), MH_RESULT({depth, channels}),
                    window_of(window_width, window_height), sigma_x, sigma_y, border);
}

int gaussianBlurBinomial(MH_MAPPING, int depth, int channels, MH_MARGINS(size_t), size_t side, int border) {
    const bool is_fixed_point = (depth == DEPTH_8U || depth == DEPTH_16U) && left + top + right + bottom == 0;
    return gaussian(call, exact_if(is_fixed_point),
                    within_parent(MH_SOURCE({depth, channels}), left, top, right, bottom), MH_RESULT({depth, channels}),
                    window_of(side, side), 0, 0, border);
}

int sobel(MH_MAPPING, int src_depth, int dst_depth, int channels, MH_MARGINS(int), int dx, int dy, int ksize,
          double scale, double delta, int border) {
    return derivative(call, within_parent(MH_SOURCE({src_depth, channels}), left, top, right, bottom),
                      MH_RESULT({dst_depth, channels}), dx, dy, ksize, scale, delta, border);
}

int scharr(MH_MAPPING, int src_depth, int dst_depth, int channels, MH_MARGINS(int), int dx, int dy, double scale,
           double delta, int border) {
    return sobel(call, src, src_step, dst, dst_step, width, height, src_depth, dst_depth, channels, left, top, right,
                 bottom, dx, dy, FILTER_SCHARR, scale, delta, border);
}

int filterInit(Call call, cvhalFilter2D** context, const void* kernel, size_t kernel_step, int kernel_type,
               int kernel_width, int kernel_height, int, int, int src_type, int dst_type, int border, double delta,
               int anchor_x, int anchor_y, bool, bool) {
    const Matrix weights{kernel, kernel_step, kernel_width, kernel_height, unpack(call, kernel_type)};
    return prepare(context,
                   {unpack(call, src_type), unpack(call, dst_type), weights, {}, {anchor_x, anchor_y}, border, delta});
}

int sepFilterInit(Call call, cvhalFilter2D** context, int src_type, int dst_type, int kernel_type, const void* kernel_x,
                  int length_x, const void* kernel_y, int length_y, int anchor_x, int anchor_y, double delta,
                  int border) {
    const Matrix across{kernel_x, 0, length_x, 1, unpack(call, kernel_type)},
        down{kernel_y, 0, length_y, 1, across.type};
    return prepare(context,
                   {unpack(call, src_type), unpack(call, dst_type), across, down, {anchor_x, anchor_y}, border, delta});
}

int morphInit(Call call, cvhalFilter2D** context, int operation, int src_type, int dst_type, int, int, int kernel_type,
              const void* kernel, size_t kernel_step, int kernel_width, int kernel_height, int anchor_x, int anchor_y,
              int border, const double* border_value, int iterations, bool, bool) {
    if (kernel_type != DEPTH_8U || iterations < 1) return conclude(call, kDeclined);
    const Matrix shape{kernel, kernel_step, kernel_width, kernel_height, {DEPTH_8U, 1}};
    return prepare(context, {unpack(call, src_type),
                             unpack(call, dst_type),
                             shape,
                             {},
                             {anchor_x, anchor_y},
                             border,
                             0,
                             operation,
                             iterations,
                             border_value});
}

int filter(MH_APPLYING) {
    const Filter& how = *reinterpret_cast<const Filter*>(context);
    // Small images of floats do not leave the time to read a kernel for nothing.
    if (!is_allowed(exact_if(how.src_type.depth <= DEPTH_16S))) return conclude(call, kDeclined);
    return apply(how.vertical.data ? apply_separably : apply_whole, call, how, MH_REGION(how.src_type),
                 MH_RESULT(how.dst_type));
}

int morph(MH_APPLYING, int dst_full_width, int dst_full_height, int, int) {
    const Filter& how = *reinterpret_cast<const Filter*>(context);
    // In its later iterations OpenCV reads whatever lies around `dst`.
    const bool are_whole =
        std::max(full_width, dst_full_width) == width && std::max(full_height, dst_full_height) == height;
    if (how.iterations > 1 && !are_whole) return conclude(call, kDeclined);
    return apply(apply_morphology, call, how, MH_REGION(how.src_type), MH_RESULT(how.dst_type));
}

int filterFree(Call, cvhalFilter2D* context) {
    delete reinterpret_cast<Filter*>(context);
    return kServed;
}

}  // namespace mh::hal
