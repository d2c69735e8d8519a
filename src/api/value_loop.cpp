#include "api/value_loop.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/traverse.hpp"

namespace mh::api {
namespace {

constexpr int64_t kMostUnrolledSteps = 64, kMostUnrolledNodes = 512;

using Replacements = std::unordered_map<const graph::Node*, graph::Expr>;

// Enough folding to turn the index of a LocalArray into one element.
graph::Expr folded(const graph::Expr& node) {
    const std::vector<graph::Expr>& args = node->args;
    if (node->op == Op::Select) return args[0]->op == Op::Const ? args[args[0]->value ? 1 : 2] : node;
    if (node->op == Op::And && node->type.is_bool() && (args[0]->op == Op::Const || args[1]->op == Op::Const))
        return both(args[0], args[1]);
    if (args.size() != 2 || args[0]->type != Int(32) || args[0]->op != Op::Const || args[1]->op != Op::Const)
        return node;
    const int64_t a = args[0]->value, b = args[1]->value;
    switch (node->op) {
        case Op::Add: return graph::integer_constant(node->type, a + b);
        case Op::Sub: return graph::integer_constant(node->type, a - b);
        case Op::Mul: return graph::integer_constant(node->type, a * b);
        case Op::Eq: return truth_value(a == b);
        case Op::Le: return truth_value(a <= b);
        default: return node;
    }
}

// Replaces Locals, and folds what is rebuilt for that. All else stays shared, so that no Loop from outside is copied.
std::vector<graph::Expr> replaced(std::vector<graph::Expr> roots, Replacements changes) {
    const auto update = [&](std::vector<graph::Expr> expressions) {
        for (graph::Expr& e : expressions) {
            if (const auto found = changes.find(e.get()); found != changes.end()) e = found->second;
        }
        return expressions;
    };
    for (const graph::Node* node : graph::post_order(roots)) {
        std::vector<graph::Expr> args = update(node->args);
        if (args != node->args) changes[node] = folded(graph::with_args(*node, std::move(args)));
    }
    return update(std::move(roots));
}

}  // namespace

std::optional<int64_t> ValueLoop::constant_steps() const {
    if (!head_.counter || head_.first->op != Op::Const || head_.second->op != Op::Const) return std::nullopt;
    return std::max<int64_t>(head_.second->value - head_.first->value, 0);
}

int ValueLoop::carry(const graph::Expr& local, const graph::Expr& initial, const graph::Expr& next) {
    carried_.push_back({local, initial, next});
    return static_cast<int>(carried_.size()) - 1;
}

bool ValueLoop::is_worth_unrolling() const {
    const std::optional<int64_t> steps = constant_steps();
    if (!steps || *steps > kMostUnrolledSteps || graph::as_integer(condition) != 1) return false;
    // For each node that differs between the steps, whether it is a constant in each.
    std::unordered_map<const graph::Node*, bool> differing = {{head_.counter.get(), true}};
    std::vector<graph::Expr> roots;
    for (const Carried& value : carried_) {
        differing[value.local.get()] = false;
        roots.push_back(value.next);
    }
    const auto differs = [&](const graph::Expr& e) { return differing.count(e.get()) > 0; };
    const auto is_constant = [&](const graph::Expr& e) { return differs(e) ? differing[e.get()] : e->op == Op::Const; };
    int64_t nodes = 0;
    for (const graph::Node* node : graph::post_order(roots)) {
        if (std::none_of(node->args.begin(), node->args.end(), differs)) continue;
        // The copies of an inner loop would all bind the same Locals.
        if (node->op == Op::Loop) return false;
        const bool folds = !node->function && !node->parameter && !node->callback &&
                           std::all_of(node->args.begin(), node->args.end(), is_constant);
        differing[node] = folds;
        nodes += folds || (node->op == Op::Select && is_constant(node->args[0])) ? 0 : 1;
    }
    return nodes * *steps <= kMostUnrolledNodes;
}

std::vector<graph::Expr> ValueLoop::unrolled() const {
    std::vector<graph::Expr> state, next;
    for (const Carried& value : carried_) {
        state.push_back(value.initial);
        next.push_back(value.next);
    }
    for (int64_t step = head_.first->value; step < head_.second->value; ++step) {
        Replacements locals = {{head_.counter.get(), graph::integer_constant(Int(32), step)}};
        for (size_t i = 0; i < state.size(); ++i) locals[carried_[i].local.get()] = state[i];
        state = replaced(next, std::move(locals));
    }
    return state;
}

std::vector<graph::Expr> ValueLoop::finish() {
    Replacements unchanged;
    std::vector<graph::Expr> roots;
    for (const Carried& value : carried_) {
        if (value.next == value.local) unchanged[value.local.get()] = value.initial;
        roots.push_back(value.next);
    }
    roots.push_back(condition);
    roots = replaced(std::move(roots), unchanged);
    condition = roots.back();
    for (size_t i = 0; i < carried_.size(); ++i) carried_[i].next = roots[i];
    if (is_worth_unrolling()) return unrolled();

    const graph::Expr zero = graph::integer_constant(Int(32), 0);
    std::vector<graph::Expr> args = {head_.counter, head_.first, head_.second, condition};
    if (!head_.counter) args = {new_local(Int(32)), zero, zero, condition};
    const auto changes = [&](const Carried& value) { return unchanged.count(value.local.get()) == 0; };
    for (const Carried& value : carried_) {
        if (changes(value)) args.insert(args.end(), {value.local, value.initial, value.next});
    }
    const graph::Expr loop = graph::make(Op::Loop, Int(32), std::move(args), head_.counter ? 0 : 1);
    std::vector<graph::Expr> finals;
    int64_t number = 0;
    for (const Carried& value : carried_)
        finals.push_back(changes(value) ? graph::make(Op::Result, value.local->type, {loop}, number++) : value.initial);
    return finals;
}

}  // namespace mh::api
