// Pure variables.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// An int32 coordinate, and the loop over it. Vars of one name are the same Var.
class MH_API Var {
public:
    /// A Var with a name that no other has.
    Var();
    Var(const std::string& name);

    /// Its name.
    const std::string& name() const;
    /// Whether both have one name.
    bool same_as(const Var& other) const { return name() == other.name(); }
    /// Its value.
    operator const Expr&() const { return value_; }

    /// The implicit variable _0, _1 and so on.
    static Var implicit(int index);
    /// Whether it is an implicit variable or the placeholder `_`, and the number of an implicit variable or else -1.
    static bool is_implicit(const std::string& name) { return implicit_index(name) >= 0; }
    static bool is_placeholder(const std::string& name) { return name == "_"; }
    static int implicit_index(const std::string& name);
    bool is_implicit() const { return is_implicit(name()); }
    bool is_placeholder() const { return is_placeholder(name()); }
    int implicit_index() const { return implicit_index(name()); }

    /// The loop of one iteration that stands around all the other loops of a stage.
    static Var outermost();

private:
    Expr value_;
};

/// The type of `_` and of `_0` to `_9`, which need no constructor to run.
struct ImplicitVar {
    /// The Var that it stands for.
    Var to_var() const { return index < 0 ? Var("_") : Var::implicit(index); }
    operator Var() const { return to_var(); }
    operator Expr() const { return to_var(); }

    int index;
};

/// In a call, `_` stands for as many of _0, _1, ... as the callee has dimensions left. On the left of a first
/// definition it stands for as many as the right side uses.
inline constexpr ImplicitVar _{-1}, _0{0}, _1{1}, _2{2}, _3{3}, _4{4}, _5{5}, _6{6}, _7{7}, _8{8}, _9{9};

}  // namespace mh
