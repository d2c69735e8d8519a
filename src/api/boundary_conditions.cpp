#include "minihalide/boundary_conditions.hpp"

#include "api/definition.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh::BoundaryConditions {
namespace {

/// A point of the new Func, the point of the source that stands in for it, and whether they are the same.
struct Mapping {
    std::vector<Expr> point, wrapped;
    Expr is_inside = const_true();
};

Mapping map_point(const Source& source, const Region& bounds, Border border) {
    const SourceLocation where = source.where;
    api::require_defined(*source.func.function(), "given a boundary condition", where);
    Mapping mapping;
    for (const Var& var : source.func.args()) mapping.point.push_back(var);
    if (bounds.size() > mapping.point.size()) {
        fail(where, "'", source.func.name(), "' has ", mapping.point.size(), " dimensions, but is given bounds for ",
             bounds.size(), ". Give at most one min and extent for each.");
    }
    mapping.wrapped = mapping.point;
    bool is_first = true;
    for (size_t d = 0; d < bounds.size(); ++d) {
        if (!bounds[d].min.defined() && !bounds[d].extent.defined()) continue;
        const Expr min(api::to_index(bounds[d].min, "the min of a boundary", where));
        const Expr extent(api::to_index(bounds[d].extent, "the extent of a boundary", where));
        const Expr& x = mapping.point[d];
        mapping.wrapped[d] = Expr(graph::wrap(x.node(), {min.node(), extent.node()}, border));
        const Expr is_inside = x >= min && x < min + extent;
        mapping.is_inside = is_first ? is_inside : mapping.is_inside && is_inside;
        is_first = false;
    }
    return mapping;
}

Func continued(const char* name, const Source& source, const Region& bounds, Border border) {
    const Mapping mapping = map_point(source, bounds, border);
    Func result(name);
    result(mapping.point, source.where) = source.func(mapping.wrapped);
    return result;
}

}  // namespace

const Region& Source::bounds() const {
    if (is_array_) return bounds_;
    fail(where, "the Func '", func.name(),
         "' has no edges of its own. Give its bounds, as in {{0, width}, {0, height}}.");
}

Func repeat_edge(const Source& source, const Region& bounds) {
    return continued("repeat_edge", source, bounds, Border::Clamp);
}

Func repeat_image(const Source& source, const Region& bounds) {
    return continued("repeat_image", source, bounds, Border::Repeat);
}

Func mirror_image(const Source& source, const Region& bounds) {
    return continued("mirror_image", source, bounds, Border::Reflect);
}

Func mirror_interior(const Source& source, const Region& bounds) {
    return continued("mirror_interior", source, bounds, Border::Reflect101);
}

Func constant_exterior(const Source& source, const Tuple& value, const Region& bounds) {
    const Mapping mapping = map_point(source, bounds, Border::Clamp);
    Func result("constant_exterior");
    result(mapping.point, source.where) =
        select(mapping.is_inside, Tuple(source.func(mapping.wrapped)), value, source.where);
    return result;
}

}  // namespace mh::BoundaryConditions
