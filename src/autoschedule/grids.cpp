// The tiles, threads and local memory of the functions that have no GPU directives.
#include "autoschedule/cost.hpp"
#include "autoschedule/device.hpp"
#include "graph/build.hpp"
#include "ir/combine.hpp"
#include "ir/index.hpp"
#include "schedule/dependence.hpp"
#include "schedule/directives.hpp"
#include "support/bits.hpp"

namespace mh::autoschedule {
namespace {

using graph::DeviceUse;
using graph::Level;
using graph::LoopKind;
using ir::Expr;

constexpr int kThreads = 128;
// Four bytes fill a word, whatever the number of channels.
constexpr int kColumns = 4;
// Past this many pixels around a tile, computing them again costs more than a pass through memory.
constexpr int64_t kWidestHalo = 32;
// Points times cost in one thread, past which it runs out of registers.
constexpr int64_t kLargestPatch = 3000;
// With no more points than this, a reduction is shared among the threads of a block.
constexpr int64_t kFewPoints = 1024;
constexpr int kMostUnrolledChannels = 16;

struct Decision {
    Axes axes;
    // The function in whose blocks it is computed, or itself.
    int root = -1;
    bool can_fuse = true;
    // How much larger than the tile it is, and its first row, counted from the tile's.
    int64_t halo = 0, top = 0;
    // For a root: the bytes of local memory for each pixel of its tile, and its innermost loop over blocks.
    int64_t local_bytes = 0;
    std::string blocks;
    // The pixels of one thread.
    int columns = 1, rows = 1;
    // What one row of a patch costs, and whether its rows share anything. A root counts all the outputs of its launch.
    int64_t row_cost = 0;
    bool shares_rows = false;
};

// One stage's loops while they are sorted into their places.
class Loops {
public:
    Loops(graph::Function& function, int stage) : stage_{function, stage, {}} {}

    std::string split(const std::string& name, int factor) {
        std::string inner = schedule::unused_name(stage_, name + "_i");
        schedule::split(stage_, name, name, inner, graph::integer_constant(Int(32), factor));
        return inner;
    }

    /// Puts it outside those that have been placed, and inside all others.
    void place(const std::string& name, DeviceUse::Role role = DeviceUse::None, LoopKind kind = LoopKind::Serial) {
        std::vector<graph::Loop>& loops = stage_.get().schedule.loops;
        const auto loop = loops.begin() + schedule::find_loop(stage_, name, "place");
        std::tie(loop->kind, loop->device.role) = std::pair(kind, role);
        std::rotate(loops.begin() + placed_++, loop, loop + 1);
        stage_.get().schedule.has_directives = true;
    }

private:
    schedule::StageRef stage_;
    int placed_ = 0;
};

class GridChooser {
public:
    GridChooser(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<bool>& is_directed,
                const std::vector<int>& at_root, int most_threads)
        : pipeline_(pipeline),
          arguments_(arguments),
          is_directed_(is_directed),
          threads_(std::min(kThreads, 1 << floor_log2(most_threads))),
          decisions_(is_directed.size()) {
        for (const int f : at_root) decisions_[f].can_fuse = false;
    }

    void run() {
        for (int f = static_cast<int>(decisions_.size()) - 1; f >= 0; --f) {
            if (!pipeline_.functions[f].inlined && (decisions_[f].root >= 0 || pipeline_.yields_output(f))) place(f);
        }
        for (int f = static_cast<int>(decisions_.size()) - 1; f >= 0; --f) {
            if (decisions_[f].columns > 1) choose_rows(f);
            if (decisions_[f].root >= 0 && !pipeline_.functions[f].is_procedure()) shape(f);
        }
    }

private:
    // Whether it has one stage over columns and rows, and can be computed anywhere.
    bool is_tiled(int f) const {
        const ir::Function& function = pipeline_.functions[f];
        return !is_directed_[f] && function.stages.size() == 1 && !function.is_exposed && decisions_[f].axes.y >= 0;
    }

    // How much wider or taller than its tile the caller's reads are, if they follow it; else too much.
    int64_t halo_of(int caller, const bounds::Access& access) const {
        const ir::Function& function = pipeline_.functions[caller];
        const Axes &axes = decisions_[caller].axes,
                   callee = axes_of(pipeline_, pipeline_.functions[pipeline_.owners[access.buffer]], arguments_);
        int64_t halo = 0;
        for (const auto& [own, theirs] : {std::pair(axes.x, callee.x), std::pair(axes.y, callee.y)}) {
            if (own < 0 || theirs < 0) return kWidestHalo + 1;
            for (const bounds::Reach& reach : access.dimensions[theirs]) {
                const Expr variable = function.variables[own],
                           step = reach.base->op == Op::Div ? reach.base[0] : reach.base;
                if (!is_const(step - variable) && !is_const(step - variable * 2)) return kWidestHalo + 1;
                halo = std::max(halo, reach.high - reach.low);
            }
        }
        return halo;
    }

    void place(int f) {
        ir::Function& function = pipeline_.functions[f];
        Decision& decision = decisions_[f];
        decision.axes = axes_of(pipeline_, function, arguments_);
        std::vector<bounds::Footprint> footprints;
        for (const ir::Stage& stage : function.stages) footprints.push_back(bounds::footprint_of(pipeline_, stage));
        const int leader = function.leader;
        const bool is_free = is_tiled(f) && !footprints[0].has_callbacks && function.source.schedule.bounds.empty();
        const bool follows = is_free && function.output >= 0 && leader >= 0 &&
                             pipeline_.functions[leader].output >= 0 && is_tiled(leader) &&
                             function.source.args == pipeline_.functions[leader].source.args && decision.root < 0;
        const bool fuses = is_free && function.output < 0 && decision.can_fuse && decision.halo <= kWidestHalo;
        decision.root = follows ? leader : fuses ? decision.root : f;
        if (!fuses) decision.halo = decision.top = 0;
        if (!is_directed_[f] || function.source.schedule.compute.kind != Level::At)
            function.source.schedule.compute = {Level::Root};
        for (const Type type : function.stored_types)
            decisions_[decision.root].local_bytes += fuses ? type.bytes() * decision.axes.channels : 0;
        choose_columns(f, footprints[0]);

        for (const bounds::Footprint& footprint : footprints) {
            for (const bounds::Access& access : footprint.accesses) {
                const int callee = pipeline_.owners[access.buffer];
                if (callee < 0 || callee == f) continue;
                Decision& producer = decisions_[callee];
                producer.can_fuse &=
                    is_tiled(f) && !footprint.has_callbacks && (producer.root < 0 || producer.root == decision.root);
                producer.root = decision.root;
                if (!producer.can_fuse) continue;
                producer.halo = std::max(producer.halo, decision.halo + halo_of(f, access));
                if (producer.halo > kWidestHalo) continue;
                const int rows = axes_of(pipeline_, pipeline_.functions[callee], arguments_).y;
                for (const bounds::Reach& reach : access.dimensions[rows])
                    producer.top = std::min(producer.top, std::max(decision.top + reach.low, -kWidestHalo));
            }
        }
    }

    // Whether it is kept in the local memory of another's blocks.
    bool is_resident(int f) const { return decisions_[f].root != f && pipeline_.functions[f].output < 0; }

    // Neighbours share their loads and what they compute from them, and narrow elements fill a word.
    void choose_columns(int f, const bounds::Footprint& footprint) {
        const ir::Function& function = pipeline_.functions[f];
        Decision& decision = decisions_[f];
        // Only an Image may be computed further than it is needed, which keeps every patch whole.
        if (!is_tiled(f) || !footprint.loops.empty() || (is_resident(f) && function.domain.empty())) return;
        const int64_t cost = int64_t{cost_of(function, decision.axes)} * decision.axes.channels;
        if (cost * kColumns > kLargestPatch || decision.axes.channels > kColumns || extent_of(f, decision.axes.x) < 64)
            return;
        decision.columns = kColumns;
        Decision& patch = decisions_[is_resident(f) ? f : decision.root];
        patch.row_cost += cost * kColumns;
        for (const bounds::Access& access : footprint.accesses) {
            if (access.dimensions.empty()) continue;
            for (const bounds::Reach& reach : access.dimensions.back()) patch.shares_rows |= reach.high > reach.low;
        }
    }

    // Rows gain where they share loads, or make a tile taller against its halo. Elsewhere they only lengthen the build.
    void choose_rows(int f) {
        Decision& decision = decisions_[f];
        const Decision& patch = decisions_[is_resident(f) ? f : decision.root];
        const int most = !patch.shares_rows && patch.local_bytes == 0 ? 2 : is_resident(f) ? 4 : 8;
        while (decision.rows < most && 2 * patch.row_cost * decision.rows <= kLargestPatch &&
               extent_of(f, decision.axes.y) >= 64)
            decision.rows *= 2;
    }

    int64_t extent_of(int f, int d) const {
        const ir::Function& function = pipeline_.functions[f];
        const Expr extent = function.domain.empty() ? function.fixed[d].second : function.domain[d].extent();
        return extent ? static_cast<int64_t>(std::clamp<ir::Wide>(extent->range.hi, 1, INT32_MAX)) : INT32_MAX;
    }

    void shape(int f) {
        ir::Function& function = pipeline_.functions[f];
        const Decision& decision = decisions_[f];
        if (decision.root != f) return shape_resident(f);
        if (function.source.schedule.compute.kind == Level::At) return;
        for (int s = 0; s < static_cast<int>(function.stages.size()); ++s) {
            const graph::Stage& source = function.source.stages[s];
            const bool hosts =
                std::any_of(pipeline_.functions.begin(), pipeline_.functions.end(), [&](const ir::Function& other) {
                    return other.source.schedule.compute.function.lock() == function.original;
                });
            if (source.external || source.schedule.has_directives || (is_directed_[f] && hosts)) continue;
            if (!share_reduction(f, s)) shape_grid(f, s);
        }
    }

    void place_patch(int f, Loops& loops, bool has_channel) const {
        const Decision& decision = decisions_[f];
        const std::vector<std::string>& names = pipeline_.functions[f].source.args;
        const Axes& axes = decision.axes;
        if (has_channel)
            loops.place(names[axes.channel], {},
                        axes.channels <= kMostUnrolledChannels ? LoopKind::Unrolled : LoopKind::Serial);
        if (decision.columns > 1) loops.place(loops.split(names[axes.x], decision.columns), {}, LoopKind::Unrolled);
        if (decision.rows > 1) loops.place(loops.split(names[axes.y], decision.rows), {}, LoopKind::Unrolled);
    }

    void shape_resident(int f) {
        ir::Function& function = pipeline_.functions[f];
        const Decision& decision = decisions_[f];
        const Axes& axes = decision.axes;
        graph::FunctionSchedule& schedule = function.source.schedule;
        (function.output < 0 ? schedule.compute : schedule.with) = {
            Level::At, pipeline_.functions[decision.root].original, decisions_[decision.root].blocks};
        Loops loops(function.source, 0);
        place_patch(f, loops, axes.channel >= 0);
        for (const int d : {axes.x, axes.y}) loops.place(function.source.args[d], DeviceUse::Thread);
        if (function.output >= 0) return;
        function.alignment.resize(function.variables.size());
        // Columns keep to whole words, but rows can start where they are first needed.
        function.alignment[axes.x] = {decision.columns, 0};
        function.alignment[axes.y] = {decision.rows, static_cast<int>(decision.top)};
        schedule.storage_order = {axes.x, axes.y};
        for (int d = 0; d < static_cast<int>(function.variables.size()); ++d) {
            if (d != axes.x && d != axes.y) schedule.storage_order.push_back(d);
        }
    }

    void shape_grid(int f, int s) {
        ir::Function& function = pipeline_.functions[f];
        Decision& decision = decisions_[f];
        const graph::Stage& source = function.source.stages[s];
        const int channel = decision.axes.channel;
        const bool has_channel = channel >= 0 && function.is_pure(function.stages[s], channel);
        // The loops whose iterations are independent, with a bound on their lengths.
        std::vector<std::pair<std::string, int64_t>> free;
        std::vector<std::string> ordered;
        const std::vector<std::string> racing =
            source.domain ? schedule::racing_variables(source) : std::vector<std::string>();
        for (int d = 0; d < static_cast<int>(function.variables.size()); ++d) {
            if (d != channel && function.is_pure(function.stages[s], d))
                free.emplace_back(function.source.args[d], extent_of(f, d));
        }
        for (size_t d = 0; source.domain && d < source.domain->names.size(); ++d) {
            const std::string& name = source.domain->names[d];
            std::count(racing.begin(), racing.end(), name) > 0 ? ordered.push_back(name)
                                                               : void(free.emplace_back(name, INT32_MAX));
        }
        if (free.empty()) return;

        Loops loops(function.source, s);
        place_patch(f, loops, has_channel);
        for (const std::string& name : ordered) loops.place(name);
        const auto places = [&](size_t i, int each) {
            return i < free.size()
                       ? static_cast<int>(next_power_of_two(ceil_div(std::min<int64_t>(free[i].second, 1 << 20), each)))
                       : 1;
        };
        // A squarer tile has less halo, and a wider one longer runs of memory.
        int across = 16;
        // Blocks that take much local memory are halved, so that enough of them run at once.
        const int threads = decision.local_bytes * decision.rows > 32 ? threads_ / 2 : threads_;
        const int down =
            std::min(std::max(threads / std::min(across, places(0, decision.columns)), 1), places(1, decision.rows));
        across = std::min(std::max(threads / down, 1), places(0, decision.columns));
        for (size_t i = 0; i < std::min<size_t>(free.size(), 2); ++i)
            loops.place(loops.split(free[i].first, i == 0 ? across : down), DeviceUse::Thread);
        for (const auto& [name, extent] : free) loops.place(name, DeviceUse::Block);
        decision.blocks = free[0].first;
    }

    // An update that only combines terms may take them in any order. Where it has few points of its own, threads share
    // its first reduction variable, and blocks the others if there are atomics for its type.
    bool share_reduction(int f, int s) {
        ir::Function& function = pipeline_.functions[f];
        const ir::Stage& stage = function.stages[s];
        if (stage.reduction_variables.empty() || ir::combiner_of(function, stage) == Op::Const) return false;
        ir::Dependence reduces;
        ir::Wide steps = 1, points = 1;
        for (size_t d = 0; d < stage.reduction_box.size(); ++d) {
            reduces.add(stage.reduction_variables[d]);
            steps = std::min<ir::Wide>(steps * stage.reduction_box[d].extent()->range.hi, INT32_MAX);
        }
        for (int d = 0; d < static_cast<int>(function.variables.size()); ++d) {
            if (function.is_pure(stage, d)) points = std::min<ir::Wide>(points * extent_of(f, d), INT32_MAX);
        }
        const bool has_atomics = stage.values[0]->type.bits() == 32;
        const bool scatters =
            std::any_of(stage.coordinates.begin(), stage.coordinates.end(), [&](Expr e) { return reduces(e); });
        graph::Stage& source = function.source.stages[s];
        if (steps < threads_ ||
            (scatters ? !has_atomics || schedule::racing_variables(source).empty() : points > kFewPoints))
            return false;

        source.schedule.races = graph::Races::IfAssociative;
        const std::vector<std::string>& names = source.domain->names;
        size_t first = 0;
        while (first + 1 < names.size() && stage.reduction_box[first].extent()->range.hi < threads_ / 4) ++first;
        Loops loops(function.source, s);
        for (size_t d = 0; d < first; ++d) loops.place(names[d]);
        const std::string threads = loops.split(names[first], threads_);
        const bool is_last = first + 1 == names.size();
        loops.place(has_atomics && is_last ? loops.split(names[first], 16) : names[first]);
        for (size_t d = first + 1; !has_atomics && d < names.size(); ++d) loops.place(names[d]);
        loops.place(threads, DeviceUse::Thread);
        for (size_t d = is_last ? first : first + 1; has_atomics && d < names.size(); ++d)
            loops.place(names[d], DeviceUse::Block);
        for (size_t d = 0; d < function.variables.size(); ++d) {
            if (function.is_pure(stage, d)) loops.place(function.source.args[d], DeviceUse::Block);
        }
        return true;
    }

    ir::Pipeline& pipeline_;
    const ir::Arguments& arguments_;
    const std::vector<bool>& is_directed_;
    const int threads_;
    std::vector<Decision> decisions_;
};

}  // namespace

void choose_grids(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<bool>& is_directed,
                  const std::vector<int>& at_root, int most_threads) {
    GridChooser(pipeline, arguments, is_directed, at_root, most_threads).run();
}

}  // namespace mh::autoschedule
