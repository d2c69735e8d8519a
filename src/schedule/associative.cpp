#include "schedule/associative.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "schedule/dependence.hpp"
#include "support/error.hpp"

namespace mh::schedule {
namespace {

using graph::Expr;
using graph::Node;

/// The operation that an op accumulates by, or Op::Const for none.
Op family_of(Op op) {
    switch (op) {
        case Op::Sub:
        case Op::Fma: return Op::Add;
        case Op::Add:
        case Op::Mul:
        case Op::Min:
        case Op::Max:
        case Op::And:
        case Op::Or:
        case Op::Xor: return op;
        default: return Op::Const;
    }
}

Expr number(Type type, int value) {
    return type.is_float() ? graph::float_constant(type, value) : graph::integer_constant(type, value);
}

Expr identity_of(Op family, Type type) {
    if (family != Op::Min && family != Op::Max) return number(type, family == Op::Mul ? 1 : family == Op::And ? -1 : 0);
    if (type.is_float()) return graph::float_constant(type, family == Op::Min ? INFINITY : -INFINITY);
    const int64_t lowest = type.is_int() ? INT64_MIN >> (64 - type.bits()) : 0;
    return graph::integer_constant(type, family == Op::Min ? ~lowest : lowest);
}

Expr apply(Op op, const Expr& a, const Expr& b) { return graph::make(op, a->type, {a, b}); }

/// A sum or difference of two products, whether or not it was contracted.
struct TwoProducts {
    Expr factors[2][2];
    bool subtracts;
};

std::optional<TwoProducts> as_two_products(const Expr& value) {
    if (family_of(value->op) != Op::Add) return std::nullopt;
    const Node& first = value->op == Op::Fma ? *value : *value->args[0];
    Expr second = value->args.back();
    const bool is_negated = second->op == Op::Mul && graph::as_float(second->args[1]) == -1.0;
    if (is_negated) second = second->args[0];
    if ((&first != value.get() && first.op != Op::Mul) || second->op != Op::Mul) return std::nullopt;
    return TwoProducts{{{first.args[0], first.args[1]}, {second->args[0], second->args[1]}},
                       is_negated != (value->op == Op::Sub)};
}

class Recogniser {
public:
    explicit Recogniser(const graph::Stage& stage) : stage_(stage) {
        for (const Node* node : graph::post_order(graph::expressions_of(stage))) {
            if (reads_itself(*node) || any_recursive(node->args)) recursive_.insert(node);
        }
    }

    bool is_recursive(const Expr& expr) const { return recursive_.count(expr.get()) != 0; }
    bool any_recursive(const std::vector<Expr>& list) const {
        return std::any_of(list.begin(), list.end(), [&](const Expr& expr) { return is_recursive(expr); });
    }
    /// Whether the points that it stores at are settled before it starts.
    bool has_fixed_points() const { return !is_recursive(stage_.predicate) && !any_recursive(stage_.args); }

    /// Follows the one path from a value down to the function's old value, through operations of one family.
    std::optional<Merge> accumulation(size_t element) const {
        Expr node = stage_.values[element];
        const Op family = family_of(node->op);
        const bool commutes = node->op != Op::Sub;
        while (!reads_itself(*node)) {
            if (family == Op::Const || family_of(node->op) != family) return std::nullopt;
            const auto recurs = [&](const Expr& arg) { return is_recursive(arg); };
            if (std::count_if(node->args.begin(), node->args.end(), recurs) != 1) return std::nullopt;
            const auto place = std::find_if(node->args.begin(), node->args.end(), recurs) - node->args.begin();
            if ((node->op == Op::Sub && place != 0) || (node->op == Op::Fma && place != 2)) return std::nullopt;
            node = Expr(node->args[place]);
        }
        if (!is_old(node, element)) return std::nullopt;
        const Expr value = family == Op::Const ? old(element) : apply(family, old(element), part(element));
        return Merge{identity_of(family, node->type), value, commutes};
    }

    std::optional<Merge> merge(size_t element) const {
        if (auto found = accumulation(element)) return found;
        if (auto found = saturating_sum(element)) return found;
        for (size_t other = 0; other < stage_.values.size(); ++other) {
            if (auto found = choice(element, other)) return found;
            if (is_complex_product(element, other)) {
                const Expr value = apply(Op::Sub, apply(Op::Mul, old(element), part(element)),
                                         apply(Op::Mul, old(other), part(other)));
                return Merge{number(value->type, 1), value};
            }
            if (is_complex_product(other, element)) {
                const Expr value = apply(Op::Add, apply(Op::Mul, old(other), part(element)),
                                         apply(Op::Mul, old(element), part(other)));
                return Merge{number(value->type, 0), value};
            }
        }
        return std::nullopt;
    }

private:
    /// A select between an element's old value and a new one, by comparing the old value of a key with a rival.
    struct Contest {
        /// Op::Min if the smaller one wins, or else Op::Max.
        Op family;
        Expr rival, prize;
    };

    Expr placeholder(std::string name, size_t element) const {
        Node node;
        node.op = Op::Var;
        node.type = stage_.values[element]->type;
        node.name = std::move(name);
        return graph::share(std::move(node));
    }
    Expr old(size_t element) const { return placeholder(old_name(element), element); }
    Expr part(size_t element) const { return placeholder(part_name(element), element); }

    bool is_old(const Expr& expr, size_t element) const {
        return reads_itself(*expr) && expr->value == static_cast<int64_t>(element) &&
               std::equal(expr->args.begin(), expr->args.end(), stage_.args.begin(), graph::equal);
    }

    /// If one of the two is an element's old value and the other does not depend on the function, that other.
    Expr partner(const Expr& a, const Expr& b, size_t element) const {
        if (is_old(a, element) && !is_recursive(b)) return b;
        return is_old(b, element) && !is_recursive(a) ? a : nullptr;
    }

    /// Of unsigned a and b, with the old value as either: a + min(b, ~a), or the same in a wider type.
    std::optional<Merge> saturating_sum(size_t element) const {
        const Expr& value = stage_.values[element];
        if (!value->type.is_uint()) return std::nullopt;
        const Expr ones = number(value->type, -1);
        const auto saturated = [&](const Expr& a, const Expr& b) {
            return apply(Op::Add, a, apply(Op::Min, b, apply(Op::Xor, a, ones)));
        };
        const Merge merge{number(value->type, 0), saturated(old(element), part(element))};
        if (value->op == Op::Add && value->args[1]->op == Op::Min) {
            const Expr &a = value->args[0], &b = value->args[1]->args[0];
            if (partner(a, b, element) && graph::equal(value, saturated(a, b))) return merge;
        }
        if (value->op != Op::Cast || value->args[0]->op != Op::Min) return std::nullopt;
        const Expr &sum = value->args[0]->args[0], &limit = value->args[0]->args[1];
        if (sum->op != Op::Add || sum->type.bits() <= value->type.bits() || graph::as_integer(limit) != ones->value)
            return std::nullopt;
        const auto narrow = [&](const Expr& term) -> Expr {
            if (term->op == Op::Const) return term->value >= 0 && term->value <= ones->value ? term : nullptr;
            return term->op == Op::Cast && term->args[0]->type == value->type ? term->args[0] : nullptr;
        };
        const Expr a = narrow(sum->args[0]), b = narrow(sum->args[1]);
        return a && b && partner(a, b, element) ? std::optional(merge) : std::nullopt;
    }

    std::optional<Contest> contest(size_t element, size_t key) const {
        const Node& select = *stage_.values[element];
        if (select.op != Op::Select || (select.args[0]->op != Op::Lt && select.args[0]->op != Op::Le))
            return std::nullopt;
        const std::vector<Expr>& sides = select.args[0]->args;
        const Expr rival = partner(sides[0], sides[1], key), prize = partner(select.args[1], select.args[2], element);
        if (!rival || !prize) return std::nullopt;
        return Contest{(rival == sides[0]) == (prize == select.args[1]) ? Op::Min : Op::Max, rival, prize};
    }

    /// The element goes with the least or greatest value of the key, which may be itself.
    std::optional<Merge> choice(size_t element, size_t key) const {
        const std::optional<Contest> own = contest(element, key);
        if (!own) return std::nullopt;
        const Node& best = *stage_.values[key];
        Expr rival;
        if (best.op == own->family) {
            rival = partner(best.args[0], best.args[1], key);
        } else if (const auto keys = contest(key, key);
                   keys && keys->family == own->family && graph::equal(keys->rival, keys->prize)) {
            rival = keys->rival;
        }
        if (!graph::equal(rival, own->rival)) return std::nullopt;
        const Node &select = *stage_.values[element], &test = *select.args[0];
        const auto side = [&](const Expr& expr, size_t i) { return is_recursive(expr) ? old(i) : part(i); };
        const Expr condition = graph::with_args(test, {side(test.args[0], key), side(test.args[1], key)});
        return Merge{
            element == key ? identity_of(own->family, select.type) : number(select.type, 0),
            graph::with_args(select, {condition, side(select.args[1], element), side(select.args[2], element)})};
    }

    bool is_complex_product(size_t real, size_t imaginary) const {
        const auto re = as_two_products(stage_.values[real]), im = as_two_products(stage_.values[imaginary]);
        if (!re || !im || !re->subtracts || im->subtracts) return false;
        const auto times = [&](const Expr(&factors)[2], size_t i) { return partner(factors[0], factors[1], i); };
        const Expr c = times(re->factors[0], real), d = times(re->factors[1], imaginary);
        const int first = times(im->factors[0], real) ? 0 : 1;
        return c && d && graph::equal(times(im->factors[first], real), d) &&
               graph::equal(times(im->factors[1 - first], imaginary), c);
    }

    const graph::Stage& stage_;
    std::unordered_set<const Node*> recursive_;
};

}  // namespace

std::string old_name(size_t element) { return concat("old$", element); }
std::string part_name(size_t element) { return concat("part$", element); }

std::optional<std::vector<Merge>> find_merges(const graph::Stage& stage) {
    const Recogniser recogniser(stage);
    if (!recogniser.has_fixed_points()) return std::nullopt;
    std::vector<Merge> merges;
    for (size_t element = 0; element < stage.values.size(); ++element) {
        const std::optional<Merge> merge = recogniser.merge(element);
        if (!merge) return std::nullopt;
        merges.push_back(*merge);
    }
    return merges;
}

bool is_associative(const graph::Stage& stage) {
    const Recogniser recogniser(stage);
    for (size_t element = 0; element < stage.values.size(); ++element) {
        if (recogniser.is_recursive(stage.values[element]) && !recogniser.merge(element)) return false;
    }
    return true;
}

}  // namespace mh::schedule
