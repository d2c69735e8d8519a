#include "interp/oracle_terms.hpp"

#include <algorithm>

namespace mh::interp {
namespace {

// A Loop's operands. Each carried value has three: its Local, its initial value and its next value.
constexpr size_t kCounter = 0, kBegin = 1, kEnd = 2, kCondition = 3, kFirstCarried = 4;

/// Whether an operand of a node sees the Locals that the node binds.
bool is_inside(const graph::Node& node, size_t operand) {
    if (node.op != Op::Loop) return false;
    return operand < kFirstCarried ? operand == kCounter || operand == kCondition : (operand - kFirstCarried) % 3 != 1;
}

std::vector<int64_t> locals_of(const graph::Node& loop) {
    std::vector<int64_t> locals = {loop.args[kCounter]->value};
    for (size_t i = kFirstCarried; i < loop.args.size(); i += 3) locals.push_back(loop.args[i]->value);
    return locals;
}

bool holds(const std::vector<int64_t>& locals, int64_t local) {
    return std::find(locals.begin(), locals.end(), local) != locals.end();
}

bool has_steps_left(const Term& loop) {
    return loop.node->value == 1 || loop.body->words[0] < loop.operands[kEnd]->word;
}

Term* missing_in_loop(const Term& loop) {
    const bool is_running = loop.body->is_running;
    if (is_running) {
        Term* const condition = loop.operands[kCondition];
        if (!has_steps_left(loop)) return nullptr;
        if (!is_known(*condition)) return condition;
        if (condition->word == 0) return nullptr;
    }
    for (size_t i = 0; i < loop.operands.size(); ++i) {
        if (is_inside(*loop.node, i) == is_running && !is_known(*loop.operands[i])) return loop.operands[i];
    }
    return nullptr;
}

}  // namespace

void Terms::find_free_locals(const graph::Node& root) {
    std::vector<const graph::Node*> pending = {&root};
    while (!pending.empty()) {
        const graph::Node& node = *pending.back();
        const size_t waiting = pending.size();
        for (const graph::Expr& arg : node.args) {
            if (free_locals_.count(arg.get()) == 0) pending.push_back(arg.get());
        }
        if (pending.size() > waiting) continue;
        pending.pop_back();
        const std::vector<int64_t> bound = node.op == Op::Loop ? locals_of(node) : std::vector<int64_t>();
        std::vector<int64_t> free;
        if (node.op == Op::Local) free.push_back(node.value);
        for (size_t i = 0; i < node.args.size(); ++i) {
            for (const int64_t local : free_locals_[node.args[i].get()]) {
                if (!holds(free, local) && !(is_inside(node, i) && holds(bound, local))) free.push_back(local);
            }
        }
        free_locals_[&node] = std::move(free);
    }
}

Scope& Terms::scope_for(const graph::Node& node, Scope& innermost) const {
    const std::vector<int64_t>& free = free_locals_.at(&node);
    Scope* scope = &innermost;
    const auto is_bound_here = [&](int64_t local) { return holds(scope->locals, local); };
    while (scope->parent != nullptr && std::none_of(free.begin(), free.end(), is_bound_here)) scope = scope->parent;
    return *scope;
}

Scope& Terms::open(Term& loop) {
    Scope& body = scopes_.emplace_back();
    body.parent = loop.scope;
    body.locals = locals_of(*loop.node);
    body.words.resize(body.locals.size());
    return body;
}

Term* Terms::add(const graph::Node& root, const SourceOf& source_of) {
    if (free_locals_.count(&root) == 0) find_free_locals(root);
    std::vector<Term*> unlinked;
    const auto term_of = [&](const graph::Node& node, Scope& innermost) {
        Scope& scope = scope_for(node, innermost);
        Term& term = scope.terms[&node];
        if (term.node != nullptr) return &term;
        term.node = &node;
        term.scope = &scope;
        if (node.op == Op::Loop) term.body = &open(term);
        if (node.op == Op::Local && scope.parent != nullptr) {
            const auto place = std::find(scope.locals.begin(), scope.locals.end(), node.value);
            term.source = &scope.words[place - scope.locals.begin()];
        } else {
            term.source = source_of(node);
        }
        unlinked.push_back(&term);
        return &term;
    };
    Term* const result = term_of(root, scopes_.front());
    while (!unlinked.empty()) {
        Term& term = *unlinked.back();
        unlinked.pop_back();
        for (size_t i = 0; i < term.node->args.size(); ++i)
            term.operands.push_back(term_of(*term.node->args[i], is_inside(*term.node, i) ? *term.body : *term.scope));
    }
    return result;
}

Term* chosen_arm(const Term& select) { return select.operands[select.operands[0]->word != 0 ? 1 : 2]; }

Term* missing_operand(const Term& term) {
    if (term.node->op == Op::Loop) return missing_in_loop(term);
    if (term.node->op == Op::Select && is_known(*term.operands[0])) {
        Term* const arm = chosen_arm(term);
        return is_known(*arm) ? nullptr : arm;
    }
    for (Term* operand : term.operands) {
        if (!is_known(*operand)) return operand;
    }
    return nullptr;
}

bool step_loop(Term& loop) {
    Scope& body = *loop.body;
    if (body.is_running && (!has_steps_left(loop) || loop.operands[kCondition]->word == 0)) {
        body.is_running = false;
        return false;
    }
    body.words[0] = body.is_running ? static_cast<int32_t>(body.words[0] + 1) : loop.operands[kBegin]->word;
    const size_t first = kFirstCarried + (body.is_running ? 2 : 1);
    for (size_t i = 1; i < body.words.size(); ++i) body.words[i] = loop.operands[first + 3 * (i - 1)]->word;
    body.is_running = true;
    ++body.clock;
    return true;
}

}  // namespace mh::interp
