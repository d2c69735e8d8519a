#include "minihalide/func.hpp"

#include "api/definition.hpp"
#include "schedule/directives.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

const graph::Function& definition_of(const Func& func, SourceLocation where) {
    api::require_defined(*func.function(), "inspected", where);
    return *func.function();
}

graph::Level level_at(const Func& consumer, const VarOrRVar& loop) {
    return {graph::Level::At, consumer.function(), loop.name(), loop.where};
}

Func& place(Func& func, graph::Level graph::FunctionSchedule::*which, graph::Level level) {
    func.function()->schedule.*which = std::move(level);
    ++func.function()->revision;
    return func;
}

constexpr auto kCompute = &graph::FunctionSchedule::compute;
constexpr auto kStore = &graph::FunctionSchedule::store;

}  // namespace

Func::Func() : Func(std::string()) {}
Func::Func(const std::string& name) : Func(api::new_function(name)) {}

Func::Func(std::shared_ptr<graph::Function> function)
    : LoopDirectives(function, 0), Realizable(Pipeline(std::vector<graph::FunctionPtr>{std::move(function)})) {}

Func::Func(const Expr& value, SourceLocation where) : Func() { FuncRef(function(), {_}, where) = value; }

Func::Func(const detail::BufferBase& buffer, SourceLocation where) : Func() {
    const std::vector<Expr> point = api::numbered_variables(buffer.defined() ? buffer.dimensions() : 0);
    FuncRef(function(), point, where) = buffer(point, where);
}

const std::string& Func::name() const { return function()->name; }
bool Func::defined() const { return !function()->stages.empty(); }
int Func::dimensions(SourceLocation where) const { return static_cast<int>(definition_of(*this, where).args.size()); }
int Func::outputs(SourceLocation where) const { return static_cast<int>(types(where).size()); }
const std::vector<Type>& Func::types(SourceLocation where) const { return definition_of(*this, where).types; }
int Func::num_update_definitions() const { return defined() ? static_cast<int>(function()->stages.size()) - 1 : 0; }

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

Func& Func::compute_inline(SourceLocation where) {
    return place(*this, kCompute, {graph::Level::Inline, {}, {}, where});
}
Func& Func::compute_root(SourceLocation where) { return place(*this, kCompute, {graph::Level::Root, {}, {}, where}); }
Func& Func::store_root(SourceLocation where) { return place(*this, kStore, {graph::Level::Root, {}, {}, where}); }

Func& Func::compute_at(const Func& consumer, const VarOrRVar& loop) {
    return place(*this, kCompute, level_at(consumer, loop));
}

Func& Func::store_at(const Func& consumer, const VarOrRVar& loop) {
    return place(*this, kStore, level_at(consumer, loop));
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
