#include "ir/print.hpp"

#include <cctype>

#include "ir/evaluate.hpp"
#include "ir/traverse.hpp"
#include "support/error.hpp"

namespace mh::ir {
namespace {

class Printer {
public:
    Printer(const LoopNest& nest, bool in_full) : nest_(nest), in_full_(in_full) {
        if (!in_full) return;
        IdSet seen;
        for_each_expr(nest.body, [&](Expr root) {
            ++uses_[root->id];
            visit(root, seen, [&](Expr e) {
                for (Expr arg : e->args) ++uses_[arg->id];
                return true;
            });
        });
    }

    std::string print() {
        block(nest_.body);
        return text_;
    }

private:
    void line(const std::string& text) { text_ += std::string(2 * std::min<size_t>(depth_, 40), ' ') + text + "\n"; }

    std::string list(Exprs args) {
        std::string text;
        for (Expr arg : args) text += (text.empty() ? "" : ", ") + expr(arg);
        return text;
    }

    std::string sum(Expr e) {
        std::string text;
        for (size_t i = 0; i < e->args.size(); ++i) {
            const int64_t weight = e->weights[i];
            text += weight < 0 ? (i ? " - " : "-") : (i ? " + " : "");
            text += std::abs(weight) == 1 ? expr(e[i]) : concat(std::abs(weight), " * ", expr(e[i]));
        }
        return concat("(", text, e->value == 0 ? "" : concat(e->value < 0 ? " - " : " + ", std::abs(e->value)), ")");
    }

    std::string spell(Expr e) {
        switch (e->op) {
            case Op::Const: return e->type.is_float() ? concat(word_to_real(e->type, e->value), "f") : concat(e->value);
            case Op::Var: return e->builder->name_of(e);
            case Op::Slot: return concat("arg", e->value);
            case Op::Sum: return sum(e);
            case Op::Load: return concat(nest_.buffers[e->value].name, "[", expr(e[1]), "]");
            case Op::Cast: return concat(e->type == kIndex ? "index" : e->type.name(), "(", expr(e[0]), ")");
            case Op::Result: return concat(expr(e[0]), ".", e->value);
            default: break;
        }
        if (std::isalpha(*name_of(e->op))) return concat(name_of(e->op), "(", list(e->args), ")");
        const std::string left = expr(e[0]);
        return concat("(", left, " ", name_of(e->op), " ", expr(e[1]), ")");
    }

    std::string expr(Expr e) {
        if (e->args.size() == 0 || uses_[e->id] < 2) return spell(e);
        if (named_.insert(e->id)) line(concat("t", e->id, " = ", spell(e)));
        return concat("t", e->id);
    }

    void nested(const std::string& heading, const Block& body) {
        line(heading + ":");
        ++depth_;
        block(body);
        --depth_;
    }

    void store(const Stmt& stmt) {
        std::string last;
        for (const Write& write : stmt.writes) {
            const std::string& name = nest_.buffers[write.buffer].name;
            if (in_full_) {
                line(concat(name, "[", expr(write.offset), "] = ", expr(write.value)));
            } else if (name != last && !name.empty()) {
                line(concat("store ", last = name, " as ", write.value->type));
            }
        }
    }

    void statement(const Stmt& stmt) {
        const std::string name = stmt.variable ? spell(stmt.variable) : "";
        switch (stmt.kind) {
            case Stmt::Serial:
            case Stmt::Parallel:
            case Stmt::Vector: {
                const char* word = stmt.share == Stmt::Blocks    ? "blocks "
                                   : stmt.share == Stmt::Threads ? "threads "
                                   : stmt.kind == Stmt::Serial   ? "for "
                                   : stmt.kind == Stmt::Vector   ? "vectorized "
                                                                 : "parallel ";
                return nested(word + name + (in_full_ ? " in [" + list({stmt.begin, stmt.end}) + ")" : ""), stmt.body);
            }
            case Stmt::If: return in_full_ ? nested("if " + expr(stmt.value), stmt.body) : block(stmt.body);
            case Stmt::Store: return store(stmt);
            case Stmt::Allocate:
            case Stmt::Reserve:
                if (in_full_) return line(concat("allocate ", name, ", ", expr(stmt.value), " bytes"));
                return name.empty() ? void() : line("allocate " + name);
            case Stmt::Repeat: return nested("repeat", stmt.body);
            case Stmt::Break: return in_full_ ? line("break") : void();
            case Stmt::Poll: return;
            case Stmt::Declare:
            case Stmt::Assign:
            case Stmt::Let: return in_full_ ? line(concat("let ", name, " = ", expr(stmt.value))) : void();
            case Stmt::Free: return in_full_ ? line("free " + expr(stmt.value)) : void();
            case Stmt::Prefetch: return line(in_full_ ? "prefetch " + expr(stmt.value) : "prefetch");
            case Stmt::Fail: return in_full_ ? line("fail " + expr(stmt.value)) : void();
        }
    }

    void block(const Block& body) {
        for (const Stmt& stmt : body) statement(stmt);
    }

    const LoopNest& nest_;
    const bool in_full_;
    IdMap<int> uses_;
    IdSet named_;
    std::string text_;
    size_t depth_ = 1;
};

}  // namespace

std::string to_string(const LoopNest& nest, bool in_full) { return Printer(nest, in_full).print(); }

}  // namespace mh::ir
