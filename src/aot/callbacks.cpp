// What stands in C for a call of outside code: print and require are written out, and any other is left to the linker.
#include "aot/function.hpp"
#include "aot/text.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::aot {
namespace {

using ir::Expr;

// An Extern's operands follow its call and its token.
constexpr size_t kFirstOperand = 2;

// A text is written out, since its address means nothing in another process.
std::string operand(Function& code, const graph::Node& node, Expr e, size_t i) {
    const Expr value = e[kFirstOperand + i];
    const auto* text = node.args[i]->type.is_handle() && is_const(value) ? code.unit.texts.find(value->value) : nullptr;
    return text ? concat("MH_ADDRESS(", quoted(*text), ")") : code.value(value);
}

void refuse_texts(const std::vector<graph::Expr>& values, const std::string& function, SourceLocation where) {
    for (const graph::Expr& value : values) {
        if (!text_in(*value)) continue;
        fail(where, "'", function, "' uses the text \"", text_in(*value), "\" as a value. In a C file, a text can ",
             "only be an argument of print, require or call_extern.");
    }
}

void say(Function& code, const graph::Node& shown, Expr value) {
    const Type type = shown.type;
    if (const char* text = text_in(shown)) return code.line(concat("mh_say(&said, ", quoted(text), ");"));
    if (type.is_float() && type.bits() == 16) {
        const char* widen = type.is_bfloat() ? "mh_from_bfloat(" : "mh_from_half(";
        return code.line(concat("mh_say_real(&said, ", widen, code.value(value), "), 'f');"));
    }
    if (type.is_bool()) return code.line(concat("mh_say(&said, ", code.value(value), R"( ? "true" : "false");)"));
    if (value->type.is_float())
        return code.line(concat("mh_say_real(&said, ", code.value(value), type.bits() == 64 ? ", 'e');" : ", 'f');"));
    code.line(concat(type.is_int() ? "mh_say_signed" : "mh_say_unsigned", "(&said, ", code.value(value), ");"));
}

// The operands are the values and then the condition.
void report(Function& code, const graph::Node& node, Expr e, bool is_requirement) {
    const size_t count = node.args.size() - 1, first = is_requirement ? 1 : 0;
    code.open(concat(is_requirement ? "if (!" : "if (", code.value(e[kFirstOperand + count]), ")"));
    code.line("mh_message said = {{0}, 0};");
    if (is_requirement) code.line(R"(mh_say(&said, "Requirement Failed: ");)");
    for (size_t i = first; i < count; ++i) {
        if (i > first) code.line(R"(mh_say(&said, " ");)");
        say(code, *node.args[i], e[kFirstOperand + i]);
    }
    code.line(is_requirement ? "return mh_stop(slots, &said);"
                             : R"(mh_say(&said, "\n"), halide_print(task->context, said.text);)");
    code.close();
}

std::string linked_call(Function& code, const graph::Node& node, Expr e) {
    const std::string& name = node.callback->name;
    if (!is_identifier(name))
        fail(code.unit.where, "the outside function '", name, "' needs its name in C, for the linker to find it.");
    std::vector<std::string> types, values;
    for (size_t i = 0; i < node.args.size(); ++i) {
        types.push_back(c_type(node.args[i]->type));
        values.push_back(concat("(", types.back(), node.args[i]->type.is_handle() ? ")(uintptr_t)" : ")",
                                operand(code, node, e, i)));
    }
    const std::string own = code.unit.new_name("outside");
    code.unit.text += concat(c_type(node.type), " ", own, "(", types.empty() ? "void" : joined(types), ") MH_SYMBOL(",
                             quoted(name), ");\n\n");
    return concat(node.type.is_handle() ? "(uintptr_t)" : "", own, "(", joined(values), ")");
}

}  // namespace

void Unit::find_callbacks(const graph::Pipeline& pipeline) {
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        if (function->stages[0].external)
            fail(where, "'", function->name,
                 "' is defined by define_extern, which cannot go into a C file. Compute it first, and pass it as an "
                 "input.");
        const std::vector<graph::Expr> roots = graph::expressions_of(*function);
        refuse_texts(roots, function->name, where);
        for (const graph::Node* node : graph::post_order(roots)) {
            if (const char* text = text_in(*node)) texts[node->value] = text;
            if (node->op == Op::Extern) {
                callbacks[bit_cast<uint64_t>(node->callback.get())] = node;
            } else {
                refuse_texts(node->args, function->name, where);
            }
        }
    }
}

std::string Function::given(Expr e) {
    MH_ASSERT(unit.callbacks.find(e->value));
    const graph::Node& node = *unit.callbacks[e->value];
    if (!node.callback->is_report) return define(e, linked_call(*this, node, e));
    for (size_t i = kFirstOperand; i < e->args.size(); ++i) value(e[i]);
    report(*this, node, e, node.callback->name == "require");
    return define(e, operand(*this, node, e, 0));
}

}  // namespace mh::aot
