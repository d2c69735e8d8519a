#include "lower/placement.hpp"

#include "ir/index.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::lower {
namespace {

using graph::Level;
using graph::LoopKind;
using ir::Expr;

constexpr int64_t kWidestApron = 4096;

// Near the consumer's own x, so that the apron stays about as long as the consumer's rows.
bool is_local(Expr index) {
    if (index->op == Op::Div) return is_const(index[1]) && is_local(index[0]);
    if (index->op != Op::Sum) return index->op == Op::Var;
    return std::abs(index->value) <= kWidestApron && index->args.size() <= 2 &&
           std::all_of(index->weights, index->weights + index->args.size(),
                       [](int64_t weight) { return weight > 0 && weight <= 16; }) &&
           std::all_of(index->args.begin(), index->args.end(), is_local);
}

// Of several vectorized loops the longest gets the lanes, and the others are unrolled.
int choose_vector_loop(const ir::Function& function, const graph::StageSchedule& schedule) {
    int best = -1;
    int64_t longest = 0;
    for (size_t i = 0; i < schedule.loops.size(); ++i) {
        if (schedule.loops[i].kind != LoopKind::Vectorized) continue;
        const std::string& name = schedule.loops[i].name;
        int64_t length = i == 0 ? 4 : 5;  // an innermost loop that was not split is likely to be the channel
        for (const graph::Transform& step : schedule.transforms) {
            if (step.kind == graph::Transform::Split && step.inner == name && step.factor->op == Op::Const)
                length = step.factor->value;
        }
        for (size_t d = 0; d < function.domain.size(); ++d) {
            if (function.source.args[d] == name) length = static_cast<int64_t>(function.domain[d].extent()->range.hi);
        }
        if (length > longest) {
            longest = length;
            best = static_cast<int>(i);
        }
    }
    return best;
}

class Placer {
public:
    explicit Placer(const ir::Pipeline& pipeline) : pipeline_(pipeline), nestings_(pipeline.functions.size()) {
        plan_.functions.resize(pipeline.functions.size());
    }

    Plan run() {
        for (int f = static_cast<int>(pipeline_.functions.size()) - 1; f >= 0; --f) {
            const ir::Function& function = pipeline_.functions[f];
            if (function.inlined || (!pipeline_.yields_output(f) && plan_.functions[f].consumers.empty())) continue;
            place(f);
            limit_nesting(f);
            choose_apron(f);
            describe_stages(f);
        }
        return std::move(plan_);
    }

private:
    // A place in each stage of one function: the depth, or -1 where the stage has no such place.
    struct Host {
        int function = -1;
        std::vector<int> depths;
    };

    const std::string& name(int f) const { return pipeline_.functions[f].source.name; }
    const std::vector<graph::Loop>& loops(int f, int stage) const {
        return pipeline_.functions[f].source.stages[stage].schedule.loops;
    }

    int depth_inside(int f, int stage, int loop) const {
        const int vector_loop = plan_.functions[f].stages[stage].vector_loop;
        return static_cast<int>(loops(f, stage).size()) - loop - (vector_loop >= loop ? 1 : 0);
    }

    Host resolve(int f, const Level& level, const char* verb) const {
        if (level.kind != Level::At) return {};
        const graph::FunctionPtr source = host_of(level);
        Host host{pipeline_.index_of(source.get()), {}};
        const std::string intro = concat("'", name(f), "' is ", verb, " at loop '", level.loop, "' of '",
                                         source ? source->name : "a Func that is gone", "'");
        if (host.function >= 0 && pipeline_.functions[host.function].inlined) {
            fail(level.where, intro, ", which is inlined and so has no loops.\nGive '", source->name,
                 "' a compute_root() or compute_at() of its own.");
        }
        if (host.function <= f) {
            fail(
                level.where, intro,
                ", which does not use it in this pipeline.\nChoose a loop of one of its consumers, or compute_root().");
        }
        // Folding may have removed every use of the host, and then any place will do.
        if (!plan_.functions[host.function].is_used()) return {};
        std::string known;
        for (int stage = 0; stage < static_cast<int>(source->stages.size()); ++stage) {
            const std::vector<graph::Loop>& list = loops(host.function, stage);
            int depth = -1;
            for (size_t i = 0; i < list.size(); ++i) {
                if (list[i].name == level.loop) depth = depth_inside(host.function, stage, static_cast<int>(i));
                known += (known.empty() ? "" : i == 0 ? "; " : ", ") + list[i].name;
            }
            host.depths.push_back(depth);
        }
        if (*std::max_element(host.depths.begin(), host.depths.end()) < 0) {
            fail(level.where, intro, ", but '", source->name, "' has only the loops ", known,
                 ".\nSplit a loop first, or choose one of those.");
        }
        return host;
    }

    static void add(std::vector<Site>& sites, const Site& site) {
        if (std::find(sites.begin(), sites.end(), site) == sites.end()) sites.push_back(site);
    }

    // Whether the host's loops are around `site` wherever that occurs; gathers the sites at which they are.
    bool encloses(const Host& host, const Site& site, std::vector<Site>& found) const {
        if (host.function < 0) {
            add(found, {});
            return true;
        }
        if (site.function < 0) return false;
        if (site.function == host.function) {
            const int depth = host.depths[site.stage];
            add(found, {site.function, site.stage, depth});
            return depth >= 0 && depth <= site.depth;
        }
        const std::vector<Site>& outer = plan_.functions[site.function].computed;
        return std::all_of(outer.begin(), outer.end(), [&](const Site& next) { return encloses(host, next, found); });
    }

    // The first of the sites that the host does not enclose, or null.
    const Site* first_outside(const Host& host, const std::vector<Site>& sites, std::vector<Site>& found) const {
        found.clear();
        for (const Site& site : sites) {
            if (!encloses(host, site, found)) return &site;
        }
        return nullptr;
    }

    // A function with scatters or scans cannot be an expression, so inline means as far in as all its uses allow.
    void place_innermost(FunctionPlan& plan) const {
        Site site = plan.consumers[0];
        for (bool every_stage = true; site.function >= 0; every_stage = false) {
            Host host{site.function, std::vector<int>(plan_.functions[site.function].stages.size(), -1)};
            for (int stage = 0; stage < static_cast<int>(host.depths.size()); ++stage) {
                if (every_stage) host.depths[stage] = depth_inside(site.function, stage, 0);
            }
            host.depths[site.stage] = site.depth;
            if (!first_outside(host, plan.consumers, plan.computed)) return;
            site = site.depth > 0 ? Site{site.function, site.stage, site.depth - 1}
                                  : plan_.functions[site.function].computed[0];
        }
        plan.computed = {Site{}};
    }

    // Threads cannot share a sliding window, so storage moves inside the innermost parallel loop around `site`.
    void add_storage(const Host& host, const Site& site, std::vector<Site>& stored) const {
        if (site.function < 0) return add(stored, site);
        const int floor = site.function == host.function ? host.depths[site.stage] : 0;
        const std::vector<graph::Loop>& list = loops(site.function, site.stage);
        for (int i = 0; i < static_cast<int>(list.size()); ++i) {
            const int depth = depth_inside(site.function, site.stage, i);
            if (list[i].kind == LoopKind::Parallel && depth <= site.depth && depth > floor)
                return add(stored, {site.function, site.stage, depth});
        }
        if (site.function == host.function) return add(stored, {site.function, site.stage, floor});
        for (const Site& outer : plan_.functions[site.function].computed) add_storage(host, outer, stored);
    }

    void place(int f) {
        FunctionPlan& plan = plan_.functions[f];
        const ir::Function& function = pipeline_.functions[f];
        const Level &compute = function.source.schedule.compute, &store = function.source.schedule.store;
        if (pipeline_.yields_output(f)) {
            if (compute.kind == Level::At || store.kind == Level::At) {
                fail(compute.kind == Level::At ? compute.where : store.where, "'", name(f),
                     "' is an output, so it must be computed and stored at the root.\nRemove its compute_at() and "
                     "store_at().");
            }
            plan.computed = {Site{}};
        } else if (compute.kind == Level::Default && function.source.stages[0].external) {
            plan.computed = {Site{}};
        } else if (compute.kind == Level::Default || compute.kind == Level::Inline) {
            place_innermost(plan);
        } else if (const Site* use = first_outside(resolve(f, compute, "computed"), plan.consumers, plan.computed)) {
            fail(
                compute.where, "'", name(f), "' is computed at loop '", compute.loop, "' of '",
                compute.function.lock()->name, "', but '", name(use->function),
                "' uses it outside that loop.\nCompute it further out, or compute its consumers inside that loop too.");
        }
        if (store.kind == Level::Default || store.kind == Level::Inline) {
            plan.stored = plan.computed;
        } else {
            const Host host = resolve(f, store, "stored");
            std::vector<Site> ignored;
            if (first_outside(host, plan.computed, ignored)) {
                fail(store.where, "'", name(f), "' is stored at loop '", store.loop, "' of '", name(host.function),
                     "', but computed outside that loop.\nStore it at the loop where it is computed, or further out.");
            }
            for (const Site& site : plan.computed) add_storage(host, site, plan.stored);
        }
        if (function.leader >= 0) follow_leader(f);
        for (const std::vector<Site>* sites : {&plan.computed, &plan.stored}) {
            for (const Site& site : *sites) move_in(f, site);
        }
    }

    void limit_nesting(int f) {
        for (const Site& site : plan_.functions[f].computed) {
            if (site.function >= 0) nestings_[f] = std::max(nestings_[f], nestings_[site.function] + 1);
        }
        if (nestings_[f] <= kMostNesting) return;
        fail(pipeline_.functions[f].source.stages[0].where, "'", name(f), "' is computed inside more than ",
             kMostNesting, " Funcs, one within another, which is the limit. Give some of them compute_root().");
    }

    void follow_leader(int f) {
        const ir::Function &function = pipeline_.functions[f], &leader = pipeline_.functions[function.leader];
        FunctionPlan &plan = plan_.functions[f], &leading = plan_.functions[function.leader];
        const Level& with = function.source.schedule.with;
        if (with.kind != Level::At || (!leader.inlined && !leading.is_used())) return;
        if (leader.inlined || !(plan.computed == leading.computed)) {
            fail(with.where, "'", name(f), "' is computed with '", leader.source.name,
                 "', but they are computed in different places.\nGive both the same compute_at() or compute_root().");
        }
        const auto is_plain = [](const ir::Function& member, const FunctionPlan& placed) {
            return member.stages.size() == 1 && !member.source.stages[0].is_undefined &&
                   placed.stored == placed.computed;
        };
        const std::vector<graph::Loop>& list = loops(function.leader, 0);
        auto loop = std::find_if(list.begin(), list.end(),
                                 [&](const graph::Loop& candidate) { return candidate.name == with.loop; });
        if (!is_plain(function, plan) || !is_plain(leader, leading) || loop == list.end()) return;
        // Taking turns row by row shares the cache as well as vector by vector, and leaves each its own tight loop.
        const bool per_vector = std::all_of(
            list.begin(), loop, [](const graph::Loop& inner) { return inner.kind == LoopKind::Vectorized; });
        const bool is_shared =
            std::any_of(pipeline_.functions.begin(), pipeline_.functions.end(), [&](const ir::Function& other) {
                const Level& level = other.source.schedule.compute;
                const int host = pipeline_.index_of(level.function.lock().get());
                return level.loop == with.loop && host >= 0 &&
                       (host == function.leader || pipeline_.functions[host].leader == function.leader);
            });
        if (per_vector && !is_shared && loop != list.begin() && loop + 1 != list.end() &&
            loop->kind != LoopKind::Parallel)
            ++loop;
        plan.follows = true;
        plan.computed = {{function.leader, 0, depth_inside(function.leader, 0, static_cast<int>(loop - list.begin()))}};
        leading.followers.push_back(f);
    }

    // The loops that a follower shares with its leader are the leader's.
    graph::FunctionPtr host_of(const Level& level) const {
        graph::FunctionPtr source = level.function.lock();
        const int f = pipeline_.index_of(source.get());
        if (f < 0 || !plan_.functions[f].follows) return source;
        const Site shared = plan_.functions[f].computed[0];
        const std::vector<graph::Loop>& list = loops(shared.function, 0);
        for (int i = 0; i < static_cast<int>(list.size()); ++i) {
            if (list[i].name == level.loop && depth_inside(shared.function, 0, i) <= shared.depth)
                return pipeline_.functions[shared.function].original;
        }
        return source;
    }

    void plan_prefetches(int f, int s) {
        StagePlan& stage = plan_.functions[f].stages[s];
        const auto depth_of = [&](const std::string& loop) {
            for (int i = 0; i < static_cast<int>(loops(f, s).size()); ++i) {
                if (loops(f, s)[i].name == loop) return depth_inside(f, s, i);
            }
            return -1;
        };
        for (const graph::Prefetch& request : pipeline_.functions[f].source.stages[s].schedule.prefetches) {
            const std::vector<graph::ParameterPtr>& arguments = pipeline_.source.arguments;
            const auto argument = std::find(arguments.begin(), arguments.end(), request.buffer);
            const int function = pipeline_.index_of(request.function.lock().get());
            const int at = depth_of(request.at), from = depth_of(request.from);
            if ((argument == arguments.end() && function < 0) || from < 1 || from > at) continue;
            stage.prefetches.push_back({function < 0 ? static_cast<int>(argument - arguments.begin())
                                                     : pipeline_.functions[function].first_buffer,
                                        at, from, request.offset});
            stage.residents.resize(std::max<size_t>(stage.residents.size(), at + 1));
        }
    }

    void move_in(int f, const Site& site) {
        std::vector<int>* residents = &plan_.root_residents;
        if (site.function >= 0) {
            std::vector<std::vector<int>>& levels = plan_.functions[site.function].stages[site.stage].residents;
            levels.resize(std::max<size_t>(levels.size(), site.depth + 1));
            residents = &levels[site.depth];
        }
        if (residents->empty() || residents->back() != f) residents->push_back(f);
    }

    void describe_stages(int f) {
        const ir::Function& function = pipeline_.functions[f];
        for (int s = 0; s < static_cast<int>(function.stages.size()); ++s) {
            StagePlan& stage = plan_.functions[f].stages.emplace_back();
            stage.footprint = bounds::footprint_of(pipeline_, function.stages[s]);
            stage.vector_loop = choose_vector_loop(function, function.source.stages[s].schedule);
            plan_prefetches(f, s);
            const int depth = function.source.stages[s].external ? 0 : depth_inside(f, s, 0);
            for (const bounds::Access& access : stage.footprint.accesses) {
                const int callee = pipeline_.owners[access.buffer];
                if (callee >= 0 && callee != f) plan_.functions[callee].consumers.push_back({f, s, depth});
            }
        }
    }

    // An apron serves one border, the first that is asked for.
    void choose_apron(int f) {
        const ir::Function& function = pipeline_.functions[f];
        if (function.domain.size() <= kApronDimension || function.output >= 0 || function.stages.size() > 1) return;
        if (function.is_exposed || plan_.functions[f].follows || pipeline_.is_on_device) return;
        const ir::Interval& domain = function.domain[kApronDimension];
        Expr apron;
        for (const Site& consumer : plan_.functions[f].consumers) {
            // A procedure's indices are rewritten after this, so its footprint does not tell which will use an apron.
            if (pipeline_.functions[consumer.function].is_procedure()) return;
            for (const bounds::Access& access :
                 plan_.functions[consumer.function].stages[consumer.stage].footprint.accesses) {
                if (access.buffer != function.first_buffer) continue;
                for (const auto& [base, low, high, wrap] : access.dimensions[kApronDimension]) {
                    if (!wrap || wrap[1] != domain.lo || wrap[2] != domain.extent() || !is_local(base)) continue;
                    if (std::max(-low, high) > kWidestApron) return;
                    if (!apron) apron = wrap;
                }
            }
        }
        plan_.functions[f].apron = apron;
    }

    const ir::Pipeline& pipeline_;
    Plan plan_;
    std::vector<int> nestings_;
};

}  // namespace

void overlap_async(ir::Pipeline& pipeline) {
    for (const ir::Function& function : pipeline.functions) {
        const graph::FunctionSchedule& schedule = function.source.schedule;
        const int host = schedule.is_async && schedule.compute.kind == Level::At
                             ? pipeline.index_of(schedule.compute.function.lock().get())
                             : -1;
        if (host < 0) continue;
        for (graph::Stage& stage : pipeline.functions[host].source.stages) {
            std::vector<graph::Loop>& loops = stage.schedule.loops;
            const auto at = std::find_if(loops.begin(), loops.end(),
                                         [&](const graph::Loop& loop) { return loop.name == schedule.compute.loop; });
            graph::Loop* outermost = nullptr;
            for (auto loop = at; loop != loops.end() && (loop == at || loop->name != schedule.store.loop); ++loop) {
                if (!loop->is_reduction && loop->kind != LoopKind::Vectorized) outermost = &*loop;
                if (loop->kind == LoopKind::Parallel) break;
            }
            if (outermost) outermost->kind = LoopKind::Parallel;
        }
    }
}

Plan plan_placement(const ir::Pipeline& pipeline) { return Placer(pipeline).run(); }

bool is_inside(const Plan& plan, int function, const Site& site) {
    const std::vector<Site>& sites = plan.functions[function].computed;
    return site.function < 0 || std::any_of(sites.begin(), sites.end(), [&](const Site& at) {
               if (at.function == site.function) return at.stage == site.stage && at.depth >= site.depth;
               return at.function >= 0 && at.function < site.function && is_inside(plan, at.function, site);
           });
}

bool reads_apron(const FunctionPlan& plan, Expr wrap) {
    const Expr apron = plan.apron;
    if (!apron || wrap->op != Op::Wrap || wrap->value != apron->value || wrap[1] != apron[1] || wrap[2] != apron[2])
        return false;
    return is_local(wrap[0] - constant_part(wrap[0]));
}

}  // namespace mh::lower
