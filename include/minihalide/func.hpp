// Functions over integer grids: their definitions, and where they are computed.
#pragma once

#include "minihalide/func_ref.hpp"
#include "minihalide/realizable.hpp"

namespace mh {

/// A function from integer coordinates to values. Copies share it. Its loop directives apply to the pure definition.
class MH_API Func : public detail::LoopDirectives<Func>, public detail::Realizable {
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

    Func& auto_schedule() {
        pipeline_.auto_schedule();
        return *this;
    }
};

}  // namespace mh
