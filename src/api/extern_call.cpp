#include "minihalide/extern_call.hpp"

#include <cstdio>
#include <map>
#include <mutex>

#include "api/call_context.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "runtime/short_lock.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using CallbackPtr = std::shared_ptr<const runtime::Callback>;

CallbackPtr new_callback(const std::string& name, const detail::ExternFunction& function) {
    const auto run = [address = function.address, invoke = function.invoke](const int64_t* words, void*) {
        return invoke(address, words);
    };
    return std::make_shared<runtime::Callback>(runtime::Callback{name, run});
}

/// Equal calls are merged only if they have the very same Callback.
CallbackPtr pure_callback(const std::string& name, const detail::ExternFunction& function) {
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
    static auto& callbacks = *new std::map<std::tuple<uintptr_t, uintptr_t, std::string>, CallbackPtr>;
    CallbackPtr& callback =
        callbacks[{bit_cast<uintptr_t>(function.address), bit_cast<uintptr_t>(function.invoke), name}];
    if (!callback) callback = new_callback(name, function);
    return callback;
}

/// How one word of a message is shown.
struct Shown {
    Type type;
    bool is_text;

    std::string operator()(int64_t word) const {
        if (is_text) return bit_cast<const char*>(word);
        if (type.is_bool()) return word != 0 ? "true" : "false";
        if (type.is_int()) return std::to_string(word);
        if (type.is_uint()) return std::to_string(static_cast<uint64_t>(word));
        char digits[64];
        if (type.is_handle()) {
            std::snprintf(digits, sizeof digits, "0x%llx", static_cast<unsigned long long>(word));
        } else {
            const double value = graph::as_float(graph::make(Op::Const, type, {}, word)).value_or(0);
            std::snprintf(digits, sizeof digits, type.bits() == 64 ? "%e" : "%f", value);
        }
        return digits;
    }
};

/// The first value. Where the condition equals `trigger`, `report` gets the values from `first_shown` on as text.
Expr reporting(const char* name, const Expr& condition, bool trigger, const std::vector<Expr>& values,
               size_t first_shown, std::function<void(const std::string&, void*)> report, SourceLocation where) {
    if (values.empty()) fail(where, name, " gives its first value, but the list is empty. Give it at least one.");
    std::vector<graph::Expr> operands = api::nodes_of(values, name, where);
    std::vector<Shown> shown;
    shown.reserve(operands.size());
    for (const graph::Expr& value : operands) {
        shown.push_back({value->type, value->type.is_handle() && value->op == Op::Const && value->value != 0});
    }
    operands.push_back(api::to_condition(condition, name, where));
    const auto run = [=, report = std::move(report)](const int64_t* words, void* context) {
        if ((words[shown.size()] != 0) != trigger) return words[0];
        std::string text;
        for (size_t i = first_shown; i < shown.size(); ++i) text += (i > first_shown ? " " : "") + shown[i](words[i]);
        report(text, context);
        return words[0];
    };
    return Expr(graph::call_back(std::make_shared<runtime::Callback>(runtime::Callback{name, run, true}),
                                 values[0].type(), std::move(operands)));
}

void print_line(const std::string& text, void* context) {
    // Handlers that were written for Halide count on its limit.
    constexpr size_t kLongestMessage = 8191;
    api::print_message(context, (text + "\n").substr(0, kLongestMessage));
}

}  // namespace

Expr detail::call_extern(const std::string& name, const ExternFunction& function, const std::vector<Expr>& arguments,
                         Purity purity, SourceLocation where) {
    if (function.address == nullptr) fail(where, "the outside function '", name, "' is null. Give its address.");
    if (arguments.size() != function.parameters.size()) {
        fail(where, "'", name, "' takes ", function.parameters.size(), " arguments, but is given ", arguments.size(),
             ". Give one for each parameter.");
    }
    std::vector<graph::Expr> operands = api::nodes_of(arguments, name.c_str(), where);
    for (size_t i = 0; i < operands.size(); ++i) {
        if (operands[i]->type == function.parameters[i]) continue;
        fail(where, "argument ", i + 1, " of '", name, "' must be ", function.parameters[i], ", but ",
             api::describe(operands[i]), ". Cast it.");
    }
    CallbackPtr callback = purity == Purity::Pure ? pure_callback(name, function) : new_callback(name, function);
    return Expr(graph::call_back(std::move(callback), function.result, std::move(operands)));
}

Expr print(const std::vector<Expr>& values, SourceLocation where) {
    return reporting("print", const_true(), true, values, 0, print_line, where);
}

Expr print_when(const Expr& condition, const std::vector<Expr>& values, SourceLocation where) {
    return reporting("print_when", condition, true, values, 0, print_line, where);
}

Expr require(const Expr& condition, const std::vector<Expr>& values, SourceLocation where) {
    const auto refuse = [where, test = graph::to_string(condition.node())](const std::string& text, void*) {
        fail(where, "Requirement Failed: (", test, ") ", text);
    };
    return reporting("require", condition, false, values, 1, refuse, where);
}

}  // namespace mh
