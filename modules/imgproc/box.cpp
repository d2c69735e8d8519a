#include "minihalide/imgproc/box.hpp"

#include "elementwise.hpp"
#include "separable.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

// ((sum + addend) * factor) >> shift
struct Division {
    uint32_t addend, factor;
    int shift;

    uint32_t operator()(uint32_t sum) const { return (sum + addend) * factor >> shift; }
};

// OpenCV's mean of up to 256 bytes, with a 16-bit factor if one gives the same quotient for every sum.
Division byte_mean(uint32_t area) {
    Division wide{area / 2, (1U << 23) / area, 23};
    ++((1U << 23) % area * 2 < area ? wide.addend : wide.factor);
    for (int shift = 16; (1U << shift) / area < UINT16_MAX; ++shift) {
        for (const uint32_t addend : {area / 2, area / 2 + 1}) {
            for (const uint32_t excess : {0, 1}) {
                const Division narrow{addend, (1U << shift) / area + excess, shift};
                int sum = static_cast<int>(255 * area);
                while (sum >= 0 && narrow(sum) == wide(sum)) --sum;
                if (sum < 0) return narrow;
            }
        }
    }
    return wide;
}

Image box(const Call& call, const Image& src, int ddepth, WindowSize ksize, Anchor anchor, bool normalize,
          int border_type) {
    const std::initializer_list<int> depths = {DEPTH_8U, DEPTH_16U, DEPTH_16S, DEPTH_32S, DEPTH_32F, DEPTH_64F};
    call.check_depth("src", src, depths);
    const Type source = src.element_type();
    if (ddepth < 0) ddepth = src.depth();
    call.check_depth("ddepth", ddepth, source.is_float() ? kFilterDepths : depths);
    const Window window = checked_window(call, ksize, anchor);
    call.check_filter_border(border_type);

    const double area = static_cast<double>(ksize.width) * ksize.height;
    const Type real = Float(source.bits() == 64 || ddepth == DEPTH_64F ? 64 : 32);
    const Type type = source.is_float() ? real : integer_type_for(largest_sum(source, {area}, {1}));
    const Image sums = fold_windows(src, Fold::Sum, type, window, border_type, 0, call.where);
    return map_pixels(sums, call.where, [&](const Pixel& sum) {
        if (!normalize || area == 1) return saturate_cast(ddepth, sum);
        if (src.depth() == DEPTH_8U && ddepth == DEPTH_8U && area <= 256) {
            const Division mean = byte_mean(static_cast<uint32_t>(area));
            return saturate_cast<uint8_t>((cast<uint32_t>(sum) + mean.addend) * mean.factor >> mean.shift);
        }
        const Type quotient = type.bits() == 64 || ddepth == DEPTH_32S ? Float(64) : real;
        return saturate_cast(ddepth, cast(quotient, sum) * cast(quotient, Pixel(1 / area)));
    });
}

}  // namespace

Image boxFilter(const Image& src, int ddepth, WindowSize ksize, Anchor anchor, bool normalize, int borderType,
                SourceLocation where) {
    return box({"boxFilter", where}, src, ddepth, ksize, anchor, normalize, borderType);
}

Image blur(const Image& src, WindowSize ksize, Anchor anchor, int borderType, SourceLocation where) {
    return box({"blur", where}, src, -1, ksize, anchor, true, borderType);
}

}  // namespace mh
