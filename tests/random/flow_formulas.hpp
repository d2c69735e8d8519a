// Random formulas over variables that change. Each can be traced, and can also be run as plain C++, which checks the
// tracing as well as the compiler.
#pragma once

#include "minihalide/control.hpp"
#include "random/values.hpp"

namespace mh::test {

/// The pixels of an Image in plain memory, the channel slowest.
struct Grid {
    Type type;
    int width = 0, height = 0, channels = 1;
    int border = BORDER_DEFAULT;
    Words words;

    /// Under the border rule; a constant border is zero.
    int64_t read(int64_t x, int64_t y, int channel) const;
    /// Dropped outside.
    void store(int64_t x, int64_t y, int channel, int64_t word);
};

/// What is in scope while a program is traced.
struct Tracing {
    /// One of these is set.
    struct Variable {
        Expr fixed;
        std::unique_ptr<DynamicLocal> local;
        std::unique_ptr<DynamicLocalArray> array;
    };
    std::vector<Variable> variables;
    std::vector<Image> images;
};

/// The same while it is run.
struct Running {
    std::vector<Words> variables;
    std::vector<Grid> images;
    Words returned;
};

struct Formula {
    Type type;
    std::string text;
    std::function<Expr(const Tracing&)> trace;
    std::function<int64_t(const Running&)> run;
};

/// The same while a program is generated.
struct FlowVariable {
    enum Use : uint8_t { Free, ReadOnly, Accumulated };

    Type type;
    Use use = Free;
    /// Zero unless it is an array.
    int size = 0;
    /// For one that is accumulated: "add", "min" or "max".
    const char* operation = nullptr;
};

Formula number(Type type, int64_t word);
/// What is the same throughout a program. One without a word cannot be run.
Formula given(const Value& value, int64_t word = 0);
Formula variable_at(size_t place, Type type);
/// The row of operations() with that name, at the type of the first operand.
Formula apply(const char* name, const std::vector<Formula>& operands);
/// Integers wrap, floats saturate, and any value but zero is true.
Formula convert(const Formula& formula, Type type);

class FormulaGenerator {
public:
    /// `read` gives a read of any type.
    FormulaGenerator(Choices& choices, const std::vector<FlowVariable>& variables, std::function<Formula()> read,
                     MakeScalar make_scalar)
        : choices_(choices), variables_(variables), read_(std::move(read)), make_scalar_(std::move(make_scalar)) {}

    /// With operations nested no deeper than `depth`.
    Formula make(Type type, int depth);
    Formula condition();
    /// An int32 from 0 to count - 1.
    Formula below(int count);
    /// A constant or a run-time scalar.
    Formula uniform(Type type, int value);
    /// An int32 that is often near `centre`, and at times anywhere.
    Formula near(const Formula& centre);
    /// A place in an array, or now and then outside it.
    Formula index(int size);
    /// A random operation that takes `first` as an operand, and keeps its type.
    Formula combined(const Formula& first);

private:
    Formula variable(Type preferred);
    Formula read();
    Formula operation(Type type, int depth, const Formula* first);

    Choices& choices_;
    const std::vector<FlowVariable>& variables_;
    std::function<Formula()> read_;
    MakeScalar make_scalar_;
    /// How many reads and indices the formula in hand is inside of.
    int nesting_ = 0;
};

}  // namespace mh::test
