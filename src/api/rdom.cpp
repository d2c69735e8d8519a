#include "minihalide/rdom.hpp"

#include "api/names.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh {

RVar::RVar() : name_(api::fresh_name("r$")) {}

Expr RVar::min() const { return domain_ ? Expr(domain_->ranges[index_].min) : Expr(); }
Expr RVar::extent() const { return domain_ ? Expr(domain_->ranges[index_].extent) : Expr(); }

RVar::operator Expr() const {
    if (!domain_) {
        fail({}, "the RVar '", name_,
             "' is not a dimension of an RDom, so it has no value. Give the RDom a min and an ", "extent for it.");
    }
    return Expr(graph::variable(name_, domain_));
}

RDom::RDom(const Region& region, const std::string& name, SourceLocation where) { initialize(region, where, name); }

void RDom::initialize(const Region& region, SourceLocation where, const std::string& name) {
    if (region.empty()) fail(where, "an RDom needs at least one dimension. Give it a min and an extent.");
    const std::string stem = name.empty() ? api::fresh_name("r") : name;
    const auto name_of = [&](size_t d) { return stem + "$" + (d < 4 ? std::string(1, "xyzw"[d]) : concat(d)); };
    const auto bound = [&](const Expr& value, const char* role) {
        return api::to_bound(value.defined() ? cast<int>(value, where) : value, role, where);
    };
    const auto domain = std::make_shared<graph::ReductionDomain>();
    for (size_t d = 0; d < region.size(); ++d) {
        domain->names.push_back(name_of(d));
        domain->ranges.push_back(
            {bound(region[d].min, "the min of an RDom"), bound(region[d].extent, "the extent of an RDom")});
    }
    x.domain_ = domain;
    int d = 0;
    for (RVar* member : {&x, &y, &z, &w}) {
        *member = d < dimensions() ? (*this)[d] : RVar(name_of(d));
        ++d;
    }
}

int RDom::dimensions() const { return defined() ? static_cast<int>(x.domain_->names.size()) : 0; }

RVar RDom::operator[](int d) const {
    if (d < 0 || d >= dimensions()) fail({}, "an RDom of ", dimensions(), " dimensions has no dimension ", d, ".");
    RVar variable(x.domain_->names[d]);
    variable.domain_ = x.domain_;
    variable.index_ = d;
    return variable;
}

RDom::operator RVar() const {
    if (dimensions() == 1) return x;
    fail({}, "an RDom stands for a single variable only if it has one dimension, but this one has ", dimensions(),
         ". Name the dimension, as in r.x.");
}

RDom::operator Expr() const { return operator RVar(); }

void RDom::where(const Expr& predicate, SourceLocation location) {
    if (!defined()) fail(location, "where() needs an RDom with bounds. Construct it with a min and an extent first.");
    api::require_bool(api::node_of(predicate, "where()", location), "where()", location);
    require_depth_within_limit(predicate.node()->depth, location);
    graph::ReductionDomain& domain = *x.domain_;
    if (domain.is_used) fail(location, "an update already uses this RDom. Call where() before the update.");
    const Expr condition(graph::Rewriter([&](const graph::Expr& node) {
        if (!node->domain) return node;
        if (node->domain == x.domain_) return graph::variable(node->name);
        fail(location, "where() may use only the variables of its own RDom, but '", node->name,
             "' belongs to another. Make one RDom with all the dimensions.");
    })(predicate.node()));
    domain.condition = (domain.condition ? Expr(domain.condition) && condition : condition).node();
}

}  // namespace mh
