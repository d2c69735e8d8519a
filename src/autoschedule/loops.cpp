// Where the stored functions are computed, and the shape of their loops.
#include "autoschedule/autoschedule.hpp"
#include "autoschedule/cost.hpp"
#include "graph/build.hpp"
#include "ir/index.hpp"
#include "schedule/directives.hpp"
#include "support/bits.hpp"

namespace mh::autoschedule {
namespace {

using graph::Level;
using graph::LoopKind;
using ir::Expr;

// Each strip computes its producers' halo again, and keeps a ring for each; past these, a producer is stored whole.
constexpr int64_t kTallestHalo = 96;
constexpr int kDeepestNest = 48;
// Points times cost in a task that is worth waking a thread for.
constexpr int64_t kLeastWork = 6000000;
constexpr int kRowsAtOnce = 4;
// With more bytes than this in a column of a window, its rows do not stay in the nearest cache.
constexpr int64_t kNearCacheColumn = 24;
// Unrolling a formula that costs more than this would take too long to compile.
constexpr int64_t kLargestUnrolledCost = 400;
constexpr int kMemoryCost = 16, kShuffleCost = 2;

struct Decision {
    Axes axes;
    // The function in whose row loop it is computed, or -1; and the outermost of those.
    int host = -1, root = -1, depth = 0;
    bool is_used = false, can_fuse = true, is_leader = false;
    // Rows beyond those of the root, and for a root, the most of any member and the cost of them all.
    int64_t halo = 0, tallest_halo = 0, cost = 0;
    std::string strips;
};

class LoopChooser {
public:
    LoopChooser(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<Freedom>& freedoms,
                bool has_structures)
        : pipeline_(pipeline),
          arguments_(arguments),
          freedoms_(freedoms),
          decisions_(freedoms.size()),
          channel_cost_(has_structures ? 0 : kShuffleCost) {}

    void run() {
        const int count = static_cast<int>(decisions_.size());
        for (int f = count - 1; f >= 0; --f) {
            if (!pipeline_.functions[f].inlined && (decisions_[f].is_used || pipeline_.yields_output(f))) place(f);
        }
        for (int f = 0; f < count; ++f) {
            if (decisions_[f].root >= 0 && freedoms_[f].loops) shape(f);
        }
        for (int f = 0; f < count; ++f) {
            const Decision& decision = decisions_[f];
            if (decision.host < 0) continue;

            const ir::Function& host = pipeline_.functions[decision.host];
            graph::FunctionSchedule& schedule = pipeline_.functions[f].source.schedule;
            const Level row{Level::At, host.original, host.source.args[decisions_[decision.host].axes.y], {}};
            const bool is_output = pipeline_.functions[f].output >= 0;
            (is_output ? schedule.with : schedule.compute) = row;
            if (!is_output)
                schedule.store = {
                    Level::At, pipeline_.functions[decision.root].original, decisions_[decision.root].strips, {}};
        }
    }

private:
    int common_host(int a, int b) const {
        while (a != b && a >= 0 && b >= 0)
            decisions_[a].depth > decisions_[b].depth ? a = decisions_[a].host : b = decisions_[b].host;
        return a == b ? a : -1;
    }

    // The rows that one row of the caller needs, if they follow it down the image; else 0.
    int64_t rows_needed(int caller, const bounds::Footprint& footprint, const bounds::Access& access) const {
        const ir::Function& function = pipeline_.functions[caller];
        const Axes& axes = decisions_[caller].axes;
        const Axes callee = axes_of(pipeline_, pipeline_.functions[pipeline_.owners[access.buffer]], arguments_);
        if (!freedoms_[caller].loops || function.stages.size() > 1 || axes.y < 0 || callee.y < 0) return 0;
        for (int d = axes.y + 1; d < static_cast<int>(function.variables.size()); ++d) {
            if (d != axes.channel && !depends_on(access.calls[0], function.variables[d])) return 0;
        }
        ir::Dependence sideways(function.variables[axes.x]), downwards(function.variables[axes.y]);
        for (const bounds::Reach& reach : access.dimensions[callee.x]) {
            if (downwards(reach.base)) return 0;
        }
        ir::Box point;
        for (Expr variable : function.variables) point.push_back({variable, variable});
        bounds::Intervals intervals = stage_intervals(function, function.stages[0], footprint, point, {});
        int64_t rows = 0;
        for (bounds::Reach reach : access.dimensions[callee.y]) {
            const bool repeats = reach.wrap && static_cast<Border>(reach.wrap->value) == Border::Repeat;
            if (reach.base->reads_memory || sideways(reach.base) || !downwards(reach.base) || repeats) return 0;
            if (ir::Linear(reach.base).weight_of(function.variables[axes.y]) < 0 && reach.high > reach.low) return 0;
            reach.wrap = {};
            const Expr extent = interval_of(reach, intervals).extent();
            rows += is_const(extent) ? extent->value : 8;
        }
        return rows;
    }

    void place(int f) {
        const ir::Function& function = pipeline_.functions[f];
        Decision& decision = decisions_[f];
        decision.axes = axes_of(pipeline_, function, arguments_);
        const bool pure_in_y = decision.axes.y >= 0 &&
                               std::all_of(function.stages.begin(), function.stages.end(), [&](const ir::Stage& stage) {
                                   return function.is_pure(stage, decision.axes.y);
                               });
        const bool follows = function.leader >= 0 && freedoms_[f].loops && freedoms_[function.leader].loops &&
                             pure_in_y && decisions_[function.leader].axes.y == decision.axes.y;
        if (follows) decisions_[decision.host = function.leader].is_leader = true;
        const bool fuses = follows || (freedoms_[f].place && function.output < 0 && decision.can_fuse && pure_in_y &&
                                       decision.host >= 0 && decision.halo <= kTallestHalo &&
                                       decisions_[decision.host].depth < kDeepestNest);
        if (!fuses) std::tie(decision.host, decision.halo) = std::pair(-1, 0);
        decision.root = fuses ? decisions_[decision.host].root : f;
        decision.depth = fuses ? decisions_[decision.host].depth + 1 : 0;
        Decision& root = decisions_[decision.root];
        root.tallest_halo = std::max(root.tallest_halo, decision.halo);
        root.cost += cost_of(function, decision.axes);

        for (const ir::Stage& stage : function.stages) {
            const bounds::Footprint footprint = bounds::footprint_of(pipeline_, stage);
            for (const bounds::Access& access : footprint.accesses) {
                const int callee = pipeline_.owners[access.buffer];
                if (callee < 0 || callee == f) continue;
                Decision& producer = decisions_[callee];
                const int64_t rows = rows_needed(f, footprint, access);
                producer.can_fuse &= rows > 0;
                producer.host = producer.is_used ? common_host(producer.host, f) : f;
                producer.halo = std::max(producer.halo, decision.halo + rows - 1);
                producer.is_used = true;
            }
        }
    }

    // The number of channels that lie side by side in a buffer, or 0 if they are in planes.
    int interleaved_channels(int buffer) const {
        const int owner = pipeline_.owners[buffer];
        if (owner >= 0 && pipeline_.functions[owner].output < 0) {
            const Axes& axes = decisions_[owner].axes;
            return axes.channel == 0 && pipeline_.functions[owner].source.schedule.storage_order.empty() ? axes.channels
                   : axes.channels == 1                                                                  ? 1
                                                                                                         : 0;
        }
        if (owner >= 0 && pipeline_.functions[owner].is_stacked) return 0;
        const int argument =
            owner < 0 ? buffer
                      : arguments_.index_of(*pipeline_.source.outputs[pipeline_.functions[owner].output].buffers[0]);
        if (arguments_[argument].dimensions < 2) return 0;
        const auto field = [&](int d, graph::Field which) { return arguments_.field(argument, d, which); };
        const Expr channels = field(0, graph::Field::Extent);
        const bool packed = is_const(channels) && field(1, graph::Field::Stride) == channels &&
                            (channels->value == 1 || is_const(field(0, graph::Field::Stride), 1));
        return packed ? static_cast<int>(channels->value) : 0;
    }

    // A flat row needs no shuffles where channels line up, but does for each channel what they have in common.
    bool is_flat_cheaper(int f) const {
        const ir::Function& function = pipeline_.functions[f];
        const Axes& axes = decisions_[f].axes;
        if (axes.channel != 0 || axes.x != 1 || axes.channels == 1 || function.stages.size() > 1) return false;
        const bool is_output = function.output >= 0;
        if (is_output && interleaved_channels(function.first_buffer) != axes.channels) return false;
        const Expr c = function.variables[0], x = function.variables[1];
        ir::Dependence by_channel(c), by_x(x);
        const int64_t channels = axes.channels;
        int64_t flat = 0, planar = is_output ? channel_cost_ * channels * function.stored_types[0].bytes() : 0;
        bool possible = true;
        visit(function.stages[0].values, [&](Expr e) {
            if (!by_x(e)) return e->op != Op::Call || !by_channel(e) || (possible = false);
            const bool picks = e->op == Op::Select && !by_x(e[0]) && by_channel(e[0]);
            const int64_t copies = by_channel(e) ? channels : 1;
            flat += channels * cost_of(e);
            planar += picks ? 0 : copies * cost_of(e);
            if (e->op != Op::Call) return true;
            const int packed = interleaved_channels(static_cast<int>(e->value));
            const bool only_x = e->args.size() > 1 && !by_x(e[0]) &&
                                std::none_of(e->args.begin() + 2, e->args.end(),
                                             [&](Expr arg) { return by_x(arg) || by_channel(arg); });
            const bool dense = only_x && !by_x((e[1]->op == Op::Wrap ? e[1][0] : e[1]) - x);
            const bool lines_up = dense && packed == channels && e[0] == c;
            if (!by_channel(e) &&
                std::any_of(e->args.begin(), e->args.end(), [](Expr arg) { return arg->reads_memory; }))
                possible = false;
            possible &= lines_up ||
                        (dense && packed > 0 && channels <= 4 && (e[0]->variables & ~c->variables) == 0 &&
                         !e[0]->reads_memory) ||
                        (by_channel(e) && e->args.size() > 0 && e[e->args.size() > 1 ? 1 : 0]->reads_memory &&
                         !by_channel(e[0]));
            flat += lines_up ? 0 : channels * kShuffleCost * e->type.bytes();
            planar += packed > 1 ? copies * channel_cost_ * e->type.bytes() : 0;
            return true;
        });
        return possible && flat <= planar;
    }

    // Rows that are computed together do once the work that they have in common, such as converting a stencil's taps.
    int rows_at_once(int f) const {
        const ir::Function& function = pipeline_.functions[f];
        const Axes& axes = decisions_[f].axes;
        if (axes.y < 0 || function.stages.size() > 1 || decisions_[f].is_leader) return 1;
        const std::vector<Expr>& values = function.stages[0].values;
        const Expr y = function.variables[axes.y];
        ir::Dependence downwards(y), sideways(function.variables[axes.x]);
        int64_t total = 0, shared = 0, reloaded = 0;
        bool is_stencil = false;
        IdSet here;
        for (Expr value : values) {
            visit(value, here, [&](Expr e) {
                total += e->op == Op::Loop ? kLargestUnrolledCost : sideways(e) ? cost_of(e) : 0;
                is_stencil |= e->op == Op::Sum && e->value != 0 && downwards(e);
                return true;
            });
        }
        if (!is_stencil || total >= kLargestUnrolledCost) return 1;
        ir::Rewriter below;
        below.replace(y, y + 1);
        IdSet there, rows;
        for (Expr value : values) {
            visit(below(value), there, [&](Expr e) {
                if (!here.find(e->id) || !sideways(e) || !downwards(e)) return true;
                if (e->op != Op::Call) shared += cost_of(e);
                if (e->op == Op::Call && rows.insert(hash_combine(e->value + 1, e[e->args.size() - 1]->id) | 1))
                    reloaded += e->type.bytes();
                return true;
            });
        }

        return 4 * shared > total ? kRowsAtOnce : reloaded * axes.channels > kNearCacheColumn ? 2 : 1;
    }

    void shape(int f) {
        ir::Function& function = pipeline_.functions[f];
        Decision& decision = decisions_[f];
        const auto [channel, x, y, channels] = decision.axes;
        if (x < 0) return;
        const std::vector<std::string>& names = function.source.args;
        const bool is_flat = is_flat_cheaper(f);
        if (channel == 0 && channels > 1 && !is_flat && function.output < 0 && !function.is_exposed) {
            for (int d = 0; d < static_cast<int>(names.size()); ++d)
                function.source.schedule.storage_order.push_back(d < 2 ? 1 - d : d);
        }
        for (int s = 0; s < static_cast<int>(function.stages.size()); ++s) {
            const schedule::StageRef stage{function.source, s, {}};
            const auto is_pure = [&](int d) { return d >= 0 && function.is_pure(function.stages[s], d); };
            std::vector<std::string> order;
            if (is_pure(channel) && is_pure(x)) order = {names[channel], names[x]};
            for (int d = x + 1; !order.empty() && d < static_cast<int>(names.size()); ++d) {
                if (d != channel && is_pure(d)) order.push_back(names[d]);
            }
            if (!order.empty()) schedule::reorder(stage, order);
            const int shared = y >= 0 ? y : x;
            if (decision.root == f && is_pure(shared) && !(is_flat && shared == x))
                share_among_threads(stage, decision, names[shared]);
            if (const int rows = decision.root == f && is_pure(x) ? rows_at_once(f) : 1; rows > 1) {
                const std::string inner = schedule::unused_name(stage, names[y] + "_inner");
                schedule::split(stage, names[y], names[y], inner, graph::integer_constant(Int(32), rows));
                schedule::set_kind(stage, inner, LoopKind::Unrolled);
            }
            if (is_flat) schedule::fuse(stage, names[channel], names[x], names[x]);
            if (!is_flat && is_pure(channel) && channels <= 16)
                schedule::set_kind(stage, names[channel], LoopKind::Unrolled);
            if (is_pure(x)) schedule::set_kind(stage, names[x], LoopKind::Vectorized);
        }
    }

    static void share_among_threads(const schedule::StageRef& stage, Decision& decision, const std::string& name) {
        decision.strips = schedule::unused_name(stage, name + "_strips");
        schedule::split(stage, name, decision.strips, name,
                        graph::integer_constant(Int(32), 1 + 4 * decision.tallest_halo));
        stage.function.stages[stage.stage].schedule.transforms.back().least_points =
            kLeastWork / (decision.cost + kMemoryCost) + 1;
        schedule::set_kind(stage, decision.strips, LoopKind::Parallel);
    }

    ir::Pipeline& pipeline_;
    const ir::Arguments& arguments_;
    const std::vector<Freedom>& freedoms_;
    std::vector<Decision> decisions_;
    const int64_t channel_cost_;
};

}  // namespace

void choose_loops(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<Freedom>& freedoms,
                  bool has_structures) {
    LoopChooser(pipeline, arguments, freedoms, has_structures).run();
}

}  // namespace mh::autoschedule
