#include "ir/stmt.hpp"

#include "ir/index.hpp"

namespace mh::ir {

std::vector<Expr> roots_of(const std::vector<Write>& writes) {
    std::vector<Expr> roots;
    for (const Write& write : writes) roots.insert(roots.end(), {write.offset, write.value});
    return roots;
}

void append(Block& block, Block more) {
    if (block.empty()) return block.swap(more);
    block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void append_loop(Block& block, Stmt::Kind kind, Expr variable, Expr begin, Expr end, Block body) {
    if (body.empty() || end->range.hi <= begin->range.lo) return;
    Stmt& loop = block.emplace_back(kind, variable);
    loop.begin = begin;
    loop.end = end;
    loop.body = std::move(body);
}

void append_if(Block& block, Expr condition, Block body) {
    if (body.empty() || is_const(condition, 0)) return;
    if (is_const(condition)) {
        append(block, std::move(body));
    } else {
        block.emplace_back(Stmt::If, Expr(), condition).body = std::move(body);
    }
}

bool has_store(const Stmt& stmt) {
    return stmt.kind == Stmt::Store || std::any_of(stmt.body.begin(), stmt.body.end(), has_store);
}

bool has_share(const Stmt& stmt, Stmt::Share share) {
    return stmt.share == share ||
           std::any_of(stmt.body.begin(), stmt.body.end(), [&](const Stmt& inner) { return has_share(inner, share); });
}

bool has_break(const Block& body) {
    return std::any_of(body.begin(), body.end(), [](const Stmt& stmt) {
        return stmt.kind == Stmt::Break || (stmt.kind == Stmt::If && has_break(stmt.body));
    });
}

void append_store(Block& block, std::vector<Write> writes) {
    block.emplace_back(Stmt::Store).writes = std::move(writes);
}

}  // namespace mh::ir
