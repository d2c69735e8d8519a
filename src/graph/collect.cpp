#include "graph/collect.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::graph {
namespace {

using Copies = std::unordered_map<const void*, FunctionPtr>;

/// Callers come first, so the level of the function that `level` names is final already.
void redirect(Level& level, const Copies& copies, const Function& owner) {
    if (level.kind != Level::At) return;
    if (level.loop.empty()) {
        fail(level.where, "'", owner.name, "' is placed at a LoopLevel that was never set. Call set() on it first.");
    }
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

const Wrapper* wrapper_for(const std::vector<Wrapper>& wrappers, const Function& consumer) {
    const Wrapper* shared = nullptr;
    bool is_one_of_them = false;
    for (const Wrapper& wrapper : wrappers) {
        if (serves(wrapper, consumer)) return &wrapper;
        if (wrapper.consumers.empty()) shared = &wrapper;
        is_one_of_them |= wrapper.function.get() == &consumer;
    }
    return is_one_of_them ? nullptr : shared;
}

/// The function that a consumer calls at this node, once wrappers have taken their places; null if it calls none.
FunctionPtr callee_at(const Node& node, const Function& consumer, std::vector<const Wrapper*>* passed = nullptr) {
    FunctionPtr callee = node.function;
    if (consumer.is_snapshot || (!callee && node.op != Op::Read)) return callee;
    while (const Wrapper* wrapper = wrapper_for(callee ? callee->wrappers : node.parameter->wrappers, consumer)) {
        if (passed) passed->push_back(wrapper);
        callee = wrapper->function;
    }
    return callee;
}

void require_used(const std::vector<Wrapper>& wrappers, const std::string& name, const Copies& copies) {
    for (const Wrapper& wrapper : wrappers) {
        for (const std::weak_ptr<Function>& weak : wrapper.consumers) {
            const FunctionPtr consumer = weak.lock();
            if (copies.count(consumer.get()) == 0) continue;
            std::vector<const Wrapper*> passed;
            for (const Node* node : post_order(expressions_of(*consumer))) callee_at(*node, *consumer, &passed);
            if (std::find(passed.begin(), passed.end(), &wrapper) != passed.end()) continue;
            fail(wrapper.where, "'", name, "' is wrapped or cloned for '", consumer->name,
                 "', which does not call it. Name one of its consumers.");
        }
    }
}

void redirect_prefetches(Stage& stage, const Function& original, const Copies& copies) {
    for (Prefetch& prefetch : stage.schedule.prefetches) {
        Node access;
        access.function = prefetch.function.lock();
        if (const auto found = copies.find(callee_at(access, original).get()); found != copies.end())
            prefetch.function = found->second;
    }
    for (Stage& special : stage.specializations) redirect_prefetches(special, original, copies);
}

}  // namespace

bool serves(const Wrapper& wrapper, const Function& consumer) {
    return std::any_of(wrapper.consumers.begin(), wrapper.consumers.end(),
                       [&](const std::weak_ptr<Function>& listed) { return listed.lock().get() == &consumer; });
}

std::vector<FunctionPtr> callees_of(const Function& function) {
    std::vector<FunctionPtr> callees;
    IdSet seen;
    for (const Node* node : post_order(expressions_of(function))) {
        if (node->op != Op::Call && node->op != Op::Read) continue;
        const FunctionPtr callee = callee_at(*node, function);
        if (callee && seen.insert(bit_cast<uint64_t>(callee.get()))) callees.push_back(callee);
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
    IdSet seen;
    std::vector<Frame> stack = {{nullptr, roots, 0}};
    while (!stack.empty()) {
        Frame& frame = stack.back();
        if (frame.next == frame.callees.size()) {
            if (frame.function) order.push_back(frame.function);
            stack.pop_back();
        } else if (const FunctionPtr callee = frame.callees[frame.next++];
                   seen.insert(bit_cast<uint64_t>(callee.get()))) {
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

void require_few_stages(const std::vector<FunctionPtr>& functions, SourceLocation where) {
    size_t count = 0;
    for (const FunctionPtr& function : functions) count += function->stages.size();
    if (count <= kMostStages) return;
    fail(where, "the pipeline has ", count, " stages, and the limit is ", kMostStages,
         ". Use an RDom or a loop for what repeats, or call a shorter pipeline several times.");
}

std::vector<ParameterPtr> parameters_of(const std::vector<FunctionPtr>& functions) {
    std::vector<ParameterPtr> parameters;
    IdSet seen;
    for (const FunctionPtr& function : functions) {
        for (const Node* node : post_order(expressions_of(*function))) {
            if (!node->parameter) continue;
            if (seen.insert(bit_cast<uint64_t>(node->parameter.get()))) {
                parameters.push_back(node->parameter);
            } else if (!node->parameter->wrappers.empty() && node->parameter.use_count() > 0) {
                // The first use may have been a wrapper's, which does not own it.
                *std::find(parameters.begin(), parameters.end(), node->parameter) = node->parameter;
            }
        }
    }
    return parameters;
}

Pipeline snapshot(const Pipeline& pipeline) {
    Copies copies;
    const std::vector<FunctionPtr> functions = functions_in_order(pipeline);
    for (const FunctionPtr& function : functions) {
        const auto copy = std::make_shared<Function>(*function);
        copy->wrappers.clear();
        copy->is_snapshot = true;
        Rewriter call_copies([&](const Expr& expr) {
            const FunctionPtr callee = callee_at(*expr, *function);
            return callee ? call(copies[callee.get()], expr->args, static_cast<int>(expr->value)) : expr;
        });
        for (Stage& stage : copy->stages) rewrite(stage, call_copies);
        copies[function.get()] = copy;
    }
    for (size_t i = functions.size(); i-- > 0;) {
        Function& copy = *copies[functions[i].get()];
        redirect(copy.schedule.compute, copies, copy);
        redirect(copy.schedule.store, copies, copy);
        redirect(copy.schedule.hoist, copies, copy);
        if (const auto found = copies.find(copy.schedule.with.function.lock().get()); found != copies.end())
            copy.schedule.with.function = found->second;
        for (Stage& stage : copy.stages) redirect_prefetches(stage, *functions[i], copies);
        require_used(functions[i]->wrappers, copy.name, copies);
    }
    for (const ParameterPtr& argument : pipeline.arguments) require_used(argument->wrappers, argument->name, copies);
    Pipeline result = pipeline;
    for (Output& output : result.outputs) output.function = copies[output.function.get()];
    return result;
}

}  // namespace mh::graph
