// Splitting a reduction into partial results and their merging.
#include <algorithm>

#include "api/stage_edit.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "minihalide/func.hpp"
#include "minihalide/operators.hpp"
#include "schedule/associative.hpp"
#include "schedule/dependence.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using graph::Loop;
using graph::Transform;
using schedule::Merge;
using Bindings = std::unordered_map<std::string, graph::Expr>;

void rebind(graph::Stage& stage, const Bindings& bindings) {
    graph::Rewriter replace([&](const graph::Expr& node) {
        const auto found = node->op == Op::Var ? bindings.find(node->name) : bindings.end();
        return found == bindings.end() ? node : found->second;
    });
    graph::rewrite(stage, replace);
}

/// An update rewritten over its reduction loops, so that only its Vars are still split, fused or renamed.
class Flattened {
public:
    explicit Flattened(const schedule::StageRef& original) : stage(original.get()) {
        stage.specializations.clear();
        for (size_t d = 0; stage.domain && d < stage.domain->names.size(); ++d)
            ranges_[stage.domain->names[d]] = {Expr(stage.domain->ranges[d].min), Expr(stage.domain->ranges[d].extent)};
        stage.schedule.transforms.clear();
        for (const Transform& step : original.get().schedule.transforms) {
            const bool is_fuse = step.kind == Transform::Fuse;
            if (is_fuse && ranges_.count(step.inner) != ranges_.count(step.outer)) {
                fail(original.where, "cannot rfactor ", original.title(), ", since '", step.whole,
                     "' fuses a Var with an RVar. Fuse them after rfactor.");
            }
            if (ranges_.count(is_fuse ? step.inner : step.whole) == 0) {
                stage.schedule.transforms.push_back(step);
            } else if (is_fuse) {
                fuse(step);
            } else if (step.kind == Transform::Split) {
                split(step);
            } else {
                const Range range = take(step.whole);
                rebind(stage, {{step.whole, add(step.outer, range).node()}});
            }
        }
    }

    /// The domain of those of the loops that are reduction loops; null if none is.
    std::shared_ptr<graph::ReductionDomain> domain_of(const std::vector<Loop>& loops) const {
        const auto domain = std::make_shared<graph::ReductionDomain>();
        for (const Loop& loop : loops) {
            if (!loop.is_reduction) continue;
            const Range& range = ranges_.at(loop.name);
            domain->names.push_back(loop.name);
            domain->ranges.push_back({range.min.node(), range.extent.node()});
        }
        return domain->names.empty() ? nullptr : domain;
    }

    graph::Stage stage;

private:
    Range take(const std::string& name) { return ranges_.extract(name).mapped(); }
    Expr add(const std::string& name, const Range& range) {
        ranges_[name] = range;
        return Var(name);
    }

    void split(const Transform& step) {
        const Range whole = take(step.whole);
        const auto extent = graph::as_integer(whole.extent.node()), size = graph::as_integer(step.factor);
        const Expr factor = size ? Expr(step.factor) : max(Expr(step.factor), 1);
        const Expr pieces = extent && size ? Expr(static_cast<int>((*extent + *size - 1) / *size))
                                           : (whole.extent + factor - 1) / factor;
        const Expr offset = add(step.outer, {0, pieces}) * factor + add(step.inner, {0, factor});
        if (extent > 0 && size && *extent % *size == 0)
            return rebind(stage, {{step.whole, (whole.min + offset).node()}});
        // The points past the end are skipped, and the clamp keeps them out of the regions that are read.
        rebind(stage, {{step.whole, (whole.min + min(offset, max(whole.extent, 1) - 1)).node()}});
        const Expr is_inside = offset < whole.extent;
        stage.predicate = (stage.predicate ? is_inside && Expr(stage.predicate) : is_inside).node();
    }

    void fuse(const Transform& step) {
        const Range inner = take(step.inner), outer = take(step.outer);
        const Expr both = add(step.whole, {0, max(inner.extent, 0) * max(outer.extent, 0)});
        const Expr width = max(inner.extent, 1);
        rebind(stage, {{step.inner, (inner.min + both % width).node()},
                       {step.outer, (outer.min + min(both / width, max(outer.extent, 1) - 1)).node()}});
    }

    std::unordered_map<std::string, Range> ranges_;
};

/// For each of the stage's loops, the Var that takes its place in the partial results, or nothing.
std::vector<std::string> replacements(const schedule::StageRef& stage, const std::vector<std::pair<RVar, Var>>& kept) {
    const std::vector<Loop>& loops = stage.get().schedule.loops;
    std::vector<std::string> vars(loops.size()), taken = stage.function.args;
    for (const Loop& loop : loops) taken.push_back(loop.name);
    for (const auto& [loop, var] : kept) {
        const int place = schedule::find_loop(stage, loop.name(), "rfactor");
        if (!loops[place].is_reduction || !vars[place].empty())
            fail(stage.where, "rfactor takes each reduction loop once, but is given '", loop.name(),
                 "'. Leave it out.");
        if (std::count(taken.begin(), taken.end(), var.name()) > 0)
            fail(stage.where, stage.title(), " already uses '", var.name(), "'. Give rfactor a new Var.");
        taken.push_back(vars[place] = var.name());
    }
    return vars;
}

std::vector<Merge> merges_of(const schedule::StageRef& stage, const std::vector<std::string>& vars) {
    const std::optional<std::vector<Merge>> merges = schedule::find_merges(stage.get());
    if (!merges) {
        fail(stage.where, "cannot rfactor ", stage.title(),
             ", which is not known to be associative. Write it as a sum, ",
             "product, min, max or the like of the old value and something that does not depend on it.");
    }
    if (std::all_of(merges->begin(), merges->end(), [](const Merge& merge) { return merge.commutes; })) return *merges;
    const std::vector<Loop>& loops = stage.get().schedule.loops;
    bool is_around_kept = false;
    for (size_t i = 0; i < loops.size(); ++i) {
        if (is_around_kept && loops[i].is_reduction && vars[i].empty()) {
            fail(stage.where, "cannot rfactor an inner loop of ", stage.title(), " without '", loops[i].name,
                 "', since subtraction is not commutative. Keep that loop too, or add the negated value.");
        }
        is_around_kept |= !vars[i].empty();
    }
    return *merges;
}

graph::FunctionPtr partial_results(const schedule::StageRef& original, const Flattened& flat,
                                   const std::vector<std::string>& vars, const std::vector<Merge>& merges) {
    graph::Stage update = flat.stage;
    update.condition = nullptr;
    update.schedule.with = {};
    std::vector<graph::Expr> added, point = original.function.stages[0].args, identities;
    Bindings bindings;
    for (size_t i = 0; i < vars.size(); ++i) {
        if (vars[i].empty()) continue;
        Loop& loop = update.schedule.loops[i];
        added.push_back(bindings[loop.name] = graph::variable(vars[i]));
        loop.name = vars[i];
        loop.is_reduction = false;
    }
    update.domain = flat.domain_of(update.schedule.loops);
    for (const Loop& loop : update.schedule.loops) {
        if (loop.is_reduction) bindings[loop.name] = graph::variable(loop.name, update.domain);
    }
    rebind(update, bindings);
    update.args.insert(update.args.end(), added.begin(), added.end());
    graph::Rewriter widen([&](const graph::Expr& node) {
        return schedule::reads_itself(*node) ? graph::with_args(*node, update.args) : node;
    });
    for (graph::Expr& value : update.values) value = widen(value);

    point.insert(point.end(), added.begin(), added.end());
    identities.reserve(merges.size());
    for (const Merge& merge : merges) identities.push_back(merge.identity);
    graph::FunctionPtr parts = api::new_function(original.function.name + "_intm");
    api::define(parts, point, identities, api::Contraction::Off, original.where);
    parts->stages.push_back(std::move(update));
    api::freeze(*parts);
    return parts;
}

void merge_results(const schedule::StageRef& original, const Flattened& flat, const std::vector<std::string>& vars,
                   const std::vector<Merge>& merges, const graph::FunctionPtr& parts) {
    graph::Stage& stage = original.get();
    const std::vector<graph::Expr>& point = original.function.stages[0].args;
    std::vector<Loop> loops;
    for (size_t i = 0; i < vars.size(); ++i) {
        const Loop& loop = stage.schedule.loops[i];
        if (!loop.is_reduction) loops.push_back(loop);
        if (!vars[i].empty()) loops.push_back({loop.name, graph::LoopKind::Serial, true});
    }
    for (size_t d = 0; d < point.size(); ++d) {
        if (!graph::equal(stage.args[d], point[d])) loops.push_back({point[d]->name});
    }
    stage.domain = flat.domain_of(loops);
    std::vector<graph::Expr> part_point = point;
    for (const Loop& loop : loops) {
        if (loop.is_reduction) part_point.push_back(graph::variable(loop.name, stage.domain));
    }
    Bindings bindings;
    for (size_t i = 0; i < merges.size(); ++i) {
        graph::Node old = *graph::call(parts, point, static_cast<int>(i));
        old.function = nullptr;
        old.depth = std::max(old.depth, graph::depth_of(original.function) + 1);
        bindings[schedule::old_name(i)] = graph::share(std::move(old));
        bindings[schedule::part_name(i)] = graph::call(parts, part_point, static_cast<int>(i));
    }
    for (size_t i = 0; i < merges.size(); ++i) stage.values[i] = graph::substitute(merges[i].value, bindings);
    stage.args = point;
    stage.predicate = nullptr;
    stage.schedule.loops = std::move(loops);
    stage.schedule.transforms = flat.stage.schedule.transforms;
    stage.schedule.prefetches.clear();
}

}  // namespace

Func Stage::rfactor(const RVar& loop, const Var& var, SourceLocation where) { return rfactor({{loop, var}}, where); }

Func Stage::rfactor(const std::vector<std::pair<RVar, Var>>& kept, SourceLocation where) {
    Edit edit(*this, where);
    if (index() == 0)
        fail(where, "rfactor needs an update, but ", edit.stage.title(), " is a pure definition. Use update().");
    const std::vector<std::string> vars = replacements(edit.stage, kept);
    const std::vector<Merge> merges = merges_of(edit.stage, vars);
    const Flattened flat(edit.stage);
    const graph::FunctionPtr parts = partial_results(edit.stage, flat, vars, merges);
    merge_results(edit.stage, flat, vars, merges, parts);
    edit.keep();
    return Func(parts);
}

}  // namespace mh
