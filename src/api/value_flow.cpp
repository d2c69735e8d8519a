#include "api/value_flow.hpp"

#include <algorithm>

#include "api/pixel_access.hpp"
#include "api/value_loop.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using detail::Block;
using detail::PixelAccess;

// A loop of at most this many constant steps may as well run where its result is not wanted.
constexpr int64_t kMostHarmlessSteps = 1024;

graph::Expr node_of(const Pixel& pixel) { return PixelAccess::formula(pixel, {}).node(); }

bool is_possible(const graph::Expr& condition) { return graph::as_integer(condition) != 0; }

// An empty list is that of an exit which is never taken.
std::vector<Pixel> choose_each(const graph::Expr& condition, const std::vector<Pixel>& a, const std::vector<Pixel>& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    std::vector<Pixel> result;
    for (size_t i = 0; i < a.size(); ++i) {
        result.push_back(a[i].type() != b[i].type()
                             ? select(Expr(condition), a[i], b[i])
                             : PixelAccess::make(Expr(choose(condition, node_of(a[i]), node_of(b[i]))),
                                                 std::max(a[i].channels(), b[i].channels())));
    }
    return result;
}

}  // namespace

graph::Expr ValueFlow::Outcome::has_left() const {
    return either(either(exits[Continue].taken, exits[Break].taken), exits[Return].taken);
}

ValueFlow::ValueFlow(graph::Expr path) { scopes_.push_back({{Block::If}, std::move(path)}); }

Pixel ValueFlow::finish(const Pixel& last, SourceLocation where) {
    check();
    if (returned_.empty()) return last;
    if (!scopes_[0].outcome.always_leaves) jump(Return, last, where);
    return cast(Pixel(returned_, where).type(), scopes_[0].outcome.exits[Return].values[0]);
}

const ValueFlow::Scope* ValueFlow::innermost_loop() const {
    const auto found =
        std::find_if(scopes_.rbegin(), scopes_.rend(), [](const Scope& scope) { return scope.head.is_loop(); });
    return found == scopes_.rend() ? nullptr : &*found;
}

std::vector<graph::Expr> ValueFlow::values(size_t count) const {
    std::vector<graph::Expr> result(count);
    for (size_t i = 0; i < count; ++i) result[i] = variables_[i]->value;
    return result;
}

graph::Expr ValueFlow::path() const {
    graph::Expr path = truth_value(true);
    for (const Scope& scope : scopes_) path = both(both(path, scope.condition), opposite(scope.outcome.has_left()));
    return path;
}

void ValueFlow::open(const BlockHead& head) {
    Scope scope{head, head.first, values(count_variables(scopes_.back().before.size()))};
    if (head.is_loop()) {
        for (const auto& variable : variables_) variable->set(new_local(variable->value->type));
        scope.carried = values(variables_.size());
        scope.condition = scope.running = new_local(Bool());
        scope.test = truth_value(true);
        // A pixel that has done all its steps may be taken along for those of its neighbours.
        if (head.counter &&
            !(graph::depends_on_arguments_alone(head.first) && graph::depends_on_arguments_alone(head.second))) {
            scope.condition = both(scope.running, graph::make(Op::Lt, Bool(), {head.counter, head.second}));
        }
    }
    scopes_.push_back(std::move(scope));
}

void ValueFlow::test(const graph::Expr& condition) {
    Scope& scope = scopes_.back();
    scope.test = condition;
    scope.condition = both(scope.running, condition);
}

void ValueFlow::otherwise() {
    Scope& scope = scopes_.back();
    expire(scope.before.size());
    scope.first_values = values(scope.before.size());
    scope.first_outcome = std::exchange(scope.outcome, {});
    scope.condition = opposite(scope.condition);
    for (size_t i = 0; i < scope.before.size(); ++i) variables_[i]->set(scope.before[i]);
}

void ValueFlow::close() {
    const Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    expire(scope.before.size());
    scope.head.is_loop() ? close_loop(scope) : close_branch(scope);
}

void ValueFlow::jump(Jump kind, const Pixel& value, SourceLocation where) {
    Outcome outcome;
    outcome.always_leaves = true;
    Exit& exit = outcome.exits[kind];
    exit.taken = truth_value(true);
    if (kind == Return) {
        exit.values = {PixelAccess::make(PixelAccess::formula(value, where), value.channels())};
        for (const Pixel& other : returned_) {
            if (other.channels() == value.channels() || other.channels() == 1 || value.channels() == 1) continue;
            fail(where, "this returns ", value.channels(), " channels, but an MH_RETURN before it gives ",
                 other.channels(), ". Give them all the same number.");
        }
        returned_.push_back(value);
    } else {
        for (const graph::Expr& local : values(innermost_loop()->before.size())) exit.values.emplace_back(Expr(local));
    }
    append(outcome);
}

void ValueFlow::append(const Outcome& next) {
    Outcome& outcome = scopes_.back().outcome;
    if (outcome.always_leaves) return;
    const Outcome earlier = outcome;
    for (const Jump kind : {Continue, Break, Return}) {
        if (!is_possible(next.exits[kind].taken)) continue;
        Outcome others = earlier;
        const Exit same = std::exchange(others.exits[kind], {});
        outcome.exits[kind] = {either(same.taken, both(opposite(others.has_left()), next.exits[kind].taken)),
                               choose_each(same.taken, same.values, next.exits[kind].values)};
    }
    outcome.always_leaves = next.always_leaves;
}

void ValueFlow::close_branch(const Scope& scope) {
    const graph::Expr& condition = scope.head.first;
    const Outcome &first = scope.first_outcome, &second = scope.outcome;
    for (size_t i = 0; i < variables_.size() && !first.always_leaves; ++i) {
        const graph::Expr& value = scope.first_values[i];
        variables_[i]->set(second.always_leaves ? value : choose(condition, value, variables_[i]->value));
    }
    Outcome merged;
    merged.always_leaves = first.always_leaves && second.always_leaves;
    for (const Jump kind : {Continue, Break, Return}) {
        const Exit &a = first.exits[kind], &b = second.exits[kind];
        merged.exits[kind] = {choose(condition, a.taken, b.taken), choose_each(condition, a.values, b.values)};
    }
    append(merged);
}

// What goes round again is carried apart from what is read afterwards. The first then needs no Select for the pixels
// that leave, so a count stays the same in all lanes.
void ValueFlow::close_loop(const Scope& scope) {
    const auto& [continued, broke, returned] = scope.outcome.exits;
    const size_t count = variables_.size();
    ValueLoop loop(scope.head);

    const graph::Expr leaves = either(broke.taken, returned.taken);
    const std::optional<int64_t> steps = loop.constant_steps();
    const bool is_harmless = steps && *steps <= kMostHarmlessSteps && !is_possible(leaves);
    loop.carry(scope.running, truth_value(true), is_possible(leaves) ? opposite(leaves) : scope.running);
    if (!is_harmless) {
        loop.condition = both(both(path(), is_possible(leaves) ? scope.running : truth_value(true)), scope.test);
    }

    std::vector<int> results(count);
    for (size_t i = 0; i < count; ++i) {
        graph::Expr next = scope.outcome.always_leaves ? scope.carried[i] : variables_[i]->value;
        if (!continued.values.empty()) {
            const graph::Expr skipped = node_of(continued.values[i]);
            next = scope.outcome.always_leaves ? skipped : choose(continued.taken, skipped, next);
        }
        results[i] = loop.carry(scope.carried[i], scope.before[i], next);
        const graph::Expr last = broke.values.empty() ? next : choose(broke.taken, node_of(broke.values[i]), next);
        if (last != next || (next != scope.carried[i] && loop.condition->op != Op::Const)) {
            results[i] = loop.carry(new_local(last->type), scope.before[i], last);
        }
    }

    const auto keep = [&](const graph::Expr& value) {
        return loop.carry(new_local(value->type), make_zero(value->type).node(), value);
    };
    std::vector<int> channels;
    const bool returns = is_possible(returned.taken);
    const int has_returned = returns ? keep(returned.taken) : -1;
    const bool is_fixed = !returns || graph::depends_on_arguments_alone(node_of(returned.values[0]));
    for (int c = 0; !is_fixed && c < returned.values[0].channels(); ++c)
        channels.push_back(keep(node_of(returned.values[0][c])));

    const std::vector<graph::Expr> finals = loop.finish();
    for (size_t i = 0; i < count; ++i) variables_[i]->set(finals[results[i]]);
    if (!returns) return;
    std::vector<Pixel> parts;
    for (const int channel : channels) parts.emplace_back(Expr(finals[channel]));
    Outcome outcome;
    outcome.exits[Return] = {finals[has_returned], {is_fixed ? returned.values[0] : Pixel(parts)}};
    append(outcome);
}

}  // namespace mh::api
