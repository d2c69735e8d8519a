// Makes and owns expressions.
#pragma once

#include <string>

#include "ir/node.hpp"
#include "support/arena.hpp"

namespace mh::ir {

class Builder {
public:
    Builder() = default;
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    /// The word is brought into the type's range.
    Expr constant(Type type, int64_t word);
    Expr index(int64_t value) { return constant(kIndex, value); }
    Expr boolean(bool value) { return constant(Bool(), value ? 1 : 0); }
    Expr real(Type type, double value);

    /// A new variable. The name is only for printing.
    Expr variable(Type type, const Range& range, std::string name);
    const std::string& name_of(Expr variable) const { return names_[variable->value]; }

    /// An op of scalars, folded.
    Expr make(Op op, Type type, Exprs args, int64_t value = 0);
    /// A node whose range does not follow from its operands: a Slot, Call, Load or Result.
    Expr source(Op op, Type type, Exprs args, int64_t value, const Range& range);
    /// A node exactly as given, with its range worked out.
    Expr unfolded(Op op, Type type, Exprs args, int64_t value = 0, const int64_t* weights = nullptr);
    /// A node exactly as given, of which nothing is known: an op on lanes.
    Expr opaque(Op op, Type type, Exprs args, int64_t value = 0, const int64_t* weights = nullptr);
    /// The same operation as `e` on other operands.
    Expr remake(Expr e, Exprs args);

private:
    template <typename Describe>
    Expr intern(Op op, Type type, Exprs args, int64_t value, const int64_t* weights, Describe describe);
    void grow();

    Arena arena_;
    std::vector<const Node*> table_ = std::vector<const Node*>(1024);
    std::vector<std::string> names_;
    uint32_t count_ = 0;
};

/// The constant `value` with the type of `e`.
inline Expr like(Expr e, int64_t value) {
    return e->type.is_float() ? e->builder->real(e->type, static_cast<double>(value))
                              : e->builder->constant(e->type, value);
}
inline Expr binary(Op op, Expr a, Expr b) { return a->builder->make(op, is_comparison(op) ? Bool() : a->type, {a, b}); }

#define MH_BINARY(name, op)                                             \
    inline Expr name(Expr a, Expr b) { return binary(Op::op, a, b); }   \
    inline Expr name(Expr a, int64_t b) { return name(a, like(a, b)); } \
    inline Expr name(int64_t a, Expr b) { return name(like(b, a), b); }
MH_BINARY(operator+, Add)
MH_BINARY(operator-, Sub)
MH_BINARY(operator*, Mul)
MH_BINARY(operator/, Div)
MH_BINARY(operator%, Mod)
MH_BINARY(operator&, And)
MH_BINARY(operator|, Or)
MH_BINARY(operator^, Xor)
MH_BINARY(operator<<, Shl)
MH_BINARY(operator>>, Shr)
MH_BINARY(min, Min)
MH_BINARY(max, Max)
MH_BINARY(equal, Eq)
MH_BINARY(less, Lt)
MH_BINARY(at_most, Le)
#undef MH_BINARY

inline Expr invert(Expr condition) { return condition ^ 1; }
inline Expr clamp(Expr e, Expr lo, Expr hi) { return max(min(e, hi), lo); }
inline Expr cast(Type type, Expr e) { return e->builder->make(Op::Cast, type, {e}); }
inline Expr reinterpret(Type type, Expr e) { return e->builder->make(Op::Reinterpret, type, {e}); }
inline Expr select(Expr condition, Expr a, Expr b) { return a->builder->make(Op::Select, a->type, {condition, a, b}); }
inline Expr round_up(Expr e, int64_t multiple) { return (e + (multiple - 1)) / multiple * multiple; }

}  // namespace mh::ir
