// Names for loops, and for places in a loop nest.
#pragma once

#include "minihalide/rdom.hpp"
#include "minihalide/var.hpp"

namespace mh {

/// The name of a loop, and the caller's line.
struct VarOrRVar {
    VarOrRVar(std::string name, bool is_rvar, SourceLocation where = SourceLocation::here())
        : is_rvar(is_rvar), where(where), name_(std::move(name)) {}
    VarOrRVar(const Var& var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.name(), false, where) {}
    VarOrRVar(const std::string& var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var, false, where) {}
    VarOrRVar(const RVar& var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.name(), true, where) {}
    VarOrRVar(const RDom& domain, SourceLocation where = SourceLocation::here())
        : VarOrRVar(domain.operator RVar(), where) {}
    VarOrRVar(ImplicitVar var, SourceLocation where = SourceLocation::here()) : VarOrRVar(var.to_var(), where) {}

    /// The loop's name.
    const std::string& name() const { return name_; }

    bool is_rvar;
    SourceLocation where;

private:
    std::string name_;
};

namespace detail {
class StageBase;
}

/// A place to compute or store a Func. Copies share it, so `set` also moves the Funcs that were placed there.
class MH_API LoopLevel {
public:
    /// A place that must be set before compiling.
    LoopLevel();
    /// Inside a loop of a Func. Stage 0 is its pure definition, and -1 is whichever has the loop.
    LoopLevel(const Func& func, const VarOrRVar& loop, int stage_index = -1);
    /// At each call, and outside all loops.
    static LoopLevel inlined();
    static LoopLevel root();

    /// Makes this and its copies stand for the place where `other` is now. Throws if it is locked.
    void set(const LoopLevel& other, SourceLocation where = SourceLocation::here());
    /// Declares it final. Only then may it be inspected, since until then any answer could go stale.
    LoopLevel& lock();
    bool locked() const;

    /// Which sort of place it is.
    bool defined() const;
    bool is_inlined() const;
    bool is_root() const;
    /// The parts of a place inside a loop.
    std::string func() const;
    VarOrRVar var() const;
    int stage_index() const;
    /// "f.x", "root" or "inlined".
    std::string to_string() const;

    /// Whether both stand for one place at present.
    bool operator==(const LoopLevel& other) const;
    bool operator!=(const LoopLevel& other) const { return !(*this == other); }

private:
    friend class detail::StageBase;
    struct State;
    const State& inspected() const;

    std::shared_ptr<State> state_;
};

}  // namespace mh
