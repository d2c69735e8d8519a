#include "minihalide/imgproc/convert.hpp"

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh {

using namespace imgproc;

Image convertScaleAbs(const Image& src, const Scalar& alpha, const Scalar& beta, SourceLocation where) {
    Call{"convertScaleAbs", where}.check_depth("src", src, kArithmeticDepths);
    const bool stays_integer = !src.element_type().is_float() && alpha.is(1) && beta.is(0);
    return map_pixels(src, where, [&](const Pixel& value) {
        if (stays_integer) return saturate_cast<uint8_t>(absd(value, 0));
        return saturate_cast<uint8_t>(abs(scale_and_offset(cast<float>(value), alpha, beta, where)));
    });
}

}  // namespace mh
