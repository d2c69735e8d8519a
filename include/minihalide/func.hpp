// Functions over integer grids: their definitions, and where they are computed.
#pragma once

#include "minihalide/pipeline.hpp"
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

/// A function from integer coordinates to values. Copies share it. Its loop directives apply to the pure definition.
class MH_API Func : public detail::LoopDirectives<Func> {
public:
    /// A Func without a definition. A name that is taken gets a suffix: "blur", then "blur$1".
    Func();
    explicit Func(const std::string& name);
    /// A Func of no dimensions with this value.
    explicit Func(const Expr& value, SourceLocation where = SourceLocation::here());
    /// A Func that reads a Buffer.
    explicit Func(const detail::BufferBase& buffer, SourceLocation where = SourceLocation::here());
    /// Wraps the compiler's own form.
    explicit Func(std::shared_ptr<graph::Function> function);

    /// Its name.
    const std::string& name() const;
    /// Whether it has a pure definition.
    bool defined() const;
    /// Its rank, and how many values it gives at each point.
    int dimensions(SourceLocation where = SourceLocation::here()) const;
    int outputs(SourceLocation where = SourceLocation::here()) const;
    /// The type of its only value, and the types of all of them.
    Type type(SourceLocation where = SourceLocation::here()) const;
    const std::vector<Type>& types(SourceLocation where = SourceLocation::here()) const;
    /// The Vars of its pure definition.
    std::vector<Var> args(SourceLocation where = SourceLocation::here()) const;
    /// Whether it has updates, and how many.
    bool has_update_definition() const { return num_update_definitions() > 0; }
    int num_update_definitions() const;

    /// A call or the left side of a definition. Coordinates are integers that int32 can hold.
    FuncRef operator()(std::vector<Expr> coordinates = {}, SourceLocation where = SourceLocation::here()) const {
        return {function(), std::move(coordinates), where};
    }
    template <typename V, typename = std::enable_if_t<std::is_same_v<V, Var>>>
    FuncRef operator()(const std::vector<V>& vars, SourceLocation where = SourceLocation::here()) const {
        return {function(), {vars.begin(), vars.end()}, where};
    }
    template <typename... Rest>
    FuncRef operator()(const Operand& first, const Rest&... rest) const {
        return {function(), {first.expr, Operand(rest).expr...}, first.where};
    }

    /// An update, counted from 0, for its loop directives.
    Stage update(int index = 0, SourceLocation where = SourceLocation::here()) const;
    /// The pure definition.
    operator Stage() const { return {function(), 0}; }

    /// Computes it wherever it is called and stores nothing, as at first.
    Func& compute_inline(SourceLocation where = SourceLocation::here());
    /// Computes all that is needed of it once, before its callers.
    Func& compute_root(SourceLocation where = SourceLocation::here());
    /// Computes what each iteration of a caller's loop needs, at the start of that iteration.
    Func& compute_at(const Func& consumer, const VarOrRVar& loop);
    /// Keeps its values further out than they are computed, so that later iterations reuse them.
    Func& store_root(SourceLocation where = SourceLocation::here());
    Func& store_at(const Func& consumer, const VarOrRVar& loop);
    /// Lays these dimensions out in this order, innermost first. The others keep their places.
    Func& reorder_storage(const std::vector<Var>& order, SourceLocation where = SourceLocation::here());
    template <typename... Rest>
    Func& reorder_storage(const VarOrRVar& first, const Var& second, const Rest&... rest) {
        return reorder_storage({Var(first.name()), second, rest...}, first.where);
    }

    /// Its own Pipeline, to which the methods below belong. Running or compiling ends the adding of updates.
    Pipeline pipeline() const { return pipeline_; }
    Func& auto_schedule() {
        pipeline_.auto_schedule();
        return *this;
    }
    Realization realize(const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const {
        return pipeline_.realize(sizes, target, where);
    }
    void realize(const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const {
        pipeline_.realize(outputs, target, where);
    }
    void compile_jit(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        pipeline_.compile_jit(target, where);
    }
    std::string explain(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        return pipeline_.explain(target, where);
    }

private:
    Pipeline pipeline_;
};

}  // namespace mh
