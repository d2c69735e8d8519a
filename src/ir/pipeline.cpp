#include "ir/pipeline.hpp"

#include <map>
#include <set>

#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh::ir {

namespace {

using graph::FunctionPtr;
using Leaders = std::map<const graph::Function*, FunctionPtr>;

// Outputs that nothing else reads, and that have no directives, are worth computing in one pass.
void join_outputs(const graph::Pipeline& source, const std::vector<FunctionPtr>& all, Leaders& leaders) {
    std::set<FunctionPtr> called;
    for (const FunctionPtr& function : all) {
        for (const FunctionPtr& callee : graph::callees_of(*function)) called.insert(callee);
        if (function->schedule.compute.kind == graph::Level::At || function->schedule.with.kind == graph::Level::At)
            return;
    }
    FunctionPtr first;
    for (const graph::Output& output : source.outputs) {
        const graph::Function& function = *output.function;
        const graph::Stage& stage = function.stages[0];
        const bool shows_target = stage.values[0]->function && !stage.values[0]->function->stages[0].body.empty();
        if (called.count(output.function) > 0 || function.stages.size() > 1 || stage.schedule.has_directives ||
            stage.external || shows_target)
            continue;
        if (first && first->args == function.args) leaders[&function] = first;
        if (!first) first = output.function;
    }
}

Leaders find_leaders(const graph::Pipeline& source, const std::vector<FunctionPtr>& all) {
    Leaders leaders;
    if (source.auto_schedule && source.outputs.size() > 1) join_outputs(source, all, leaders);
    for (const FunctionPtr& function : all) {
        const graph::Level& with = function->schedule.with;
        FunctionPtr leader = function;
        for (size_t steps = 0; leader->schedule.with.kind == graph::Level::At; ++steps) {
            leader = leader->schedule.with.function.lock();
            if (std::find(all.begin(), all.end(), leader) == all.end()) {
                fail(with.where, "'", function->name,
                     "' is computed with a Func that is not in this pipeline.\nRemove its compute_with().");
            }
            if (steps > all.size())
                fail(with.where, "'", function->name,
                     "' is computed with itself, by way of others.\nRemove one compute_with().");
        }
        if (leader != function) leaders[function.get()] = leader;
    }
    return leaders;
}

// Each after its callees, and the followers of a leader just before it.
class Ordering {
public:
    Ordering(const std::vector<FunctionPtr>& all, const Leaders& leaders) : leaders_(leaders) {
        for (const FunctionPtr& function : all) {
            if (leaders.count(function.get()) > 0) followers_[leaders.at(function.get())].push_back(function);
        }
        for (const FunctionPtr& function : all) add(function);
    }

    std::vector<FunctionPtr> order;

private:
    void add(const FunctionPtr& function) {
        const FunctionPtr& leader = leaders_.count(function.get()) > 0 ? leaders_.at(function.get()) : function;
        if (done_.count(leader) > 0) return;
        std::vector<FunctionPtr> group = followers_[leader];
        group.push_back(leader);
        if (!started_.insert(leader).second) {
            fail(group[0]->schedule.with.where, "'", group[0]->name, "' is computed with '", leader->name,
                 "', but one of the Funcs that are computed together needs another.\nRemove the compute_with(), or use "
                 "compute_at().");
        }
        for (const FunctionPtr& member : group) {
            for (const FunctionPtr& callee : graph::callees_of(*member)) add(callee);
        }
        order.insert(order.end(), group.begin(), group.end());
        done_.insert(leader);
    }

    const Leaders& leaders_;
    std::map<FunctionPtr, std::vector<FunctionPtr>> followers_;
    std::set<FunctionPtr> started_, done_;
};

}  // namespace

Pipeline::Pipeline(const graph::Pipeline& source) : source(source), owners(source.arguments.size(), -1) {
    std::vector<FunctionPtr> all = graph::functions_in_order(source);
    const Leaders leaders = find_leaders(source, all);
    if (!leaders.empty()) all = Ordering(all, leaders).order;
    functions.reserve(all.size());
    for (const FunctionPtr& original : all) {
        const int index = static_cast<int>(functions.size());
        indices_[reinterpret_cast<uintptr_t>(original.get())] = index;
        Function& function = functions.emplace_back();
        function.source = *original;
        function.original = original;
        function.first_buffer = static_cast<int>(owners.size());
        owners.insert(owners.end(), original->types.size(), index);
        for (Type& type : function.source.types) type = graph::word_type(type);
        function.is_exposed = static_cast<bool>(original->stages[0].external);
        for (const graph::Expr& read : original->stages[0].reads) {
            if (read->function) functions[index_of(read->function.get())].is_exposed = true;
        }
    }
    for (size_t i = 0; i < source.outputs.size(); ++i)
        functions[index_of(source.outputs[i].function.get())].output = static_cast<int>(i);
    for (int f = 0; f < static_cast<int>(functions.size()); ++f) adopt_targets(f);
    for (int f = 0; leaders.empty() && f < static_cast<int>(functions.size()); ++f) adopt_planes(f);
    for (const auto& [follower, leader] : leaders) functions[index_of(follower)].leader = index_of(leader.get());
}

// A procedure has no storage of its own: those who call it read its targets.
void Pipeline::adopt_targets(int f) {
    Function& function = functions[f];
    graph::Stage& stage = function.source.stages[0];
    if (function.is_procedure()) {
        for (const graph::Expr& read : stage.reads) {
            Function& target = functions[index_of(read->function.get())];
            target.procedure = f;
            target.source.schedule.compute.kind = graph::Level::Root;
            for (size_t d = 0; d < target.source.domain.size(); ++d)
                target.source.schedule.bounds.push_back({static_cast<int>(d), target.source.domain[d]});
        }
        function.source.schedule.compute.kind = graph::Level::Root;
        function.source.args.clear();
        function.source.domain.clear();
        stage.args.clear();
        stage.schedule = {{}, {}, {}, true};
        return;
    }
    // An output that only copies a whole target is where that target is stored.
    const graph::Node& value = *stage.values[0];
    const auto is_same = [](const graph::Expr& a, const graph::Expr& b) { return graph::equal(a, b); };
    if (function.output < 0 || function.source.stages.size() > 1 || stage.values.size() > 1 || value.op != Op::Call ||
        value.function->stages[0].body.empty())
        return;
    Function& target = functions[index_of(value.function->stages[0].reads[value.value]->function.get())];
    const std::vector<graph::Range>&domain = function.source.domain, &whole = target.source.domain;
    bool copies = target.output < 0 && domain.size() == whole.size();
    for (size_t d = 0; copies && d < whole.size(); ++d) {
        const bool is_single = graph::as_integer(whole[d].extent) == 1;
        copies = is_same(domain[d].min, whole[d].min) && is_same(domain[d].extent, whole[d].extent) &&
                 (is_single || is_same(value.args[d], stage.args[d]));
    }
    if (copies) std::swap(function.output, target.output);
}

// An output that only stacks the channels of an Image, one below the other, is where that Image is stored.
void Pipeline::adopt_planes(int f) {
    Function& function = functions[f];
    const graph::Stage& stage = function.source.stages[0];
    const std::vector<graph::Range>& domain = function.source.domain;
    if (function.output < 0 || domain.size() != 3 || function.source.stages.size() > 1 || stage.schedule.has_directives)
        return;
    const graph::Node& value = *stage.values[0];
    if (value.op != Op::Call || value.function->domain.size() != 3 || graph::as_integer(domain[0].extent) != 1) return;
    Function& image = functions[index_of(value.function.get())];
    const std::vector<graph::Range>& whole = image.source.domain;
    const graph::Expr &channels = whole[0].extent, &rows = whole[2].extent;
    const auto is_row = [&](const graph::Expr& index, Op op) {
        const graph::Node& bare = *(index->op == Op::Wrap ? index->args[0] : index);
        return bare.op == op && graph::equal(bare.args[0], stage.args[2]) && graph::equal(bare.args[1], rows);
    };
    const bool is_plain = image.output < 0 && image.procedure < 0 && !image.is_exposed &&
                          image.source.schedule.compute.kind == graph::Level::Default;
    if (!is_plain || !is_row(value.args[0], Op::Div) || !graph::equal(value.args[1], stage.args[1]) ||
        !is_row(value.args[2], Op::Mod))
        return;
    const auto starts_at_zero = [](const graph::Range& range) { return graph::as_integer(range.min) == 0; };
    const auto count = graph::as_integer(channels), height = graph::as_integer(rows);
    const bool is_as_tall = count && height
                                ? graph::as_integer(domain[2].extent) == *count * *height
                                : graph::equal(domain[2].extent, graph::make(Op::Mul, Int(32), {channels, rows}));
    if (!is_as_tall || !graph::equal(domain[1].extent, whole[1].extent) ||
        !std::all_of(whole.begin(), whole.end(), starts_at_zero) ||
        !std::all_of(domain.begin(), domain.end(), starts_at_zero))
        return;
    std::swap(function.output, image.output);
    image.is_stacked = true;
}

int Pipeline::index_of(const graph::Function* original) const {
    const int* index = original ? indices_.find(reinterpret_cast<uintptr_t>(original)) : nullptr;
    return index ? *index : -1;
}

bool Pipeline::yields_output(int function) const {
    const std::vector<graph::Expr>& targets = functions[function].source.stages[0].reads;
    return functions[function].output >= 0 ||
           (functions[function].is_procedure() &&
            std::any_of(targets.begin(), targets.end(), [&](const graph::Expr& target) {
                return functions[index_of(target->function.get())].output >= 0;
            }));
}

bool can_inline(const Function& candidate) {
    const graph::Function& function = candidate.source;
    if (candidate.is_exposed) return false;
    for (const graph::Stage& stage : function.stages) {
        for (size_t d = 0; d < function.args.size(); ++d) {
            const graph::Node& arg = *stage.args[d];
            if (arg.op != Op::Var || arg.domain || arg.name != function.args[d]) return false;
        }
    }
    return true;
}

void mark_inlined(Pipeline& pipeline) {
    for (Function& function : pipeline.functions) {
        const graph::FunctionSchedule& schedule = function.source.schedule;
        const bool unplaced =
            schedule.compute.kind == graph::Level::Default || schedule.compute.kind == graph::Level::Inline;
        function.inlined = unplaced && function.output < 0 && can_inline(function);
        if (function.inlined && schedule.with.kind == graph::Level::At) {
            fail(schedule.with.where, "'", function.source.name,
                 "' is computed with another Func, but it is inlined.\nGive it a compute_at() or compute_root() too.");
        }
        if (function.inlined && function.source.stages.size() == 1 &&
            (schedule.store.kind == graph::Level::At || schedule.store.kind == graph::Level::Root)) {
            fail(schedule.store.where, "'", function.source.name,
                 "' is given a place to be stored, but it is inlined.\nGive it a compute_at() or compute_root() too.");
        }
    }
}

}  // namespace mh::ir
