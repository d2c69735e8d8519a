// Random legal places to compute and store each Func. Consumers go first, so that their loops are known.
#include <algorithm>

#include "graph/collect.hpp"
#include "random/func_model.hpp"
#include "random/loop_directives.hpp"
#include "random/values.hpp"
#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

using graph::LoopKind;

/// Past these a function is computed at the root, so that no choice makes a test slow.
constexpr double kMostEvaluations = 60000;
constexpr double kMostInlinedReads = 250;

struct Site {
    int function;
    int stage;
    graph::Loop loop;
    int extent;

    bool operator==(const Site& other) const {
        return function == other.function && stage == other.stage && loop.name == other.loop.name;
    }
};
/// Loops around something, outermost first.
using Path = std::vector<Site>;

/// How a function is called, by the functions scheduled so far.
struct Uses {
    /// The loops around every call.
    std::optional<Path> around;
    double calls = 0;
    /// How many times a call stands in the code.
    double copies = 0;

    void add(const Path& path, double more_calls, double more_copies) {
        if (!around) around = path;
        around->erase(std::mismatch(around->begin(), around->end(), path.begin(), path.end()).first, around->end());
        calls += more_calls;
        copies += more_copies;
    }
};

double product_of(const Path& path, bool only_unrolled) {
    double product = 1;
    for (const Site& site : path) product *= !only_unrolled || site.loop.kind == LoopKind::Unrolled ? site.extent : 1;
    return product;
}

bool is_vectorized(const Site& site) { return site.loop.kind == LoopKind::Vectorized; }

class ScheduleGenerator {
public:
    ScheduleGenerator(Choices& choices, ProgramModel& program, const Regions& regions, bool is_partial)
        : choices_(choices),
          program_(program),
          functions_(program.functions),
          regions_(regions),
          is_partial_(is_partial) {}

    void schedule(int index) {
        FunctionModel& function = functions_[index];
        Uses& uses = uses_[index];
        const bool is_output = program_.outputs.count(index) != 0;
        if (is_partial_ && choices_.percent(50)) return pass_on(index, {}, volume_of(regions_.at(index)), 1);
        if (is_output) return compute_in(index, {}, volume_of(regions_.at(index)));

        const bool nests_in_vectors = choices_.percent(10);
        const std::vector<int> depths = affordable_depths(index, nests_in_vectors);
        const double inlined_points = uses.calls * footprint(index, index);
        const bool can_inline = evaluations(index, inlined_points) <= kMostEvaluations &&
                                uses.copies * reads_of(function) <= kMostInlinedReads;
        choices_.one_of<void>({
            {can_inline ? 25 : 0,
             [&] {
                 if (is_partial_) {
                     function.func.compute_inline();
                     note(function, ".compute_inline()");
                 }
                 pass_on(index, *uses.around, inlined_points, uses.copies);
             }},
            {20,
             [&] {
                 function.func.compute_root();
                 note(function, ".compute_root()");
                 compute_in(index, {}, volume_of(regions_.at(index)));
                 if (!is_partial_) vary_root(index);
             }},
            {depths.empty() ? 0 : 70, [&] { compute_at(index, first(*uses.around, choices_.among(depths))); }},
        });
    }

private:
    static Path first(const Path& path, int count) { return {path.begin(), path.begin() + count}; }

    static void note(FunctionModel& function, const std::string& directive) {
        function.text += function.name + directive + ";\n";
    }

    static double reads_of(const FunctionModel& function) {
        double reads = 0;
        for (const StageModel& stage : function.stages) reads += static_cast<double>(stage.accesses.size());
        return reads;
    }

    double evaluations(int index, double points) const {
        double count = 0;
        for (const StageModel& stage : functions_[index].stages) count += points * stage.reduction_size();
        return count;
    }

    /// How many points of `producer` one point of `consumer` needs. The corner is where a transpose needs most.
    double footprint(int consumer, int producer) const {
        Box point = regions_.at(consumer);
        for (size_t d = 0; d < point.size(); ++d)
            point[d] = d == 0 ? Interval{point[d].max, point[d].max} : Interval{point[d].min, point[d].min};
        return volume_of(regions_for(functions_, {{consumer, point}}).at(producer));
    }

    double points_at(int index, const Path& path) const {
        const int host = path.back().function;
        return std::min(product_of(path, false) * volume_of(regions_.at(index)),
                        points_.at(host) * footprint(host, index));
    }

    /// A level means the loop of that name in the last stage that has one.
    bool can_be_named(const Site& site) const {
        const std::vector<graph::Stage>& stages = functions_[site.function].func.function()->stages;
        return std::none_of(stages.begin() + site.stage + 1, stages.end(), [&](const graph::Stage& stage) {
            const std::vector<graph::Loop>& loops = stage.schedule.loops;
            return std::any_of(loops.begin(), loops.end(),
                               [&](const graph::Loop& loop) { return loop.name == site.loop.name; });
        });
    }

    /// How many of the loops around its uses a function may be computed inside.
    std::vector<int> affordable_depths(int index, bool nests_in_vectors) const {
        const Path& around = *uses_.at(index).around;
        std::vector<int> depths;
        for (int depth = 1; depth <= static_cast<int>(around.size()); ++depth) {
            const Path path = first(around, depth);
            if (is_vectorized(path.back()) && !nests_in_vectors) break;
            if (can_be_named(path.back()) && evaluations(index, points_at(index, path)) <= kMostEvaluations) {
                depths.push_back(depth);
            }
        }
        return depths;
    }

    void compute_at(int index, const Path& path) {
        FunctionModel& function = functions_[index];
        const auto level = [&](Func& (Func::*directive)(const Func&, const VarOrRVar&), const char* name,
                               const Site& site) {
            const FunctionModel& host = functions_[site.function];
            (function.func.*directive)(host.func, {site.loop.name, site.loop.is_reduction});
            note(function, concat(".", name, "(", host.name, ", ", site.loop.name, ")"));
        };
        level(&Func::compute_at, "compute_at", path.back());

        // Iterations that run at once cannot share storage.
        std::vector<int> depths;
        for (int depth = static_cast<int>(path.size()) - 1; depth >= 0; --depth) {
            if (path[depth].loop.kind == LoopKind::Parallel || is_vectorized(path[depth])) break;
            if (depth == 0 || can_be_named(path[depth - 1])) depths.push_back(depth);
        }
        if (!depths.empty() && choices_.percent(55)) {
            const int depth = choices_.among(depths);
            if (depth > 0) {
                level(&Func::store_at, "store_at", path[depth - 1]);
            } else {
                function.func.store_root();
                note(function, ".store_root()");
            }
        } else if (choices_.percent(20)) {
            function.func.hoist_storage_root().ring_buffer(2).async();
            note(function, ".hoist_storage_root().ring_buffer(2).async()");
        }
        compute_in(index, path, points_at(index, path));
    }

    /// The directives that are sure to be legal on a function at the root.
    void vary_root(int index) {
        const Choices::Scope scope(choices_, 'R');
        FunctionModel& function = functions_[index];
        // A function of one size has tiles and storage of its own.
        const bool is_fixed = choices_.percent(15);
        for (int d = 0; d < function.dimensions; ++d) {
            if (!is_fixed && !choices_.percent(10)) continue;
            const Interval range = regions_.at(index)[d];
            function.func.bound(function.func.args()[d], static_cast<int>(range.min), range.extent());
            note(function,
                 concat(".bound(", function.func.args()[d].name(), ", ", range.min, ", ", range.extent(), ")"));
        }
        const std::vector<int> consumers = consumers_of(index);
        if (consumers.size() > 1 && choices_.percent(60)) return compute_with_clone(index, functions_[consumers[0]]);
        if (!consumers.empty() && choices_.percent(30)) wrap(index, functions_[consumers[0]]);
    }

    /// Those that call it in the graph, which has fewer calls than the model where an RDom went unused.
    std::vector<int> consumers_of(int index) const {
        std::vector<graph::FunctionPtr> outputs;
        for (const auto& output : program_.outputs) outputs.push_back(functions_[output.first].func.function());
        const std::vector<graph::FunctionPtr> used = graph::functions_in_order(outputs);
        std::vector<int> consumers;
        for (int other = index + 1; other < static_cast<int>(functions_.size()); ++other) {
            const graph::FunctionPtr& consumer = functions_[other].func.function();
            const std::vector<graph::FunctionPtr> callees = graph::callees_of(*consumer);
            if (std::count(used.begin(), used.end(), consumer) > 0 &&
                std::count(callees.begin(), callees.end(), functions_[index].func.function()) > 0)
                consumers.push_back(other);
        }
        return consumers;
    }

    void wrap(int index, const FunctionModel& consumer) {
        FunctionModel& function = functions_[index];
        const Uses& uses = uses_.at(index);
        const int sort = choices_.below(3);
        Func stand_in = sort == 0   ? function.func.in()
                        : sort == 1 ? function.func.in(consumer.func)
                                    : function.func.clone_in(consumer.func);
        const std::string call = sort == 0 ? ".in()" : concat(sort == 1 ? ".in(" : ".clone_in(", consumer.name, ")");
        // A clone calls the same producers from outside these loops.
        if (sort == 2) pass_on(index, {}, points_.at(index), 1);
        const std::vector<int> depths = affordable_depths(index, false);
        if (sort == 2 || depths.empty()) {
            stand_in.compute_root();
            return note(function, call + ".compute_root()");
        }
        const Site site = (*uses.around)[choices_.among(depths) - 1];
        stand_in.compute_at(functions_[site.function].func, {site.loop.name, site.loop.is_reduction});
        note(function, concat(call, ".compute_at(", functions_[site.function].name, ", ", site.loop.name, ")"));
    }

    /// A function and its clone never need each other, which few other pairs can say.
    void compute_with_clone(int index, const FunctionModel& consumer) {
        FunctionModel& function = functions_[index];
        const graph::Stage& first = function.func.function()->stages[0];
        if (first.schedule.loops.empty() || !first.specializations.empty()) return;
        const Var loop(choices_.among(first.schedule.loops).name);
        function.func.clone_in(consumer.func).compute_with(function.func, loop);
        note(function, concat(".clone_in(", consumer.name, ").compute_with(", function.name, ", ", loop.name(), ")"));
        pass_on(index, {}, points_.at(index), 1);
    }

    void advise(FunctionModel& function) {
        const Var var = choices_.among(function.func.args());
        function.func.fold_storage(var, 2).align_storage(var, 8).align_bounds(var, 4).store_in(MemoryType::Stack);
        const std::string& name = var.name();
        note(function, concat(".fold_storage(", name, ", 2).align_storage(", name, ", 8).align_bounds(", name,
                              ", 4).store_in(MemoryType::Stack)"));
    }

    /// Each of these three gives the text of what it did to the stage, or nothing.
    std::string prefetch(Stage stage, const StageModel& model, const std::vector<graph::Loop>& loops) {
        if (model.accesses.empty() || loops.empty()) return "";
        const FunctionModel& source = functions_[choices_.among(model.accesses).function];
        const int at = choices_.below(static_cast<int>(loops.size()));
        const Var inner(loops[at].name), outer(loops[choices_.between(at, static_cast<int>(loops.size()) - 1)].name);
        source.input.defined() ? stage.prefetch(source.input, inner, outer, 2)
                               : stage.prefetch(source.func, inner, outer, 2);
        return concat(".prefetch(", source.name, ", ", inner.name(), ", ", outer.name(), ", 2)");
    }

    std::string specialize(Stage stage, const std::vector<graph::Loop>& loops) {
        if (loops.empty()) return "";
        const Value scalar = int_argument(choices_, choices_.below(2), 100);
        const graph::Loop loop = choices_.among(loops);
        stage.specialize(scalar.expr == 0).serial({loop.name, loop.is_reduction});
        return concat(".specialize(", scalar.text, " == 0).serial(", loop.name, ")");
    }

    std::string rfactor(Stage stage, const std::vector<graph::Loop>& loops) {
        const std::vector<Type>& types = stage.function()->types;
        if (loops.empty() || std::any_of(types.begin(), types.end(), [](Type type) { return type.is_float(); }))
            return "";
        const RVar loop(choices_.among(loops).name);
        const Var part("part");
        try {
            stage.rfactor(loop, part).compute_root().update().parallel(part);
        } catch (const Error& error) {
            if (std::string(error.what()).find("rfactor") == std::string::npos) throw;
            return "";
        }
        return concat(".rfactor(", loop.name(), ", part).compute_root().update().parallel(part)");
    }

    void reorder_storage(FunctionModel& function) {
        const std::vector<Var> args = function.func.args();
        std::vector<Var> order;
        std::string names;
        for (int d : choices_.shuffled(function.dimensions)) {
            order.push_back(args[d]);
            names += (names.empty() ? "" : ", ") + args[d].name();
        }
        function.func.reorder_storage(order);
        note(function, ".reorder_storage(" + names + ")");
    }

    LoopLimits::Device device_loops(const Path& path) {
        if (!tests_a_device() || choices_.percent(15)) return LoopLimits::kNone;
        const auto has = [&](graph::DeviceUse::Role role) {
            return std::any_of(path.begin(), path.end(),
                               [&](const Site& site) { return site.loop.device.role == role; });
        };
        if (has(graph::DeviceUse::Thread) || has(graph::DeviceUse::Lane) ||
            std::any_of(path.begin(), path.end(), is_vectorized))
            return LoopLimits::kNone;
        return has(graph::DeviceUse::Block) ? LoopLimits::kThreads : LoopLimits::kGrid;
    }

    /// Shapes the loops of a function that is stored, and tells its producers where they are called.
    void compute_in(int index, const Path& path, double points) {
        FunctionModel& function = functions_[index];
        points_[index] = points;
        if (function.dimensions > 1 && program_.outputs.count(index) == 0 && choices_.percent(15))
            reorder_storage(function);
        if (function.dimensions > 0 && choices_.percent(5)) advise(function);
        const std::vector<Var> args = function.func.args();
        for (int stage = 0; stage < static_cast<int>(function.stages.size()); ++stage) {
            const StageModel& model = function.stages[stage];
            LoopExtents extents;
            for (int d = 0; d < function.dimensions; ++d)
                extents[args[d].name()] = {regions_.at(index)[d].extent(), false};
            for (const auto& [name, range] : model.reduction)
                extents[name] = {range.extent(), model.has_constant_reduction};

            const LoopLimits limits{static_cast<int>(16 / product_of(path, true)), choices_.percent(6),
                                    device_loops(path)};
            const std::string directives = apply_random_directives(choices_, function.func, stage, extents, limits);
            const std::string update = stage == 0 ? "" : concat(".update(", stage - 1, ")");
            const auto applied = [&](const std::string& text) {
                if (!text.empty()) note(function, update + text);
                return !text.empty();
            };
            applied(directives);

            Path inside = path;
            const std::vector<graph::Loop>& loops = function.func.function()->stages[stage].schedule.loops;
            const Choices::Scope scope(choices_, 'G');
            const Stage handle(function.func.function(), stage);
            if (stage > 0 && choices_.percent(50) && applied(rfactor(handle, loops))) {
                add_uses(index, model, {}, points, product_of(path, true));
                continue;
            }
            if (choices_.percent(10)) applied(prefetch(handle, model, loops));
            if (choices_.percent(10)) applied(specialize(handle, loops));
            for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
                inside.push_back({index, stage, *loop, extents.at(loop->name).count});
            }
            add_uses(index, model, inside, points, product_of(inside, true));
        }
    }

    /// For a function with no loops that can be named: its producers are called wherever it is.
    void pass_on(int index, const Path& path, double points, double copies) {
        for (const StageModel& stage : functions_[index].stages) add_uses(index, stage, path, points, copies);
    }

    void add_uses(int index, const StageModel& stage, const Path& path, double points, double copies) {
        // Nothing is known of the loops around a Func that is scheduled automatically.
        const bool is_unknown = is_partial_ && functions_[index].is_opaque;
        for (const Access& access : stage.accesses) {
            if (access.function == index) continue;
            uses_[access.function].add(is_unknown ? Path() : path, points * stage.reduction_size(), copies);
        }
    }

    Choices& choices_;
    const ProgramModel& program_;
    std::vector<FunctionModel>& functions_;
    const Regions& regions_;
    bool is_partial_;
    std::map<int, Uses> uses_;
    /// How many points of each stored function are computed in all, roughly.
    std::map<int, double> points_;
};

}  // namespace

bool apply_random_schedule(Choices& choices, ProgramModel& program, const Regions& regions) {
    const Choices::Scope scope(choices, 'S');
    enum Mode : uint8_t { kByHand, kAutomatic, kPartial };
    const int mode = choices.weighted({66, 20, 14});
    if (mode == kAutomatic) return true;
    ScheduleGenerator generator(choices, program, regions, mode == kPartial);
    for (auto region = regions.rbegin(); region != regions.rend(); ++region) {
        if (program.functions[region->first].input.defined()) continue;
        const Choices::Scope function_scope(choices, 's');
        generator.schedule(region->first);
    }
    return mode == kPartial;
}

}  // namespace mh::test
