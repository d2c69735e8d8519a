// Random expressions over whatever leaves a generator offers.
#pragma once

#include "random/choices.hpp"
#include "support/words.hpp"

namespace mh::test {

/// An expression, and how to print it.
struct Value {
    Expr expr;
    std::string text;

    Type type() const { return expr.type(); }
};

/// "u8", "f32" and so on, which is how a cast or a constant is printed.
std::string short_name(Type type);
std::string joined(const std::vector<Value>& values);
std::vector<Expr> exprs_of(const std::vector<Value>& values);
Value infix(const Value& a, const char* sign, Expr (*apply)(const Operand&, const Operand&), const Value& b);

/// Makes a run-time scalar that holds a word.
using MakeScalar = std::function<Expr(Type, int64_t)>;

Value int_constant(int value);
/// A constant, or with that chance a run-time scalar.
Value int_argument(Choices& choices, int value, int percent_scalar, const MakeScalar& make = scalar);
Type random_type(Choices& choices);

/// The leaves may have any type.
struct Leaves {
    /// One read of something.
    std::function<Value()> read;
    /// Several reads of one thing, side by side.
    std::function<std::vector<Value>()> taps;
    /// A variable, or null where there is none.
    std::function<Value()> coordinate;
    MakeScalar make_scalar = scalar;
    /// A read that is moved by an offset from 0 to `reach`. Where this is null there is no control flow.
    std::function<Value(const Value& offset, int reach)> read_beside = nullptr;
};

/// Every operation in it is total, and none looks at a NaN's bits, so all targets must agree exactly.
class ValueGenerator {
public:
    ValueGenerator(Choices& choices, Leaves leaves) : choices_(choices), leaves_(std::move(leaves)) {}

    /// An expression of that type, with operations nested no deeper than `depth`.
    Value make(Type type, int depth);
    /// A constant or a run-time scalar.
    Value uniform(Type type);
    /// A random one of the ways to change a value's type.
    Value converted(const Value& value, Type type);
    /// A random operation that takes `first` as an operand.
    Value combined(const Value& first, int depth);
    /// A bool, of the data or of the coordinates.
    Value condition(int depth);

private:
    Value applied(Type type, int depth, const Value* first);
    Value weighted_sum(Type type);
    Value weighted_bytes();
    Value blend();
    Value dyadic(int depth);
    Value rounded_dyadic();
    Value regrouped_bytes(int depth);
    Value selection(Type type, int depth);
    Value by_coordinate(Type type, int depth);

    Choices& choices_;
    Leaves leaves_;
    /// Results so far, which are used again to make diamonds.
    std::vector<Value> earlier_;
};

}  // namespace mh::test
