#include "graph/traverse.hpp"

#include <set>
#include <unordered_set>

#include "graph/build.hpp"

namespace mh::graph {
namespace {

/// Finishes each node that `enter` accepts, after those of its operands.
template <typename Enter, typename Finish>
void walk(const Expr& root, const Enter& enter, const Finish& finish) {
    if (!root || !enter(root.get())) return;
    std::vector<std::pair<const Expr*, size_t>> stack = {{&root, 0}};
    while (!stack.empty()) {
        const Expr& expr = *stack.back().first;
        const size_t next = stack.back().second++;
        if (next == expr->args.size()) {
            finish(expr);
            stack.pop_back();
        } else if (enter(expr->args[next].get())) {
            stack.emplace_back(&expr->args[next], 0);
        }
    }
}

bool same_apart_from_operands(const Node& a, const Node& b) {
    return a.op == b.op && a.type == b.type && a.value == b.value && a.args.size() == b.args.size() &&
           a.name == b.name && a.domain == b.domain && a.function == b.function && a.parameter == b.parameter &&
           a.callback == b.callback;
}

void append_bounds(std::vector<Expr>& expressions, const std::vector<Range>& ranges) {
    for (const Range& range : ranges) {
        expressions.push_back(range.min);
        expressions.push_back(range.extent);
    }
}

void append_all(std::vector<Expr>& expressions, const Stage& stage) {
    for (const Expr& expr : expressions_of(stage)) expressions.push_back(expr);
    if (stage.domain) append_bounds(expressions, stage.domain->ranges);
    for (const Transform& transform : stage.schedule.transforms) {
        if (transform.factor) expressions.push_back(transform.factor);
    }
    for (const Prefetch& prefetch : stage.schedule.prefetches) expressions.push_back(prefetch.offset);
    if (stage.condition) expressions.push_back(stage.condition);
    for (const Stage& special : stage.specializations) append_all(expressions, special);
}

}  // namespace

std::vector<const Node*> post_order(const std::vector<Expr>& roots) {
    std::vector<const Node*> order;
    std::unordered_set<const Node*> seen;
    for (const Expr& root : roots) {
        walk(
            root, [&](const Node* node) { return seen.insert(node).second; },
            [&](const Expr& expr) { order.push_back(expr.get()); });
    }
    return order;
}

const Node* find_node(const std::vector<Expr>& roots, const std::function<bool(const Node&)>& matches) {
    for (const Node* node : post_order(roots)) {
        if (matches(*node)) return node;
    }
    return nullptr;
}

Expr Rewriter::operator()(const Expr& root) {
    if (!root) return nullptr;
    roots_.push_back(root);
    walk(
        root, [&](const Node* node) { return done_.count(node) == 0; },
        [&](const Expr& expr) {
            std::vector<Expr> args;
            args.reserve(expr->args.size());
            for (const Expr& arg : expr->args) args.push_back(done_[arg.get()]);
            done_[expr.get()] = rule_(args == expr->args ? expr : with_args(*expr, std::move(args)));
        });
    return done_[root.get()];
}

Expr substitute(const Expr& expr, const std::unordered_map<std::string, Expr>& replacements) {
    return Rewriter([&](const Expr& node) {
        const auto found = node->op == Op::Var ? replacements.find(node->name) : replacements.end();
        return found == replacements.end() ? node : found->second;
    })(expr);
}

bool equal(const Expr& a, const Expr& b) {
    using Pair = std::pair<const Node*, const Node*>;
    std::vector<Pair> pending = {{a.get(), b.get()}};
    std::set<Pair> seen;
    while (!pending.empty()) {
        const auto [left, right] = pending.back();
        pending.pop_back();
        if (left == right) continue;
        if (!left || !right || !same_apart_from_operands(*left, *right)) return false;
        if (!seen.emplace(left, right).second) continue;
        for (size_t i = 0; i < left->args.size(); ++i) pending.emplace_back(left->args[i].get(), right->args[i].get());
    }
    return true;
}

bool depends_on_arguments_alone(const Expr& expr) {
    return !find_node({expr}, [](const Node& node) {
        return node.op == Op::Var || node.op == Op::Call || node.op == Op::Read || node.op == Op::Extern ||
               node.op == Op::Local;
    });
}

std::vector<Expr> expressions_of(const Stage& stage) {
    std::vector<Expr> expressions = stage.args;
    for (const Expr& value : stage.values) expressions.push_back(value);
    if (stage.predicate) expressions.push_back(stage.predicate);
    expressions.insert(expressions.end(), stage.reads.begin(), stage.reads.end());
    for_each_expr(stage.body, [&](const Expr& e) { expressions.push_back(e); });
    return expressions;
}

std::vector<Expr> expressions_of(const Function& function) {
    std::vector<Expr> expressions;
    append_bounds(expressions, function.domain);
    for (const Stage& stage : function.stages) append_all(expressions, stage);
    for (const Bound& bound : function.schedule.bounds) {
        for (const Expr& limit : {bound.range.min, bound.range.extent}) {
            if (limit) expressions.push_back(limit);
        }
    }
    return expressions;
}

void rewrite(Stage& stage, Rewriter& rewriter) {
    for (Expr& arg : stage.args) arg = rewriter(arg);
    for (Expr& value : stage.values) value = rewriter(value);
    stage.predicate = rewriter(stage.predicate);
    for (Expr& read : stage.reads) read = rewriter(read);
    for_each_expr(stage.body, [&](Expr& e) { e = rewriter(e); });
    for (Stage& special : stage.specializations) rewrite(special, rewriter);
}

}  // namespace mh::graph
