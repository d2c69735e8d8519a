#include "api/special_values.hpp"

#include <algorithm>
#include <atomic>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/special_values.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using Marker = std::shared_ptr<const runtime::Callback>;

Marker new_marker(const char* name) {
    const auto refuse = [name](const int64_t*, void*) -> int64_t {
        fail({}, name, "() has a meaning only in the definition of a Func. Define a Func with it.");
    };
    return std::make_shared<runtime::Callback>(runtime::Callback{name, refuse});
}

const Marker& undef_marker() {
    static const Marker& marker = *new Marker(new_marker("undef"));
    return marker;
}

const Marker& random_marker() {
    static const Marker& marker = *new Marker(new_marker("random"));
    return marker;
}

bool uses(const graph::Stage& stage, const Marker& marker) {
    return graph::find_node(graph::expressions_of(stage), [&](const auto& node) { return node.callback == marker; });
}

bool is_undef(const graph::Expr& node) { return node->callback == undef_marker(); }

/// Rewrites a formula to a bare undef, or to one without any, and knows where each of those has a value.
class UndefRemover {
public:
    graph::Expr operator()(const graph::Expr& root) { return rewriter_(root); }

    /// Null for "everywhere".
    graph::Expr condition_of(const graph::Expr& result) const {
        const auto found = conditions_.find(result.get());
        return found == conditions_.end() ? nullptr : found->second;
    }

    static graph::Expr both(const graph::Expr& a, const graph::Expr& b) {
        if (!a || !b || graph::equal(a, b)) return a ? a : b;
        return (Expr(a) && Expr(b)).node();
    }

private:
    graph::Expr where(const graph::Expr& condition, const graph::Expr& value) {
        if (!condition) return value;
        // The value may also be used without a condition.
        graph::Expr copy = graph::share(*value);
        conditions_[copy.get()] = condition;
        return copy;
    }

    graph::Expr choose(const graph::Expr& node) {
        const graph::Expr &test = node->args[0], &yes = node->args[1], &no = node->args[2];
        const graph::Expr if_yes = condition_of(yes), if_no = condition_of(no);
        graph::Expr condition, value = node;
        if (is_undef(no)) {
            condition = both(test, if_yes);
            value = yes;
        } else if (is_undef(yes)) {
            condition = both((!Expr(test)).node(), if_no);
            value = no;
        } else if (if_yes || if_no) {
            condition =
                select(Expr(test), if_yes ? Expr(if_yes) : const_true(), if_no ? Expr(if_no) : const_true()).node();
        }
        return where(both(condition_of(test), condition), value);
    }

    graph::Expr remove(const graph::Expr& node) {
        const auto count = std::count_if(node->args.begin(), node->args.end(), is_undef);
        if (node->op == Op::Select && count < 2 && !is_undef(node->args[0])) return choose(node);
        if (count > 0) return undef(node->type).node();
        graph::Expr condition;
        for (const graph::Expr& arg : node->args) condition = both(condition, condition_of(arg));
        return where(condition, node);
    }

    std::unordered_map<const graph::Node*, graph::Expr> conditions_;
    graph::Rewriter rewriter_{[this](const graph::Expr& node) { return remove(node); }};
};

/// The condition of those of these parts that have a value anywhere.
graph::Expr shared_condition(const UndefRemover& remover, const std::vector<graph::Expr>& parts, const char* role,
                             SourceLocation where) {
    std::vector<graph::Expr> conditions;
    for (const graph::Expr& part : parts) {
        if (!is_undef(part)) conditions.push_back(remover.condition_of(part));
    }
    const auto text = [](const graph::Expr& condition) { return condition ? graph::to_string(condition) : "nothing"; };
    for (const graph::Expr& condition : conditions) {
        if (graph::equal(conditions[0], condition)) continue;
        fail(where, "the ", role, " of a definition must be undef under one condition, but one needs ",
             text(conditions[0]), " and another ", text(condition), ". Use the same for all.");
    }
    return conditions.empty() ? nullptr : conditions[0];
}

graph::Expr zero(Type type) { return graph::make(Op::Const, type, {}); }

/// Folds a word into a hash. The constants are those of MurmurHash3's finalizer.
Expr mix(const Expr& hash, const Expr& word) {
    Expr bits = hash ^ (cast<uint32_t>(word) * 0x9E3779B1U);
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return bits ^ (bits >> 16);
}

}  // namespace

Expr undef(Type type, SourceLocation where) {
    api::require_valid(type, where);
    return Expr(graph::call_back(undef_marker(), type, {}));
}

Expr random_uint(const Expr& seed, SourceLocation where) {
    if (seed.defined() && seed.type() != Int(32)) {
        fail(where, "the seed of a random number must be int32, but ", api::describe(seed.node()),
             ". Use cast<int>().");
    }
    static std::atomic<int32_t> calls{0};
    return Expr(
        graph::call_back(random_marker(), UInt(32), {Expr(++calls).node(), (seed.defined() ? seed : 0).node()}));
}

Expr random_int(const Expr& seed, SourceLocation where) { return cast<int32_t>(random_uint(seed, where)); }

Expr random_float(const Expr& seed, SourceLocation where) {
    return reinterpret<float>((random_uint(seed, where) >> 9) | 0x3F800000) - 1;
}

void api::resolve_undef(const graph::FunctionPtr& function, graph::Stage& stage) {
    if (!uses(stage, undef_marker())) return;
    UndefRemover remover;
    for (graph::Expr& arg : stage.args) arg = remover(arg);
    for (graph::Expr& value : stage.values) value = remover(value);
    const bool stores_nothing = std::any_of(stage.args.begin(), stage.args.end(), is_undef) ||
                                std::all_of(stage.values.begin(), stage.values.end(), is_undef);
    std::vector<graph::Expr> conditional_args;
    for (const graph::Expr& arg : stage.args) {
        if (remover.condition_of(arg)) conditional_args.push_back(arg);
    }
    const graph::Expr condition =
        UndefRemover::both(shared_condition(remover, conditional_args, "coordinates", stage.where),
                           shared_condition(remover, stage.values, "values", stage.where));
    const bool is_first = function->stages.empty();
    for (graph::Expr& arg : stage.args) arg = is_undef(arg) ? zero(arg->type) : arg;
    for (size_t i = 0; i < stage.values.size(); ++i) {
        graph::Expr& value = stage.values[i];
        if (!is_undef(value)) continue;
        value = is_first ? zero(value->type) : graph::call(function, stage.args, static_cast<int>(i));
        if (is_first && !stores_nothing) stage.undefined_values.push_back(static_cast<int>(i));
    }
    stage.is_undefined = is_first && stores_nothing;
    if (stage.is_undefined) return;
    stage.predicate = UndefRemover::both(stage.predicate, stores_nothing ? const_false().node() : condition);
    if (!stage.predicate && !stage.undefined_values.empty()) stage.predicate = const_true().node();
}

void api::resolve_random(graph::Stage& stage, const std::vector<std::string>& pure_variables) {
    if (!uses(stage, random_marker())) return;
    static std::atomic<uint32_t> definitions{0};
    const Expr definition(++definitions);
    std::vector<Expr> variables;
    if (stage.domain) {
        for (const std::string& name : stage.domain->names) variables.emplace_back(graph::variable(name, stage.domain));
    }
    for (const std::string& name : pure_variables) variables.emplace_back(graph::variable(name));
    graph::Rewriter hash_variables([&](const graph::Expr& node) {
        if (node->callback != random_marker()) return node;
        Expr hash = mix(mix(definition, Expr(node->args[0])), Expr(node->args[1]));
        // The innermost variable comes last, so that all before it leaves the innermost loop.
        for (size_t i = variables.size(); i-- > 0;) hash = mix(hash, variables[i]);
        return hash.node();
    });
    graph::rewrite(stage, hash_variables);
}

}  // namespace mh
