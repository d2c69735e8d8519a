#include "ir/builder.hpp"

#include "ir/evaluate.hpp"
#include "ir/fold.hpp"
#include "ir/index.hpp"
#include "ir/range_rules.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::ir {
namespace {

size_t weight_count(Op op, Exprs args, int64_t value) {
    return op == Op::Sum ? args.size() : op == Op::Table ? static_cast<size_t>(value) : 0;
}

}  // namespace

template <typename Describe>
Expr Builder::intern(Op op, Type type, Exprs args, int64_t value, const int64_t* weights, Describe describe) {
    const size_t weighted = weight_count(op, args, value);
    uint64_t mixed = hash_combine(static_cast<uint64_t>(op) << 16 | type.code() << 8 | type.bits(), 0);
    mixed = hash_combine(mixed, value);
    for (Expr arg : args) mixed = hash_combine(mixed, arg->id);
    for (size_t i = 0; i < weighted; ++i) mixed = hash_combine(mixed, weights[i]);
    const auto hash = static_cast<uint32_t>(mixed >> 32);

    size_t at = hash & (table_.size() - 1);
    for (; table_[at]; at = (at + 1) & (table_.size() - 1)) {
        const Node& old = *table_[at];
        if (old.hash == hash && old.op == op && old.type == type && old.value == value &&
            std::equal(args.begin(), args.end(), old.args.begin(), old.args.end()) &&
            (!weights || std::equal(weights, weights + weighted, old.weights))) {
            return Expr(&old);
        }
    }

    if (count_ == kMostOperations) {
        fail({}, "The pipeline expands to more than ", kMostOperations,
             " operations. Give some of its inlined functions compute_root(), or unroll less.");
    }
    Node* node = new (arena_.allocate<Node>(1)) Node{};
    node->builder = this;
    node->args = {arena_.copy(args.begin(), args.size()), args.size()};
    if (weights) node->weights = arena_.copy(weights, weighted);
    node->value = value;
    node->id = ++count_;
    node->hash = hash;
    node->op = op;
    node->type = type;
    node->variables = op == Op::Var ? uint64_t{1} << (value % 64) : 0;
    node->reads_memory = op == Op::Call || op == Op::Load || op == Op::Loop || op == Op::Extern;
    for (Expr arg : args) {
        node->variables |= arg->variables;
        node->reads_memory |= arg->reads_memory;
    }
    describe(*node);
    table_[at] = node;
    if (size_t{2} * count_ > table_.size()) grow();
    return Expr(node);
}

void Builder::grow() {
    std::vector<const Node*> old(4 * table_.size());
    old.swap(table_);
    for (const Node* node : old) {
        if (!node) continue;
        size_t at = node->hash & (table_.size() - 1);
        while (table_[at]) at = (at + 1) & (table_.size() - 1);
        table_[at] = node;
    }
}

Expr Builder::unfolded(Op op, Type type, Exprs args, int64_t value, const int64_t* weights) {
    return intern(op, type, args, value, weights, infer_range);
}

Expr Builder::opaque(Op op, Type type, Exprs args, int64_t value, const int64_t* weights) {
    return intern(op, type, args, value, weights, [](Node& node) { node.range = range_of(node.type); });
}

Expr Builder::source(Op op, Type type, Exprs args, int64_t value, const Range& range) {
    return intern(op, type, args, value, nullptr, [&](Node& node) { node.range = range; });
}

Expr Builder::constant(Type type, int64_t word) { return unfolded(Op::Const, type, {}, normalize(type, word)); }

Expr Builder::real(Type type, double value) { return constant(type, real_to_word(type, value)); }

Expr Builder::variable(Type type, const Range& range, std::string name) {
    names_.push_back(std::move(name));
    return source(Op::Var, type, {}, static_cast<int64_t>(names_.size()) - 1, range);
}

Expr Builder::make(Op op, Type type, Exprs args, int64_t value) {
    if (std::all_of(args.begin(), args.end(), [](Expr arg) { return is_const(arg); })) {
        int64_t words[3] = {};
        for (size_t i = 0; i < args.size(); ++i) words[i] = args[i]->value;
        return constant(type, evaluate(op, type, args[0]->type, value, words));
    }
    if (Expr folded = fold(op, type, args, value)) return folded;
    const Expr e = unfolded(op, type, args, value);
    return !type.is_float() && e->range.lo == e->range.hi ? constant(type, static_cast<int64_t>(e->range.lo)) : e;
}

Expr Builder::remake(Expr e, Exprs args) {
    switch (e->op) {
        case Op::Call:
        case Op::Load:
        case Op::Extern:
        case Op::Result: return source(e->op, e->type, args, e->value, e->range);
        case Op::Loop:
        case Op::Guard: return opaque(e->op, e->type, args, e->value);
        case Op::Sum: {
            Linear sum(e->value);
            for (size_t i = 0; i < args.size(); ++i) sum.add(args[i], e->weights[i]);
            return sum.build(*this);
        }
        default: return make(e->op, e->type, args, e->value);
    }
}

}  // namespace mh::ir
