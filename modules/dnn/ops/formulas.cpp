#include "formulas.hpp"

#include "minihalide/fixed_point.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"

namespace mh::dnn {
namespace {

Expr like(const Expr& x, double number) { return make_const(x.type(), number); }

Expr with_sign_of(const Expr& x, const Expr& magnitude) {
    const Type word = UInt(x.type().bits());
    const Expr sign = reinterpret(word, x) & (uint64_t{1} << (word.bits() - 1));
    return reinterpret(x.type(), reinterpret(word, abs(magnitude)) | sign);
}

/// The highest power comes first.
Expr polynomial(const Expr& x, std::initializer_list<float> coefficients) {
    Expr sum;
    for (const float coefficient : coefficients) sum = sum.defined() ? fma(sum, x, coefficient) : Expr(coefficient);
    return sum;
}

}  // namespace

// The next two follow every convolution of some networks, so they give up the last bits for a shorter formula. Their
// coefficients minimise the greatest relative error.

Expr times_sigmoid(const Expr& factor, const Expr& x) {
    if (x.type() != Float(32)) return factor / (1 + exp(-x));
    // e^-x = 2^n 2^f. Adding the shifter leaves n's biased exponent in the low bits, and at the two limits that is the
    // exponent of infinity and of 0.
    constexpr float kFactor = -1.442695F, kShifter = 0x1.8p23F + 127;
    const Expr limited = min(88.0F, max(-88.7F, x));
    const Expr shifted = fma(limited, kFactor, kShifter), f = fma(limited, kFactor, kShifter - shifted);
    const Expr fraction = polynomial(f, {0.0013264739F, 0.009671517F, 0.055507336F, 0.24022242F, 0.693147F, 1});
    return factor / fma(fraction, reinterpret<float>(reinterpret<uint32_t>(shifted) << 23), 1.0F);
}

Expr error_function(const Expr& x) {
    // At the limits the quotient is just past 1.
    const Expr limited = min(4.2F, max(-4.2F, cast<float>(x))), z = limited * limited;
    const Expr above = polynomial(z, {0.00023000364F, 0.0035402048F, 0.051369395F, 0.18866004F, 1.1283791F});
    const Expr below =
        polynomial(z, {-1.1346887e-07F, 2.324142e-05F, 0.0010452064F, 0.014342208F, 0.11237213F, 0.5005281F, 1});
    return cast(x.type(), min(1.0F, max(-1.0F, limited * above / below)));
}

Expr gelu(const Expr& x) {
    const Expr half = x * 0.5F;
    return fma(half, error_function(x * like(x, 0.7071067811865476)), half);
}

Expr gelu_by_tanh(const Expr& x) {
    // (1 + tanh u) / 2 is the sigmoid of 2 u, and this is 2 sqrt(2 / pi).
    constexpr double kScale = 1.5957691216057308;
    return times_sigmoid(x, x * fma(x * x, like(x, 0.044715 * kScale), like(x, kScale)));
}

Expr log_one_plus(const Expr& x) {
    // The quotient undoes the rounding of the sum.
    const Expr sum = 1 + x;
    return select(sum == 1, x, log(sum) * select(sum == x, 1, x / (sum - 1)));
}

Expr exp_minus_one(const Expr& x) {
    const Expr t = tanh(x * 0.5F);
    return select(abs(x) < 1, 2 * t / (1 - t), exp(x) - 1);
}

Expr softplus(const Expr& x) { return max(0, x) + log_one_plus(exp(-abs(x))); }

Expr mish(const Expr& x) {
    // tanh(log(1 + e)) is n / (n + 2), which rounds to 1 long before n overflows.
    const Expr e = exp(min(20, x)), n = e * (e + 2);
    return x * (n / (n + 2));
}

Expr truncated_remainder(const Expr& a, const Expr& b) {
    if (!a.type().is_float()) return mod_round_to_zero(a, b);
    const Expr divisor = cast<double>(abs(b));
    Expr rest = cast<double>(abs(a));
    // Each step is exact, and takes 52 bits off the quotient. One that was rounded up leaves a negative rest.
    for (int step = 0; step < 2; ++step) rest = fma(-trunc(rest / divisor), divisor, rest);
    rest = cast(a.type(), select(rest < 0, rest + divisor, rest));
    return select(abs(a) < abs(b), a, with_sign_of(a, rest));
}

Expr floored_remainder(const Expr& a, const Expr& b) {
    if (a.type().is_uint()) return a % b;
    const Expr rest = truncated_remainder(a, b);
    const Expr result = select(rest != 0 && (rest < 0) != (b < 0), rest + b, rest);
    return a.type().is_float() ? with_sign_of(b, result) : result;
}

Expr power(const Expr& base, const Expr& exponent) {
    if (base.type().is_float()) {
        const Type wide = exponent.type() == Float(64) ? Float(64) : base.type();
        return cast(base.type(), pow(cast(wide, base), cast(wide, exponent)));
    }
    // A result that should be whole may be a rounding error below that.
    const Expr real = pow(cast<double>(base), cast<double>(exponent)), whole = round(real);
    return saturating_cast(base.type(), select(abs(real - whole) < abs(real) * Expr(1e-15), whole, real));
}

Expr shifted(const Expr& x, const Expr& count, bool is_left) {
    const int bits = x.type().bits();
    const Expr steps = cast(UInt(bits), count);
    if (!is_left && x.type().is_int()) return x >> min(steps, bits - 1);
    return select(steps < bits, is_left ? x << steps : x >> steps, make_zero(x.type()));
}

}  // namespace mh::dnn
