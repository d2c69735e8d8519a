// Scopes and statements.
#include "backend/c/printer.hpp"

#include "ir/index.hpp"
#include "support/error.hpp"

namespace mh::backend::c {

using ir::Expr;
using ir::Stmt;

std::string name_of(Type type) {
    if (type.is_bool()) return "bool";
    return concat(type.is_float() ? "f" : type.is_int() ? "i" : "u", ir::width_of(type));
}

Type held_type(Expr e) {
    if (e->type.is_float() || e->type.is_bool()) return e->type;
    return fits(e, Int(32)) ? Int(32) : e->type == ir::kIndex ? Int(64) : e->type;
}

void Printer::line(const std::string& code) {
    text.append(2 * std::min<size_t>(open_.size(), 16), ' ').append(code) += '\n';
}

void Printer::open(const std::string& head) {
    line(head + (head.empty() ? "{" : " {"));
    open_.push_back(is_open_.size());
    is_open_.push_back(true);
}

void Printer::close() {
    is_open_[open_.back()] = false;
    open_.pop_back();
    line("}");
}

const std::string* Printer::find(uint64_t key) const {
    const Known* known = known_.find(key);
    return known && is_open_[known->scope] ? &known->name : nullptr;
}

std::string Printer::remember(uint64_t key, std::string name) {
    known_[key] = {open_.back(), name};
    return name;
}

std::string Printer::define(Expr e, const std::string& formula) {
    uses_doubles |= e->type == Float(64);
    line(concat("const ", name_of(held_type(e)), " t", e->id, " = ", formula, ";"));
    return remember(e->id * uint64_t{2}, concat("t", e->id));
}

std::string Printer::declaration(Expr variable, const std::string& formula) {
    return concat(name_of(held_type(variable)), " ", value(variable), " = ", formula, ";");
}

std::string Printer::element(Expr base, Expr at, Type type) {
    uses_doubles |= type == Float(64);
    // Neighbours then share an address, which a compiler cannot work out from offsets that wrap.
    const int64_t step = std::abs(constant_part(at)) < ir::kOffsetMargin / 8 ? constant_part(at) : 0;
    const std::string place = offset(at - step);
    return concat("(", pointer(base, type), " + ", place, ")[", step, "]");
}

void Printer::block(const ir::Block& body) {
    for (const Stmt& stmt : body) statement(stmt);
}

void Printer::store(const Stmt& stmt) {
    std::vector<std::string> assignments;
    for (const ir::Write& write : stmt.writes) {
        const std::string stored = value(write.value);
        assignments.push_back(concat(element(write.base, write.offset, write.value->type), " = ", stored, ";"));
    }
    for (const std::string& assignment : assignments) line(assignment);
}

void Printer::loop(const Stmt& stmt) {
    const std::string begin = value(stmt.begin), end = value(stmt.end);
    const Type type = held_type(stmt.begin) == Int(32) && held_type(stmt.end) == Int(32) ? Int(32) : Int(64);
    const std::string step = concat("s", stmt.variable->value);
    open(concat("for (", name_of(type), " ", step, " = ", begin, "; ", step, " < ", end, "; ++", step, ")"));
    line("const " + declaration(stmt.variable, step));
    block(stmt.body);
    close();
}

void Printer::statement(const Stmt& stmt) {
    switch (stmt.kind) {
        case Stmt::Serial:
        case Stmt::Parallel:
        case Stmt::Vector: return loop(stmt);
        case Stmt::If:
        case Stmt::Repeat:
            open(stmt.kind == Stmt::If ? concat("if (", value(stmt.value), ")") : "for (;;)");
            block(stmt.body);
            return close();
        case Stmt::Let:
        case Stmt::Declare: return line(declaration(stmt.variable, value(stmt.value)));
        case Stmt::Assign: return line(concat(value(stmt.variable), " = ", value(stmt.value), ";"));
        case Stmt::Break: return line("break;");
        case Stmt::Store: return store(stmt);
        case Stmt::Poll:
        case Stmt::Prefetch: return;
        default: MH_UNREACHABLE();
    }
}

}  // namespace mh::backend::c
