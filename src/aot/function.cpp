#include "aot/function.hpp"

#include "aot/text.hpp"
#include "arith/guards.hpp"
#include "support/error.hpp"

namespace mh::aot {

using backend::c::held_type;
using ir::Expr;
using ir::Stmt;

namespace {

std::vector<Expr> roots_of(const ir::Block& body) {
    std::vector<Expr> roots;
    for_each_expr(body, [&](Expr e) { roots.push_back(e); });
    return roots;
}

std::string held_from_word(Expr e, const std::string& word) {
    return concat("(", backend::c::name_of(held_type(e)), ")(", from_word(e->type, word), ")");
}

}  // namespace

std::string Function::finish(const char* result, const char* role, const char* parameters) {
    std::string name = unit.new_name(role);
    unit.text += concat("static ", result, " ", name, "(", parameters, ") {\n", text, "}\n\n");
    return name;
}

std::string Function::define_nest(const ir::Block& body) {
    whole_body(body);
    return finish("int", "run", "mh_task* task, const i64* slots");
}

void Function::whole_body(const ir::Block& body) {
    read_slots(roots_of(body));
    open("");
    block(body);
    close();
    line("return 0;");
}

void Function::read_slots(ir::Exprs roots) {
    visit(roots, [&](Expr e) {
        if (e->op == Op::Slot && !is_printed(e)) define(e, held_from_word(e, concat("slots[", e->value, "]")));
        return true;
    });
}

std::string Function::word(Expr e) {
    read_slots({e});
    return to_word(e->type, value(e));
}

void Function::hoist_loads(const Stmt& loop, const std::vector<ir::Write>& writes) {
    ir::Dependence moves(loop.variable);
    for (const Stmt& stmt : loop.body) {
        if (stmt.variable) moves.add(stmt.variable);
    }
    std::vector<Expr> roots;
    for (const ir::Write& write : writes) roots.insert(roots.end(), {write.base, write.offset, write.value});
    visit(roots, [&](Expr e) {
        if (!e->reads_memory) return false;
        if (moves(e)) return e->op != Op::Result;
        value(e);
        return false;
    });
}

std::string Function::pointer(Expr base, Type type) {
    return concat("MH_AT(", backend::c::name_of(type.is_bool() ? UInt(8) : type), ", ", value(base), ")");
}

void Function::store(const Stmt& stmt) {
    Stmt guarded = stmt;
    arith::add_guards(guarded.writes, {});
    Printer::store(guarded);
}

void Function::block(const ir::Block& body) {
    const size_t outer = bound_.size();
    for (const Stmt& stmt : body) {
        const bool is_loop = stmt.kind == Stmt::Serial || stmt.kind == Stmt::Parallel || stmt.kind == Stmt::Vector;
        if (stmt.kind == Stmt::Parallel) {
            parallel(stmt);
            continue;
        }
        if (stmt.variable && stmt.kind != Stmt::Assign) bound_.push_back(stmt.variable);
        statement(stmt);
        if (is_loop) bound_.pop_back();
    }
    bound_.resize(outer);
}

void Function::parallel(const Stmt& loop) {
    Function inner(unit, buffers);
    std::vector<std::string> words;
    visit(roots_of(loop.body), [&](Expr e) {
        if (e->op == Op::Var && e != loop.variable && std::count(bound_.begin(), bound_.end(), e) > 0) {
            inner.line(inner.declaration(e, held_from_word(e, concat("captured[", words.size(), "]"))));
            inner.bound_.push_back(e);
            words.push_back(to_word(e->type, value(e)));
        }
        return e->variables != 0;
    });
    inner.line("const " + inner.declaration(loop.variable, "index"));
    inner.bound_.push_back(loop.variable);
    inner.whole_body(loop.body);
    const std::string body =
        inner.finish("int", "task", "mh_task* task, const i64* slots, const i64* captured, i64 index");
    const std::string begin = value(loop.begin), end = value(loop.end);
    words.emplace_back("0");
    open("");
    line(concat("const i64 words[] = {", joined(words), "};"));
    line(concat("MH_TRY(mh_parallel_for(task, ", body, ", slots, words, ", begin, ", ", end, "));"));
    close();
}

void Function::statement(const Stmt& stmt) {
    switch (stmt.kind) {
        case Stmt::Vector:
            if (buffers && print_vector_loop(*this, stmt)) return;
            return Printer::statement(stmt);
        case Stmt::Allocate:
            line("const " + declaration(stmt.variable, concat("mh_allocate(task, ", value(stmt.value), ")")));
            return line(concat("if (", value(stmt.variable), " == 0) return mh_out_of_memory;"));
        case Stmt::Reserve: {
            const std::string room = concat("m", stmt.variable->value);
            line(concat("u8 ", room, "[", std::max<int64_t>(stmt.value->value, 1), "] __attribute__((aligned(64)));"));
            return line("const " + declaration(stmt.variable, concat("MH_ADDRESS(", room, ")")));
        }
        case Stmt::Free: return line(concat("mh_free(", value(stmt.value), ");"));
        case Stmt::Fail: return line(concat("return ", value(stmt.value), ";"));
        case Stmt::Prefetch: return line(concat("__builtin_prefetch(MH_AT(u8, ", value(stmt.value), "));"));
        default: return Printer::statement(stmt);
    }
}

}  // namespace mh::aot
