// HSV and HLS.
#include <cfloat>

#include "color.hpp"

namespace mh::imgproc {
namespace {

Pixel highest(const Pixel& bgr) { return max(bgr[0], bgr[1], bgr[2]); }
Pixel lowest(const Pixel& bgr) { return min(bgr[0], bgr[1], bgr[2]); }

// One of three values, by whether red, green or blue is the brightest. Ties go to the earlier.
Pixel by_brightest(const Pixel& bgr, const Pixel& red, const Pixel& green, const Pixel& blue) {
    return select(highest(bgr) == bgr[2], red, select(highest(bgr) == bgr[1], green, blue));
}

// The signed distance from the brightest primary, where the spread of the channels is a sixth of a turn.
Pixel hue_offset(const Pixel& bgr) {
    return by_brightest(bgr, bgr[1], bgr[0], bgr[2]) - by_brightest(bgr, bgr[0], bgr[2], bgr[1]);
}

Pixel hue_in_degrees(const Pixel& bgr, const Pixel& spread) {
    const Pixel hue = fma(hue_offset(bgr), 60.F / spread, by_brightest(bgr, 0.F, 120.F, 240.F));
    return select(hue < 0.F, hue + 360.F, hue);
}

// The rounded quotient, for which OpenCV has tables. For these numbers float32 always rounds to the same side.
Pixel reciprocal(int numerator, const Pixel& divisor) {
    return cast<int>(round(static_cast<float>(numerator) / cast<float>(divisor)));
}

Pixel byte_hsv(const Pixel& bgr, int turn) {
    const Pixel value = highest(bgr), spread = cast<uint8_t>(value - lowest(bgr));
    // A zero divisor meets a zero factor.
    const Pixel saturation = rounding_shift(spread * reciprocal(255 << 12, max(value, 1)), 12);
    const Pixel sixths = hue_offset(bgr) + by_brightest(bgr, 0, 2, 4) * spread;
    const Pixel scale =
        turn % 6 == 0 ? reciprocal(turn / 6 << 12, max(spread, 1)) : reciprocal(turn << 12, 6 * max(spread, 1));
    // A negative hue wraps to a large one, which a turn brings back.
    const Pixel hue = cast<uint16_t>(rounding_shift(sixths * scale, 12));
    return {cast<uint8_t>(min(hue, cast<uint16_t>(hue + turn))), cast<uint8_t>(saturation), value};
}

// Blue, green and red, of which the brightest is `high` and the darkest is `spread` less.
Pixel colour_of_hue(const Pixel& hue, bool full_range, const Pixel& high, const Pixel& spread) {
    const float turn = hue.type().is_float() ? 360 : full_range ? 255 : 180;
    const Pixel unwrapped = hue * (6 / turn);
    const Pixel sixths = hue.type().is_float() ? unwrapped - 6.F * floor(unwrapped * (1.F / 6))
                                               : select(unwrapped < 6.F, unwrapped, unwrapped - 6.F);
    const Pixel darkness{abs(sixths - 4.F) - 1.F, abs(sixths - 2.F) - 1.F, 2.F - abs(sixths - 3.F)};
    return fma(clamp(darkness, 0.F, 1.F), -spread, high);
}

Pixel fraction(const Pixel& value) { return value.type().is_float() ? value : value * (1.F / 255); }

}  // namespace

Image to_hsv(const Conversion& conversion, bool full_range) {
    return conversion.encode(kByteOrFloat, [&](const Pixel& bgr) {
        if (!bgr.type().is_float()) return byte_hsv(bgr, full_range ? 256 : 180);
        const Pixel value = highest(bgr), spread = value - lowest(bgr);
        return Pixel{hue_in_degrees(bgr, spread + FLT_EPSILON), spread / (abs(value) + FLT_EPSILON), value};
    });
}

Image from_hsv(const Conversion& conversion, bool full_range) {
    return conversion.decode(kByteOrFloat, [&](const Pixel& hsv) {
        const Pixel value = cast<float>(hsv[2]);
        return colour_of_hue(hsv[0], full_range, value, value * fraction(hsv[1]));
    });
}

Image to_hls(const Conversion& conversion, bool full_range) {
    return conversion.encode(kByteOrFloat, [&](const Pixel& source) {
        const Pixel bgr = fraction(source), sum = highest(bgr) + lowest(bgr), spread = highest(bgr) - lowest(bgr);
        const Pixel has_hue = spread > FLT_EPSILON;
        Pixel hls{select(has_hue, hue_in_degrees(bgr, spread), 0.F), sum * 0.5F,
                  select(has_hue, spread / select(sum < 1.F, sum, 2.F - sum), 0.F)};
        if (source.type().is_float()) return hls;
        return hls * Pixel{(full_range ? 256.F : 180.F) / 360, 255.F, 255.F};
    });
}

Image from_hls(const Conversion& conversion, bool full_range) {
    return conversion.decode(kByteOrFloat, [&](const Pixel& hls) {
        const Pixel lightness = cast<float>(hls[1]), white = hls.type().is_float() ? 1.F : 255.F;
        const Pixel reach = min(lightness, white - lightness) * fraction(hls[2]);
        return colour_of_hue(hls[0], full_range, lightness + reach, reach + reach);
    });
}

}  // namespace mh::imgproc
