// Explicit loops around stores, in program order.
#pragma once

#include "graph/expr.hpp"

namespace mh::graph {

/// `variable` is always an Op::Local. What can change, a declared variable or a target's element, is only ever read as
/// the whole `value` of a Let, so every other expression is pure.
struct Statement {
    enum Kind : uint8_t {
        For,          // `body` for the int32 `variable` in [value, end)
        ParallelFor,  // likewise; the user says that the iterations are independent, but for accumulating
        Repeat,       // `body` until a Break
        If,           // `body` if `value`
        Break,        // leaves the innermost For or Repeat
        Let,          // `variable` is `value` as of now, for the rest of the block
        Declare,      // likewise, but it may be assigned
        Assign,       // `value` to the declared `variable`
        Store,        // `value` to `place`: a Call of a target, whose coordinates obey Function::domain
    };
    Kind kind = Let;
    Expr variable, value, end, place;
    std::vector<Statement> body;
};

/// Calls `use` on each expression of some statements, which may be const or not.
template <typename Statements, typename Use>
void for_each_expr(Statements& statements, const Use& use) {
    for (auto& statement : statements) {
        for (auto* e : {&statement.variable, &statement.value, &statement.end, &statement.place}) {
            if (*e) use(*e);
        }
        for_each_expr(statement.body, use);
    }
}

}  // namespace mh::graph
