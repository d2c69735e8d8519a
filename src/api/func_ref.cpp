#include <algorithm>

#include "api/definition.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "minihalide/func.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// The coordinates that are Vars, each once, and new Vars in place of the others.
std::vector<Expr> everywhere(const std::vector<Expr>& coordinates) {
    std::vector<Expr> variables;
    for (const Expr& coordinate : coordinates) {
        bool is_usable = coordinate.defined() && coordinate.node()->op == Op::Var && !coordinate.node()->domain;
        for (const Expr& earlier : variables) is_usable = is_usable && earlier.node()->name != coordinate.node()->name;
        variables.push_back(is_usable ? coordinate : Var());
    }
    return variables;
}

/// The left side of a first definition, in which `_` stands for the implicit variables of the rest of it.
std::vector<Expr> first_coordinates(const std::vector<Expr>& coordinates, const Tuple& values, SourceLocation where) {
    std::vector<graph::Expr> roots;
    for (const Expr& value : values.as_vector()) roots.push_back(value.node());
    for (const Expr& coordinate : coordinates) roots.push_back(coordinate.node());
    int count = 0;
    for (const graph::Node* node : graph::post_order(roots)) {
        if (node->op == Op::Var) count = std::max(count, Var::implicit_index(node->name) + 1);
    }
    return api::expand_placeholder(coordinates, count, where);
}

}  // namespace

Tuple::Tuple(const FuncRef& call) {
    const int count = static_cast<int>(call.size());
    for (int i = 0; i < count; ++i) values_.push_back(call.element(i));
}

size_t FuncRef::size() const {
    api::require_defined(*function_, "called", where_);
    return function_->types.size();
}

Expr FuncRef::element(int index) const {
    if (index < 0 || index >= static_cast<int>(size())) {
        fail(where_, "'", function_->name, "' gives ", size(), " values, so it has no element ", index, ".");
    }
    const int rank = static_cast<int>(function_->args.size());
    return Expr(graph::call(function_, api::to_coordinates(coordinates_, function_->name, rank, where_), index));
}

FuncRef::operator Expr() const {
    if (size() == 1) return element(0);
    fail(where_, "one value is expected, but '", function_->name, "' gives a Tuple of ", size(),
         ". Pick one, as in f(x)[0].");
}

FuncTupleElementRef FuncRef::operator[](int index) const {
    if (size() == 1)
        fail(where_, "'", function_->name, "' gives a single value and not a Tuple. Leave out the [", index, "].");
    element(index);
    return {*this, index};
}

Stage FuncRef::operator=(const Expr& value) { return *this = Tuple(value); }
Stage FuncRef::operator=(const FuncRef& call) { return *this = Tuple(call); }

Stage FuncRef::operator=(const Tuple& values) {
    const bool is_first = function_->stages.empty();
    const std::vector<Expr> left = is_first ? first_coordinates(coordinates_, values, where_) : coordinates_;
    const int rank = static_cast<int>(is_first ? left.size() : function_->args.size());
    const std::vector<graph::Expr> coordinates = api::to_coordinates(left, function_->name, rank, where_);
    const std::vector<graph::Expr> nodes = api::nodes_of(values.as_vector(), "a definition", where_);
    return {function_, api::define(function_, coordinates, nodes, api::Contraction::On, where_)};
}

Stage FuncRef::accumulate(const Tuple& values, Expr (*combine)(const Operand&, const Operand&), int start) {
    if (function_->stages.empty()) {
        Tuple starts = values;
        for (size_t i = 0; i < values.size(); ++i) starts[i] = make_const(values[i].type(where_), start);
        FuncRef(function_, everywhere(first_coordinates(coordinates_, values, where_)), where_) = starts;
    }
    Tuple results = values;
    // A Tuple of the wrong size is reported by the assignment.
    for (size_t i = 0; i < values.size() && i < size(); ++i) {
        results[i] = combine({element(static_cast<int>(i)), where_}, {values[i], where_});
    }
    return *this = results;
}

Stage FuncRef::operator+=(const Tuple& values) { return accumulate(values, mh::operator+, 0); }
Stage FuncRef::operator-=(const Tuple& values) { return accumulate(values, mh::operator-, 0); }
Stage FuncRef::operator*=(const Tuple& values) { return accumulate(values, mh::operator*, 1); }
Stage FuncRef::operator/=(const Tuple& values) { return accumulate(values, mh::operator/, 1); }

Stage FuncTupleElementRef::operator=(const Expr& value) {
    Tuple values = call_;
    values[index_] = value;
    return call_ = values;
}

Stage FuncTupleElementRef::operator+=(const Expr& value) { return *this = *this + Operand(value, call_.where_); }
Stage FuncTupleElementRef::operator-=(const Expr& value) { return *this = *this - Operand(value, call_.where_); }
Stage FuncTupleElementRef::operator*=(const Expr& value) { return *this = *this * Operand(value, call_.where_); }
Stage FuncTupleElementRef::operator/=(const Expr& value) { return *this = *this / Operand(value, call_.where_); }

}  // namespace mh
