#include "api/definition.hpp"

#include <algorithm>
#include <mutex>

#include "api/flow.hpp"
#include "api/names.hpp"
#include "api/special_values.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/var.hpp"
#include "runtime/short_lock.hpp"
#include "schedule/directives.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::api {
namespace {

using graph::Function;
using graph::Node;
using DomainPtr = std::shared_ptr<graph::ReductionDomain>;

/// Guards the flags that definitions set on functions and domains that other threads may be using too.
std::mutex flags_mutex;

bool has(const std::vector<std::string>& names, const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_pure_variable(const Node& node) { return node.op == Op::Var && !node.domain; }

graph::Expr contract(const graph::Expr& sum) {
    if (!sum->type.is_float() || sum->is_strict || (sum->op != Op::Add && sum->op != Op::Sub)) return sum;
    const auto is_product = [](const graph::Expr& term) { return term->op == Op::Mul && !term->is_strict; };
    const auto with_sign = [&](const graph::Expr& term) { return sum->op == Op::Sub ? graph::negated(term) : term; };
    const graph::Expr &left = sum->args[0], &right = sum->args[1];
    const auto fused = [&](std::vector<graph::Expr> args) {
        Node node = *graph::make(Op::Fma, sum->type, std::move(args));
        node.is_contracted = true;
        return graph::share(std::move(node));
    };
    if (is_product(left)) return fused({left->args[0], left->args[1], with_sign(right)});
    if (!is_product(right)) return sum;
    // A constant takes the sign for nothing.
    const int signed_factor = right->args[1]->op == Op::Const ? 1 : 0;
    return fused({with_sign(right->args[signed_factor]), right->args[1 - signed_factor], left});
}

std::vector<std::string> pure_arguments(const Function& function, const graph::Stage& stage) {
    if (stage.args.size() > graph::kMaxDimensions) {
        fail(stage.where, "a Func has at most ", graph::kMaxDimensions, " dimensions, but '", function.name,
             "' is given ", stage.args.size(), ".");
    }
    std::vector<std::string> names;
    for (const graph::Expr& arg : stage.args) {
        if (!is_pure_variable(*arg) || arg->name == graph::kOutermost) {
            fail(stage.where, "the first definition of '", function.name, "' must be at Vars, but one coordinate is ",
                 graph::to_string(arg), ". Define it everywhere first, as in f(x) = 0, and then update it.");
        }
        if (has(names, arg->name)) {
            fail(stage.where, "the first definition of '", function.name, "' has the Var '", arg->name,
                 "' twice. Use a different Var for each dimension.");
        }
        names.push_back(arg->name);
    }
    return names;
}

void check_pure(const Function& function, const graph::Stage& stage, const std::vector<std::string>& variables) {
    for (const Node* node : graph::post_order(stage.values)) {
        if (node->domain) {
            fail(stage.where, "the first definition of '", function.name, "' uses the reduction variable '", node->name,
                 "'. Give it a starting value first, and use the RDom in an update.");
        }
        if (node->op == Op::Var && !has(variables, node->name)) {
            if (Var::is_implicit(node->name)) {
                fail(stage.where, "the definition of '", function.name, "' uses the implicit variable ", node->name,
                     ", but its left side does not. Add the placeholder there, as in f(x, _) = g(x, _).");
            }
            fail(stage.where, "the definition of '", function.name, "' uses the Var '", node->name,
                 "', but its left side has only (", graph::join(variables), "). Add it there, or leave it out.");
        }
    }
}

void check_required(const Function& function, const graph::Stage& stage) {
    if (function.required_dimensions >= 0 && function.required_dimensions != static_cast<int>(stage.args.size())) {
        fail(stage.where, "'", function.name, "' was declared with ", function.required_dimensions,
             " dimensions, but is defined with ", stage.args.size(), ". Change one of them.");
    }
    const std::vector<Type>& types = function.required_types;
    if (!types.empty() && types.size() != stage.values.size()) {
        fail(stage.where, "'", function.name, "' was declared with ", types.size(), " values, but is defined with ",
             stage.values.size(), ". Change one of them.");
    }
    for (size_t i = 0; i < types.size(); ++i) {
        if (stage.values[i]->type == types[i]) continue;
        fail(stage.where, "'", function.name, "' was declared as ", types[i], ", but ", describe(stage.values[i]),
             ". Cast it.");
    }
}

void check_signature(const Function& function, const graph::Stage& stage) {
    if (const runtime::ShortLock lock(flags_mutex); function.is_frozen) {
        fail(stage.where, "'", function.name, "' takes no more updates, because it has been realized or another Func ",
             "calls it. Add all its updates before that.");
    }
    MH_ASSERT(stage.args.size() == function.args.size());
    if (stage.values.size() != function.types.size()) {
        fail(stage.where, "'", function.name, "' gives ", function.types.size(), " values, but this update gives ",
             stage.values.size(), ". Give a value for each element.");
    }
    for (size_t i = 0; i < stage.values.size(); ++i) {
        if (stage.values[i]->type == function.types[i]) continue;
        fail(stage.where, "an update of '", function.name, "' must keep its type ", function.types[i], ", but ",
             describe(stage.values[i]), ". Cast it, or give the first definition that type.");
    }
}

DomainPtr find_domain(const Function& function, const graph::Stage& stage) {
    DomainPtr domain;
    for (const Node* node : graph::post_order(graph::expressions_of(stage))) {
        if (!node->domain) continue;
        if (domain && domain != node->domain) {
            fail(stage.where, "an update may use one RDom, but this update of '", function.name, "' uses both '",
                 domain->names[0], "' and '", node->name, "'. Make one RDom with all the dimensions.");
        }
        domain = node->domain;
    }
    return domain;
}

/// The variables that an update loops over without any order: those that stand bare and in their own places.
void check_update(const Function& function, const graph::Stage& stage, const std::vector<std::string>& variables) {
    for (const Node* node : graph::post_order(graph::expressions_of(stage))) {
        if (is_pure_variable(*node) && !has(variables, node->name)) {
            fail(stage.where, "this update of '", function.name, "' uses the Var '", node->name,
                 "', which must then stand bare on its left side, in the place that it has in (",
                 graph::join(function.args), "). To loop over anything else, use an RDom.");
        }
        if (node->op != Op::Call || node->function) continue;
        for (size_t d = 0; d < stage.args.size(); ++d) {
            if (!has(variables, function.args[d]) || schedule::is_own_variable(function, d, node->args[d])) continue;
            fail(stage.where, "this update of '", function.name, "' stores at '", function.args[d],
                 "' but reads itself at ", graph::to_string(node->args[d]),
                 ", and a Var has no order. To read neighbours, loop with an RDom.");
        }
    }
}

/// Puts a stage in the form that the compiler reads, in which it owns neither its function nor the user's RDom.
void finish_expressions(const Function& function, graph::Stage& stage, Contraction contraction) {
    graph::Rewriter finish([&](const graph::Expr& expr) {
        if (expr->op == Op::Var && stage.domain && has(stage.domain->names, expr->name)) {
            return graph::variable(expr->name, stage.domain);
        }
        if (expr->function.get() == &function) {
            Node self = *expr;
            self.function = nullptr;
            self.depth = graph::depth_of(function) + 1;
            return graph::share(std::move(self));
        }
        // The callee may have been updated since this call was written.
        if (expr->function && expr->depth <= graph::depth_of(*expr->function)) return graph::share(*expr);
        return contraction == Contraction::On ? contract(expr) : expr;
    });
    graph::rewrite(stage, finish);
}

void prepare_pure(const graph::FunctionPtr& owner, graph::Stage& stage, Contraction contraction) {
    Function& function = *owner;
    std::vector<std::string> variables = pure_arguments(function, stage);
    check_pure(function, stage, variables);
    check_required(function, stage);
    resolve_undef(owner, stage);
    resolve_random(stage, variables);
    finish_expressions(function, stage, contraction);
    function.args = std::move(variables);
    stage.schedule.loops = schedule::first_loops(function, stage);
    for (const graph::Expr& value : stage.values) function.types.push_back(value->type);
}

void prepare_update(const graph::FunctionPtr& owner, graph::Stage& stage, Contraction contraction) {
    const Function& function = *owner;
    check_signature(function, stage);
    const DomainPtr domain = find_domain(function, stage);
    if (domain) {
        stage.domain = std::make_shared<graph::ReductionDomain>();
        stage.domain->names = domain->names;
        stage.domain->ranges = domain->ranges;
        stage.predicate = domain->condition;
    }
    resolve_undef(owner, stage);
    const std::vector<std::string> variables = schedule::pure_variables(function, stage);
    resolve_random(stage, variables);
    finish_expressions(function, stage, contraction);
    check_update(function, stage, variables);
    stage.schedule.loops = schedule::first_loops(function, stage);
    if (stage.schedule.loops.size() > kMostLoops) {
        fail(stage.where, "this update of '", function.name, "' has ", stage.schedule.loops.size(),
             " loops, and the limit is ", kMostLoops, ". Give its RDom fewer dimensions.");
    }
    const runtime::ShortLock lock(flags_mutex);
    if (domain && !domain->is_used) domain->is_used = true;
}

}  // namespace

graph::FunctionPtr new_function(const std::string& name) {
    auto function = std::make_shared<Function>();
    function->name = name.empty() ? fresh_name("f") : unique_name(name);
    return function;
}

int define(const graph::FunctionPtr& function, const std::vector<graph::Expr>& coordinates,
           const std::vector<graph::Expr>& values, Contraction contraction, SourceLocation where) {
    graph::Stage stage;
    stage.args = coordinates;
    stage.values = values;
    stage.where = where;
    for (const graph::Expr& part : graph::expressions_of(stage)) require_depth_within_limit(part->depth, where);
    check_locals_are_bound(stage);
    if (function->stages.empty()) {
        prepare_pure(function, stage, contraction);
    } else {
        prepare_update(function, stage, contraction);
    }
    for (const Node* node : graph::post_order(graph::expressions_of(stage))) {
        if (node->function) freeze(*node->function);
    }
    function->stages.push_back(std::move(stage));
    return static_cast<int>(function->stages.size()) - 1;
}

void freeze(Function& function) {
    const runtime::ShortLock lock(flags_mutex);
    // A thread that froze it earlier may be copying it, without the lock.
    if (!function.is_frozen) function.is_frozen = true;
}

void require_defined(const Function& function, const char* use, SourceLocation where) {
    if (!function.stages.empty()) return;
    fail(where, "'", function.name, "' has no definition, so it cannot be ", use,
         ". Define it first, as in f(x, y) = ...");
}

std::vector<Expr> numbered_variables(int count) {
    std::vector<Expr> variables;
    variables.reserve(count);
    for (int d = 0; d < count; ++d) variables.push_back(Var::implicit(d));
    return variables;
}

}  // namespace mh::api
