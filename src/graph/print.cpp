#include "graph/print.hpp"

#include <cctype>

#include "graph/build.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::graph {
namespace {

std::string constant_text(const Expr& expr) {
    const Type type = expr->type;
    if (type.is_bool()) return expr->value ? "true" : "false";
    if (type.is_handle()) return expr->value ? concat("\"", bit_cast<const char*>(expr->value), "\"") : "nullptr";
    if (type == Int(32)) return concat(expr->value);
    if (type.is_int()) return concat(type, "(", expr->value, ")");
    if (type.is_uint()) return concat(type, "(", std::to_string(static_cast<uint64_t>(expr->value)), ")");
    std::string text = concat(as_float(expr).value_or(0));
    if (text.find_first_of("ni") != std::string::npos) return text;
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    if (type.bits() == 16) return concat(type, "(", text, ")");
    return type.bits() == 32 ? text + "f" : text;
}

/// All of a leaf, or what stands before the operands of anything else.
std::string head_text(const Expr& expr) {
    static constexpr const char* kFields[] = {"min", "extent", "stride"};
    static constexpr const char* kBorders[] = {"clamped", "reflected", "reflected_101", "repeated"};
    switch (expr->op) {
        case Op::Const: return constant_text(expr);
        case Op::Var: return expr->name;
        case Op::Local: return concat("local", expr->value);
        case Op::Result: return concat("result", expr->value);
        case Op::Param:
        case Op::Read: return expr->parameter->name;
        case Op::Field: return concat(expr->parameter->name, ".", kFields[expr->value % 3], "(", expr->value / 3, ")");
        case Op::Call: return expr->function ? expr->function->name : "self";
        case Op::Cast: return expr->type.name();
        case Op::Reinterpret: return concat("reinterpret<", expr->type, ">");
        case Op::Wrap: return kBorders[expr->value];
        case Op::Extern: return expr->callback->name;
        default: return name_of(expr->op);
    }
}

/// Every level writes something before it descends, so the limit bounds the recursion as well.
void print(std::string& text, const Expr& expr, size_t limit) {
    if (text.size() >= limit) {
        text += "...";
        return;
    }
    const bool is_infix = !std::isalpha(name_of(expr->op)[0]);
    if (!is_infix) text += head_text(expr);
    if (expr->args.empty() && expr->op != Op::Call && expr->op != Op::Read && expr->op != Op::Extern) return;
    text += "(";
    for (size_t i = 0; i < expr->args.size(); ++i) {
        if (i > 0) text += is_infix ? concat(" ", name_of(expr->op), " ") : ", ";
        print(text, expr->args[i], limit);
    }
    text += ")";
    if (expr->op == Op::Call && (expr->value > 0 || (expr->function && expr->function->types.size() > 1))) {
        text += concat("[", expr->value, "]");
    }
}

}  // namespace

std::string to_string(const Expr& expr, size_t limit) {
    if (!expr) return "(undefined)";
    std::string text;
    print(text, expr, limit);
    return text;
}

std::string stage_name(const Function& function, int stage) {
    return stage == 0 ? function.name : concat(function.name, ".update(", stage - 1, ")");
}

std::string join(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) text += text.empty() ? name : ", " + name;
    return text;
}

}  // namespace mh::graph
