#include "schedule/tails.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace mh::schedule {
namespace {

using graph::Transform;
using Steps = std::vector<Transform>;

/// Whether any of the steps that led to a loop passes the test, given the name that it made.
template <typename Test>
bool any_ancestor(const Steps& steps, const std::string& loop, const Test& test) {
    // A set, since splitting a loop and fusing its halves doubles the paths to each earlier step.
    std::set<std::string> sources{loop};
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        if (step->kind == Transform::Fuse) {
            if (sources.erase(step->whole) > 0) sources.insert({step->inner, step->outer});
            continue;
        }
        const bool made_outer = sources.erase(step->outer) > 0, made_inner = sources.erase(step->inner) > 0;
        if ((made_outer && test(*step, step->outer)) || (made_inner && test(*step, step->inner))) return true;
        if (made_outer || made_inner) sources.insert(step->whole);
    }
    return false;
}

bool is_inner(const Transform& step, const std::string& made) { return step.inner == made; }

bool is_predicated_inner(const Transform& step, const std::string& made) {
    return is_inner(step, made) &&
           (step.tail == TailStrategy::PredicateLoads || step.tail == TailStrategy::PredicateStores);
}

bool blends(const Transform& step, const std::string&) {
    return step.tail == TailStrategy::RoundUpAndBlend || step.tail == TailStrategy::ShiftInwardsAndBlend;
}

const char* objection(const StageRef& stage, const graph::Loop& loop, TailStrategy tail) {
    const Steps& steps = stage.get().schedule.transforms;
    if (tail == TailStrategy::Auto || tail == TailStrategy::GuardWithIf || tail == TailStrategy::Predicate)
        return nullptr;
    if (loop.is_reduction) return "a reduction must visit exactly its domain";
    if (stage.stage > 0 && tail == TailStrategy::ShiftInwards) return "ShiftInwards would update some points twice";
    if (!any_ancestor(steps, loop.name, is_inner)) return nullptr;
    if (stage.stage > 0 && tail == TailStrategy::RoundUp)
        return "RoundUp of an inner loop would update some points twice";
    return tail == TailStrategy::PredicateLoads ? "PredicateLoads in an inner loop would spoil the next piece"
                                                : nullptr;
}

}  // namespace

void require_legal_tail(const StageRef& stage, const graph::Loop& loop, TailStrategy tail) {
    if (const char* reason = objection(stage, loop, tail)) {
        fail(stage.where, "cannot split '", loop.name, "' of ", stage.title(), " with this tail: ", reason,
             ". Use TailStrategy::GuardWithIf.");
    }
    const Steps& steps = stage.get().schedule.transforms;
    if (any_ancestor(steps, loop.name, is_predicated_inner)) {
        fail(stage.where, "cannot split '", loop.name, "' of ", stage.title(), ", the inner loop of a split with ",
             "PredicateLoads or PredicateStores. Give that split TailStrategy::GuardWithIf.");
    }
}

void require_no_parallel_blend(const StageRef& stage) {
    const Steps& steps = stage.get().schedule.transforms;
    if (std::none_of(steps.begin(), steps.end(), [](const Transform& step) { return blends(step, {}); })) return;
    for (const graph::Loop& parallel : stage.get().schedule.loops) {
        if (parallel.kind != graph::LoopKind::Parallel) continue;
        for (const graph::Loop& other : stage.get().schedule.loops) {
            const auto is_shared = [&](const Transform& step, const std::string&) {
                const auto is_it = [&](const Transform& own, const std::string&) { return &own == &step; };
                return any_ancestor(steps, parallel.name, is_it);
            };
            if (!any_ancestor(steps, other.name, blends) || !any_ancestor(steps, other.name, is_shared)) continue;
            fail(stage.where, "the loop '", parallel.name, "' of ", stage.title(),
                 " is parallel, so a tail that blends ",
                 "would write over another thread's points. Use TailStrategy::GuardWithIf.");
        }
    }
}

}  // namespace mh::schedule
