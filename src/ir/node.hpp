// The compiler's expressions: scalar, interned, and folded as they are built.
//
// They use the ops of graph/op.hpp, with coordinates of type kIndex, and these besides:
//
//   Var     `value` is its number.
//   Slot    The word in slot `value` of the call's arguments.
//   Call    (coordinates...) An element of buffer `value`, whose storage is not laid out yet.
//   Load    (base, offset, token) The element of buffer `value` that is `offset` elements from the address `base`. The
//           token is a variable that is bound once the data is there, which makes a load a pure function.
//   Sum     `value` plus weights[i] * args[i]: the only form of kIndex addition. Its terms are sorted and are not sums.
//   Loop    As in the graph, with an index for a counter. Only the first `value` carried values have their Result used.
//   Guard   (condition, `value` results, shared...) Its Results are only right where the condition holds, and are not
//           computed if it holds in no lane. What they share with other code is evaluated first.
//   Extern  (call, token, operands...) `value` is the runtime::Callback's address. The token is bound at each point.
//   MulHigh The upper half of the double-width product.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/op.hpp"
#include "ir/range.hpp"

namespace mh::ir {

class Builder;
struct Node;

/// Equal expressions are the same pointer.
class Expr {
public:
    Expr() = default;
    explicit Expr(const Node* node) : node_(node) {}

    const Node* operator->() const { return node_; }
    /// An operand.
    Expr operator[](size_t i) const;
    explicit operator bool() const { return node_ != nullptr; }
    bool operator==(Expr other) const { return node_ == other.node_; }
    bool operator!=(Expr other) const { return node_ != other.node_; }

private:
    const Node* node_ = nullptr;
};

/// A view of consecutive expressions.
class Exprs {
public:
    Exprs() = default;
    Exprs(const Expr* items, size_t size) : items_(items), size_(size) {}
    Exprs(const std::vector<Expr>& items) : Exprs(items.data(), items.size()) {}
    Exprs(const std::initializer_list<Expr>& items) : Exprs(items.begin(), items.size()) {}

    const Expr* begin() const { return items_; }
    const Expr* end() const { return items_ + size_; }
    size_t size() const { return size_; }
    Expr operator[](size_t i) const { return items_[i]; }

private:
    const Expr* items_ = nullptr;
    size_t size_ = 0;
};

struct Node {
    Range range;
    Builder* builder;
    Exprs args;
    /// Sum: one per operand. Table: `value` of them.
    const int64_t* weights;
    int64_t value;
    /// Bit (number % 64) of each variable below this node: a filter that spares most traversals.
    uint64_t variables;
    /// Counts from 1, and exceeds the id of each operand.
    uint32_t id;
    uint32_t hash;
    Op op;
    Type type;
    /// Integer arithmetic or a cast whose exact result may not fit the type.
    bool wraps;
    bool reads_memory;
};

[[gnu::always_inline]] inline Expr Expr::operator[](size_t i) const { return node_->args[i]; }

inline bool is_const(Expr e) { return e->op == Op::Const; }
inline bool is_const(Expr e, int64_t word) { return e->op == Op::Const && e->value == word; }
inline bool fits(Expr e, Type type) { return fits(e->range, type); }
/// A cast between integer types that changes no value.
inline bool keeps_value(Expr e) {
    return e->op == Op::Cast && !e->wraps && !e->type.is_float() && !e[0]->type.is_float() && !e[0]->type.is_bool();
}
/// The same integer without such casts.
inline Expr bare(Expr e) { return keeps_value(e) ? bare(e[0]) : e; }
inline bool is_comparison(Op op) { return op == Op::Eq || op == Op::Lt || op == Op::Le; }

/// Names the operands of an Op::Loop.
struct LoopView {
    static constexpr size_t kHeader = 4;
    /// The end of a loop that only its condition stops.
    static constexpr int64_t kEndless = int64_t{1} << 60;

    Expr loop;

    Expr counter() const { return loop[0]; }
    Expr begin() const { return loop[1]; }
    Expr end() const { return loop[2]; }
    Expr condition() const { return loop[3]; }
    size_t carried() const { return (loop->args.size() - kHeader) / 3; }
    size_t observed() const { return loop->value; }
    Expr variable(size_t i) const { return loop[kHeader + 3 * i]; }
    Expr initial(size_t i) const { return loop[kHeader + 3 * i + 1]; }
    Expr next(size_t i) const { return loop[kHeader + 3 * i + 2]; }
};

}  // namespace mh::ir
