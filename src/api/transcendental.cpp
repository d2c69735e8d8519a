// exp, log, pow, sin, cos, tanh and atan2, each as one formula for both widths, and erf.
#include <cmath>
#include <limits>

#include "api/math_polynomials.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kPi = 3.141592653589793;

struct Polynomial {
    template <size_t N>
    constexpr Polynomial(const double (&coefficients)[N]) : coefficients(coefficients), size(N) {}

    const double* coefficients;
    size_t size;
};

/// What differs between float32 and float64.
struct Format {
    int mantissa_bits, bias;
    /// Past these, exp is 0 or infinite.
    double exp_lowest, exp_highest;
    /// Sums of parts. The first part of ln 2 is short enough that its product with any exponent is exact.
    double ln2[2], pi[3];
    Polynomial exp, log, fine_log, sin, atan;
};

constexpr Format kFloat32 = {23,
                             127,
                             -105,
                             89,
                             {0x1.62e4p-1, 0x1.7f7d1cp-20},
                             {0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49},
                             api::kExp32,
                             api::kLog32,
                             api::kFineLog32,
                             api::kSin32,
                             api::kAtan32};
constexpr Format kFloat64 = {52,
                             1023,
                             -746,
                             710,
                             {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45},
                             {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109},
                             api::kExp64,
                             api::kLog64,
                             api::kFineLog64,
                             api::kSin64,
                             api::kAtan64};

/// A float whose arithmetic rounds exactly as written, or a plain number that takes the type of whatever it meets.
class Real {
public:
    Real(double number) : number_(number) {}
    explicit Real(graph::Expr node) : node_(std::move(node)) {}

    Type type() const { return node_->type; }
    const Format& format() const { return type().bits() == 32 ? kFloat32 : kFloat64; }
    Expr expr() const { return Expr(node_); }
    /// Its bits, as an unsigned integer.
    Expr bits() const { return reinterpret(UInt(type().bits()), expr()); }
    static Real from_bits(const Expr& bits) { return Real(reinterpret(Float(bits.type().bits()), bits).node()); }

    Real operator-() const { return node_ ? Real(graph::negated(node_)) : Real(-number_); }

    /// At least one operand is not a plain number.
    static Real apply(Op op, std::initializer_list<const Real*> operands) {
        graph::Node node;
        node.op = op;
        node.is_strict = true;
        for (const Real* operand : operands) {
            if (operand->node_) node.type = operand->type();
        }
        for (const Real* operand : operands) node.args.push_back(operand->as(node.type).node());
        if (op == Op::Eq || op == Op::Lt) node.type = Bool();
        return Real(graph::share(std::move(node)));
    }

    Expr as(Type type) const { return node_ ? expr() : make_const(type, number_); }

private:
    graph::Expr node_;
    double number_ = 0;
};

Real operator+(const Real& a, const Real& b) { return Real::apply(Op::Add, {&a, &b}); }
Real operator-(const Real& a, const Real& b) { return Real::apply(Op::Sub, {&a, &b}); }
Real operator*(const Real& a, const Real& b) { return Real::apply(Op::Mul, {&a, &b}); }
Real operator/(const Real& a, const Real& b) { return Real::apply(Op::Div, {&a, &b}); }
Expr operator<(const Real& a, const Real& b) { return Real::apply(Op::Lt, {&a, &b}).expr(); }
Expr operator==(const Real& a, const Real& b) { return Real::apply(Op::Eq, {&a, &b}).expr(); }
Real mul_add(const Real& a, const Real& b, const Real& c) { return Real::apply(Op::Fma, {&a, &b, &c}); }
Real magnitude(const Real& x) { return Real::apply(Op::Abs, {&x}); }
Real whole(Op rounding, const Real& x) { return Real::apply(rounding, {&x}); }
/// Both give `b` if either is NaN.
Real lesser(const Real& a, const Real& b) { return Real::apply(Op::Min, {&a, &b}); }
Real greater(const Real& a, const Real& b) { return Real::apply(Op::Max, {&a, &b}); }

Real choose(Type type, const Expr& condition, const Real& a, const Real& b) {
    return Real(select(condition, a.as(type), b.as(type)).node());
}

Expr sign_bit(const Expr& bits) { return bits & (uint64_t{1} << (bits.type().bits() - 1)); }
Real flip_sign(const Real& x, const Expr& top_bit) { return Real::from_bits(x.bits() ^ sign_bit(top_bit)); }

Real evaluate(const Polynomial& polynomial, const Real& x) {
    Real sum = polynomial.coefficients[polynomial.size - 1];
    for (size_t i = polynomial.size - 1; i-- > 0;) sum = mul_add(sum, x, polynomial.coefficients[i]);
    return sum;
}

/// x + x^3 P(x^2)
Real evaluate_odd(const Polynomial& polynomial, const Real& x) {
    const Real square = x * x;
    return mul_add(x * square, evaluate(polynomial, square), x);
}

Real argument(const Expr& x, const char* operation, SourceLocation where) {
    return Real(api::to_float(x, operation, where));
}

Expr result(const Expr& x, const Real& value) { return api::like_argument(x, value.expr()); }

/// x = n ln 2 + r, with r as near to 0 as can be.
struct Octaves {
    /// n + offset, in the low bits.
    Expr n;
    Real r;
};

Octaves split_octaves(const Real& x, int offset) {
    const Format& format = x.format();
    // Floats of this size are one apart, so adding it rounds to an integer and leaves that in the low bits.
    const double shifter = std::ldexp(1.5, format.mantissa_bits) + offset;
    const Real shifted = mul_add(x, 1.4426950408889634, shifter);
    const Real n = shifted - shifter;
    return {shifted.bits(), mul_add(n, -format.ln2[1], mul_add(n, -format.ln2[0], x))};
}

Real power_of_two(const Expr& biased_exponent, const Format& format) {
    return Real::from_bits(biased_exponent << format.mantissa_bits);
}

/// e^(x + *tail), where the tail is tiny.
Real exponential(const Real& x, const Real* tail) {
    const Format& format = x.format();
    const Octaves octaves = split_octaves(lesser(format.exp_highest, greater(format.exp_lowest, x)), 2 * format.bias);
    const Real r = tail ? octaves.r + *tail : octaves.r;
    const Real near_one = mul_add(mul_add(evaluate(format.exp, r), r, 1), r, 1);
    // 2^n is out of range at both ends, but its halves are not.
    const Expr half = octaves.n >> 1;
    return near_one * power_of_two(half, format) * power_of_two(octaves.n - half, format);
}

/// x = 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
struct Decomposed {
    Real exponent, f;
};

Decomposed decompose(const Real& x) {
    const Format& format = x.format();
    const int bits = format.mantissa_bits;
    const double unit = std::ldexp(1, bits);
    const Expr is_denormal = x < std::ldexp(1, 1 - format.bias);
    const Real normal = choose(x.type(), is_denormal, x * unit, x);
    const int64_t one = int64_t{format.bias} << bits;
    const int64_t root_half = graph::float_constant(x.type(), 0.7071067811865476)->value;
    const Expr moved = normal.bits() + (one - root_half);
    // The exponent's bits become the low bits of a float, since AVX2 cannot convert 64-bit integers.
    const Real exponent = Real::from_bits((moved >> bits) | graph::float_constant(x.type(), unit)->value) -
                          choose(x.type(), is_denormal, unit + format.bias + bits, unit + format.bias);
    return {exponent, Real::from_bits((moved & ((int64_t{1} << bits) - 1)) + root_half) - 1};
}

/// `ordinary` where x is positive and finite, and the logarithm of x where it is not.
Real with_special_logarithms(const Real& x, const Real& ordinary) {
    const Type type = x.type();
    return choose(type, 0 < x, choose(type, x < kInfinity, ordinary, x), choose(type, x == 0, -kInfinity, kNaN));
}

/// A number in twice the precision.
struct TwoPart {
    Real high, low;
};

/// Exact if |a| >= |b| or a is 0.
TwoPart exact_sum(const Real& a, const Real& b) {
    const Real high = a + b;
    return {high, (a - high) + b};
}

TwoPart exact_product(const Real& a, const Real& b) {
    const Real high = a * b;
    return {high, mul_add(a, b, -high)};
}

/// pow multiplies the error of its logarithm by up to the size of the exponent range, so it needs extra bits.
TwoPart fine_logarithm(const Real& x) {
    const Format& format = x.format();
    const auto [exponent, f] = decompose(x);
    const Real inverse = 1 / (f + 2);
    const Real s = f * inverse;
    const Real s_error = mul_add(-s, f, mul_add(s, -2, f)) * inverse;
    const TwoPart square = exact_product(s, s), cube = exact_product(s, square.high);
    const Real z = square.high;
    TwoPart sum = exact_sum(exponent * format.ln2[0], s + s);
    Real rest = mul_add(s_error, mul_add(z, 2, 2), mul_add(exponent, format.ln2[1], sum.low));
    Real cubic = 2.0 / 3;
    if (x.type().bits() == 64) {
        // The wider range of exponents makes even the rounding of 2/3 s^3 matter.
        const TwoPart term = exact_product(cube.high, cubic);
        sum = exact_sum(sum.high, term.high);
        rest = mul_add(mul_add(s, square.low, cube.low), cubic, rest + (sum.low + term.low));
        cubic = 0x1p-53 / 3;
    }
    return exact_sum(sum.high, mul_add(cube.high, mul_add(z, evaluate(format.fine_log, z), cubic), rest));
}

Real power(const Real& x, const Real& y) {
    const Type type = x.type();
    const Real base = magnitude(x);
    const TwoPart logarithm = fine_logarithm(base);
    const TwoPart product = exact_product(y, with_special_logarithms(base, logarithm.high));
    // The tail is large or NaN only where the product is out of range, and then its value does not matter.
    const Real tail = greater(lesser(mul_add(y, logarithm.low, product.low), 0x1p-10), -0x1p-10);
    const Real size = choose(type, y == 0 || base == 1, 1, exponential(product.high, &tail));
    const Expr is_odd = magnitude(mul_add(whole(Op::Trunc, y * 0.5), -2, y)) == 1;
    const Expr is_complex = !(whole(Op::Trunc, y) == y) && x < 0 && -kInfinity < x;
    return choose(type, is_complex, kNaN, flip_sign(size, select(is_odd, x.bits(), 0)));
}

Expr integer_power(const Expr& x, uint64_t exponent) {
    if (exponent <= 1) return exponent == 1 ? x : make_const(x.type(), 1);
    const Expr root = integer_power(x, exponent / 2);
    return exponent % 2 == 1 ? root * root * x : root * root;
}

/// sin(x - turns pi), negated if `count` is odd or the top bit of `sign` is set. x and `count` are not negative.
Real reduced_sine(const Real& x, const Real& turns, const Real& count, const Expr& sign) {
    const Format& format = x.format();
    Real r = x;
    for (const double part : format.pi) r = mul_add(turns, -part, r);
    // For a large x the count may be one off, which mirroring about pi / 2 repairs.
    const Real size = magnitude(r);
    const Real angle = greater(0, lesser(size, kPi - size));
    const Expr parity = (count + std::ldexp(1, format.mantissa_bits)).bits() << (x.type().bits() - 1);
    return flip_sign(lesser(1, evaluate_odd(format.sin, angle)), parity ^ r.bits() ^ sign);
}

}  // namespace

Expr exp(const Expr& x, SourceLocation where) { return result(x, exponential(argument(x, "exp", where), nullptr)); }

Expr log(const Expr& x, SourceLocation where) {
    const Real value = argument(x, "log", where);
    const Format& format = value.format();
    const auto [exponent, f] = decompose(value);
    const Real s = f / (f + 2), z = s * s;
    // 2 s = f - s f, so the exact f carries most of the result and the rounded s only a correction.
    const Real correction = mul_add(-s, mul_add(-z, evaluate(format.log, z), f), exponent * format.ln2[1]);
    return result(x, with_special_logarithms(value, mul_add(exponent, format.ln2[0], f + correction)));
}

Expr pow(const Expr& x, const Expr& y, SourceLocation where) {
    const Real base = argument(x, "pow", where);
    const graph::Expr& exponent = api::node_of(y, "pow", where);
    if (exponent->op == Op::Const && exponent->type.is_int()) {
        const auto count = static_cast<uint64_t>(exponent->value);
        return exponent->value < 0 ? 1 / integer_power(x, -count) : integer_power(x, count);
    }
    return result(x, power(base, Real(api::convert(base.type(), exponent))));
}

Expr sin(const Expr& x, SourceLocation where) {
    const Real value = argument(x, "sin", where), size = magnitude(value);
    const Real count = whole(Op::Round, size * (1 / kPi));
    return result(x, reduced_sine(size, count, count, value.bits()));
}

Expr cos(const Expr& x, SourceLocation where) {
    const Real size = magnitude(argument(x, "cos", where));
    const Real count = whole(Op::Floor, size * (1 / kPi));
    return result(x, reduced_sine(size, count + 0.5, count, make_const(UInt(size.type().bits()), -1)));
}

Expr tanh(const Expr& x, SourceLocation where) {
    const Real value = argument(x, "tanh", where);
    const Format& format = value.format();
    // tanh |x| = e / (e + 2) with e = e^2|x| - 1, which is formed without cancelling. Past 20 that rounds to 1.
    const auto [n, r] = split_octaves(2 * lesser(20, magnitude(value)), format.bias);
    const Real scale = power_of_two(n, format);
    const Real e = mul_add(mul_add(r * r, evaluate(format.exp, r), r), scale, scale - 1);
    return result(x, flip_sign(e / (e + 2), value.bits()));
}

Expr atan2(const Expr& y, const Expr& x, SourceLocation where) {
    const Real up = argument(y, "atan2", where);
    const Type type = up.type();
    const Real right(api::convert(type, api::node_of(x, "atan2", where)));
    const Real rise = magnitude(up), run = magnitude(right);
    const Expr is_steep = run < rise;
    const Real quotient = choose(type, is_steep, run, rise) / choose(type, is_steep, rise, run);
    // Two zeros and two infinities have angles, though their quotient is NaN.
    const Real slope = choose(type, rise == run, choose(type, rise == 0, 0, 1), quotient);
    const Real eighth = evaluate_odd(up.format().atan, slope);
    const Real quarter = choose(type, is_steep, kPi / 2 - eighth, eighth);
    return result(y, flip_sign(choose(type, sign_bit(right.bits()) == 0, quarter, kPi - quarter), up.bits()));
}

Expr erf(const Expr& x, SourceLocation where) {
    const Real value = argument(x, "erf", where);
    if (x.type() != Float(32))
        fail(where, "erf needs a float32, but ", api::describe(x.node()), ". Use cast<float>().");
    // Past 4 the result rounds to 1.
    const Real size = lesser(4, magnitude(value));
    const Real near = mul_add(size, evaluate(api::kErfNear32, size * size), size);
    const Real far = 1 - exponential(evaluate(api::kErfFar32, size - 1), nullptr);
    return flip_sign(choose(Float(32), size < 1, near, far), value.bits()).expr();
}

}  // namespace mh
