#include <cfloat>

#include "checks.hpp"
#include "minihalide/imgproc/features.hpp"
#include "reduction.hpp"
#include "sampling.hpp"

namespace mh {
namespace {

using namespace imgproc;

// The products of so many pixels of four bytes can be summed in an int32.
constexpr int kWidestTemplate = 8192;

Pixel total_of(const Pixel& channels) {
    Pixel total = channels[0];
    for (int c = 1; c < channels.channels(); ++c) total += channels[c];
    return total;
}

bool is_normed(int method) { return method % 2 == 1; }

// The type that holds the sum of one row of products.
Type row_type(const Image& image) { return image.depth() == DEPTH_8U ? Int(32) : Float(64); }

// The sums of the pixels, or of the squares of all their channels, under a window at each of so many places.
Image window_sums(const Image& image, const Size& window, const Size& places, bool squared, SourceLocation where) {
    const auto column = [&](const Expr& x, const Expr& y) {
        return sum_over(Float(64), window.height, [&](const Expr& j) {
            const Pixel value = cast(row_type(image), image(x, y + j));
            return squared ? total_of(value * value) : value;
        });
    };
    const Image columns = per_pixel({image.cols(), places.height}, column, where).border(BORDER_REPLICATE);
    const auto sum = [&](const Expr& x, const Expr& y) {
        return sum_over(Float(64), window.width, [&](const Expr& i) { return columns(x + i, y); });
    };
    return per_pixel(places, sum, where);
}

// A quotient that rounding has carried just past 1 is 1, and one over next to nothing is the worst score.
Pixel normalised(const Pixel& score, const Pixel& norm, int method) {
    const Pixel fallback =
        select(abs(score) < norm * 1.125, select(score > 0, 1, -1), method == TM_SQDIFF_NORMED ? 1 : 0);
    return select(abs(score) < norm, score / norm, fallback);
}

// The sum of `term(i, j)` over a window. Its rows are summed in the terms' own type.
Pixel sum_over_window(Type type, const Size& window, PixelFormula term) {
    return sum_over(Float(64), window.height, [&](const Expr& j) {
        return sum_over(type, window.width, [&](const Expr& i) { return term(i, j); });
    });
}

// No sums are shared between places, since the weights move with the window.
Image masked_scores(const Image& src, const Image& pattern, const Image& mask, int method, const Size& places,
                    SourceLocation where) {
    const auto weight = [&](const Expr& i, const Expr& j) {
        return cast<float>(mask.depth() == DEPTH_8U ? mask(i, j) != 0 : mask(i, j));
    };
    const auto total = [&](PixelFormula term) { return sum_over_window(Float(32), pattern.size(), term); };
    const auto once = [&](PixelFormula term) {
        return per_pixel(
            {1, 1}, [&](const Expr&, const Expr&) { return total(term); }, where)(0, 0);
    };
    const Pixel all_weights = once(weight);
    const auto means = [&](const Image& image, const Size& size) {
        const auto mean = [&](const Expr& x, const Expr& y) {
            if (method < TM_CCOEFF) return Pixel(0.0F);
            const auto term = [&](const Expr& i, const Expr& j) { return weight(i, j) * image(x + i, y + j); };
            return cast<float>(total(term) / all_weights);
        };
        return per_pixel(size, mean, where);
    };
    const Image src_means = means(src, places), pattern_mean = means(pattern, {1, 1});
    const auto theirs = [&](const Expr& i, const Expr& j) {
        return weight(i, j) * (pattern(i, j) - pattern_mean(0, 0));
    };
    const Pixel their_energy =
        once([&](const Expr& i, const Expr& j) { return total_of(theirs(i, j) * theirs(i, j)); });
    const auto formula = [&](const Expr& x, const Expr& y) {
        const auto own = [&](const Expr& i, const Expr& j) {
            return weight(i, j) * (src(x + i, y + j) - src_means(x, y));
        };
        const Pixel score = total([&](const Expr& i, const Expr& j) {
            const Pixel a = own(i, j), b = theirs(i, j);
            return total_of(method <= TM_SQDIFF_NORMED ? (a - b) * (a - b) : a * b);
        });
        if (!is_normed(method)) return cast<float>(score);
        const Pixel energy = total([&](const Expr& i, const Expr& j) { return total_of(own(i, j) * own(i, j)); });
        return cast<float>(score / sqrt(energy * their_energy));
    };
    return per_pixel(places, formula, where);
}

}  // namespace

Image matchTemplate(const Image& image, const Image& templ, int method, const Image& mask, SourceLocation where) {
    const Call call{"matchTemplate", where};
    call.check_depth("image", image, {DEPTH_8U, DEPTH_32F});
    call.check_channels("image", image, {1, 2, 3, 4});
    call.check_depth("templ", templ, {image.depth()});
    call.check_channels("templ", templ, {image.channels()});
    call.check(method >= TM_SQDIFF && method <= TM_CCOEFF_NORMED, "method", method,
               "from TM_SQDIFF to TM_CCOEFF_NORMED");
    const Size window = templ.size(), places(image.cols() - window.width + 1, image.rows() - window.height + 1);
    require(places.width >= 1 && places.height >= 1 && window.width <= kWidestTemplate,
            {"matchTemplate: templ is ", window.width, "x", window.height, ", but must fit the image of ", image.cols(),
             "x", image.rows(), " and be at most ", kWidestTemplate, " wide."},
            where);

    const Image src = image.border(BORDER_REPLICATE), pattern = templ.border(BORDER_REPLICATE);
    if (mask.defined()) {
        call.check_depth("mask", mask, {DEPTH_8U, DEPTH_32F});
        if (mask.channels() != 1) call.check_channels("mask", mask, {templ.channels()});
        require_same_size(templ, mask, call.function, where);
        return masked_scores(src, pattern, clamped(mask), method, places, where);
    }
    const Image sums = window_sums(src, window, places, false, where);
    const Image squares = window_sums(src, window, places, true, where);
    const Pixel area = cast<double>(window.width) * window.height;
    const Pixel pattern_sum = window_sums(pattern, window, {1, 1}, false, where)(0, 0);
    const Pixel pattern_squares = window_sums(pattern, window, {1, 1}, true, where)(0, 0);
    const bool is_centred = method == TM_CCOEFF || method == TM_CCOEFF_NORMED;
    const auto energy = [&](const Pixel& of_squares, const Pixel& sum) {
        return is_centred ? max(of_squares - total_of(sum * sum) / area, 0) : of_squares;
    };
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Type type = row_type(image);
        Pixel score = sum_over_window(type, window, [&](const Expr& i, const Expr& j) {
            return total_of(cast(type, src(x + i, y + j)) * pattern(i, j));
        });
        const Pixel own_squares = squares(x, y);
        if (is_centred) score -= total_of(sums(x, y) * (pattern_sum / area));
        if (method <= TM_SQDIFF_NORMED) score = max(own_squares - 2 * score + pattern_squares, 0);
        if (!is_normed(method)) return cast<float>(score);

        const Pixel own = energy(own_squares, sums(x, y)), theirs = energy(pattern_squares, pattern_sum);
        const Pixel is_flat = own <= min(10 * FLT_EPSILON * own_squares, 0.5);
        score = normalised(score, select(is_flat, 0, sqrt(own * theirs)), method);
        return cast<float>(is_centred ? select(theirs < DBL_EPSILON * area, 1, score) : score);
    };
    return per_pixel(places, formula, where);
}

}  // namespace mh
