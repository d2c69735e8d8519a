// The directives that shape the loops of one definition. None of them changes a result.
#pragma once

#include "minihalide/rdom.hpp"
#include "minihalide/var.hpp"

namespace mh {

/// The name of a loop, and the caller's line.
struct VarOrRVar {
    VarOrRVar(std::string name, bool is_rvar, SourceLocation where = SourceLocation::here())
        : is_rvar(is_rvar), where(where), name_(std::move(name)) {}
    VarOrRVar(const Var& var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.name(), false, where) {}
    VarOrRVar(ImplicitVar var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.to_var(), where) {}
    VarOrRVar(const RVar& var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.name(), true, where) {}
    VarOrRVar(const RDom& domain, SourceLocation where = SourceLocation::here())
        : VarOrRVar(domain.operator RVar(), where) {}

    /// The loop's name.
    const std::string& name() const { return name_; }

    bool is_rvar;
    SourceLocation where;

private:
    std::string name_;
};

namespace detail {

/// One definition of a function, and the edits that the directives are made of.
class MH_API StageBase {
public:
    /// The compiler's own form of the function.
    const std::shared_ptr<graph::Function>& function() const { return function_; }

protected:
    enum class Kind : uint8_t { Serial, Parallel, Vectorized, Unrolled };

    StageBase(std::shared_ptr<graph::Function> function, int index) : function_(std::move(function)), index_(index) {}
    int index() const { return index_; }

    void split_loop(const VarOrRVar& whole, const VarOrRVar& outer, const VarOrRVar& inner, const Expr& factor);
    void fuse_loops(const VarOrRVar& inner, const VarOrRVar& outer, const VarOrRVar& fused);
    void rename_loop(const VarOrRVar& from, const VarOrRVar& to);
    void reorder_loops(const std::vector<VarOrRVar>& loops);
    void tile_loops(const std::vector<VarOrRVar>& wholes, const std::vector<VarOrRVar>& outers,
                    const std::vector<VarOrRVar>& inners, const std::vector<Expr>& factors);
    void mark_loop(const VarOrRVar& loop, Kind kind);
    void split_and_mark(const VarOrRVar& loop, const Expr& factor, Kind kind);

private:
    std::shared_ptr<graph::Function> function_;
    int index_;
};

/// The directives of Func and Stage. Each returns its object, and changes nothing if it throws.
template <typename Self>
class LoopDirectives : public StageBase {
public:
    /// Replaces a loop by outer * factor + inner. The last piece is simply shorter, so any extent is fine.
    Self& split(const VarOrRVar& whole, const VarOrRVar& outer, const VarOrRVar& inner, const Expr& factor) {
        split_loop(whole, outer, inner, factor);
        return self();
    }
    /// Replaces two loops by one over all their pairs, at the place of `inner`.
    Self& fuse(const VarOrRVar& inner, const VarOrRVar& outer, const VarOrRVar& fused) {
        fuse_loops(inner, outer, fused);
        return self();
    }
    /// Gives a loop another name.
    Self& rename(const VarOrRVar& from, const VarOrRVar& to) {
        rename_loop(from, to);
        return self();
    }

    /// Puts these loops in this order, innermost first. The others keep their places.
    Self& reorder(const std::vector<VarOrRVar>& loops) {
        reorder_loops(loops);
        return self();
    }
    template <typename... Rest>
    Self& reorder(const VarOrRVar& first, const VarOrRVar& second, const Rest&... rest) {
        return reorder({first, second, rest...});
    }

    /// Splits several loops, and puts all the inner ones inside all the outer ones.
    Self& tile(const std::vector<VarOrRVar>& wholes, const std::vector<VarOrRVar>& outers,
               const std::vector<VarOrRVar>& inners, const std::vector<Expr>& factors) {
        tile_loops(wholes, outers, inners, factors);
        return self();
    }
    Self& tile(const VarOrRVar& x, const VarOrRVar& y, const VarOrRVar& xo, const VarOrRVar& yo, const VarOrRVar& xi,
               const VarOrRVar& yi, const Expr& x_factor, const Expr& y_factor) {
        return tile({x, y}, {xo, yo}, {xi, yi}, {x_factor, y_factor});
    }
    /// The same, where the outer loops keep the old names.
    Self& tile(const std::vector<VarOrRVar>& wholes, const std::vector<VarOrRVar>& inners,
               const std::vector<Expr>& factors) {
        return tile(wholes, wholes, inners, factors);
    }
    Self& tile(const VarOrRVar& x, const VarOrRVar& y, const VarOrRVar& xi, const VarOrRVar& yi, const Expr& x_factor,
               const Expr& y_factor) {
        return tile(x, y, x, y, xi, yi, x_factor, y_factor);
    }

    /// Runs a loop in order on one thread, as all do at first.
    Self& serial(const VarOrRVar& loop) { return mark(loop, Kind::Serial); }
    /// Shares a loop among threads, whole or in tasks of a size; the loop over the tasks keeps the name.
    Self& parallel(const VarOrRVar& loop) { return mark(loop, Kind::Parallel); }
    Self& parallel(const VarOrRVar& loop, const Expr& task_size) { return mark(loop, task_size, Kind::Parallel); }
    /// Runs a loop in vector lanes, whole or so many at a time; the loop over the vectors keeps the name.
    Self& vectorize(const VarOrRVar& loop) { return mark(loop, Kind::Vectorized); }
    Self& vectorize(const VarOrRVar& loop, const Expr& lanes) { return mark(loop, lanes, Kind::Vectorized); }
    /// Writes out a loop's iterations, all or so many at a time; the loop over the groups keeps the name.
    Self& unroll(const VarOrRVar& loop) { return mark(loop, Kind::Unrolled); }
    Self& unroll(const VarOrRVar& loop, const Expr& factor) { return mark(loop, factor, Kind::Unrolled); }

protected:
    using StageBase::StageBase;

private:
    Self& self() { return static_cast<Self&>(*this); }
    Self& mark(const VarOrRVar& loop, Kind kind) {
        mark_loop(loop, kind);
        return self();
    }
    Self& mark(const VarOrRVar& loop, const Expr& factor, Kind kind) {
        split_and_mark(loop, factor, kind);
        return self();
    }
};

}  // namespace detail

/// The pure definition of a Func or one of its updates. Each has loops of its own.
class MH_API Stage : public detail::LoopDirectives<Stage> {
public:
    /// Stage 0 is the pure definition.
    Stage(std::shared_ptr<graph::Function> function, int index) : LoopDirectives(std::move(function), index) {}

    /// "f", or "f.update(0)" and so on.
    std::string name() const;
};

}  // namespace mh
