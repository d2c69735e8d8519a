// The hooks that slide a window over an image, and read the parent of a region.
#include <memory>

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
    return serve(call, match_of(sums, src.shape.depth, dst.shape.depth, delta), into(dst), MH_FORMULA(Sobel), src,
                 dst.shape.depth, dx, dy, ksize, Number{scale, 1}, Number{delta, 0}, border);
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

/// What lies behind a cvhalFilter2D.
struct Filter {
    Match match;
    PixelType src_type, dst_type;
    /// A separable filter has both.
    FilterKernel kernel, vertical;
    Anchor anchor;
    int border;
    double delta = 0;
    int operation = 0, iterations = 1;
    double outside[4] = {};
};

// The work of each hook that prepares a filter. `best` is the nearest that it may match, before its weights are read.
template <typename Make>
int prepare(Call call, cvhalFilter2D** context, Match best, const Make& make) noexcept {
    try {
        if (!is_allowed(best)) return conclude(call, kDeclined);
        Filter made = make();
        if (!is_allowed(made.match)) return conclude(call, kDeclined);
        *context = reinterpret_cast<cvhalFilter2D*>(new Filter(std::move(made)));
        return kServed;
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
    // OpenCV's sums wrap in 32 bits, and it converts a mean to another depth without saturating from below.
    const bool is_sound = src_depth != DEPTH_32S && area <= 1 << 15 &&
                          (dst_depth == src_depth || dst_depth > DEPTH_32S || src_depth == DEPTH_8U);
    return serve(call, only_if(is_sound, exact_if(is_exact)), into(MH_RESULT({dst_depth, channels})),
                 MH_FORMULA(boxFilter), within_parent(MH_SOURCE({src_depth, channels}), left, top, right, bottom),
                 dst_depth, window_of(window_width, window_height), Anchor(anchor_x, anchor_y), normalize, border);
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
    const PixelType from = unpack(call, src_type), to = unpack(call, dst_type);
    // From so many weights OpenCV may use a Fourier transform, which rounds otherwise and is soon faster.
    const int fourier_area = from.depth == DEPTH_8U && (to.depth == DEPTH_8U || to.depth == DEPTH_16S) ? 130 : 50;
    const Match best = only_if(int64_t{kernel_width} * kernel_height < fourier_area, exact_if(from.depth <= DEPTH_16S));
    return prepare(call, context, best, [&] {
        FilterKernel weights(Matrix{kernel, kernel_step, kernel_width, kernel_height, unpack(call, kernel_type)});
        const Match match = match_of(Sums() * weights, from.depth, to.depth, delta);
        return Filter{match, from, to, std::move(weights), {}, {anchor_x, anchor_y}, border, delta};
    });
}

int sepFilterInit(Call call, cvhalFilter2D** context, int src_type, int dst_type, int kernel_type, const void* kernel_x,
                  int length_x, const void* kernel_y, int length_y, int anchor_x, int anchor_y, double delta,
                  int border) {
    const PixelType from = unpack(call, src_type), to = unpack(call, dst_type);
    return prepare(call, context, exact_if(from.depth <= DEPTH_16S), [&] {
        FilterKernel across(Matrix{kernel_x, 0, length_x, 1, unpack(call, kernel_type)});
        FilterKernel down(Matrix{kernel_y, 0, length_y, 1, unpack(call, kernel_type)});
        const Sums sums = Sums() * across * down;
        // OpenCV smooths bytes in fixed point, where ties go one way in its vector loop and another after it.
        const bool has_ties = from.depth == DEPTH_8U && to.depth == DEPTH_8U && sums.bits > 0;
        const Match match = std::min(match_of(sums, from.depth, to.depth, delta), exact_if(!has_ties));
        return Filter{match, from, to, std::move(across), std::move(down), {anchor_x, anchor_y}, border, delta};
    });
}

int filter(Call call, cvhalFilter2D* context, const void* src, size_t src_step, void* dst, size_t dst_step, int width,
           int height, int full_width, int full_height, int x, int y) {
    const Filter& how = *reinterpret_cast<const Filter*>(context);
    const ImageView source =
        within_parent(MH_SOURCE(how.src_type), x, y, full_width - width - x, full_height - height - y);
    const ImageView result = MH_RESULT(how.dst_type);
    if (how.vertical.rows() == 0) {
        return serve(call, how.match, into(result), MH_FORMULA(filter2D), source, how.dst_type.depth, how.kernel,
                     how.anchor, Number{how.delta, 0}, how.border);
    }
    return serve(call, how.match, into(result), MH_FORMULA(sepFilter2D), source, how.dst_type.depth, how.kernel,
                 how.vertical, how.anchor, Number{how.delta, 0}, how.border);
}

int morphInit(Call call, cvhalFilter2D** context, int operation, int src_type, int dst_type, int, int, int kernel_type,
              const void* kernel, size_t kernel_step, int kernel_width, int kernel_height, int anchor_x, int anchor_y,
              int border, const double* border_value, int iterations, bool, bool) {
    const PixelType type = unpack(call, src_type);
    const bool is_usual = src_type == dst_type && kernel_type == DEPTH_8U && type.channels <= 4 && iterations >= 1;
    return prepare(call, context, only_if(is_usual), [&] {
        FilterKernel shape(Matrix{kernel, kernel_step, kernel_width, kernel_height, {DEPTH_8U, 1}});
        const auto is_set = [](double value) { return value != 0; };
        // OpenCV takes the largest double for the value that never wins only if all four are it.
        const auto defaults = std::count(border_value, border_value + 4, DBL_MAX);
        const Match match =
            only_if(std::any_of(shape.values().begin(), shape.values().end(), is_set) && defaults % 4 == 0);
        Filter made{match, type, type, std::move(shape), {}, {anchor_x, anchor_y}, border, 0, operation, iterations};
        std::copy_n(border_value, 4, made.outside);
        return made;
    });
}

int morph(Call call, cvhalFilter2D* context, const void* src, size_t src_step, void* dst, size_t dst_step, int width,
          int height, int full_width, int full_height, int x, int y, int dst_full_width, int dst_full_height, int,
          int) {
    const auto formula = [](const Image& source, int operation, const FilterKernel& shape, Anchor anchor,
                            int iterations, int border, auto... outside) {
        const struct { double val[4]; } values{{outside...}};
        return morphologyEx(source, operation, shape, anchor, iterations, border, values);
    };
    const Filter& how = *reinterpret_cast<const Filter*>(context);
    // In its later iterations OpenCV reads whatever lies around `dst`.
    const bool are_whole =
        std::max(full_width, dst_full_width) == width && std::max(full_height, dst_full_height) == height;
    return serve(call, only_if(how.iterations == 1 || are_whole), into(MH_RESULT(how.dst_type)), formula,
                 within_parent(MH_SOURCE(how.src_type), x, y, full_width - width - x, full_height - height - y),
                 how.operation, how.kernel, how.anchor, how.iterations, how.border, how.outside[0], how.outside[1],
                 how.outside[2], how.outside[3]);
}

int filterFree(Call, cvhalFilter2D* context) {
    delete reinterpret_cast<Filter*>(context);
    return kServed;
}

}  // namespace mh::hal
