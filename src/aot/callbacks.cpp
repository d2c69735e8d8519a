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

void say(Function& code, const graph::Node& shown, Expr value) {
    const Type type = shown.type;
    if (type.is_handle() && shown.op == Op::Const && shown.value != 0)
        return code.line(concat("mh_say(&said, ", quoted(bit_cast<const char*>(shown.value)), ");"));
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
                                code.value(e[kFirstOperand + i])));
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
        for (const graph::Node* node : graph::post_order(graph::expressions_of(*function))) {
            if (node->op == Op::Extern) callbacks[bit_cast<uint64_t>(node->callback.get())] = node;
        }
    }
}

std::string Function::given(Expr e) {
    MH_ASSERT(unit.callbacks.find(e->value));
    const graph::Node& node = *unit.callbacks[e->value];
    const std::string& name = node.callback->name;
    if (name != "print" && name != "print_when" && name != "require") return define(e, linked_call(*this, node, e));
    for (size_t i = kFirstOperand; i < e->args.size(); ++i) value(e[i]);
    report(*this, node, e, name == "require");
    // The address of a text means nothing in another process.
    return define(e, node.type.is_handle() && is_const(e[kFirstOperand]) ? "0" : value(e[kFirstOperand]));
}

}  // namespace mh::aot
