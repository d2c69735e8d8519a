#include "bounds/domains.hpp"

#include "bounds/facts.hpp"

namespace mh::bounds {
namespace {

// Tracing has dealt with borders of the function's own size, and nothing is known of unrelated sizes.
bool has_related_border(const ir::Function& function) {
    bool found = false;
    visit(function.stages[0].values, [&](Expr e) {
        for (size_t d = 1; e->op == Op::Wrap && d < function.domain.size(); ++d) {
            const Expr extent = function.domain[d].extent();
            found |= e[2] != extent && is_const(e[2] - extent);
        }
        return !found && e->variables != 0;
    });
    return found;
}

}  // namespace

void drop_unreachable_borders(ir::Pipeline& pipeline) {
    for (ir::Function& function : pipeline.functions) {
        if (function.inlined || function.domain.empty() || function.stages.size() > 1 || !has_related_border(function))
            continue;
        Facts facts;
        for (size_t d = 1; d < function.domain.size(); ++d)
            facts.know(function.variables[d], function.domain[d].lo, function.domain[d].hi + 1);
        for (Expr& value : function.stages[0].values) value = facts(value);
    }
}

}  // namespace mh::bounds
