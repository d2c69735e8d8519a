// What control flow is traced into: the Locals in scope, and the blocks that are open.
#pragma once

#include "graph/function.hpp"
#include "minihalide/control.hpp"

namespace mh::api {

class ProcedureFlow;

/// A Local's state. Its Pixel always holds the value at the point being traced, so that reading it takes no hook.
struct Variable {
    /// Null once the Local is destroyed.
    Pixel* pixel;
    /// Null once its block has ended.
    Flow* flow;
    graph::Expr value;
    /// In a procedure: what is declared for it, and how many assignments have been traced.
    graph::Expr slot = nullptr;
    int assignments = 0;

    void set(graph::Expr new_value);
};

/// A statement, as its macro begins it. An If has a bool in `first`; a For has int32 bounds and a counter.
struct BlockHead {
    detail::Block::Kind kind;
    graph::Expr first, second, counter;
    SourceLocation where;

    bool is_loop() const { return kind != detail::Block::If; }
};

/// Traces for the thread that makes it, until it is destroyed.
class Flow {
public:
    enum Jump : uint8_t { Continue, Break, Return };

    Flow();
    virtual ~Flow();
    Flow(const Flow&) = delete;
    Flow& operator=(const Flow&) = delete;

    /// The innermost on this thread, or null.
    static Flow* current();
    Flow* outer() const { return outer_; }
    virtual ProcedureFlow* as_procedure() { return nullptr; }

    virtual void declare(const std::shared_ptr<Variable>& variable) { variables_.push_back(variable); }
    virtual void assign(Variable& variable, const graph::Expr& value) { variable.set(value); }
    virtual void open(const BlockHead& head) = 0;
    /// Gives the open While its condition.
    virtual void test(const graph::Expr& condition) = 0;
    /// Goes on to the second arm of the open If.
    virtual void otherwise() = 0;
    virtual void close() = 0;
    virtual bool is_in_loop() const = 0;
    /// `value` is a Return's.
    virtual void jump(Jump kind, const Pixel& value, SourceLocation where) = 0;
    /// The condition under which the point being traced is reached.
    virtual graph::Expr path() const = 0;

    /// Notes that a block was left half way, after which `check` throws.
    void abandon(SourceLocation where) { abandoned_ = abandoned_.file ? abandoned_ : where; }
    void check() const;

protected:
    /// Forgets the Locals from `first` on that have been destroyed, and gives how many remain in all.
    size_t count_variables(size_t first);
    /// Ends the scope of the Locals from `first` on.
    void expire(size_t first);

    std::vector<std::shared_ptr<Variable>> variables_;

private:
    Flow* outer_;
    SourceLocation abandoned_;
};

/// An Op::Local that no other equals.
graph::Expr new_local(Type type);

/// Logic and choice, without the nodes that constants decide.
graph::Expr truth_value(bool value);
graph::Expr both(const graph::Expr& a, const graph::Expr& b);
graph::Expr either(const graph::Expr& a, const graph::Expr& b);
graph::Expr opposite(const graph::Expr& a);
graph::Expr choose(const graph::Expr& condition, const graph::Expr& a, const graph::Expr& b);

/// Throws if a stage uses an Op::Local where no Loop or Statement binds it.
void check_locals_are_bound(const graph::Stage& stage);

}  // namespace mh::api
