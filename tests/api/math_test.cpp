// The bounds here are the ones that docs/language.md states. The reference is libm in long double.
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "api/helpers.hpp"

namespace mh::test {
namespace {

using Wide = long double;

struct Function {
    const char* name;
    Expr (*formula)(const Expr&, const Expr&);
    Wide (*exact)(Wide, Wide);
};

#define UNARY(name)                                                                                          \
    {                                                                                                        \
#name, [](const Expr& x, const Expr&) { return name(x); }, [](Wide x, Wide) { return std::name(x); } \
    }
#define BINARY(name)                                                                                                   \
    {                                                                                                                  \
#name, [](const Expr& x, const Expr& y) { return name(x, y); }, [](Wide x, Wide y) { return std::name(x, y); } \
    }

const Function kSqrt = UNARY(sqrt), kExp = UNARY(exp), kLog = UNARY(log), kSin = UNARY(sin), kCos = UNARY(cos),
               kTanh = UNARY(tanh), kPow = BINARY(pow), kAtan2 = BINARY(atan2);

int sample_count() {
    const char* count = std::getenv("MH_MATH_SAMPLES");
    return count ? std::stoi(count) : 2000;
}

template <typename T>
class Math : public testing::Test {
protected:
    using Limits = std::numeric_limits<T>;
    static constexpr bool kIsFloat = sizeof(T) == 4;

    Wide uniform(Wide low, Wide high) { return std::uniform_real_distribution<Wide>(low, high)(random_); }
    Wide either_sign(Wide x) { return random_() % 2 == 0 ? x : -x; }
    /// Every exponent is as likely as every other, those of denormals too.
    Wide any_size(int highest_exponent = Limits::max_exponent) {
        return std::exp2(uniform(Limits::min_exponent - Limits::digits, highest_exponent));
    }

    void add(Wide x, Wide y = 0) {
        xs_.push_back(static_cast<T>(x));
        ys_.push_back(static_cast<T>(y));
    }

    std::vector<T> evaluate(const Function& function) const {
        const Var i;
        Func f;
        f(i) = function.formula(buffer_of(xs_)(i), buffer_of(ys_)(i));
        return row_of<T>(f.vectorize(i, 16), 0, static_cast<int>(xs_.size()));
    }

    /// NaN must meet NaN, and a zero must have the right sign. Infinity counts as the float after the greatest.
    static Wide ulps(T found, Wide exact) {
        if (std::isnan(exact) || std::isnan(found)) return std::isnan(exact) == std::isnan(found) ? 0 : HUGE_VALL;
        if (std::signbit(exact) != std::signbit(found)) return HUGE_VALL;
        const Wide limit = std::ldexp(Wide{1}, Limits::max_exponent);
        const Wide size = std::fmin(std::fabs(exact), limit);
        const int exponent = std::ilogb(std::fmin(std::fmax(size, Wide{Limits::min()}), Wide{Limits::max()}));
        return std::ldexp(std::fabs(std::fmin(std::fabs(Wide{found}), limit) - size), Limits::digits - 1 - exponent);
    }

    void expect_within(const Function& function, double bound) const {
        const std::vector<T> found = evaluate(function);
        Wide worst = -1;
        size_t at = 0;
        for (size_t i = 0; i < found.size(); ++i) {
            const Wide error = ulps(found[i], function.exact(xs_[i], ys_[i]));
            if (error > worst) std::tie(worst, at) = std::pair(error, i);
        }
        RecordProperty(std::string(function.name) + "_ulps", std::to_string(worst));
        EXPECT_LE(worst, bound) << function.name << "(" << xs_[at] << ", " << ys_[at] << ") gives " << found[at];
    }

    static std::vector<T> special_values() {
        std::vector<T> values = {Limits::quiet_NaN()};
        for (const T size : {T(0), Limits::denorm_min(), Limits::min(), T(0.5), T(1), T(2), T(2.5), T(3), T(1e10),
                             Limits::max(), Limits::infinity()}) {
            values.insert(values.end(), {size, -size});
        }
        return values;
    }

    void add_special_values() {
        for (const T x : special_values()) add(x);
    }

    void add_special_pairs() {
        for (const T x : special_values()) {
            for (const T y : special_values()) add(x, y);
        }
    }

private:
    std::mt19937_64 random_{1};
    std::vector<T> xs_, ys_;
};

using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Math, Floats);

TYPED_TEST(Math, DerivedFunctions) {
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->uniform(-2, 2));
        this->add(this->either_sign(this->any_size(20)));
    }
    const Function tangent = UNARY(tan);
    this->expect_within(tangent, 5);
    this->add_special_values();
    const Function functions[] = {UNARY(asin), UNARY(acos),  UNARY(atan),  UNARY(sinh),
                                  UNARY(cosh), UNARY(asinh), UNARY(acosh), UNARY(atanh)};
    for (const Function& function : functions) this->expect_within(function, 6);
    const Function error_function = UNARY(erf);
    if (this->kIsFloat) this->expect_within(error_function, 2);
}

TEST(MathShorthands, GiveTheirFormulas) {
    const Expr x = opaque(2.25F);
    EXPECT_EQ(value_of<float>(hypot(x, 3)), 3.75F);
    EXPECT_EQ(value_of<float>(fract(-x)), -0.25F);
    EXPECT_FLOAT_EQ(value_of<float>(fast_inverse(x) + fast_inverse_sqrt(x)), 1 / 2.25F + 1 / 1.5F);
    EXPECT_FLOAT_EQ(value_of<float>(fast_pow(x, 0.5F)), 1.5F);
    EXPECT_FLOAT_EQ(value_of<float>(fast_exp(fast_log(x))), 2.25F);
    EXPECT_FLOAT_EQ(value_of<float>(fast_sin(x) / fast_cos(x)), std::tan(2.25F));
    EXPECT_ERROR_HERE("needs a float32", fast_exp(Expr(1.0)));
    EXPECT_ERROR_HERE("needs a float32", erf(1));
}

TYPED_TEST(Math, Sqrt) {
    this->add_special_values();
    for (int i = 0; i < sample_count(); ++i) this->add(this->any_size());
    this->expect_within(kSqrt, 0.5);
}

TYPED_TEST(Math, Exp) {
    this->add_special_values();
    const Wide reach = this->kIsFloat ? 110 : 750;
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->uniform(-reach, reach));
        this->add(this->either_sign(this->any_size()));
    }
    this->expect_within(kExp, 1);
}

TYPED_TEST(Math, Log) {
    this->add_special_values();
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->any_size());
        this->add(this->uniform(0.25, 4));
        this->add(1 + this->either_sign(std::exp2(this->uniform(-53, -1))));
    }
    this->expect_within(kLog, 1);
}

TYPED_TEST(Math, Pow) {
    this->add_special_pairs();
    const Wide reach = this->kIsFloat ? 150 : 1075;
    for (int i = 0; i < sample_count(); ++i) {
        const Wide base = i % 2 == 0 ? this->any_size() : this->uniform(0.5, 2);
        this->add(base, this->uniform(-reach, reach) / std::log2(base));
        this->add(this->uniform(0, 255), this->uniform(-3, 3));
        this->add(this->uniform(-4, 0), std::round(this->uniform(-40, 40)));
    }
    this->expect_within(kPow, this->kIsFloat ? 2.5 : 2);
}

TYPED_TEST(Math, SinAndCos) {
    const int reach = this->kIsFloat ? 22 : 48;
    for (const TypeParam x : this->special_values()) {
        if (!std::isfinite(x) || std::fabs(x) < 1e6) this->add(x);
    }
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->uniform(-7, 7));
        this->add(this->either_sign(this->any_size(reach)));
        this->add(std::exp2(this->uniform(0, reach)));
        this->add(std::round(std::exp2(this->uniform(0, reach - 1))) * std::acos(Wide{0}));
    }
    this->expect_within(kSin, 2);
    this->expect_within(kCos, 2);
}

TYPED_TEST(Math, SinAndCosOfHugeAnglesStayInRange) {
    for (int i = 0; i < sample_count(); ++i) this->add(std::exp2(this->uniform(20, this->kIsFloat ? 127 : 1023)));
    for (const Function& function : {kSin, kCos}) {
        EXPECT_THAT(this->evaluate(function), testing::Each(testing::AllOf(testing::Ge(-1), testing::Le(1))));
    }
}

TYPED_TEST(Math, Tanh) {
    this->add_special_values();
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->uniform(-1, 1));
        this->add(this->uniform(-22, 22));
        this->add(this->either_sign(this->any_size()));
    }
    this->expect_within(kTanh, 3);
}

TYPED_TEST(Math, Atan2) {
    this->add_special_pairs();
    for (int i = 0; i < sample_count(); ++i) {
        this->add(this->uniform(-9, 9), this->uniform(-9, 9));
        this->add(this->either_sign(this->any_size()), this->either_sign(this->any_size()));
    }
    this->expect_within(kAtan2, 2);
}

TEST(Pow, AConstantIntegerExponentKeepsTheType) {
    EXPECT_EQ(value_of<uint8_t>(pow(opaque<uint8_t>(3), 5)), 243);
    EXPECT_EQ(value_of<int>(pow(opaque(3), 0)), 1);
    EXPECT_EQ(value_of<double>(pow(opaque(-2.0), -3)), -0.125);
    EXPECT_EQ(value_of<float>(pow(opaque(2), opaque(10))), 1024);
}

}  // namespace
}  // namespace mh::test
