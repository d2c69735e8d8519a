#include "minihalide/imgproc/math.hpp"

#include <cfloat>
#include <cmath>

#include "elementwise.hpp"
#include "minihalide/imgproc/arithmetic.hpp"
#include "operands.hpp"

namespace mh {
namespace {

using namespace imgproc;

constexpr double kRadiansPerDegree = 3.14159265358979323846 / 180;

void check_float(const Call& call, const char* argument, const Image& image) {
    call.check_depth(argument, image, {DEPTH_32F, DEPTH_64F});
}

// The narrowest float type that holds the image's values.
Type real_type(const Image& image) { return Float(image.depth() == DEPTH_32S || image.depth() == DEPTH_64F ? 64 : 32); }

Pixel constant_like(const Pixel& value, double number) { return cast(value.type(), Pixel(number)); }

Pixel whole_power(Pixel base, int power) {
    Pixel product = base.map([](const Expr& channel) { return make_one(channel.type()); });
    for (; power > 0; power /= 2) {
        if (power % 2 == 1) product *= base;
        base *= base;
    }
    return product;
}

Pixel real_power(const Pixel& base, double power, bool is_for_integer) {
    if (power == 0.5) return sqrt(base);
    if (power == -0.5) return 1 / sqrt(base);
    if (power != std::trunc(power) || std::abs(power) > INT32_MAX) return pow(base, constant_like(base, power));
    const Pixel product = whole_power(base, static_cast<int>(std::abs(power)));
    if (power >= 0) return product;
    // OpenCV rounds one half away from zero here, and the larger numerator changes no other result.
    return (is_for_integer ? 1.25F : 1.0F) / product;
}

Operands vectors(const Call& call, const Image& x, const Image& y) {
    check_float(call, "x", x);
    check_alike(call, "y", y, x);
    return {call, x, y};
}

Image length(const Operands& in) {
    return in.combine([](const Pixel& x, const Pixel& y) { return sqrt(fma(x, x, y * y)); });
}

// OpenCV's polynomial for the first octant, mirrored into the others.
Pixel degrees_of(const Pixel& x, const Pixel& y) {
    const auto coefficient = [](float radians) { return radians * static_cast<float>(1 / kRadiansPerDegree); };
    const Pixel across = abs(x), up = abs(y);
    const Pixel slope = min(across, up) / (max(across, up) + static_cast<float>(DBL_EPSILON)), square = slope * slope;
    Pixel sum = coefficient(-0.04432655554792128F);
    for (const float next : {0.1555786518463281F, -0.3258083974640975F, 0.9997878412794807F}) {
        sum = fma(sum, square, coefficient(next));
    }
    Pixel angle = sum * slope;
    angle = select(across >= up, angle, 90 - angle);
    angle = select(x < 0, 180 - angle, angle);
    return select(y < 0, 360 - angle, angle);
}

Image direction(const Operands& in, bool in_degrees) {
    return in.combine([&](const Pixel& x, const Pixel& y) {
        const Pixel degrees = degrees_of(cast<float>(x), cast<float>(y));
        return cast(x.type(), in_degrees ? degrees : degrees * static_cast<float>(kRadiansPerDegree));
    });
}

}  // namespace

Image sqrt(const Image& src, SourceLocation where) {
    check_float({"sqrt", where}, "src", src);
    return map_pixels(src, where, [](const Pixel& value) { return sqrt(value); });
}

Image exp(const Image& src, SourceLocation where) {
    check_float({"exp", where}, "src", src);
    return map_pixels(src, where, [](const Pixel& value) { return exp(value); });
}

Image log(const Image& src, SourceLocation where) {
    check_float({"log", where}, "src", src);
    return map_pixels(src, where, [](const Pixel& value) { return log(value); });
}

Image pow(const Image& src, double power, SourceLocation where) {
    Call{"pow", where}.check_depth("src", src, kArithmeticDepths);
    if (power == 2) return multiply(src, src, 1, -1, where);
    return map_pixels(src, where, [&](const Pixel& value) {
        return saturate_cast(src.depth(), real_power(cast(real_type(src), value), power, !value.type().is_float()));
    });
}

Image magnitude(const Image& x, const Image& y, SourceLocation where) {
    return length(vectors({"magnitude", where}, x, y));
}

Image phase(const Image& x, const Image& y, bool angleInDegrees, SourceLocation where) {
    return direction(vectors({"phase", where}, x, y), angleInDegrees);
}

std::tuple<Image, Image> cartToPolar(const Image& x, const Image& y, bool angleInDegrees, SourceLocation where) {
    const Operands in = vectors({"cartToPolar", where}, x, y);
    return {length(in), direction(in, angleInDegrees)};
}

std::tuple<Image, Image> polarToCart(const Image& magnitude, const Image& angle, bool angleInDegrees,
                                     SourceLocation where) {
    const Call call{"polarToCart", where};
    check_float(call, "angle", angle);
    if (magnitude.defined()) check_alike(call, "magnitude", magnitude, angle);
    const auto component = [&](bool is_x) {
        const auto formula = [&](const Expr& x, const Expr& y) {
            const Pixel given = angle(x, y);
            const Pixel radians = angleInDegrees ? given * constant_like(given, kRadiansPerDegree) : given;
            const Pixel unit = is_x ? cos(radians) : sin(radians);
            return magnitude.defined() ? magnitude(x, y) * unit : unit;
        };
        return per_pixel(angle.size(), formula, where);
    };
    return {component(true), component(false)};
}

Image transform(const Image& src, const std::vector<Pixel>& m, SourceLocation where) {
    const Call call{"transform", where};
    call.check_depth("src", src, kArithmeticDepths);
    if (m.empty()) call.fail("m must have a row for each channel of the result, but has none.");
    const int channels = src.channels(), columns = m[0].channels();
    call.check(columns == channels || columns == channels + 1, "the width of m", columns,
               "the channel count of src, or one more");
    for (const Pixel& row : m)
        call.check(row.channels() == columns, "the width of a row of m", row.channels(), "that of the first");
    return map_pixels(src, where, [&](const Pixel& pixel) {
        const Pixel value = cast(real_type(src), pixel);
        // A column at a time, so that all channels of the result share one formula.
        const auto column = [&](int c) {
            std::vector<Pixel> weights;
            weights.reserve(m.size());
            for (const Pixel& row : m) weights.push_back(cast(value.type(), row[c]));
            return Pixel(weights);
        };
        Pixel sum = columns > channels ? fma(value[0], column(0), column(channels)) : value[0] * column(0);
        for (int c = 1; c < channels; ++c) sum = fma(value[c], column(c), sum);
        return saturate_cast(src.depth(), sum);
    });
}

}  // namespace mh
