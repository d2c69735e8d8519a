// The oracle's working copy of a stage's expressions: each node with the word that it has at present.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_map>
#include <vector>

#include "graph/expr.hpp"

namespace mh::interp {

struct FunctionState;
struct Scope;

/// One distinct node in one scope.
struct Term {
    const graph::Node* node = nullptr;
    std::vector<Term*> operands;
    /// The innermost scope whose variables it depends on.
    Scope* scope = nullptr;
    /// Loop: the scope of its variables.
    Scope* body = nullptr;
    /// Var, and a Loop's Local: the variable. Param, Field, Threads and Read: the argument's first slot.
    const int64_t* source = nullptr;
    /// Call: set on first use.
    FunctionState* callee = nullptr;
    int64_t word = 0;
    /// The word holds while this equals the scope's clock.
    uint64_t time = 0;
};

/// A stage, or a Loop in it. Its clock moves whenever one of its variables changes.
struct Scope {
    Scope* parent = nullptr;
    uint64_t clock = 1;
    std::unordered_map<const graph::Node*, Term> terms;
    /// The identity and the word of the counter, then of each carried value.
    std::vector<int64_t> locals, words;
    bool is_running = false;
};

inline bool is_known(const Term& term) { return term.time == term.scope->clock; }

/// The terms of one stage.
class Terms {
public:
    using SourceOf = std::function<const int64_t*(const graph::Node&)>;

    /// The term of an expression outside all loops. `source_of` gives the source of each new term but a Loop's Local.
    Term* add(const graph::Node& root, const SourceOf& source_of);

    /// Forgets every word.
    void tick() { ++scopes_.front().clock; }

private:
    void find_free_locals(const graph::Node& root);
    Scope& scope_for(const graph::Node& node, Scope& innermost) const;
    Scope& open(Term& loop);

    std::deque<Scope> scopes_{1};
    /// The identities of the Locals that a node uses and does not bind.
    std::unordered_map<const graph::Node*, std::vector<int64_t>> free_locals_;
};

/// The arm of a Select whose condition is known.
Term* chosen_arm(const Term& select);

/// An operand whose word is needed before the term can go on, or null. Of a Select only the chosen arm is needed.
Term* missing_operand(const Term& term);

/// Starts a Loop, or takes one step, once no operand is missing; false when it has ended.
bool step_loop(Term& loop);

}  // namespace mh::interp
