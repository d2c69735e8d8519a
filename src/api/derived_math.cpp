// The functions of floats that are short formulas over those in transcendental.cpp.
#include <limits>

#include "api/types.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// Past this, one is lost beside the number even in float64, and its square still fits in float32.
constexpr float kHuge = 0x1p60F;

Expr apply(Expr (*formula)(const Expr&), const Expr& x, const char* operation, SourceLocation where) {
    return api::like_argument(x, formula(Expr(api::to_float(x, operation, where))));
}

Expr with_sign_of(const Expr& x, const Expr& magnitude) {
    const Type word = UInt(x.type().bits());
    const Expr sign = reinterpret(word, x) & (uint64_t{1} << (word.bits() - 1));
    return reinterpret(x.type(), reinterpret(word, magnitude) | sign);
}

/// log(1 + x). The quotient undoes the rounding of the sum.
Expr log_one_plus(const Expr& x) {
    const Expr sum = 1 + x;
    return select(sum == 1, x, log(sum) * select(x > kHuge, 1, x / (sum - 1)));
}

/// log(1 + ordinary), which for a huge x is log(2 x).
Expr area(const Expr& x, const Expr& ordinary) {
    const Expr is_huge = x > kHuge;
    return log_one_plus(select(is_huge, x, ordinary)) + select(is_huge, make_const(x.type(), 0.6931471805599453), 0);
}

/// (e^|x| + sign e^-|x|) / 2, which is still finite a little past where e^|x| is.
Expr half_exponentials(const Expr& x, float sign) {
    const Expr root = exp(abs(x) * 0.5F);
    return (root * 0.5F) * root + (sign * 0.5F) / (root * root);
}

Expr other_leg(const Expr& x) { return sqrt((1 - x) * (1 + x)); }

Expr tangent(const Expr& x) { return sin(x) / cos(x); }
Expr arc_sine(const Expr& x) { return atan2(x, other_leg(x)); }
Expr arc_cosine(const Expr& x) { return atan2(other_leg(x), x); }
Expr hyperbolic_cosine(const Expr& x) { return half_exponentials(x, 1); }

Expr hyperbolic_sine(const Expr& x) {
    // Near zero the exponentials cancel.
    const Expr t = tanh(x * 0.5F);
    return select(abs(x) < 1, 2 * t / (1 - t * t), with_sign_of(x, half_exponentials(x, -1)));
}

Expr area_sine(const Expr& x) {
    const Expr size = abs(x);
    return with_sign_of(x, area(size, size + size * size / (1 + sqrt(1 + size * size))));
}

Expr area_cosine(const Expr& x) {
    const Expr excess = x - 1;
    return select(x < 1, make_const(x.type(), std::numeric_limits<double>::quiet_NaN()),
                  area(x, excess + sqrt(excess * (excess + 2))));
}

Expr area_tangent(const Expr& x) { return with_sign_of(x, log_one_plus(2 * abs(x) / (1 - abs(x))) * 0.5F); }

const Expr& single(const Expr& x, const char* operation, SourceLocation where) {
    if (api::node_of(x, operation, where)->type == Float(32)) return x;
    fail(where, operation, " needs a float32, but ", api::describe(x.node()), ". Use cast<float>().");
}

}  // namespace

Expr tan(const Expr& x, SourceLocation where) { return apply(tangent, x, "tan", where); }
Expr asin(const Expr& x, SourceLocation where) { return apply(arc_sine, x, "asin", where); }
Expr acos(const Expr& x, SourceLocation where) { return apply(arc_cosine, x, "acos", where); }
Expr atan(const Expr& x, SourceLocation where) { return atan2(x, 1, where); }
Expr sinh(const Expr& x, SourceLocation where) { return apply(hyperbolic_sine, x, "sinh", where); }
Expr cosh(const Expr& x, SourceLocation where) { return apply(hyperbolic_cosine, x, "cosh", where); }
Expr asinh(const Expr& x, SourceLocation where) { return apply(area_sine, x, "asinh", where); }
Expr acosh(const Expr& x, SourceLocation where) { return apply(area_cosine, x, "acosh", where); }
Expr atanh(const Expr& x, SourceLocation where) { return apply(area_tangent, x, "atanh", where); }

Expr hypot(const Expr& x, const Expr& y, SourceLocation where) {
    const Operand a(x, where), b(y, where);
    return sqrt(a * a + b * b);
}

Expr fract(const Expr& x, SourceLocation where) { return x - trunc(x, where); }

Expr fast_sin(const Expr& x, SourceLocation where) { return sin(single(x, "fast_sin", where)); }
Expr fast_cos(const Expr& x, SourceLocation where) { return cos(single(x, "fast_cos", where)); }
Expr fast_exp(const Expr& x, SourceLocation where) { return exp(single(x, "fast_exp", where)); }
Expr fast_log(const Expr& x, SourceLocation where) { return log(single(x, "fast_log", where)); }
Expr fast_inverse(const Expr& x, SourceLocation where) { return 1 / single(x, "fast_inverse", where); }
Expr fast_inverse_sqrt(const Expr& x, SourceLocation where) { return 1 / sqrt(single(x, "fast_inverse_sqrt", where)); }

Expr fast_pow(const Expr& x, const Expr& y, SourceLocation where) {
    if (api::is_signed_constant(api::node_of(y, "fast_pow", where))) return pow(x, y, where);
    const Expr base = cast<float>(x, where);
    return select(base == 0, 0, exp(log(base) * cast<float>(y)));
}

}  // namespace mh
