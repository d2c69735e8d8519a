#include "minihalide/func.hpp"

#include <algorithm>

#include "api/definition.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "schedule/dependence.hpp"
#include "schedule/directives.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

const graph::Function& definition_of(const Func& func, SourceLocation where) {
    api::require_defined(*func.function(), "inspected", where);
    return *func.function();
}

/// Parts of a definition as a user would have written them: their calls own what they call.
std::vector<Expr> exported(const Func& func, const std::vector<graph::Expr>& parts) {
    const graph::FunctionPtr& owner = func.function();
    graph::Rewriter own([&](const graph::Expr& expr) {
        graph::Node node = *expr;
        if (schedule::reads_itself(node)) {
            node.function = owner;
        } else if (node.function && node.function.use_count() == 0) {
            node.function = graph::FunctionPtr(owner, node.function.get());
        } else if (node.parameter && node.parameter.use_count() == 0) {
            node.parameter = graph::ParameterPtr(owner, node.parameter.get());
        } else {
            return expr;
        }
        return graph::share(std::move(node));
    });
    std::vector<Expr> result;
    result.reserve(parts.size());
    for (const graph::Expr& part : parts) result.emplace_back(own(part));
    return result;
}

const graph::Stage& update_of(const Func& func, int index, SourceLocation where) {
    return func.update(index, where).function()->stages[index + 1];
}

Expr only(const Tuple& values, const Func& func, SourceLocation where) {
    if (values.size() == 1) return values[0];
    fail(where, "'", func.name(), "' gives a Tuple, so it has no single value. Ask for its values.");
}

int dimension_of(const Func& func, const Var& dimension, const char* directive, SourceLocation where) {
    api::require_defined(*func.function(), "scheduled", where);
    return schedule::find_dimension(*func.function(), dimension.name(), directive, where);
}

void require_positive(const Expr& amount, const char* directive, SourceLocation where) {
    const int64_t value = graph::as_integer(api::to_index(amount, directive, where)).value_or(1);
    if (value < 1) fail(where, directive, " is given ", value, ". Give it a size of at least 1.");
}

Func& advise(Func& func, const Var& dimension, const Expr& amount, const char* directive, SourceLocation where) {
    dimension_of(func, dimension, directive, where);
    require_positive(amount, directive, where);
    return func;
}

}  // namespace

Func::Func() : Func(std::string()) {}
Func::Func(const std::string& name) : Func(api::new_function(name)) {}

Func::Func(const std::vector<Type>& types, int dimensions, const std::string& name, SourceLocation where) : Func(name) {
    if (dimensions < AnyDims)
        fail(where, "a Func cannot have ", dimensions, " dimensions. To leave them open, say AnyDims.");
    function()->required_types = types;
    function()->required_dimensions = dimensions;
}

Func::Func(std::shared_ptr<graph::Function> function)
    : LoopDirectives(function, 0), Realizable(Pipeline(std::vector<graph::FunctionPtr>{std::move(function)})) {}

Func::Func(const Expr& value, SourceLocation where) : Func() { FuncRef(function(), {_}, where) = value; }

Func::Func(const detail::BufferBase& buffer, SourceLocation where) : Func() {
    const std::vector<Expr> point = api::numbered_variables(buffer.defined() ? buffer.dimensions() : 0);
    FuncRef(function(), point, where) = buffer(point, where);
}

const std::string& Func::name() const { return function()->name; }
bool Func::defined() const { return !function()->stages.empty(); }
bool Func::is_extern() const { return defined() && function()->stages[0].external; }
int Func::outputs(SourceLocation where) const { return static_cast<int>(types(where).size()); }
int Func::num_update_definitions() const { return defined() ? static_cast<int>(function()->stages.size()) - 1 : 0; }

int Func::dimensions(SourceLocation where) const {
    if (function()->required_dimensions >= 0) return function()->required_dimensions;
    return static_cast<int>(definition_of(*this, where).args.size());
}

const std::vector<Type>& Func::types(SourceLocation where) const {
    return function()->required_types.empty() ? definition_of(*this, where).types : function()->required_types;
}

Type Func::type(SourceLocation where) const {
    if (outputs(where) > 1) fail(where, "'", name(), "' gives a Tuple, so it has no single type. Use types().");
    return types()[0];
}

std::vector<Var> Func::args(SourceLocation where) const {
    const std::vector<std::string>& names = definition_of(*this, where).args;
    return {names.begin(), names.end()};
}

Stage Func::update(int index, SourceLocation where) const {
    if (index < 0 || index >= num_update_definitions()) {
        fail(where, "'", name(), "' has ", num_update_definitions(), " updates, so there is no update(", index,
             "). They count from 0, and must be defined before they are scheduled.");
    }
    return {function(), index + 1};
}

Expr Func::value(SourceLocation where) const { return only(values(where), *this, where); }

Tuple Func::values(SourceLocation where) const {
    if (is_extern()) fail(where, "outside code computes '", name(), "', so it has no formula. Call it instead.");
    return Tuple(exported(*this, definition_of(*this, where).stages[0].values));
}

std::vector<Expr> Func::update_args(int index, SourceLocation where) const {
    return exported(*this, update_of(*this, index, where).args);
}

Expr Func::update_value(int index, SourceLocation where) const {
    return only(update_values(index, where), *this, where);
}

Tuple Func::update_values(int index, SourceLocation where) const {
    return Tuple(exported(*this, update_of(*this, index, where).values));
}

std::vector<RVar> Func::rvars(int index, SourceLocation where) const {
    const std::shared_ptr<graph::ReductionDomain>& domain = update_of(*this, index, where).domain;
    std::vector<RVar> variables;
    for (size_t d = 0; domain && d < domain->names.size(); ++d) {
        RVar& variable = variables.emplace_back(domain->names[d]);
        variable.domain_ = domain;
        variable.index_ = static_cast<int>(d);
    }
    return variables;
}

Func Func::copy_to_device(DeviceAPI, SourceLocation where) {
    const graph::Function& copy = definition_of(*this, where);
    const graph::Stage& stage = copy.stages[0];
    const graph::Node& first = *stage.values[0];
    bool is_copy = copy.stages.size() == 1;
    for (const graph::Expr& value : stage.values) {
        is_copy =
            is_copy && (value->op == Op::Call || value->op == Op::Read) && value->function == first.function &&
            std::equal(value->args.begin(), value->args.end(), stage.args.begin(), stage.args.end(), graph::equal);
    }
    if (is_copy) return *this;
    fail(where, "'", name(), "' does more than copy another Func or an array, so it cannot be a copy between devices. ",
         "Use the Func that in() gives.");
}

Func& Func::compute_inline(SourceLocation where) { return compute_at(LoopLevel::inlined(), where); }
Func& Func::compute_root(SourceLocation where) { return compute_at(LoopLevel::root(), where); }
Func& Func::store_root(SourceLocation where) { return store_at(LoopLevel::root(), where); }
Func& Func::hoist_storage_root(SourceLocation where) { return hoist_storage(LoopLevel::root(), where); }

Func& Func::compute_at(const Func& consumer, const VarOrRVar& loop) {
    return compute_at(LoopLevel(consumer, loop), loop.where);
}
Func& Func::store_at(const Func& consumer, const VarOrRVar& loop) {
    return store_at(LoopLevel(consumer, loop), loop.where);
}
Func& Func::hoist_storage(const Func& consumer, const VarOrRVar& loop) {
    return hoist_storage(LoopLevel(consumer, loop), loop.where);
}

Func& Func::compute_at(const LoopLevel& level, SourceLocation where) {
    place(Place::Compute, level, where);
    return *this;
}

Func& Func::store_at(const LoopLevel& level, SourceLocation where) {
    place(Place::Store, level, where);
    return *this;
}

Func& Func::hoist_storage(const LoopLevel& level, SourceLocation where) {
    place(Place::Hoist, level, where);
    return *this;
}

Func& Func::async() {
    function()->schedule.is_async = true;
    ++function()->revision;
    return *this;
}

Func& Func::ring_buffer(const Expr& extent, SourceLocation where) {
    require_positive(extent, "ring_buffer", where);
    function()->schedule.has_ring_buffer = true;
    ++function()->revision;
    return *this;
}

Func& Func::bound(const Var& dimension, const Expr& min, const Expr& extent, SourceLocation where) {
    const int d = dimension_of(*this, dimension, "bound", where);
    graph::Range range{nullptr, api::to_bound(extent, "the extent of a bound", where)};
    if (min.defined()) range.min = api::to_bound(min, "the min of a bound", where);
    std::vector<graph::Bound>& bounds = function()->schedule.bounds;
    const auto earlier =
        std::find_if(bounds.begin(), bounds.end(), [&](const graph::Bound& b) { return b.dimension == d; });
    if (earlier == bounds.end()) {
        bounds.push_back({d, range});
    } else {
        earlier->range = {range.min ? range.min : earlier->range.min, range.extent};
    }
    ++function()->revision;
    return *this;
}

Func& Func::bound_extent(const Var& dimension, const Expr& extent, SourceLocation where) {
    return bound(dimension, Expr(), extent, where);
}

Func& Func::align_bounds(const Var& dimension, const Expr& modulus, const Expr& remainder, SourceLocation where) {
    api::to_index(remainder, "the remainder of align_bounds", where);
    return advise(*this, dimension, modulus, "align_bounds", where);
}

Func& Func::align_extent(const Var& dimension, const Expr& modulus, SourceLocation where) {
    return advise(*this, dimension, modulus, "align_extent", where);
}

Func& Func::align_storage(const Var& dimension, const Expr& alignment, SourceLocation where) {
    return advise(*this, dimension, alignment, "align_storage", where);
}

Func& Func::bound_storage(const Var& dimension, const Expr& extent, SourceLocation where) {
    return advise(*this, dimension, extent, "bound_storage", where);
}

Func& Func::fold_storage(const Var& dimension, const Expr& extent, bool, SourceLocation where) {
    return advise(*this, dimension, extent, "fold_storage", where);
}

Func& Func::set_estimate(const Var& dimension, const Expr&, const Expr&, SourceLocation where) {
    dimension_of(*this, dimension, "set_estimate", where);
    return *this;
}

Func& Func::set_estimates(const Region& estimates, SourceLocation where) {
    if (static_cast<int>(estimates.size()) == dimensions(where)) return *this;
    fail(where, "'", name(), "' has ", dimensions(where), " dimensions, but set_estimates is given ", estimates.size(),
         ". Give a min and an extent for each.");
}

void Func::refuse(const char* feature, const char* advice, SourceLocation where) const {
    fail(where, feature, " is not supported, but '", name(), "' asks for it. ", advice);
}

Func& Func::reorder_storage(const std::vector<Var>& order, SourceLocation where) {
    api::require_defined(*function(), "scheduled", where);
    std::vector<std::string> names;
    names.reserve(order.size());
    for (const Var& var : order) names.push_back(var.name());
    schedule::reorder_storage(*function(), names, where);
    return *this;
}

}  // namespace mh
