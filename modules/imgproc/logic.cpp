#include "minihalide/imgproc/logic.hpp"

#include "operands.hpp"

namespace mh {
namespace {

using namespace imgproc;
using detail::Operator;

// In the order of CmpTypes.
constexpr Operator kRelations[] = {Operator::Equal, Operator::Greater,   Operator::GreaterEqual,
                                   Operator::Less,  Operator::LessEqual, Operator::NotEqual};
// The relation that holds with the sides exchanged.
constexpr int kMirrored[] = {CMP_EQ, CMP_LT, CMP_LE, CMP_GT, CMP_GE, CMP_NE};

Pixel as_mask(const Pixel& condition) { return select(condition, Pixel(uint8_t{255}), 0); }

// These two compare an integer with a whole bound of any size, but in the integer's own type: the rest is the same for
// every pixel.
Pixel at_least(const Pixel& value, const Pixel& bound) {
    const Pixel nearest = saturate_cast(value.type(), bound);
    return value >= nearest && nearest >= bound;
}

Pixel at_most(const Pixel& value, const Pixel& bound) {
    const Pixel nearest = saturate_cast(value.type(), bound);
    return value <= nearest && nearest <= bound;
}

Pixel compare_with_number(const Pixel& value, const Pixel& number, int cmpop, SourceLocation where) {
    const Type type = value.type();
    if (type.is_float()) return detail::combine(kRelations[cmpop], value, cast(type, number), where);
    const Pixel real = cast<double>(number), nearest = saturate_cast(type, real);
    switch (cmpop) {
        case CMP_GT: return at_least(value, floor(real) + 1);
        case CMP_GE: return at_least(value, ceil(real));
        case CMP_LT: return at_most(value, ceil(real) - 1);
        case CMP_LE: return at_most(value, floor(real));
        case CMP_EQ: return value == nearest && nearest == real;
        default: return value != nearest || nearest != real;
    }
}

Pixel reinterpreted(Type type, const Pixel& value) {
    return value.map([&](const Expr& channel) { return reinterpret(type, channel); });
}

Pixel bits_of(const Pixel& value) { return reinterpreted(UInt(value.type().bits()), value); }

Pixel from_bits(Type type, const Pixel& bits) { return reinterpreted(type, cast(UInt(type.bits()), bits)); }

Image bitwise(Operator op, const Operands& in, const Image& mask) {
    const Type type = type_of_depth(in.common_depth());
    const auto formula = [&](const Pixel& a, const Pixel& b) {
        return from_bits(
            type, detail::combine(op, bits_of(saturate_cast(type, a)), bits_of(saturate_cast(type, b)), in.call.where));
    };
    return in.combine(formula, mask);
}

}  // namespace

Image compare(const ImageOperand& src1, const ImageOperand& src2, int cmpop, SourceLocation where) {
    const Operands in({"compare", where}, src1, src2);
    in.call.check(cmpop >= CMP_EQ && cmpop <= CMP_NE, "cmpop", cmpop,
                  "CMP_EQ, CMP_GT, CMP_GE, CMP_LT, CMP_LE or CMP_NE");
    if (!src1.image.defined()) return compare(src2, src1, kMirrored[cmpop], where);
    in.common_depth();
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel a = src1.image(x, y), b = src2.at(x, y, 1);
        return as_mask(src2.image.defined() ? detail::combine(kRelations[cmpop], a, b, where)
                                            : compare_with_number(a, b, cmpop, where));
    };
    return per_pixel(in.image.size(), formula, where);
}

Image inRange(const Image& src, const ImageOperand& lowerb, const ImageOperand& upperb, SourceLocation where) {
    const Call call{"inRange", where};
    call.check_depth("src", src, kArithmeticDepths);
    if (lowerb.image.defined() != upperb.image.defined())
        call.fail("lowerb and upperb must be two images or two scalars.");
    if (lowerb.image.defined()) {
        check_alike(call, "lowerb", lowerb.image, src);
        check_alike(call, "upperb", upperb.image, src);
    }
    const Type type = src.element_type();
    const auto formula = [&](const Expr& x, const Expr& y) {
        const Pixel value = src(x, y), low = lowerb.at(x, y, src.channels()), high = upperb.at(x, y, src.channels());
        const Pixel inside = type.is_float() || lowerb.image.defined()
                                 ? value >= cast(type, low) && value <= cast(type, high)
                                 : at_least(value, round(low)) && at_most(value, round(high));
        Pixel all = inside[0];
        for (int c = 1; c < src.channels(); ++c) all = all && inside[c];
        return as_mask(all);
    };
    return per_pixel(src.size(), formula, where);
}

Image bitwise_and(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, SourceLocation where) {
    return bitwise(Operator::And, {{"bitwise_and", where}, src1, src2}, mask);
}

Image bitwise_or(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, SourceLocation where) {
    return bitwise(Operator::Or, {{"bitwise_or", where}, src1, src2}, mask);
}

Image bitwise_xor(const ImageOperand& src1, const ImageOperand& src2, const Image& mask, SourceLocation where) {
    return bitwise(Operator::Xor, {{"bitwise_xor", where}, src1, src2}, mask);
}

Image bitwise_not(const Image& src, const Image& mask, SourceLocation where) {
    const Call call{"bitwise_not", where};
    call.check_depth("src", src, kArithmeticDepths);
    const auto formula = [](const Pixel& value, const Pixel&) { return from_bits(value.type(), ~bits_of(value)); };
    return Operands(call, src, 0).combine(formula, mask);
}

}  // namespace mh
