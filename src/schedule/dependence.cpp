#include "schedule/dependence.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "graph/build.hpp"
#include "graph/traverse.hpp"

namespace mh::schedule {
namespace {

using graph::Expr;
using graph::Node;

/// With no number above this, no sum of products below can overflow.
constexpr int64_t kLargest = int64_t{1} << 24;

/// constant + sum(coefficient * reduction variable) + sum(scale * term), where no term changes during the reduction.
struct Affine {
    int64_t constant = 0;
    std::vector<int64_t> coefficients;
    std::vector<std::pair<int64_t, Expr>> terms;
};

bool add_scaled(Affine& sum, const Expr& expr, int64_t scale, const graph::ReductionDomain& domain, int& budget) {
    if (--budget < 0 || std::llabs(scale) > kLargest) return false;
    const auto add = [&](int arg, int64_t by) { return add_scaled(sum, expr->args[arg], scale * by, domain, budget); };
    if (expr->op == Op::Const) {
        sum.constant += scale * expr->value;
        return std::llabs(sum.constant) <= INT32_MAX;
    }
    if (expr->domain) {
        const auto place = std::find(domain.names.begin(), domain.names.end(), expr->name) - domain.names.begin();
        sum.coefficients[place] += scale;
        return std::llabs(sum.coefficients[place]) <= kLargest;
    }
    if (expr->op == Op::Add || expr->op == Op::Sub) return add(0, 1) && add(1, expr->op == Op::Add ? 1 : -1);
    if (expr->op == Op::Mul && expr->args[1]->op == Op::Const) return add(0, expr->args[1]->value);
    if (expr->op == Op::Mul && expr->args[0]->op == Op::Const) return add(1, expr->args[0]->value);
    sum.terms.emplace_back(scale, expr);
    return !graph::find_node({expr}, [](const Node& node) { return node.domain || reads_itself(node); });
}

std::optional<Affine> as_affine(const Expr& coordinate, const graph::ReductionDomain& domain) {
    Affine sum;
    sum.coefficients.resize(domain.names.size());
    int budget = 256;
    if (!add_scaled(sum, coordinate, 1, domain, budget)) return std::nullopt;
    return sum;
}

bool same_terms(const Affine& a, const Affine& b) {
    return std::equal(a.terms.begin(), a.terms.end(), b.terms.begin(), b.terms.end(), [](const auto& x, const auto& y) {
        return x.first == y.first && graph::equal(x.second, y.second);
    });
}

/// The least and greatest values of the part without the terms, if the variables in it have constant bounds.
std::optional<std::pair<int64_t, int64_t>> bounds_of(const Affine& sum, const graph::ReductionDomain& domain) {
    int64_t least = sum.constant, greatest = sum.constant;
    for (size_t v = 0; v < sum.coefficients.size(); ++v) {
        if (sum.coefficients[v] == 0) continue;
        const auto min = graph::as_integer(domain.ranges[v].min), extent = graph::as_integer(domain.ranges[v].extent);
        if (!min || !extent) return std::nullopt;
        const int64_t first = sum.coefficients[v] * *min, last = sum.coefficients[v] * (*min + *extent - 1);
        least += std::min(first, last);
        greatest += std::max(first, last);
    }
    return std::pair(least, greatest);
}

/// Whether the two take no value in common: they lie apart, or on different multiples of a common step.
bool never_meet(const Affine& a, const Affine& b, const graph::ReductionDomain& domain) {
    int64_t step = 0;
    for (size_t v = 0; v < a.coefficients.size(); ++v)
        step = std::gcd(step, std::gcd(a.coefficients[v], b.coefficients[v]));
    if (step > 0 && (a.constant - b.constant) % step != 0) return true;
    const auto left = bounds_of(a, domain), right = bounds_of(b, domain);
    return left && right && (left->second < right->first || right->second < left->first);
}

/// Whether the sum's value tells a variable's, as a number tells its digits: from that variable up, each
/// coefficient outweighs all that the smaller ones can add.
bool determines(const Affine& sum, size_t variable, const graph::ReductionDomain& domain) {
    const auto weight = [&](size_t v) { return std::llabs(sum.coefficients[v]); };
    if (weight(variable) == 0) return false;
    for (size_t digit = 0; digit < sum.coefficients.size(); ++digit) {
        if (weight(digit) < weight(variable)) continue;
        int64_t reach = 0;
        for (size_t v = 0; v < sum.coefficients.size(); ++v) {
            if (v == digit || weight(v) == 0 || weight(v) > weight(digit)) continue;
            reach +=
                weight(v) * std::max<int64_t>(graph::as_integer(domain.ranges[v].extent).value_or(INT32_MAX) - 1, 0);
            if (reach >= weight(digit)) return false;
        }
    }
    return true;
}

/// Whether the store and this access are at different points whenever the variable differs between them.
bool stays_apart(const graph::Stage& stage, const std::vector<Expr>& access, size_t variable) {
    const graph::ReductionDomain& domain = *stage.domain;
    for (size_t d = 0; d < access.size(); ++d) {
        const std::optional<Affine> stored = as_affine(stage.args[d], domain), touched = as_affine(access[d], domain);
        if (!stored || !touched || !same_terms(*stored, *touched)) continue;
        if (never_meet(*stored, *touched, domain)) return true;
        const bool is_same = stored->constant == touched->constant && stored->coefficients == touched->coefficients;
        if (is_same && determines(*stored, variable, domain)) return true;
    }
    return false;
}

}  // namespace

std::vector<std::string> racing_variables(const graph::Stage& stage) {
    if (!stage.domain) return {};
    const std::vector<const Node*> nodes = graph::post_order(graph::expressions_of(stage));
    std::vector<std::string> names;
    for (size_t v = 0; v < stage.domain->names.size(); ++v) {
        const auto races = [&](const Node* node) { return reads_itself(*node) && !stays_apart(stage, node->args, v); };
        if (!stays_apart(stage, stage.args, v) || std::any_of(nodes.begin(), nodes.end(), races)) {
            names.push_back(stage.domain->names[v]);
        }
    }
    return names;
}

}  // namespace mh::schedule
