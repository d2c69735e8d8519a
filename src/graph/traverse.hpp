// Walking and rewriting expressions. Each shared node is handled once, nothing recurses, and no call is entered.
#pragma once

#include <functional>
#include <unordered_map>

#include "graph/function.hpp"
#include "support/id_map.hpp"

namespace mh::graph {

/// Every node under the roots, once, operands first. Null roots are skipped.
std::vector<const Node*> post_order(const std::vector<Expr>& roots);

/// The first node under the roots for which `matches` holds, or null.
const Node* find_node(const std::vector<Expr>& roots, const std::function<bool(const Node&)>& matches);

/// Rewrites from the leaves up. What is shared between the expressions that it is given stays shared.
class Rewriter {
public:
    /// The rule gets each node with its operands already rewritten, and returns that node or its replacement.
    explicit Rewriter(std::function<Expr(const Expr&)> rule) : rule_(std::move(rule)) {}

    /// Null gives null.
    Expr operator()(const Expr& root);

private:
    std::function<Expr(const Expr&)> rule_;
    /// By the address of the original.
    IdMap<Expr> done_;
    /// Keeps the keys of `done_` alive, so that no new node takes the address of one.
    std::vector<Expr> roots_;
};

/// Replaces variables by name, all at once.
Expr substitute(const Expr& expr, const std::unordered_map<std::string, Expr>& replacements);

/// Whether both are the same formula over the same variables, parameters and functions.
bool equal(const Expr& a, const Expr& b);

/// Whether it holds no variable and reads no function or buffer.
bool depends_on_arguments_alone(const Expr& expr);

/// A stage's coordinates and values, and its predicate if it has one.
std::vector<Expr> expressions_of(const Stage& stage);
/// Those of every stage and specialization, and the bounds of its domains and its split factors.
std::vector<Expr> expressions_of(const Function& function);

/// Rewrites a stage's coordinates, values and predicate.
void rewrite(Stage& stage, Rewriter& rewriter);

}  // namespace mh::graph
