#include "checks.hpp"
#include "minihalide/control.hpp"
#include "minihalide/imgproc/statistics.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Each row's running sum is added to the row above, which is OpenCV's order and so gives its roundings.
Image summed_area(const Image& src, int depth, bool of_squares, SourceLocation where) {
    const Type type = type_of_depth(depth);
    // Where sums of doubles are exact anyway, an integer is quicker to carry from pixel to pixel.
    const Type carried = src.element_type().is_float() || depth != DEPTH_64F ? type : Int(64);
    Image table = Image::uninitialized({src.cols() + 1, src.rows() + 1}, depth, src.channels(), where);
    MH_FOR (y, 0, src.rows()) {
        MH_IF (y == 0) {
            MH_FOR (x, 0, table.cols()) table(x, 0) = 0;
        }
        table(0, y + 1) = 0;
        std::vector<DynamicLocal> totals(src.channels(), DynamicLocal(carried, 0));
        MH_FOR (x, 0, src.cols()) {
            const Pixel value = cast(carried, src(x, y));
            for (int c = 0; c < src.channels(); ++c) totals[c] += of_squares ? value[c] * value[c] : value[c];
            table(x + 1, y + 1) = table(x + 1, y) + cast(type, Pixel(std::vector<Pixel>(totals.begin(), totals.end())));
        }
    }
    return table;
}

// A place's triangle is that of the place above and to the left, and two diagonals that rise to the right.
Image tilted_sums(const Image& src, int depth, SourceLocation where) {
    const Image diagonals = Image::zeros(src.size(), depth, src.channels(), where).border(BORDER_CONSTANT);
    Image table = Image::zeros({src.cols() + 1, src.rows() + 1}, depth, src.channels(), where);
    MH_FOR (y, 0, src.rows()) {
        table(0, y + 1) = table(1, y);
        MH_FOR (x, 0, src.cols()) {
            diagonals(x, y) = cast(table.element_type(), src(x, y)) + diagonals(x + 1, y - 1);
            table(x + 1, y + 1) = table(x, y) + diagonals(x, y) + diagonals(x, y - 1);
        }
    }
    return table;
}

int depth_of_sums(const Call& call, const Image& src, int sdepth) {
    call.check_depth("src", src, kFilterDepths);
    if (sdepth <= 0) return src.depth() == DEPTH_8U ? DEPTH_32S : DEPTH_64F;
    switch (src.depth()) {
        case DEPTH_8U: call.check_depth("sdepth", sdepth, {DEPTH_32S, DEPTH_32F, DEPTH_64F}); break;
        case DEPTH_32F: call.check_depth("sdepth", sdepth, {DEPTH_32F, DEPTH_64F}); break;
        default: call.check_depth("sdepth", sdepth, {DEPTH_64F});
    }
    return sdepth;
}

std::tuple<Image, Image> sums_and_squares(const Call& call, const Image& src, int sdepth, int sqdepth) {
    const int sums = depth_of_sums(call, src, sdepth), squares = sqdepth <= 0 ? DEPTH_64F : sqdepth;
    call.check(squares >= sums && squares <= DEPTH_64F, "sqdepth", sqdepth, "a depth from that of the sums to CV_64F");
    return {summed_area(src, sums, false, call.where), summed_area(src, squares, true, call.where)};
}

}  // namespace

Image integral(const Image& src, int sdepth, SourceLocation where) {
    return summed_area(src, depth_of_sums({"integral", where}, src, sdepth), false, where);
}

std::tuple<Image, Image> integral2(const Image& src, int sdepth, int sqdepth, SourceLocation where) {
    return sums_and_squares({"integral2", where}, src, sdepth, sqdepth);
}

std::tuple<Image, Image, Image> integral3(const Image& src, int sdepth, int sqdepth, SourceLocation where) {
    const auto [sums, squares] = sums_and_squares({"integral3", where}, src, sdepth, sqdepth);
    return {sums, squares, tilted_sums(src, sums.depth(), where)};
}

}  // namespace mh
