#include "api/flow.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "api/pixel_access.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

thread_local Flow* current_flow = nullptr;

bool is(const graph::Expr& condition, bool value) { return graph::as_integer(condition) == (value ? 1 : 0); }

class BindingChecker {
public:
    explicit BindingChecker(const graph::Stage& stage) : where_(stage.where) {
        for (const graph::Node* node : graph::post_order(graph::expressions_of(stage))) {
            std::set<int64_t> locals;
            if (node->op == Op::Local) locals.insert(node->value);
            for (const graph::Expr& arg : node->args) {
                const auto found = free_.find(arg.get());
                if (found != free_.end()) locals.insert(found->second.begin(), found->second.end());
            }
            if (node->op == Op::Loop) {
                locals.erase(node->args[0]->value);
                for (size_t at = 4; at < node->args.size(); at += 3) locals.erase(node->args[at]->value);
            }
            if (!locals.empty()) free_[node] = std::move(locals);
        }
    }

    void check(const graph::Expr& expr) const {
        const auto found = free_.find(expr.get());
        if (found == free_.end()) return;
        if (std::includes(bound_.begin(), bound_.end(), found->second.begin(), found->second.end())) return;
        fail(where_, "this uses a Local, a loop's counter or a value computed from one outside the block that it ",
             "belongs to. Declare a Local before that block, and assign the value to it.");
    }

    void check(const std::vector<graph::Statement>& block) {
        using graph::Statement;
        for (const Statement& statement : block) {
            for (const graph::Expr& expr : {statement.value, statement.end, statement.place}) check(expr);
            if (statement.variable && statement.kind != Statement::Assign) bound_.insert(statement.variable->value);
            check(statement.body);
            if (statement.end) bound_.erase(statement.variable->value);
        }
        for (const Statement& statement : block) {
            if (statement.variable && statement.kind != Statement::Assign) bound_.erase(statement.variable->value);
        }
    }

private:
    SourceLocation where_;
    std::unordered_map<const graph::Node*, std::set<int64_t>> free_;
    std::set<int64_t> bound_;
};

}  // namespace

void Variable::set(graph::Expr new_value) {
    value = std::move(new_value);
    if (pixel) *pixel = detail::PixelAccess::make(Expr(value), 1);
}

Flow::Flow() : outer_(current_flow) { current_flow = this; }

Flow::~Flow() {
    current_flow = outer_;
    expire(0);
}

Flow* Flow::current() { return current_flow; }

void Flow::check() const {
    if (!abandoned_.file) return;
    fail(abandoned_, "this block was left by a plain return, break, goto or exception, which acts once, while it is ",
         "traced. Use MH_RETURN or MH_BREAK.");
}

size_t Flow::count_variables(size_t first) {
    variables_.erase(std::remove_if(variables_.begin() + static_cast<ptrdiff_t>(first), variables_.end(),
                                    [](const auto& variable) { return variable->pixel == nullptr; }),
                     variables_.end());
    return variables_.size();
}

void Flow::expire(size_t first) {
    for (; variables_.size() > first; variables_.pop_back()) {
        Variable& variable = *variables_.back();
        variable.flow = nullptr;
        // Nothing binds this, so whatever still reads it is refused.
        if (variable.pixel) variable.set(new_local(variable.value->type));
    }
}

graph::Expr new_local(Type type) {
    static std::atomic<int64_t> count{0};
    return graph::make(Op::Local, type, {}, ++count);
}

graph::Expr truth_value(bool value) { return graph::integer_constant(Bool(), value ? 1 : 0); }

graph::Expr both(const graph::Expr& a, const graph::Expr& b) {
    if (is(a, false) || is(b, true)) return a;
    return is(a, true) || is(b, false) ? b : graph::make(Op::And, Bool(), {a, b});
}

graph::Expr either(const graph::Expr& a, const graph::Expr& b) {
    if (is(a, true) || is(b, false)) return a;
    return is(a, false) || is(b, true) ? b : graph::make(Op::Or, Bool(), {a, b});
}

graph::Expr opposite(const graph::Expr& a) {
    if (a->op == Op::Const) return truth_value(a->value == 0);
    if (a->op == Op::Xor && is(a->args[1], true)) return a->args[0];
    return graph::make(Op::Xor, Bool(), {a, truth_value(true)});
}

graph::Expr choose(const graph::Expr& condition, const graph::Expr& a, const graph::Expr& b) {
    if (a == b || is(condition, true)) return a;
    if (is(condition, false)) return b;
    if (a->type.is_bool()) {
        if (b->op == Op::Const) return b->value ? either(opposite(condition), a) : both(condition, a);
        if (a->op == Op::Const) return a->value ? either(condition, b) : both(opposite(condition), b);
    }
    return graph::make(Op::Select, a->type, {condition, a, b});
}

void check_locals_are_bound(const graph::Stage& stage) {
    BindingChecker checker(stage);
    for (const graph::Expr& expr : stage.args) checker.check(expr);
    for (const graph::Expr& expr : stage.values) checker.check(expr);
    checker.check(stage.predicate);
    checker.check(stage.body);
}

}  // namespace mh::api
