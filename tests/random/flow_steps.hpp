// Random statements: Locals, branches and loops, through the public macros and as plain C++.
#pragma once

#include "random/flow_formulas.hpp"

namespace mh::test {

enum class Exit : uint8_t { None, Break, Continue, Return };

struct Step {
    /// Whole lines.
    std::string text;
    std::function<void(Tracing&)> trace;
    std::function<Exit(Running&)> run;
};

/// The steps in order. What they declare ends with them.
Step block_of(std::vector<Step> steps);
/// A loop that declares the next variable as its counter.
Step counted_loop(size_t place, const Formula& begin, const Formula& end, const Step& body, bool is_parallel = false);

/// Statements and then a value, as in per_pixel or traced().
struct FlowValue {
    std::string text;
    std::function<Pixel(Tracing&)> trace;
    /// Gives the word of each channel.
    std::function<Words(Running&)> run;
};

/// Every loop that it makes ends after a few steps.
class StepGenerator {
public:
    /// The more `repetitions` are taken up already, the fewer loops it makes.
    StepGenerator(Choices& choices, std::function<Formula()> read, MakeScalar make_scalar, int repetitions)
        : formulas(choices, variables, std::move(read), std::move(make_scalar)),
          choices_(choices),
          repetitions_(repetitions) {}

    FlowValue value(Type type, int channels);
    /// Adds statements, with blocks nested no deeper than `depth`. Their variables stay in scope.
    void add_steps(std::vector<Step>& steps, int depth);
    /// The same as the body of a loop.
    std::vector<Step> loop_steps(int depth, bool may_break);
    Step declaration();

    std::vector<FlowVariable> variables;
    FormulaGenerator formulas;
    /// Makes a store, in a procedure.
    std::function<Step()> store;

private:
    Step step(int depth);
    Step declare(const Formula& initial, FlowVariable::Use use);
    Step declare_array();
    Step assignment();
    Step branch(int depth);
    Step jump();
    Step loop_body(int depth, int trips, std::vector<Step> first);
    Step for_loop(int depth);
    Step while_loop(int depth);
    int random_trips();
    std::vector<Formula> result();

    Choices& choices_;
    Type result_type_;
    /// Zero where nothing may be returned.
    int result_channels_ = 0;
    bool may_break_ = false, may_continue_ = false;
    /// How often the statement in hand may run.
    int repetitions_;
};

/// An expression with control flow in it, over a generator's leaves.
Value random_flow(Choices& choices, const Leaves& leaves, Type type);

}  // namespace mh::test
