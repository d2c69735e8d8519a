#include "graph/collect.hpp"

#include <unordered_set>

#include "graph/build.hpp"
#include "graph/traverse.hpp"

namespace mh::graph {
namespace {

using Copies = std::unordered_map<const void*, FunctionPtr>;

/// Callers come first, so the level of the function that `level` names is final already.
void redirect(Level& level, const Copies& copies, const Function& owner) {
    if (level.kind != Level::At) return;
    const auto found = copies.find(level.function.lock().get());
    // A level outside the pipeline stays as it is, for the planner to report.
    if (found == copies.end()) return;
    level.function = found->second;
    if (level.loop != kOutermost || found->second.get() == &owner) return;
    const SourceLocation where = level.where;
    level = found->second->schedule.compute;
    if (level.kind == Level::Default) level.kind = Level::Root;
    level.where = where;
}

}  // namespace

std::vector<FunctionPtr> callees_of(const Function& function) {
    std::vector<FunctionPtr> callees;
    std::unordered_set<const void*> seen;
    for (const Node* node : post_order(expressions_of(function))) {
        if (node->function && seen.insert(node->function.get()).second) callees.push_back(node->function);
    }
    return callees;
}

std::vector<FunctionPtr> functions_in_order(const std::vector<FunctionPtr>& roots) {
    struct Frame {
        FunctionPtr function;
        std::vector<FunctionPtr> callees;
        size_t next;
    };
    std::vector<FunctionPtr> order;
    std::unordered_set<const void*> seen;
    std::vector<Frame> stack = {{nullptr, roots, 0}};
    while (!stack.empty()) {
        Frame& frame = stack.back();
        if (frame.next == frame.callees.size()) {
            if (frame.function) order.push_back(frame.function);
            stack.pop_back();
        } else if (const FunctionPtr callee = frame.callees[frame.next++]; seen.insert(callee.get()).second) {
            stack.push_back({callee, callees_of(*callee), 0});
        }
    }
    return order;
}

std::vector<FunctionPtr> functions_in_order(const Pipeline& pipeline) {
    std::vector<FunctionPtr> roots;
    roots.reserve(pipeline.outputs.size());
    for (const Output& output : pipeline.outputs) roots.push_back(output.function);
    return functions_in_order(roots);
}

std::vector<ParameterPtr> parameters_of(const std::vector<FunctionPtr>& functions) {
    std::vector<ParameterPtr> parameters;
    std::unordered_set<const void*> seen;
    for (const FunctionPtr& function : functions) {
        for (const Node* node : post_order(expressions_of(*function))) {
            if (node->parameter && seen.insert(node->parameter.get()).second) parameters.push_back(node->parameter);
        }
    }
    return parameters;
}

Pipeline snapshot(const Pipeline& pipeline) {
    Copies copies;
    Rewriter call_copies([&](const Expr& expr) {
        return expr->function ? call(copies[expr->function.get()], expr->args, static_cast<int>(expr->value)) : expr;
    });
    const std::vector<FunctionPtr> functions = functions_in_order(pipeline);
    for (const FunctionPtr& function : functions) {
        const auto copy = std::make_shared<Function>(*function);
        for (Stage& stage : copy->stages) rewrite(stage, call_copies);
        copies[function.get()] = copy;
    }
    for (size_t i = functions.size(); i-- > 0;) {
        Function& copy = *copies[functions[i].get()];
        redirect(copy.schedule.compute, copies, copy);
        redirect(copy.schedule.store, copies, copy);
        if (const auto found = copies.find(copy.schedule.with.function.lock().get()); found != copies.end())
            copy.schedule.with.function = found->second;
        for (Stage& stage : copy.stages) {
            for (Prefetch& prefetch : stage.schedule.prefetches) {
                if (const auto found = copies.find(prefetch.function.lock().get()); found != copies.end())
                    prefetch.function = found->second;
            }
        }
    }
    Pipeline result = pipeline;
    for (Output& output : result.outputs) output.function = copies[output.function.get()];
    return result;
}

}  // namespace mh::graph
