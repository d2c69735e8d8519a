// Calls of functions, which are also the left sides of their definitions.
#pragma once

#include "minihalide/stage.hpp"

namespace mh {

class FuncTupleElementRef;

/// f(x, y): a call when it is read, and a definition when it is assigned to.
class MH_API FuncRef {
public:
    FuncRef(std::shared_ptr<graph::Function> function, std::vector<Expr> coordinates, SourceLocation where)
        : function_(std::move(function)), coordinates_(std::move(coordinates)), where_(where) {}
    FuncRef(const FuncRef&) = default;
    ~FuncRef() = default;

    /// The first assignment, at distinct Vars, defines the Func everywhere. Each later one is an update.
    Stage operator=(const Expr& value);
    Stage operator=(const Tuple& values);
    Stage operator=(const FuncRef& call);

    /// Updates. A Func without a definition first gets one: 0 for += and -=, 1 for *= and /=.
    Stage operator+=(const Expr& value) { return *this += Tuple(value); }
    Stage operator-=(const Expr& value) { return *this -= Tuple(value); }
    Stage operator*=(const Expr& value) { return *this *= Tuple(value); }
    Stage operator/=(const Expr& value) { return *this /= Tuple(value); }
    Stage operator+=(const FuncRef& call) { return *this += Tuple(call); }
    Stage operator-=(const FuncRef& call) { return *this -= Tuple(call); }
    Stage operator*=(const FuncRef& call) { return *this *= Tuple(call); }
    Stage operator/=(const FuncRef& call) { return *this /= Tuple(call); }
    Stage operator+=(const Tuple& values);
    Stage operator-=(const Tuple& values);
    Stage operator*=(const Tuple& values);
    Stage operator/=(const Tuple& values);

    /// Its value. Throws if the Func gives a Tuple.
    operator Expr() const;
    /// One element of its Tuple.
    FuncTupleElementRef operator[](int index) const;
    /// How many values the Func gives.
    size_t size() const;

private:
    friend class FuncTupleElementRef;
    friend class Tuple;
    Expr element(int index) const;
    Stage accumulate(const Tuple& values, Expr (*combine)(const Operand&, const Operand&), int start);

    std::shared_ptr<graph::Function> function_;
    std::vector<Expr> coordinates_;
    SourceLocation where_;
};

/// f(x, y)[i]: one element of a call. Assigning to it is an update that leaves the other elements as they are.
class MH_API FuncTupleElementRef {
public:
    FuncTupleElementRef(const FuncRef& call, int index) : call_(call), index_(index) {}
    FuncTupleElementRef(const FuncTupleElementRef&) = default;
    ~FuncTupleElementRef() = default;

    /// Updates of this element.
    Stage operator=(const Expr& value);
    Stage operator=(const FuncTupleElementRef& other) { return *this = other.operator Expr(); }
    Stage operator+=(const Expr& value);
    Stage operator-=(const Expr& value);
    Stage operator*=(const Expr& value);
    Stage operator/=(const Expr& value);

    /// Its value.
    operator Expr() const { return call_.element(index_); }
    /// Its place in the Tuple.
    int index() const { return index_; }

private:
    FuncRef call_;
    int index_;
};

}  // namespace mh
