// Each directive checks everything before it changes anything.
#include "schedule/directives.hpp"

#include <algorithm>
#include <numeric>

#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "schedule/associative.hpp"
#include "schedule/dependence.hpp"
#include "schedule/tails.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::schedule {
namespace {

using graph::Loop;
using graph::LoopKind;
using graph::Transform;
using Names = std::vector<std::string>;

const std::vector<Loop>& loops_of(const StageRef& stage) { return stage.get().schedule.loops; }

/// The schedule, about to change.
graph::StageSchedule& edit(const StageRef& stage) {
    ++stage.function.revision;
    graph::StageSchedule& schedule = stage.get().schedule;
    schedule.has_directives = true;
    return schedule;
}

Names names_of(const std::vector<Loop>& loops) {
    Names names;
    names.reserve(loops.size());
    for (const Loop& loop : loops) names.push_back(loop.name);
    return names;
}

int place_in(const Names& names, const std::string& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

bool has(const Names& names, const std::string& name) { return place_in(names, name) >= 0; }

/// A directive may reuse the names of the loops that it removes.
void require_free(const StageRef& stage, const std::string& name, const Names& removed) {
    if (name != graph::kOutermost && (has(removed, name) || !has(names_of(loops_of(stage)), name))) return;
    fail(stage.where, stage.title(), " already has a loop '", name, "'. Give the new loop another name.");
}

void require_distinct(const Names& names, const char* directive, SourceLocation where) {
    for (size_t i = 0; i < names.size(); ++i) {
        if (place_in(names, names[i]) == static_cast<int>(i)) continue;
        fail(where, directive, " is given '", names[i], "' twice. Its names must differ.");
    }
}

/// The present loops whose iterations may depend on each other.
Names racing_loops(const StageRef& stage) {
    Names racing = racing_variables(stage.get());
    const auto take = [&](const std::string& name) {
        const int place = place_in(racing, name);
        if (place >= 0) racing.erase(racing.begin() + place);
        return place >= 0;
    };
    for (const Transform& step : stage.get().schedule.transforms) {
        if (step.kind == Transform::Fuse) {
            const bool inner = take(step.inner), outer = take(step.outer);
            if (inner || outer) racing.push_back(step.whole);
        } else if (take(step.whole)) {
            racing.push_back(step.outer);
            if (step.kind == Transform::Split) racing.push_back(step.inner);
        }
    }
    return racing;
}

/// The kind that a loop gets when this one is asked for. In order is the one way to run a racing loop that is right,
/// repeatable, and free of contention.
LoopKind safe_kind(const StageRef& stage, const std::string& loop, LoopKind kind) {
    if ((kind != LoopKind::Parallel && kind != LoopKind::Vectorized) || !has(racing_loops(stage), loop)) return kind;
    const graph::Races races = stage.get().schedule.races;
    if (races == graph::Races::Allowed) return LoopKind::Serial;
    if (races == graph::Races::IfAssociative && is_associative(stage.get())) return LoopKind::Serial;
    fail(stage.where, "the loop '", loop, "' of ", stage.title(), " cannot be ",
         kind == LoopKind::Parallel ? "parallel" : "vectorized",
         races == graph::Races::Refused
             ? ", since one iteration may store where another stores or reads. Use a loop over a Var, or rfactor()."
             : ", since atomic() needs an update that is known to be associative. If it is, say atomic(true).");
}

void require_harmless_order(const StageRef& stage, const Names& order) {
    const Names racing = racing_loops(stage);
    const auto only_racing = [&](Names names) {
        const auto is_free = [&](const std::string& name) { return !has(racing, name); };
        names.erase(std::remove_if(names.begin(), names.end(), is_free), names.end());
        return names;
    };
    const Names before = only_racing(names_of(loops_of(stage)));
    if (before == only_racing(order) || find_merges(stage.get())) return;
    fail(stage.where, "the reduction loops ", graph::join(before), " of ", stage.title(),
         " must keep their order, since its result may depend on it. Only a plain sum, product, min, max or the ",
         "like can be reordered. To change the meaning, swap the dimensions of the RDom.");
}

void require_room_to_split(const StageRef& stage, const std::string& whole, int64_t size) {
    if (loops_of(stage).size() >= kMostLoops)
        fail(stage.where, stage.title(), " has ", kMostLoops, " loops, which is the limit. Split fewer.");
    const std::vector<Transform>& steps = stage.get().schedule.transforms;
    auto stride = static_cast<double>(size);
    const std::string* name = &whole;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        if (step->kind == Transform::Fuse || step->outer != *name) continue;
        if (step->kind == Transform::Split) stride *= static_cast<double>(graph::as_integer(step->factor).value_or(1));
        name = &step->whole;
    }
    if (stride <= kMostSplitProduct) return;
    fail(stage.where, "cannot split '", whole, "' of ", stage.title(),
         " again: its factors would multiply to more than the limit of 2^40. Use smaller ones.");
}

/// Puts the items at `places` into those same places, but from the lowest up.
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const std::vector<int>& places) {
    std::vector<T> result = items;
    size_t next = 0;
    for (size_t place = 0; place < items.size(); ++place) {
        if (std::count(places.begin(), places.end(), static_cast<int>(place)) > 0)
            result[place] = items[places[next++]];
    }
    return result;
}

}  // namespace

graph::Stage& StageRef::get() const {
    graph::Stage* found = &function.stages[stage];
    for (const int step : path) found = &found->specializations[step];
    return *found;
}

std::string StageRef::title() const { return "'" + graph::stage_name(function, stage) + "'"; }

int find_loop(const StageRef& stage, const std::string& name, const char* directive) {
    const Names names = names_of(loops_of(stage));
    const int place = place_in(names, name);
    if (place >= 0) return place;
    if (name == graph::kOutermost) {
        fail(stage.where, "cannot ", directive, " Var::outermost() of ", stage.title(),
             ": it has one iteration and stays outside the other loops. Name one of those.");
    }
    fail(stage.where, "cannot ", directive, " '", name, "': ", stage.title(), " has ",
         names.empty() ? "no loops" : "only the loops " + graph::join(names),
         ". A loop that was split, fused or renamed goes by its new name.");
}

int find_dimension(const graph::Function& function, const std::string& name, const char* directive,
                   SourceLocation where) {
    const int d = place_in(function.args, name);
    if (d >= 0) return d;
    fail(where, directive, " is given '", name, "' for '", function.name, "', but its dimensions are ",
         graph::join(function.args), ". Name the Vars of its first definition.");
}

void split(const StageRef& stage, const std::string& whole, const std::string& outer, const std::string& inner,
           const graph::Expr& factor, TailStrategy tail) {
    const int place = find_loop(stage, whole, "split");
    require_distinct({outer, inner}, "split", stage.where);
    require_free(stage, outer, {whole});
    require_free(stage, inner, {whole});
    const int64_t size = graph::as_integer(factor).value_or(1);
    if (size < 1 || size > graph::kMaxCoordinate) {
        fail(stage.where, "cannot split '", whole, "' of ", stage.title(), " by ", size, ". Use a factor from 1 to ",
             graph::kMaxCoordinate, ".");
    }
    require_room_to_split(stage, whole, size);
    require_legal_tail(stage, loops_of(stage)[place], tail);
    graph::StageSchedule& schedule = edit(stage);
    schedule.transforms.push_back({Transform::Split, whole, outer, inner, factor, 0, tail});
    // The arguments may refer to the names that change here.
    const Transform& step = schedule.transforms.back();
    schedule.loops.insert(schedule.loops.begin() + place, Loop(schedule.loops[place]));
    schedule.loops[place].name = step.inner;
    schedule.loops[place + 1].name = step.outer;
}

void fuse(const StageRef& stage, const std::string& inner, const std::string& outer, const std::string& fused) {
    const int inner_place = find_loop(stage, inner, "fuse"), outer_place = find_loop(stage, outer, "fuse");
    require_distinct({inner, outer}, "fuse", stage.where);
    require_free(stage, fused, {inner, outer});
    Names order = names_of(loops_of(stage));
    order.erase(order.begin() + outer_place);
    order.insert(order.begin() + place_in(order, inner) + 1, outer);
    require_harmless_order(stage, order);
    const LoopKind kind = safe_kind(stage, outer, loops_of(stage)[inner_place].kind);

    graph::StageSchedule& schedule = edit(stage);
    schedule.transforms.push_back({Transform::Fuse, fused, outer, inner, nullptr});
    schedule.loops[inner_place].name = schedule.transforms.back().whole;
    schedule.loops[inner_place].kind = kind;
    schedule.loops[inner_place].is_reduction |= schedule.loops[outer_place].is_reduction;
    schedule.loops.erase(schedule.loops.begin() + outer_place);
}

void rename(const StageRef& stage, const std::string& from, const std::string& to) {
    const int place = find_loop(stage, from, "rename");
    require_free(stage, to, {from});
    graph::StageSchedule& schedule = edit(stage);
    schedule.transforms.push_back({Transform::Rename, from, to, {}, nullptr});
    schedule.loops[place].name = schedule.transforms.back().outer;
}

void reorder(const StageRef& stage, const std::vector<std::string>& loops) {
    require_distinct(loops, "reorder", stage.where);
    std::vector<int> places;
    for (const std::string& name : loops) {
        const bool stays_outermost = name == graph::kOutermost && &name == &loops.back();
        if (!stays_outermost) places.push_back(find_loop(stage, name, "reorder"));
    }
    std::vector<Loop> reordered = permuted(loops_of(stage), places);
    require_harmless_order(stage, names_of(reordered));
    edit(stage).loops = std::move(reordered);
}

void set_kind(const StageRef& stage, const std::string& loop, LoopKind kind) {
    static constexpr const char* kVerbs[] = {"serialize", "parallelize", "vectorize", "unroll"};
    // A single iteration runs the same way under every kind.
    if (loop == graph::kOutermost) return;
    const int place = find_loop(stage, loop, kVerbs[static_cast<int>(kind)]);
    kind = safe_kind(stage, loop, kind);
    if (kind == LoopKind::Vectorized && stage.get().external) {
        fail(stage.where, "cannot vectorize ", stage.title(), ", which outside code computes. Vectorize that code.");
    }
    Loop& marked = edit(stage).loops[place];
    marked.kind = kind;
    marked.device = {};
}

void set_device(const StageRef& stage, const std::string& loop, graph::DeviceUse use) {
    if (loop == graph::kOutermost) {
        edit(stage).device = use;
        return;
    }
    const int place = find_loop(stage, loop, "give a device");
    LoopKind kind = loops_of(stage)[place].kind;
    if (use.role != graph::DeviceUse::Offload) {
        // A device would run threads at once too, so they must be as free of races as blocks.
        kind = safe_kind(stage, loop, LoopKind::Parallel);
        if (use.role != graph::DeviceUse::Block) kind = LoopKind::Serial;
    }
    Loop& marked = edit(stage).loops[place];
    marked.kind = kind;
    marked.device = use;
}

void permit_races(const StageRef& stage, graph::Races races, bool is_atomic) {
    if (is_atomic && graph::find_node(stage.get().args, reads_itself)) {
        fail(stage.where, stage.title(), " cannot be atomic, since where it stores depends on its own values. Keep ",
             "the coordinates in another Func.");
    }
    graph::StageSchedule& schedule = edit(stage);
    schedule.races = std::max(schedule.races, races);
}

std::vector<std::string> pure_variables(const graph::Function& function, const graph::Stage& stage) {
    std::vector<std::string> names;
    for (size_t d = 0; d < stage.args.size(); ++d) {
        if (is_own_variable(function, d, stage.args[d])) names.push_back(function.args[d]);
    }
    return names;
}

std::vector<graph::Loop> first_loops(const graph::Function& function, const graph::Stage& stage) {
    std::vector<graph::Loop> loops;
    for (size_t d = 0; stage.domain && d < stage.domain->names.size(); ++d)
        loops.push_back({stage.domain->names[d], graph::LoopKind::Serial, true});
    for (const std::string& name : pure_variables(function, stage)) loops.push_back({name});
    return loops;
}

void clear_directives(graph::Function& function) {
    for (graph::Stage& stage : function.stages) {
        stage.specializations.clear();
        stage.schedule = {};
        stage.schedule.loops = first_loops(function, stage);
    }
    graph::FunctionSchedule cleared;
    cleared.bounds = std::move(function.schedule.bounds);
    function.schedule = std::move(cleared);
    ++function.revision;
}

std::string unused_name(const StageRef& stage, const std::string& stem) {
    const Names names = names_of(loops_of(stage));
    std::string name = stem;
    for (int suffix = 2; has(names, name); ++suffix) name = concat(stem, suffix);
    return name;
}

void reorder_storage(graph::Function& function, const std::vector<std::string>& dimensions, SourceLocation where) {
    require_distinct(dimensions, "reorder_storage", where);
    std::vector<int> order = function.schedule.storage_order;
    if (order.empty()) {
        order.resize(function.args.size());
        std::iota(order.begin(), order.end(), 0);
    }
    std::vector<int> places;
    for (const std::string& name : dimensions) {
        const int d = find_dimension(function, name, "reorder_storage", where);
        places.push_back(static_cast<int>(std::find(order.begin(), order.end(), d) - order.begin()));
    }
    function.schedule.storage_order = permuted(order, places);
    ++function.revision;
}

}  // namespace mh::schedule
