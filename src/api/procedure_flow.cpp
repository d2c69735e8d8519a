#include "api/procedure_flow.hpp"

#include <algorithm>

#include "api/definition.hpp"
#include "api/pixel_access.hpp"
#include "api/trace.hpp"
#include "graph/build.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::api {
namespace {

using detail::Block;
using detail::PixelAccess;
using graph::Statement;
using Statements = std::vector<Statement>;

graph::Expr integer(int64_t value) { return graph::integer_constant(Int(32), value); }

Statement branch(const graph::Expr& condition, Statements body) {
    return {Statement::If, nullptr, condition, nullptr, nullptr, std::move(body)};
}

graph::Expr at_origin(const graph::FunctionPtr& function, int element = 0) {
    return graph::call(function, {integer(0), integer(0), integer(0)}, element);
}

// An image of the same size and type as another, without a parent, that stores what the formula gives.
ImageContents contents_like(const ImageContents& like, PixelFormula formula, SourceLocation where) {
    const graph::Range columns = range_of(like.size.width), rows = range_of(like.size.height);
    const graph::FunctionPtr function =
        define_pixels(concat("line", where.line), columns, rows, formula, where).function;
    return {like.size, like.channels, like.depth, columns, rows, false, nullptr, {function}};
}

// Drops the Locals that reach no store and no condition, and the blocks that this leaves empty.
class Pruner {
public:
    static void prune(Statements& body) {
        while (Pruner(body).drop(body)) {
        }
    }

private:
    explicit Pruner(const Statements& body) {
        collect(body);
        while (!pending_.empty()) {
            for (const graph::Node* node : graph::post_order(std::exchange(pending_, {}))) {
                if (node->op != Op::Local || !used_.insert(node->value).second) continue;
                const std::vector<graph::Expr>& values = values_[node->value];
                pending_.insert(pending_.end(), values.begin(), values.end());
            }
        }
    }

    static bool sets_local(const Statement& statement) { return statement.variable && !statement.end; }

    void collect(const Statements& block) {
        for (const Statement& statement : block) {
            if (sets_local(statement)) {
                values_[statement.variable->value].push_back(statement.value);
            } else {
                pending_.insert(pending_.end(), {statement.value, statement.end, statement.place});
            }
            collect(statement.body);
        }
    }

    bool drop(Statements& block) const {
        bool changed = false;
        for (Statement& statement : block) changed |= drop(statement.body);
        const auto end = std::remove_if(block.begin(), block.end(), [&](const Statement& statement) {
            if (sets_local(statement)) return used_.count(statement.variable->value) == 0;
            return (statement.kind == Statement::If || statement.end) && statement.body.empty();
        });
        changed |= end != block.end();
        block.erase(end, block.end());
        return changed;
    }

    std::vector<graph::Expr> pending_;
    std::unordered_map<int64_t, std::vector<graph::Expr>> values_;
    std::unordered_set<int64_t> used_;
};

graph::FunctionPtr define_procedure(Statements body, const std::vector<graph::FunctionPtr>& targets,
                                    SourceLocation where) {
    std::vector<graph::Expr> values;
    for (const graph::FunctionPtr& target : targets) values.push_back(make_zero(target->types[0]).node());
    graph::FunctionPtr function = new_function(concat("procedure", where.line));
    define(function, {graph::variable("c"), graph::variable("x"), graph::variable("y")}, values, Contraction::Off,
           where);
    graph::Stage& stage = function->stages[0];
    for (const graph::FunctionPtr& target : targets) stage.reads.push_back(at_origin(target));
    stage.body = std::move(body);
    require_depth_within_limit(graph::depth_of(*function), where);
    check_locals_are_bound(stage);
    std::vector<graph::Expr> used = stage.reads;
    graph::for_each_expr(stage.body, [&](const graph::Expr& e) { used.push_back(e); });
    for (const graph::Node* node : graph::post_order(used)) {
        if (node->function) freeze(*node->function);
        if (node->op != Op::Var) continue;
        fail(where, "this statement uses the variable '", node->name, "', which has no value here. Loop with MH_FOR.");
    }
    return function;
}

}  // namespace

Statements ProcedureFlow::Arm::nested() && {
    for (; !guards.empty(); guards.pop_back()) {
        const auto rest = body.begin() + static_cast<ptrdiff_t>(guards.back()) + 1;
        rest[-1].body.assign(std::make_move_iterator(rest), std::make_move_iterator(body.end()));
        body.erase(rest, body.end());
    }
    return std::move(body);
}

ProcedureFlow* ProcedureFlow::open_procedure() {
    Flow* flow = current();
    while (flow && !flow->as_procedure()) flow = flow->outer();
    return flow && !flow->as_procedure()->scopes_.empty() ? flow->as_procedure() : nullptr;
}

void ProcedureFlow::emit(Statement statement) {
    Arm& arm = scopes_.back().arm;
    if (!arm.always_leaves) arm.body.push_back(std::move(statement));
}

graph::Expr ProcedureFlow::pin(const graph::Expr& value) {
    graph::Expr local = new_local(value->type);
    emit({Statement::Let, local, value});
    return local;
}

Pixel ProcedureFlow::read(const ImageRead& read) {
    ImageContents& contents = *read.cell->contents;
    const Pixel unpinned = read.from(contents);
    if (current() != this) {
        read_unpinned_.push_back(read.cell);
        return unpinned;
    }
    std::vector<Pixel> channels;
    for (int c = 0; c < contents.channels; ++c) {
        const graph::Expr local = pin(Expr(unpinned[c]).node());
        reads_.insert({local->value, {read, c}});
        channels.emplace_back(Expr(local));
    }
    return Pixel(channels);
}

ProcedureFlow::Target* ProcedureFlow::target_of(const ImageCell& cell) {
    const auto found = std::find_if(targets_.begin(), targets_.end(),
                                    [&](const Target& target) { return target.cell.get() == &cell; });
    return found == targets_.end() ? nullptr : &*found;
}

void ProcedureFlow::store(const ImageRead& place, const graph::Expr& channel, const Pixel& value,
                          SourceLocation where) {
    const bool is_outermost = scopes_.empty();
    if (is_outermost) begin(where);
    if (!target_of(*place.cell)) {
        ImageContents& contents = *place.cell->contents;
        const auto copy = [&](const Expr& x, const Expr& y) {
            return ImageRead{place.cell, BORDER_DEFAULT, {}, x, y}.from(contents);
        };
        targets_.push_back({place.cell, contents_like(contents, copy, where)});
        if (!contents.buffer)
            targets_.back().contents.functions[0]->stages[0].is_undefined =
                contents.functions[0]->stages[0].is_undefined;
    }
    ImageContents& target = target_of(*place.cell)->contents;
    Statements stores;
    for (int c = 0; c < (channel ? 1 : target.channels); ++c) {
        stores.push_back({Statement::Store, nullptr, Expr(value[value.channels() == 1 ? 0 : c]).node(), nullptr,
                          target.element(BORDER_REPLICATE, channel ? channel : integer(c), place.x, place.y)});
    }
    emit(branch(both(is_inside(place.x, target.columns).node(), is_inside(place.y, target.rows).node()),
                std::move(stores)));
    if (is_outermost) end();
}

void ProcedureFlow::declare(const std::shared_ptr<Variable>& variable) {
    Flow::declare(variable);
    if (scopes_.empty()) return;
    variable->slot = new_local(variable->value->type);
    emit({Statement::Declare, variable->slot, variable->value});
}

void ProcedureFlow::assign(Variable& variable, const graph::Expr& value) {
    variable.set(value);
    if (scopes_.empty()) return;
    ++variable.assignments;
    emit({Statement::Assign, variable.slot, value});
}

bool ProcedureFlow::is_in_loop() const {
    return std::any_of(scopes_.begin(), scopes_.end(), [](const Scope& scope) { return scope.head.is_loop(); });
}

graph::Expr ProcedureFlow::path() const {
    graph::Expr path = truth_value(true);
    for (const Scope& scope : scopes_) path = both(path, scope.path);
    return path;
}

void ProcedureFlow::push(const BlockHead& head) {
    count_variables(scopes_.empty() ? 0 : scopes_.back().before.size());
    scopes_.push_back({head, head.is_loop() ? truth_value(true) : head.first});
    for (const auto& variable : variables_) scopes_.back().before.push_back(*variable);
}

void ProcedureFlow::begin(SourceLocation where) {
    where_ = where;
    push({Block::If, truth_value(true)});
    for (const auto& variable : std::exchange(variables_, {})) declare(variable);
}

void ProcedureFlow::open(const BlockHead& head) {
    if (scopes_.empty()) begin(head.where);
    push(head);
    if (!head.is_loop()) return;
    for (const auto& variable : variables_) variable->set(pin(variable->slot));
    scopes_.back().continued = new_local(Bool());
    emit({Statement::Declare, scopes_.back().continued, truth_value(false)});
}

void ProcedureFlow::test(const graph::Expr& condition) { emit(branch(opposite(condition), {{Statement::Break}})); }

void ProcedureFlow::otherwise() {
    Scope& scope = scopes_.back();
    expire(scope.before.size());
    scope.first_arm = std::exchange(scope.arm, {});
    scope.path = opposite(scope.head.first);
    for (size_t i = 0; i < variables_.size(); ++i) variables_[i]->set(scope.before[i].value);
}

void ProcedureFlow::jump(Jump kind, const Pixel&, SourceLocation where) {
    if (kind == Return) {
        fail(where,
             "MH_RETURN gives the value of a per_pixel or a traced(), but this is outside any. To leave a loop, ",
             "use MH_BREAK.");
    }
    emit(kind == Break ? Statement{Statement::Break} : Statement{Statement::Assign, continued(), truth_value(true)});
    Arm& arm = scopes_.back().arm;
    arm.may_continue |= kind == Continue;
    arm.always_leaves = true;
}

graph::Expr ProcedureFlow::continued() const {
    return std::find_if(scopes_.rbegin(), scopes_.rend(), [](const Scope& scope) { return scope.head.is_loop(); })
        ->continued;
}

void ProcedureFlow::emit_branch(Scope& scope) {
    const graph::Expr& condition = scope.head.first;
    Arm &first = scope.first_arm, &second = scope.arm, &outer = scopes_.back().arm;
    graph::Expr goes_on;
    if (first.always_leaves && !second.may_continue) goes_on = opposite(condition);
    if (second.always_leaves && !first.may_continue) goes_on = condition;
    const bool may_continue = first.may_continue || second.may_continue;
    emit(branch(condition, std::move(first).nested()));
    emit(branch(opposite(condition), std::move(second).nested()));
    if (!may_continue || outer.always_leaves) return;
    if (!goes_on) goes_on = opposite(pin(continued()));
    outer.may_continue = true;
    outer.guards.push_back(outer.body.size());
    emit(branch(goes_on, {}));
    scopes_.back().path = both(scopes_.back().path, goes_on);
}

void ProcedureFlow::close() {
    Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    expire(scope.before.size());
    const auto is_assigned = [&](size_t i) { return variables_[i]->assignments != scope.before[i].assignments; };
    const BlockHead& head = scope.head;
    if (head.is_loop()) {
        for (size_t i = 0; i < variables_.size(); ++i) {
            if (is_assigned(i)) continue;
            scope.arm.body[i].value = scope.before[i].value;
            constant_lets_.insert(scope.arm.body[i].variable->value);
        }
        const Statement::Kind kind = head.kind == Block::While ? Statement::Repeat
                                     : head.kind == Block::For ? Statement::For
                                                               : Statement::ParallelFor;
        emit({kind, head.counter, head.first, head.second, nullptr, std::move(scope.arm).nested()});
    } else {
        emit_branch(scope);
    }
    for (size_t i = 0; i < variables_.size(); ++i)
        variables_[i]->set(is_assigned(i) ? pin(variables_[i]->slot) : scope.before[i].value);
    if (scopes_.size() == 1) end();
}

// Keeps the Lets of what can change, and puts the others' values in their places.
Statements ProcedureFlow::resolve(const Statements& block, graph::Rewriter& rewrite,
                                  std::unordered_map<int64_t, graph::Expr>& replacements) {
    Statements result;
    for (const Statement& source : block) {
        const int64_t local = source.kind == Statement::Let ? source.variable->value : 0;
        const auto found = reads_.find(local);
        if (Target* target = found == reads_.end() ? nullptr : target_of(*found->second.first.cell)) {
            auto [read, channel] = found->second;
            read.x = Expr(rewrite(read.x.node()));
            read.y = Expr(rewrite(read.y.node()));
            const graph::Expr element = new_local(source.variable->type);
            result.push_back({Statement::Let, element,
                              target->contents.element(read.border_type, integer(channel), read.x, read.y)});
            const Pixel pixel = PixelAccess::make(Expr(element), target->contents.channels);
            replacements[local] = Expr(read.with_border(pixel, target->contents)[channel]).node();
        } else if (found != reads_.end() || constant_lets_.count(local) > 0) {
            replacements[local] = rewrite(source.value);
        } else {
            result.push_back({source.kind, source.variable, rewrite(source.value), rewrite(source.end),
                              rewrite(source.place), resolve(source.body, rewrite, replacements)});
        }
    }
    return result;
}

void ProcedureFlow::end() {
    for (const auto& cell : read_unpinned_) {
        if (!target_of(*cell)) continue;
        fail(where_, "this statement stores to an Image and also reads it inside traced(), which sees no stores. ",
             "Read it outside traced().");
    }
    std::vector<graph::FunctionPtr> functions;
    for (const Target& target : targets_) functions.push_back(target.contents.functions[0]);
    // A Local from before the statement leaves it as an image of one pixel.
    std::vector<Variable*> results;
    for (size_t i = 0; i < scopes_[0].before.size(); ++i) {
        if (variables_[i]->assignments == scopes_[0].before[i].assignments) continue;
        results.push_back(variables_[i].get());
        const graph::Expr& value = results.back()->value;
        const auto zero = [&](const Expr&, const Expr&) { return make_zero(value->type); };
        functions.push_back(define_pixels("local", range_of(1), range_of(1), zero, where_).function);
        emit({Statement::Store, nullptr, value, nullptr, at_origin(functions.back())});
    }

    std::unordered_map<int64_t, graph::Expr> replacements;
    graph::Rewriter rewrite([&](const graph::Expr& node) {
        const auto found = node->op == Op::Local ? replacements.find(node->value) : replacements.end();
        return found == replacements.end() ? node : found->second;
    });
    Statements body = resolve(scopes_[0].arm.body, rewrite, replacements);
    Pruner::prune(body);
    const std::vector<Target> targets = std::exchange(targets_, {});
    scopes_.clear();
    constant_lets_.clear();
    reads_.clear();
    read_unpinned_.clear();
    if (functions.empty() || body.empty()) return;

    const graph::FunctionPtr procedure = define_procedure(std::move(body), functions, where_);
    int element = 0;
    for (const Target& target : targets) {
        const int channels = target.contents.channels;
        const auto show = [&](const Expr& x, const Expr& y) {
            return PixelAccess::make(
                Expr(graph::call(procedure, {channel_index(channels), x.node(), y.node()}, element)), channels);
        };
        target.cell->contents = std::make_shared<ImageContents>(contents_like(target.contents, show, where_));
        ++element;
    }
    for (Variable* result : results) result->set(at_origin(procedure, element++));
}

}  // namespace mh::api
