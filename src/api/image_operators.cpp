#include "minihalide/image_operators.hpp"

#include "api/image_contents.hpp"
#include "api/trace.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using detail::Operator;

bool is_arithmetic(Operator op) {
    return op == Operator::Add || op == Operator::Subtract || op == Operator::Multiply || op == Operator::Divide;
}

bool is_bitwise(Operator op) { return op == Operator::And || op == Operator::Or || op == Operator::Xor; }

// The type in which an integer image meets a scalar or another image, so that no result that it can hold is spoiled.
Type integer_working_type(Operator op, Type image, Type other) {
    if (other.is_float() || op == Operator::Divide) return Float(image.bits() <= 16 && is_arithmetic(op) ? 32 : 64);
    if (op == Operator::Multiply) return image.bits() == 8 ? Int(32) : image.bits() == 16 ? Int(64) : Float(64);
    return image.bits() <= 16 ? Int(32) : Int(64);
}

// One side's value in the working type. An integer scalar is limited to where every result saturates anyway, which
// prevents overflow and keeps the lanes narrow.
Pixel converted(const ImageOperand& operand, const Pixel& value, Type image, Type working) {
    Pixel result = saturate_cast(working, value);
    if (operand.image.defined() || working.is_float()) return result;
    const Pixel limit = cast(working, Pixel(int64_t{2} << image.bits()));
    return clamp(result, -limit, limit);
}

Pixel combine_pixels(Operator op, const ImageOperand& first, const ImageOperand& second, const Image& image,
                     const Expr& x, const Expr& y, SourceLocation where) {
    const Type type = image.element_type();
    const Pixel left = first.at(x, y, image.channels()), right = second.at(x, y, image.channels());
    const Type other = (first.image.defined() ? right : left).type();
    const bool stays = type.is_float() || is_bitwise(op) || (other == type && !is_arithmetic(op));
    const Type working = stays ? type : integer_working_type(op, type, other);
    const Pixel a = stays ? saturate_cast(type, left) : converted(first, left, type, working);
    const Pixel b = stays ? saturate_cast(type, right) : converted(second, right, type, working);

    const Pixel result = detail::combine(op, a, b, where);
    if (is_bitwise(op)) return cast(type, result);
    if (!is_arithmetic(op)) return select(result, Pixel(uint8_t{255}), 0);
    return saturate_cast(image.depth(),
                         op == Operator::Divide && !type.is_float() ? select(b == 0, 0, result) : result);
}

void check_type(Operator op, const Image& image, SourceLocation where) {
    const Type type = image.element_type();
    const bool is_usual_integer = !type.is_float() && !type.is_bool() && type.bits() <= 32;
    if (is_bitwise(op) ? type.is_float() : !type.is_float() && !is_usual_integer) {
        fail(where, "this operator does not take images of depth ", depth_name(image.depth()),
             ". Convert them, or write the formula with per_pixel.");
    }
}

}  // namespace

ImageOperand::ImageOperand(Image value, SourceLocation place) : image(std::move(value)), where(place) {
    api::ImageContents::of(image, where);
}

Pixel ImageOperand::at(const Expr& x, const Expr& y, int channels) const {
    return image.defined() ? image(x, y, where) : scalar.for_channels(channels, where);
}

Image detail::combine_images(Operator op, const ImageOperand& a, const ImageOperand& b, SourceLocation where) {
    const api::ScopedLocation location(where);
    const Image& image = a.image.defined() ? a.image : b.image;
    check_type(op, image, where);
    if (a.image.defined() && b.image.defined()) require_same_shape(a.image, b.image, "this operator", where);
    return per_pixel(
        image.size(), [&](const Expr& x, const Expr& y) { return combine_pixels(op, a, b, image, x, y, where); },
        where);
}

Image operator-(const Image& image) {
    const SourceLocation where = api::ScopedLocation::current();
    return detail::combine_images(Operator::Multiply, {image, where}, {-1, where}, where);
}

Image operator~(const Image& image) {
    const SourceLocation where = api::ScopedLocation::current();
    check_type(Operator::Xor, image, where);
    return detail::combine_images(Operator::Xor, {image, where}, {make_const(image.element_type(), -1), where}, where);
}

}  // namespace mh
