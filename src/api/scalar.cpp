#include "minihalide/scalar.hpp"

#include <cmath>

#include "graph/build.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

std::optional<double> as_number(const Expr& value) {
    const auto integer = graph::as_integer(value.node());
    if (!integer) return graph::as_float(value.node());
    return value.type().is_uint() ? static_cast<double>(static_cast<uint64_t>(*integer))
                                  : static_cast<double>(*integer);
}

// OpenCV's arguments are doubles, but `image + 10.0` should not cost a conversion of every pixel.
Pixel as_int_if_whole(const Expr& value) {
    const auto number = as_number(value);
    if (!number || std::abs(*number) > INT32_MAX || *number != std::trunc(*number)) return value;
    return *number == 0 && std::signbit(*number) ? value : Expr(static_cast<int>(*number));
}

}  // namespace

Scalar::Scalar(const Pixel& value, bool is_padded) : value_(value), is_padded_(is_padded) {}

Scalar Scalar::from_four(double first, double second, double third, double fourth) {
    return {Pixel{first, second, third, fourth}, true};
}

Pixel Scalar::for_channels(int channels, SourceLocation where) const {
    const int given = value_.channels();
    if (!is_padded_ && given != 1 && given != channels) {
        fail(where, "a scalar of ", given, " channels cannot apply to an image of ", channels,
             ". Give one value, or one per channel.");
    }
    std::vector<Pixel> values;
    for (int c = 0; c < (given == 1 ? 1 : channels); ++c) {
        values.push_back(c < given ? as_int_if_whole(value_[{c, where}]) : Pixel(0));
    }
    return Pixel(values, where);
}

bool Scalar::is(double number) const {
    for (int c = 0; c < value_.channels(); ++c) {
        if (as_number(value_[c]) != number) return false;
    }
    return !is_padded_ || number == 0;
}

}  // namespace mh
