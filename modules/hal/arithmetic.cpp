// The element-wise hooks of core. OpenCV counts each channel as a pixel in these.
#include "request.hpp"

namespace mh::hal {
namespace {

#define MH_BINARY                                                                                                     \
    Call call, const void *src1, size_t step1, const void *src2, size_t step2, void *dst, size_t dst_step, int width, \
        int height
#define MH_SERVE_BINARY(match, dst_depth, ...)                                \
    const ImageView a = view_of(src1, step1, width, height, {call.depth, 1}); \
    const ImageView b = view_of(src2, step2, width, height, {call.depth, 1}); \
    return serve(call, match, elementwise_into(MH_RESULT({dst_depth, 1})), __VA_ARGS__)

ImageView row_of(Call call, const void* data, int length) { return view_of(data, 0, length, 1, {call.depth, 1}); }

bool is_float(Call call) { return call.depth >= DEPTH_32F; }

double largest_element(Call call) { return call.depth <= DEPTH_8S ? 255 : 65535; }

// OpenCV rounds to an int before it saturates, and what is beyond an int then becomes the lowest value.
bool stays_within_int(Call call, double largest_result) {
    return is_float(call) || (call.depth != DEPTH_32S && std::abs(largest_result) < 0x1p30);
}

// Whether a product with a byte, and a sum of three of those, is exact in a float. Fusing them then changes nothing.
bool is_short_weight(double weight) { return std::abs(weight) <= 64 && weight * 256 == std::trunc(weight * 256); }

}  // namespace

int add(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(add), a, b); }
int sub(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(subtract), a, b); }
int min(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(min), a, b); }
int max(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(max), a, b); }
int bitwise_and(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(bitwise_and), a, b); }
int bitwise_or(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(bitwise_or), a, b); }
int bitwise_xor(MH_BINARY) { MH_SERVE_BINARY(Match::Exact, call.depth, MH_FORMULA(bitwise_xor), a, b); }
int cmp(MH_BINARY, int relation) { MH_SERVE_BINARY(Match::Exact, DEPTH_8U, MH_FORMULA(compare), a, b, relation); }

// Whether 32 bits wrap or saturate depends on OpenCV's version.
int absdiff(MH_BINARY) { MH_SERVE_BINARY(only_if(call.depth != DEPTH_32S), call.depth, MH_FORMULA(absdiff), a, b); }

int mul(MH_BINARY, double scale) {
    const double largest = largest_element(call) * largest_element(call) * scale;
    const bool fits = stays_within_int(call, largest) || (call.depth == DEPTH_16S && scale == 1);
    const Match match = only_if(fits, exact_if(scale == 1 || !is_float(call)));
    MH_SERVE_BINARY(match, call.depth, MH_FORMULA(multiply), a, b, Number{scale, 1});
}

int div(MH_BINARY, double scale) {
    const Match match = only_if(stays_within_int(call, largest_element(call) * scale));
    MH_SERVE_BINARY(match, call.depth, MH_FORMULA(divide), a, b, Number{scale, 1});
}

int addWeighted(MH_BINARY, const double* weights) {
    const double largest = (std::abs(weights[0]) + std::abs(weights[1])) * largest_element(call) + std::abs(weights[2]);
    const bool is_exact = call.depth <= DEPTH_8S && is_short_weight(weights[0]) && is_short_weight(weights[1]) &&
                          is_short_weight(weights[2] - std::trunc(weights[2])) && std::abs(weights[2]) <= 1024;
    MH_SERVE_BINARY(only_if(stays_within_int(call, largest), exact_if(is_exact)), call.depth, MH_FORMULA(addWeighted),
                    a, Number{weights[0]}, b, Number{weights[1]}, Number{weights[2], 0});
}

int recip(MH_MAPPING, double scale) {
    // As an image of ones, since a scalar would be divided in double precision.
    const auto formula = [](const Image& divisor, const Scalar& dividend) {
        const Pixel one = cast(divisor.element_type(), Pixel(1));
        return divide(per_pixel(divisor.size(), [&](const Expr&, const Expr&) { return one; }), divisor, dividend);
    };
    return serve(call, only_if(stays_within_int(call, scale)), elementwise_into(MH_RESULT({call.depth, 1})), formula,
                 MH_SOURCE({call.depth, 1}), Number{scale});
}

int bitwise_not(MH_MAPPING) {
    return serve(call, Match::Exact, elementwise_into(MH_RESULT({call.depth, 1})), MH_FORMULA(bitwise_not),
                 MH_SOURCE({call.depth, 1}));
}

int sqrt(Call call, const void* src, void* dst, int length) {
    return serve(call, Match::Exact, elementwise_into(row_of(call, dst, length)), MH_FORMULA(sqrt),
                 row_of(call, src, length));
}

int magnitude(Call call, const void* x, const void* y, void* dst, int length) {
    return serve(call, Match::Rounding, elementwise_into(row_of(call, dst, length)), MH_FORMULA(magnitude),
                 row_of(call, x, length), row_of(call, y, length));
}

int fastAtan(Call call, const void* y, const void* x, void* dst, int length, bool in_degrees) {
    return serve(call, Match::Rounding, elementwise_into(row_of(call, dst, length)), MH_FORMULA(phase),
                 row_of(call, x, length), row_of(call, y, length), in_degrees);
}

}  // namespace mh::hal
