#include "minihalide/reductions.hpp"

#include <algorithm>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/fixed_point.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh::detail {
namespace {

using DomainPtr = std::shared_ptr<graph::ReductionDomain>;

DomainPtr only_domain(const graph::Expr& value, SourceLocation where) {
    DomainPtr domain;
    for (const graph::Node* node : graph::post_order({value})) {
        if (domain && node->domain && node->domain != domain) {
            fail(where, "an inline reduction runs over one RDom, but this one uses both '", domain->names[0], "' and '",
                 node->name, "'. Say which, as in sum(r, ...).");
        }
        if (node->domain) domain = node->domain;
    }
    if (domain) return domain;
    fail(where, "an inline reduction needs an RDom to run over, but ", graph::to_string(value),
         " uses none. Use one in it, or give one, as in sum(r, ...).");
}

/// The variables that a reduction does not run over: as its caller knows them, and as its own Vars.
struct FreeVariables {
    std::vector<Expr> outside, inside;

    graph::Expr add(const graph::Expr& variable) {
        for (size_t i = 0; i < outside.size(); ++i) {
            if (graph::equal(outside[i].node(), variable)) return inside[i].node();
        }
        outside.emplace_back(variable);
        inside.push_back(variable->domain ? Expr(Var()) : outside.back());
        return inside.back().node();
    }
};

Expr identity(Reduction kind, Type type) {
    if (kind == Reduction::Minimum || kind == Reduction::Argmin) return type.max();
    if (kind == Reduction::Maximum || kind == Reduction::Argmax) return type.min();
    return make_const(type, kind == Reduction::Product ? 1 : 0);
}

Tuple step(Reduction kind, const Tuple& so_far, const Tuple& next, SourceLocation where) {
    const Operand a(so_far.as_vector().back(), where), b(next.as_vector().back(), where);
    switch (kind) {
        case Reduction::Sum: return Tuple(a + b);
        case Reduction::SaturatingSum: return Tuple(a.expr().type().is_float() ? a + b : saturating_add(a, b));
        case Reduction::Product: return Tuple(a * b);
        case Reduction::Minimum: return Tuple(lesser(b, a));
        case Reduction::Maximum: return Tuple(greater(b, a));
        case Reduction::Argmin: return select(b < a, next, so_far);
        case Reduction::Argmax: return select(b > a, next, so_far);
    }
    MH_UNREACHABLE();
}

}  // namespace

Tuple reduce(Reduction kind, const RDom& given, const Expr& value, const Func& func, SourceLocation where) {
    const graph::Expr& root = api::node_of(value, "an inline reduction", where);
    if (func.defined()) {
        fail(where, "an inline reduction defines the Func that it is given, but '", func.name(),
             "' has a definition already. Give it a new Func.");
    }
    const DomainPtr domain = given.defined() ? Expr(given.x).node()->domain : only_domain(root, where);
    FreeVariables free;
    const Expr term(graph::Rewriter([&](const graph::Expr& node) {
        return node->op == Op::Var && node->domain != domain ? free.add(node) : node;
    })(root));
    for (const graph::Node* node : graph::post_order({domain->condition})) {
        if (node->op != Op::Var || std::count(domain->names.begin(), domain->names.end(), node->name) > 0) continue;
        free.add(graph::variable(node->name));
    }

    std::vector<Expr> start, next;
    if (kind == Reduction::Argmin || kind == Reduction::Argmax) {
        start.assign(domain->names.size(), 0);
        for (const std::string& name : domain->names) next.emplace_back(graph::variable(name, domain));
    }
    start.push_back(identity(kind, term.type()));
    next.push_back(term);

    FuncRef own = func(free.inside, where);
    own = Tuple(start);
    own = step(kind, own, Tuple(next), where);
    return func(free.outside, where);
}

Func lambda(const std::vector<Var>& vars, const Expr& value, SourceLocation where) {
    Func func("lambda");
    func(vars, where) = value;
    return func;
}

}  // namespace mh::detail
