// Rounding, classifying and fusing floats. The transcendental functions are in transcendental.cpp.
#include "minihalide/math.hpp"

#include <limits>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "minihalide/operators.hpp"

namespace mh {
namespace {

Expr unary(Op op, const Expr& x, SourceLocation where) {
    const graph::Expr value = api::to_float(x, name_of(op), where);
    return api::like_argument(x, Expr(graph::make(op, value->type, {value})));
}

const Expr& checked_float(const Expr& x, const char* operation, SourceLocation where) {
    api::require_float(api::node_of(x, operation, where), operation, where);
    return x;
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

Expr floor(const Expr& x, SourceLocation where) { return unary(Op::Floor, x, where); }
Expr ceil(const Expr& x, SourceLocation where) { return unary(Op::Ceil, x, where); }
Expr round(const Expr& x, SourceLocation where) { return unary(Op::Round, x, where); }
Expr trunc(const Expr& x, SourceLocation where) { return unary(Op::Trunc, x, where); }
Expr sqrt(const Expr& x, SourceLocation where) { return unary(Op::Sqrt, x, where); }

Expr is_nan(const Expr& x, SourceLocation where) { return checked_float(x, "is_nan", where) != x; }
Expr is_inf(const Expr& x, SourceLocation where) { return abs(checked_float(x, "is_inf", where)) == kInfinity; }
Expr is_finite(const Expr& x, SourceLocation where) { return abs(checked_float(x, "is_finite", where)) < kInfinity; }

Expr fma(const Expr& a, const Expr& b, const Expr& c, SourceLocation where) {
    const Expr matched(api::match_types({a, where}, {b, where}, "fma").first);
    const graph::Expr addend = api::match_types({matched, where}, {c, where}, "fma").second;
    api::require_float(addend, "fma", where);
    const Type type = addend->type;
    if (api::is_short_float(type)) {
        return cast(type, fma(cast<double>(cast(type, a)), cast<double>(cast(type, b)), Expr(addend)));
    }
    graph::Node node =
        *graph::make(Op::Fma, type, {api::convert(type, a.node()), api::convert(type, b.node()), addend});
    node.is_strict = true;
    return Expr(graph::share(std::move(node)));
}

Expr strict_float(const Expr& x, SourceLocation where) {
    graph::Rewriter make_strict([](const graph::Expr& node) {
        const bool could_contract = node->op == Op::Add || node->op == Op::Sub || node->op == Op::Mul;
        if (!could_contract || !node->type.is_float() || node->is_strict) return node;
        graph::Node strict = *node;
        strict.is_strict = true;
        return graph::share(std::move(strict));
    });
    return Expr(make_strict(api::node_of(x, "strict_float", where)));
}

}  // namespace mh
