// Control flow as a pure expression: a branch becomes Selects, and a loop an Op::Loop.
#pragma once

#include <array>

#include "api/flow.hpp"

namespace mh::api {

class ValueFlow final : public Flow {
public:
    /// `path` is the condition under which the value is wanted.
    explicit ValueFlow(graph::Expr path);

    /// The value, given what the C++ code returned at its end.
    Pixel finish(const Pixel& last, SourceLocation where);

    void open(const BlockHead& head) override;
    void test(const graph::Expr& condition) override;
    void otherwise() override;
    void close() override;
    bool is_in_loop() const override { return innermost_loop() != nullptr; }
    void jump(Jump kind, const Pixel& value, SourceLocation where) override;
    graph::Expr path() const override;

private:
    /// One way of leaving early: whether it was taken, and if so the loop's Locals then, or the Pixel returned.
    struct Exit {
        graph::Expr taken = truth_value(false);
        std::vector<Pixel> values;
    };
    /// How some code ends. At most one exit is taken, and the Locals' own values count only if none is.
    struct Outcome {
        std::array<Exit, 3> exits;
        bool always_leaves = false;

        graph::Expr has_left() const;
    };
    struct Scope {
        BlockHead head;
        /// What must hold for its body to run.
        graph::Expr condition;
        /// The Locals from outside as they were before it, and what stands for them at the top of a loop's body.
        std::vector<graph::Expr> before, carried;
        Outcome outcome;
        /// An If's first arm, once that is traced.
        Outcome first_outcome;
        std::vector<graph::Expr> first_values;
        /// A loop's: a bool for "has not left", and a While's condition.
        graph::Expr running, test;
    };

    const Scope* innermost_loop() const;
    std::vector<graph::Expr> values(size_t count) const;
    void append(const Outcome& next);
    void close_branch(const Scope& scope);
    void close_loop(const Scope& scope);

    /// The first is the whole formula.
    std::vector<Scope> scopes_;
    /// Every MH_RETURN's operand, for their common type.
    std::vector<Pixel> returned_;
};

}  // namespace mh::api
