// The hooks that treat a region as a whole image.
#include "request.hpp"

namespace mh::hal {

int medianBlur(MH_MAPPING, int depth, int channels, int ksize) {
    // What OpenCV refuses stays refused.
    const bool is_accepted = ksize <= 5 || channels == 1 || channels == 3 || channels == 4;
    return serve(call, if_faster(ksize <= 13, only_if(is_accepted)), into(MH_RESULT({depth, channels})),
                 MH_FORMULA(medianBlur), MH_SOURCE({depth, channels}), ksize);
}

int threshold(MH_MAPPING, int depth, int channels, double level, double high, int type) {
    const auto elements = [&](const void* data, size_t step) {
        return view_of(data, step, width * channels, height, {depth, 1});
    };
    return serve(call, only_if(type <= THRESH_TOZERO_INV && int64_t{width} * channels <= INT32_MAX),
                 elementwise_into(elements(dst, dst_step)), MH_FORMULA(threshold), elements(src, src_step),
                 Number{level}, Number{high}, type);
}

// A mean that rounds otherwise would change a pixel from 0 to `high`, so only the exact ones are served.
int adaptiveThreshold(MH_MAPPING, double high, int method, int type, int side, double offset) {
    return serve(call,
                 only_if(method == ADAPTIVE_THRESH_MEAN_C && side <= 15 && std::abs(offset) < 0x1p30 && high < 0x1p30),
                 into(MH_RESULT({DEPTH_8U, 1})), MH_FORMULA(adaptiveThreshold), MH_SOURCE({DEPTH_8U, 1}), Number{high},
                 method, type, side, Number{offset});
}

int canny(MH_MAPPING, int channels, double low, double high, int ksize, bool is_l2) {
    // OpenCV has already divided the thresholds for its widest window.
    const double factor = ksize == 7 ? 16 : 1;
    // It follows edges on all its threads, and we on one.
    return serve(call, if_faster(call.host->thread_count() == 1, Match::Exact), into(MH_RESULT({DEPTH_8U, 1})),
                 MH_FORMULA(Canny), MH_SOURCE({DEPTH_8U, channels}), Number{low * factor}, Number{high * factor}, ksize,
                 is_l2);
}

int equalize_hist(MH_MAPPING) {
    return serve(call, Match::Exact, into(MH_RESULT({DEPTH_8U, 1})), MH_FORMULA(equalizeHist),
                 MH_SOURCE({DEPTH_8U, 1}));
}

int resize(Call call, int type, const void* src, size_t src_step, int src_width, int src_height, void* dst,
           size_t dst_step, int dst_width, int dst_height, double factor_x, double factor_y, int interpolation) {
    const PixelType pixel = unpack(call, type);
    const auto is_whole_ratio = [](double factor) {
        return std::abs(1 / factor - std::round(1 / factor)) < DBL_EPSILON;
    };
    const bool weighs_overlaps = interpolation == INTER_AREA && factor_x <= 1 && factor_y <= 1 &&
                                 !(is_whole_ratio(factor_x) && is_whole_ratio(factor_y));
    const bool is_exact =
        interpolation == INTER_NEAREST || (pixel.depth < DEPTH_32S && interpolation != INTER_CUBIC && !weighs_overlaps);
    // OpenCV copies an image whose size stays before it comes here, unless it is called from within.
    const bool is_known = (pixel.depth != DEPTH_8S || interpolation == INTER_NEAREST) &&
                          (interpolation <= INTER_AREA || interpolation == INTER_LINEAR_EXACT) &&
                          (src_width != dst_width || src_height != dst_height);
    const bool is_faster = int64_t{dst_width} * dst_height >= least_winning_area(call.hook) && dst_width >= 64 &&
                           (machine == Machine::Avx512 || pixel.channels == 3);
    const bool follows_size = factor_x == static_cast<double>(dst_width) / src_width &&
                              factor_y == static_cast<double>(dst_height) / src_height;
    const auto formula = [](const Image& source, const Expr& width, const Expr& height, const auto&... rest) {
        return mh::resize(source, {width, height}, rest...);
    };
    return serve(call, if_faster(is_faster, only_if(is_known, exact_if(is_exact))),
                 into(view_of(dst, dst_step, dst_width, dst_height, pixel)), formula,
                 view_of(src, src_step, src_width, src_height, pixel), Whole{follows_size ? dst_width : 0},
                 Whole{follows_size ? dst_height : 0}, Number{follows_size ? 0 : factor_x, 0},
                 Number{follows_size ? 0 : factor_y, 0}, interpolation);
}

int pyrdown(Call call, const void* src, size_t src_step, int src_width, int src_height, void* dst, size_t dst_step,
            int dst_width, int dst_height, int depth, int channels, int border) {
    const auto formula = [](const Image& source, int rule) { return pyrDown(source, {0, 0}, rule); };
    const bool halves = dst_width == (src_width + 1) / 2 && dst_height == (src_height + 1) / 2;
    // Some versions of OpenCV refuse BORDER_ISOLATED here.
    return serve(call, only_if(halves && (border & BORDER_ISOLATED) == 0, exact_if(depth < DEPTH_32F)),
                 into(view_of(dst, dst_step, dst_width, dst_height, {depth, channels})), formula,
                 view_of(src, src_step, src_width, src_height, {depth, channels}), border);
}

int integral(Call call, int depth, int sum_depth, int squares_depth, const void* src, size_t src_step, void* sum,
             size_t sum_step, void* squares, size_t squares_step, void* tilted, size_t, int width, int height,
             int channels) {
    const auto formula = [](const Image& source, int first, int second) -> std::vector<Image> {
        if (second < 0) return {mh::integral(source, first)};
        const auto [sums, sums_of_squares] = integral2(source, first, second);
        return {sums, sums_of_squares};
    };
    const ImageView results[] = {view_of(sum, sum_step, width + 1, height + 1, {sum_depth, channels}),
                                 view_of(squares, squares_step, width + 1, height + 1, {squares_depth, channels})};
    const bool is_exact = depth == DEPTH_8U && sum_depth != DEPTH_32F && (!squares || squares_depth != DEPTH_32F);
    return serve(call, only_if(!tilted, exact_if(is_exact)), {{results, squares ? 2 : 1}}, formula,
                 MH_SOURCE({depth, channels}), sum_depth, squares ? squares_depth : -1);
}

int minMaxIdx(Call call, const void* src, size_t src_step, int width, int height, int depth, double* least,
              double* greatest, int* least_index, int* greatest_index, const void* mask) {
    const auto formula = [](const Image& source) -> std::vector<Image> {
        const auto [low, high, low_place, high_place] = minMaxLoc(source);
        return {low, high, low_place, high_place};
    };
    double values[2] = {};
    int places[2][2] = {};
    const ImageView results[] = {
        view_of(&values[0], 0, 1, 1, {DEPTH_64F, 1}), view_of(&values[1], 0, 1, 1, {DEPTH_64F, 1}),
        view_of(places[0], 0, 1, 1, {DEPTH_32S, 2}), view_of(places[1], 0, 1, 1, {DEPTH_32S, 2})};
    // Only asking for a place tells that there is one channel; and in a lone row, a place may have room for one number.
    const bool is_plain = (least_index || greatest_index) && height > 1 && !mask && depth < DEPTH_32S;
    const int status = serve(call, only_if(is_plain), {{results, 4}}, formula, MH_SOURCE({depth, 1}));
    if (status != kServed) return status;
    if (least) *least = values[0];
    if (greatest) *greatest = values[1];
    if (least_index) std::reverse_copy(places[0], places[0] + 2, least_index);
    if (greatest_index) std::reverse_copy(places[1], places[1] + 2, greatest_index);
    return kServed;
}

}  // namespace mh::hal
