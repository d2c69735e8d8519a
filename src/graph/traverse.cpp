#include "graph/traverse.hpp"

#include <set>

#include "graph/build.hpp"
#include "support/bits.hpp"

namespace mh::graph {
namespace {

uint64_t key_of(const Expr& expr) { return bit_cast<uint64_t>(expr.get()); }

/// Finishes each node that `enter` accepts, after those of its operands.
template <typename Enter, typename Finish>
void walk(const Expr& root, const Enter& enter, const Finish& finish) {
    if (!root || !enter(root)) return;
    struct Frame {
        const Expr *expr, *next_operand;
    };
    // No path is longer than the root is deep, though that also counts the definitions of callees.
    constexpr int kUsualDepth = 64;
    Frame usual[kUsualDepth];
    const std::unique_ptr<Frame[]> deep(root->depth > kUsualDepth ? new Frame[root->depth] : nullptr);
    Frame* const stack = deep ? deep.get() : usual;
    stack[0] = {&root, root->args.data()};
    for (int top = 0; top >= 0;) {
        Frame& frame = stack[top];
        const std::vector<Expr>& operands = (*frame.expr)->args;
        if (frame.next_operand == operands.data() + operands.size()) {
            finish(*frame.expr);
            --top;
        } else if (const Expr& operand = *frame.next_operand++; enter(operand)) {
            stack[++top] = {&operand, operand->args.data()};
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
    order.reserve(32);
    IdSet seen;
    for (const Expr& root : roots) {
        // A node with one owner is reached only once.
        walk(
            root, [&](const Expr& expr) { return expr.use_count() == 1 || seen.insert(key_of(expr)); },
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
    const auto rewritten = [&](const Expr& expr) -> const Expr& { return *done_.find(key_of(expr)); };
    walk(
        root, [&](const Expr& expr) { return !done_.find(key_of(expr)); },
        [&](const Expr& expr) {
            bool is_changed = false;
            for (const Expr& arg : expr->args) is_changed |= rewritten(arg) != arg;
            std::vector<Expr> args(is_changed ? expr->args.size() : 0);
            for (size_t i = 0; i < args.size(); ++i) args[i] = rewritten(expr->args[i]);
            Expr result = is_changed ? rule_(with_args(*expr, std::move(args))) : rule_(expr);
            done_[key_of(expr)] = std::move(result);
        });
    return rewritten(root);
}

Expr substitute(const Expr& expr, const std::unordered_map<std::string, Expr>& replacements) {
    return Rewriter([&](const Expr& node) {
        const auto found = node->op == Op::Var ? replacements.find(node->name) : replacements.end();
        return found == replacements.end() ? node : found->second;
    })(expr);
}

bool equal(const Expr& a, const Expr& b) {
    if (a == b) return true;
    if (!a || !b || !same_apart_from_operands(*a, *b)) return false;
    if (a->args.empty()) return true;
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
