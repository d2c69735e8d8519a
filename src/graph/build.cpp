#include "graph/build.hpp"

#include <algorithm>

#include "minihalide/float16.hpp"
#include "support/bits.hpp"

namespace mh::graph {
namespace {

/// Hands what it owns to the outermost destructor on this thread, which lets go of it in a loop.
struct DeepNode : Node {
    explicit DeepNode(Node node) : Node(std::move(node)) {}
    DeepNode(const DeepNode&) = delete;
    DeepNode& operator=(const DeepNode&) = delete;

    ~DeepNode() {
        using Pending = std::vector<std::shared_ptr<const void>>;
        thread_local Pending* outermost = nullptr;
        Pending own;
        Pending& pending = outermost ? *outermost : own;
        try {
            // Room is made before an operand is moved, so a failure leaves it here.
            for (Expr& arg : args) pending.emplace_back() = std::move(arg);
            if (function) pending.emplace_back() = std::move(function);
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the rest is freed by recursion
        }
        if (outermost) return;
        outermost = &own;
        while (!own.empty()) {
            const std::shared_ptr<const void> last = std::move(own.back());
            own.pop_back();
        }
        outermost = nullptr;
    }
};

constexpr int kDepthSafeToRecurse = 32;

Node bare_node(Op op, Type type, std::vector<Expr> args = {}, int64_t value = 0) {
    Node node;
    node.op = op;
    node.type = type;
    node.args = std::move(args);
    node.value = value;
    return node;
}

Expr share_with_parameter(Node node, const ParameterPtr& parameter) {
    node.parameter = parameter;
    return share(std::move(node));
}

int depth_or_zero(const Expr& expr) { return expr ? expr->depth : 0; }

int depth_of_directives(const Stage& stage) {
    int depth = 0;
    for (const Transform& step : stage.schedule.transforms) depth = std::max(depth, depth_or_zero(step.factor));
    for (const Prefetch& prefetch : stage.schedule.prefetches) depth = std::max(depth, prefetch.offset->depth);
    for (const Stage& special : stage.specializations) depth = std::max(depth, depth_of_directives(special));
    return depth;
}

}  // namespace

Expr share(Node node) {
    // A function's read of itself has no callee to look at, so the depth that it was given stands.
    const bool reads_itself = node.op == Op::Call && !node.function;
    int below = reads_itself ? node.depth - 1 : node.function ? depth_of(*node.function) : 0;
    for (const Expr& arg : node.args) below = std::max(below, arg->depth);
    node.depth = below + 1;
    if (node.depth <= kDepthSafeToRecurse) return std::make_shared<Node>(std::move(node));
    return std::make_shared<DeepNode>(std::move(node));
}

Expr make(Op op, Type type, std::vector<Expr> args, int64_t value) {
    return share(bare_node(op, type, std::move(args), value));
}

Expr with_args(const Node& node, std::vector<Expr> args) {
    Node copy = node;
    copy.args = std::move(args);
    return share(std::move(copy));
}

Expr integer_constant(Type type, int64_t value) {
    return make(Op::Const, type, {}, extend(value, type.bits(), type.is_int()));
}

Expr float_constant(Type type, double value) {
    if (type.bits() == 16) return make(Op::Const, type, {}, detail::to_short_float(type, value));
    if (type.bits() == 64) return make(Op::Const, type, {}, bit_cast<int64_t>(value));
    return make(Op::Const, type, {}, bit_cast<uint32_t>(static_cast<float>(value)));
}

Expr variable(std::string name, std::shared_ptr<ReductionDomain> domain) {
    Node node = bare_node(Op::Var, Int(32));
    node.name = std::move(name);
    node.domain = std::move(domain);
    return share(std::move(node));
}

Expr scalar(const ParameterPtr& parameter) {
    return share_with_parameter(bare_node(Op::Param, parameter->type), parameter);
}

Expr field(const ParameterPtr& buffer, int dimension, Field which) {
    return share_with_parameter(bare_node(Op::Field, Int(32), {}, 3 * dimension + static_cast<int>(which)), buffer);
}

Expr read(const ParameterPtr& buffer, std::vector<Expr> coordinates) {
    return share_with_parameter(bare_node(Op::Read, buffer->type, std::move(coordinates)), buffer);
}

Expr call(const FunctionPtr& function, std::vector<Expr> coordinates, int element) {
    Node node = bare_node(Op::Call, function->types[element], std::move(coordinates), element);
    node.function = function;
    return share(std::move(node));
}

Expr call_back(std::shared_ptr<const runtime::Callback> callback, Type type, std::vector<Expr> operands) {
    Node node = bare_node(Op::Extern, type, std::move(operands));
    node.callback = std::move(callback);
    return share(std::move(node));
}

Expr wrap(Expr coordinate, const Range& range, Border border) {
    return make(Op::Wrap, Int(32), {std::move(coordinate), range.min, range.extent}, static_cast<int64_t>(border));
}

Expr negated(const Expr& value) {
    if (const auto constant = as_float(value)) return float_constant(value->type, -*constant);
    Node node = bare_node(Op::Mul, value->type, {value, float_constant(value->type, -1)});
    node.is_strict = true;
    return share(std::move(node));
}

std::optional<int64_t> as_integer(const Expr& expr) {
    if (expr->op != Op::Const || expr->type.is_float()) return std::nullopt;
    return expr->value;
}

std::optional<double> as_float(const Expr& expr) {
    if (expr->op != Op::Const || !expr->type.is_float()) return std::nullopt;
    if (expr->type.bits() == 16) return detail::from_short_float(expr->type, static_cast<uint16_t>(expr->value));
    if (expr->type.bits() == 64) return bit_cast<double>(expr->value);
    return bit_cast<float>(static_cast<uint32_t>(expr->value));
}

int depth_of(const Function& function) {
    int depth = 0;
    const auto include = [&](const Expr& expr) { depth = std::max(depth, depth_or_zero(expr)); };
    const auto include_ranges = [&](const std::vector<Range>& ranges) {
        for (const Range& range : ranges) {
            include(range.min);
            include(range.extent);
        }
    };
    include_ranges(function.domain);
    for (const Stage& stage : function.stages) {
        for (const Expr& arg : stage.args) include(arg);
        for (const Expr& value : stage.values) include(value);
        for (const Expr& read : stage.reads) include(read);
        include(stage.predicate);
        for_each_expr(stage.body, include);
        if (stage.domain) include_ranges(stage.domain->ranges);
    }
    // Only a snapshot's schedule is final.
    if (!function.is_snapshot) return depth;
    for (const Stage& stage : function.stages) depth = std::max(depth, depth_of_directives(stage));
    for (const Bound& bound : function.schedule.bounds) {
        include(bound.range.min);
        include(bound.range.extent);
    }
    return depth;
}

}  // namespace mh::graph
