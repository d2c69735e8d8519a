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

    /// The loop of one iteration that stands around all the other loops of a stage.
    static Var outermost();

private:
    Expr value_;
};

}  // namespace mh
