// What resizing, warping and matching share.
#pragma once

#include <vector>

#include "minihalide/control.hpp"

namespace mh::imgproc {

/// Refers to anything callable as `Pixel(Expr i)`, without owning it.
class Term {
public:
    template <typename F>
    Term(const F& term)
        : term_(&term),
          call_([](const void* erased, const Expr& i) -> Pixel { return (*static_cast<const F*>(erased))(i); }) {}

    Pixel operator()(const Expr& i) const { return call_(term_, i); }

private:
    const void* term_;
    Pixel (*call_)(const void*, const Expr&);
};

/// Inside per_pixel, term(0) + ... + term(count - 1) in that type, for a count that is known only at run time.
Pixel sum_over(Type type, const Expr& count, Term term);

/// The weights of the pixels at -1, 0, 1 and 2, for a place at `fraction`.
std::vector<Pixel> cubic_weights(const Pixel& fraction);

/// weights[0] * term(0) + weights[1] * term(1) + ..., rounded from left to right.
Pixel weighted_sum(const std::vector<Pixel>& weights, Term term);

/// The float type in which OpenCV interpolates an image.
inline Type real_type(const Image& image) { return Float(image.depth() == DEPTH_64F ? 64 : 32); }

/// As cv::Size::empty().
inline Pixel is_empty(const Size& size) { return Pixel(size.width) <= 0 || Pixel(size.height) <= 0; }

}  // namespace mh::imgproc
