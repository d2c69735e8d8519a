#include "random/loop_directives.hpp"

#include <algorithm>

#include "random/values.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

using graph::DeviceUse;
using graph::Loop;
using graph::LoopKind;

constexpr int kAutoTail = static_cast<int>(TailStrategy::Auto);

VarOrRVar handle(const Loop& loop) { return {loop.name, loop.is_reduction}; }

/// Each directive gives its text, or nothing if no loop suits it.
class DirectiveGenerator {
public:
    DirectiveGenerator(Choices& choices, const Func& func, int stage, LoopExtents& extents, LoopLimits limits)
        : choices_(choices),
          stage_(func.function(), stage),
          loops_(func.function()->stages[stage].schedule.loops),
          extents_(extents),
          limits_(limits) {}

    std::string generate() {
        if (limits_.device != LoopLimits::kNone) return for_a_device();
        std::string text;
        choices_.repeat('d', 0, 4, [&] {
            text += unless_a_tail_objects({
                {30, [&] { return split(); }},
                {10, [&] { return tile(); }},
                {16, [&] { return reorder(); }},
                {10, [&] { return fuse(); }},
                {3, [&] { return rename(); }},
                {10, [&] { return unroll(); }},
                {8, [&] { return vectorize(); }},
                {6, [&] { return parallel(); }},
                {15, [&] { return if_proved_harmless(); }},
            });
        });
        // Most real schedules end like this.
        const Choices::Scope scope(choices_, 'l');
        if (choices_.percent(60)) text += unless_a_tail_objects({{1, [&] { return vectorize(); }}});
        if (choices_.percent(15)) text += unless_a_tail_objects({{1, [&] { return parallel(); }}});
        if (choices_.percent(8)) text += unless_a_tail_objects({{1, [&] { return gpu_tile(); }}});
        if (choices_.percent(4)) text += hints();
        return text;
    }

private:
    /// Some directives are refused because of their own tail strategy, or an earlier one.
    static std::string unless_a_tail_objects(const std::function<std::string()>& directive) {
        try {
            return directive();
        } catch (const Error& error) {
            if (std::string(error.what()).find("TailStrategy::GuardWithIf") == std::string::npos) throw;
            return "";
        }
    }

    std::string unless_a_tail_objects(const std::vector<Choices::Option<std::string>>& directives) {
        return unless_a_tail_objects([&] { return choices_.one_of<std::string>(directives); });
    }

    /// The places of the serial loops that pass a test, innermost first.
    std::vector<int> serial_loops(const std::function<bool(int)>& suits = [](int) { return true; }) const {
        std::vector<int> places;
        for (int place = 0; place < static_cast<int>(loops_.size()); ++place) {
            if (loops_[place].kind == LoopKind::Serial && suits(place)) places.push_back(place);
        }
        return places;
    }

    bool has_between(size_t begin, size_t end, LoopKind kind) const {
        return std::any_of(&loops_[0] + begin, &loops_[0] + end,
                           [kind](const Loop& loop) { return loop.kind == kind; });
    }

    Loop derived(const Loop& from, const char* suffix) {
        std::string name = from.name + suffix;
        while (extents_.count(name) != 0) name += "_";
        extents_[name] = {};
        return {name, LoopKind::Serial, from.is_reduction};
    }

    struct Factor {
        Value value;
        LoopExtent extent;
    };

    Factor factor(int count, int percent_scalar) {
        const bool is_constant = !choices_.percent(percent_scalar);
        return {int_argument(choices_, count, is_constant ? 0 : 100), {count, is_constant}};
    }

    Factor split_factor() { return factor(choices_.among({2, 1, 3, 4, 4, 5, 7, 8, 8, 16, 32, 50}), 15); }

    void note_split(const std::string& whole, const std::string& outer, const std::string& inner, LoopExtent by) {
        const LoopExtent before = extents_[whole];
        extents_[outer] = {static_cast<int>(ceil_div(before.count, by.count)), before.is_constant && by.is_constant};
        extents_[inner] = by;
    }

    /// For the directives that split a loop and name the inner part themselves.
    void note_implied_split(int place, LoopExtent by) {
        note_split(loops_[place + 1].name, loops_[place + 1].name, loops_[place].name, by);
    }

    std::string split() {
        const std::vector<int> places = serial_loops();
        if (places.empty()) return "";
        const Loop whole = loops_[choices_.among(places)];
        const int reused = choices_.weighted({6, 3, 1});
        const Loop outer = reused == 1 ? whole : derived(whole, "o");
        const Loop inner = reused == 2 ? whole : derived(whole, "i");
        const Factor by = split_factor();
        const int tail = choices_.percent(25) ? choices_.below(kAutoTail) : kAutoTail;
        stage_.split(handle(whole), handle(outer), handle(inner), by.value.expr, static_cast<TailStrategy>(tail));
        note_split(whole.name, outer.name, inner.name, by.extent);
        return concat(".split(", whole.name, ", ", outer.name, ", ", inner.name, ", ", by.value.text,
                      tail == kAutoTail ? "" : concat(", TailStrategy(", tail, ")"), ")");
    }

    std::string gpu_tile() {
        const std::vector<int> places = free_loops();
        if (places.empty()) return "";
        const Loop whole = loops_[choices_.among(places)];
        const Loop thread = derived(whole, "t");
        const Factor size = split_factor();
        stage_.gpu_tile(handle(whole), handle(thread), size.value.expr);
        note_split(whole.name, whole.name, thread.name, size.extent);
        return concat(".gpu_tile(", whole.name, ", ", thread.name, ", ", size.value.text, ")");
    }

    std::string for_a_device() {
        std::string text;
        choices_.repeat('d', 0, 2, [&] {
            text += unless_a_tail_objects({
                {10, [&] { return split(); }},
                {10, [&] { return reorder(); }},
                {5, [&] { return fuse(); }},
                {10, [&] { return unroll(); }},
                {10, [&] { return vectorize(); }},
            });
        });
        const Choices::Scope scope(choices_, 'g');
        const bool has_grid = limits_.device == LoopLimits::kGrid;
        if (choices_.percent(60)) text += share_reduction(has_grid);
        if (outermost(DeviceUse::Thread) >= 0) return text + take_whole_loops(has_grid, choices_.percent(25) ? 1 : 0);
        return text + unless_a_tail_objects({
                          {has_grid ? 10 : 0, [&] { return gpu_tile(); }},
                          {has_grid ? 30 : 0, [&] { return gpu_tile_in_a_plane(); }},
                          {15,
                           [&] {
                               return take_whole_loops(has_grid, choices_.among({2, 1, 1, 3, 0}));
                           }},
                          {has_grid ? 2 : 0,
                           [&] {
                               stage_.gpu_single_thread();
                               return ".gpu_single_thread()";
                           }},
                      });
    }

    std::vector<int> free_loops() const {
        return serial_loops([&](int place) {
            return !loops_[place].is_reduction && !has_between(place, loops_.size(), LoopKind::Vectorized);
        });
    }

    std::string gpu_tile_in_a_plane() {
        const std::vector<int> places = free_loops();
        if (places.size() < 2) return gpu_tile();
        const int first = choices_.below(static_cast<int>(places.size()) - 1);
        const Loop x = loops_[places[first]], y = loops_[places[first + 1]];
        const Loop xt = derived(x, "t"), yt = derived(y, "t");
        const Factor width = split_factor();
        const Factor height = split_factor();
        stage_.gpu_tile(handle(x), handle(y), handle(xt), handle(yt), width.value.expr, height.value.expr);
        note_split(x.name, x.name, xt.name, width.extent);
        note_split(y.name, y.name, yt.name, height.extent);
        return concat(".gpu_tile(", x.name, ", ", y.name, ", ", xt.name, ", ", yt.name, ", ",
                      joined({width.value, height.value}), ")");
    }

    /// The place of the outermost loop in that role, or -1.
    int outermost(DeviceUse::Role role) const {
        int place = static_cast<int>(loops_.size()) - 1;
        while (place >= 0 && loops_[place].device.role != role) --place;
        return place;
    }

    /// Threads inside, and blocks around them.
    std::string take_whole_loops(bool has_grid, int threads) {
        std::string text;
        int blocks = has_grid ? choices_.among({1, 2, 3, 0}) : 0;
        for (const int place : free_loops()) {
            const Loop loop = loops_[place];
            if (choices_.percent(15)) continue;
            if (threads-- > 0 && (outermost(DeviceUse::Block) < 0 || place < outermost(DeviceUse::Thread))) {
                const bool is_lane = text.empty() && choices_.percent(20);
                const auto take = [&] {
                    is_lane ? stage_.gpu_lanes(handle(loop)) : stage_.gpu_threads(handle(loop));
                    return concat(is_lane ? ".gpu_lanes(" : ".gpu_threads(", loop.name, ")");
                };
                text += unless_a_tail_objects(take);
            } else if (place > outermost(DeviceUse::Thread) && blocks-- > 0) {
                text += unless_a_tail_objects([&] {
                    stage_.gpu_blocks(handle(loop));
                    return concat(".gpu_blocks(", loop.name, ")");
                });
            }
        }
        return text;
    }

    /// Only an update that is proved associative is accepted, and it must keep its result.
    std::string share_reduction(bool has_grid) {
        const std::vector<int> places = serial_loops([&](int place) { return loops_[place].is_reduction; });
        if (places.empty() || has_between(0, loops_.size(), LoopKind::Vectorized)) return "";
        const Loop loop = loops_[choices_.among(places)];
        const Loop thread = derived(loop, "t");
        const Factor size = split_factor();
        std::string text;
        try {
            stage_.atomic();
            text = ".atomic()";
            if (!has_grid || choices_.percent(40)) {
                stage_.gpu_threads(handle(loop));
                return concat(text, ".gpu_threads(", loop.name, ")");
            }
            stage_.gpu_tile(handle(loop), handle(thread), size.value.expr);
        } catch (const Error&) {
            return text;
        }
        note_split(loop.name, loop.name, thread.name, size.extent);
        return concat(text, ".gpu_tile(", loop.name, ", ", thread.name, ", ", size.value.text, ")");
    }

    std::string hints() {
        if (loops_.empty()) return "";
        const Loop loop = choices_.among(loops_);
        stage_.hexagon(handle(loop)).never_partition(handle(loop)).gpu_single_thread();
        return concat(".hexagon(", loop.name, ").never_partition(", loop.name, ").gpu_single_thread()");
    }

    std::string permit_races() {
        const bool is_atomic = choices_.percent(50);
        is_atomic ? stage_.atomic() : stage_.allow_race_conditions();
        return is_atomic ? ".atomic()" : ".allow_race_conditions()";
    }

    std::string tile() {
        const std::vector<int> places = serial_loops([&](int place) { return !loops_[place].is_reduction; });
        if (places.size() < 2) return "";
        const int first = choices_.below(static_cast<int>(places.size()) - 1);
        const Loop x = loops_[places[first]];
        const Loop y = loops_[places[first + 1]];
        const Loop xi = derived(x, "i");
        const Loop yi = derived(y, "i");
        const Factor width = split_factor();
        const Factor height = split_factor();
        stage_.tile(handle(x), handle(y), handle(xi), handle(yi), width.value.expr, height.value.expr);
        note_split(x.name, x.name, xi.name, width.extent);
        note_split(y.name, y.name, yi.name, height.extent);
        return concat(".tile(", x.name, ", ", y.name, ", ", xi.name, ", ", yi.name, ", ",
                      joined({width.value, height.value}), ")");
    }

    std::string reorder() {
        if (loops_.size() < 2) return "";
        std::vector<VarOrRVar> order;
        std::string names;
        auto reduction = loops_.begin();
        bool surrounds_parallel = false;
        for (int place : choices_.shuffled(static_cast<int>(loops_.size()))) {
            // Reduction loops keep their order among themselves.
            reduction = std::find_if(reduction, loops_.end(), [](const Loop& loop) { return loop.is_reduction; });
            const Loop& loop = loops_[place].is_reduction ? *reduction++ : loops_[place];
            surrounds_parallel = surrounds_parallel || loop.kind == LoopKind::Parallel;
            if (surrounds_parallel && loop.kind == LoopKind::Vectorized && !limits_.nests_in_vectors) return "";
            order.push_back(handle(loop));
            names += (names.empty() ? "" : ", ") + loop.name;
        }
        stage_.reorder(order);
        return ".reorder(" + names + ")";
    }

    std::string fuse() {
        const std::vector<int> places = serial_loops();
        if (places.size() < 2) return "";
        const int first = choices_.below(static_cast<int>(places.size()) - 1);
        const int second = choices_.between(first + 1, static_cast<int>(places.size()) - 1);
        Loop inner = loops_[places[first]];
        Loop outer = loops_[places[second]];
        const bool is_reduction = inner.is_reduction || outer.is_reduction;
        if (is_reduction && places[second] != places[first] + 1) return "";
        if (!is_reduction && choices_.percent(15)) std::swap(inner, outer);
        const Loop fused = derived({inner.name, LoopKind::Serial, is_reduction}, outer.name.c_str());
        stage_.fuse(handle(inner), handle(outer), handle(fused));
        const LoopExtent a = extents_[inner.name];
        const LoopExtent b = extents_[outer.name];
        extents_[fused.name] = {static_cast<int>(std::min<int64_t>(int64_t{a.count} * b.count, 1 << 24)),
                                a.is_constant && b.is_constant};
        return concat(".fuse(", inner.name, ", ", outer.name, ", ", fused.name, ")");
    }

    std::string rename() {
        if (loops_.empty()) return "";
        const Loop from = choices_.among(loops_);
        const Loop to = derived(from, "n");
        stage_.rename(handle(from), handle(to));
        extents_[to.name] = extents_[from.name];
        return concat(".rename(", from.name, ", ", to.name, ")");
    }

    bool can_take_whole(const Loop& loop, int most) {
        return extents_[loop.name].is_constant && extents_[loop.name].count <= most && choices_.percent(70);
    }

    std::string unroll() {
        const std::vector<int> places = serial_loops();
        if (places.empty() || limits_.copies < 2) return "";
        const int place = choices_.among(places);
        const Loop loop = loops_[place];
        if (can_take_whole(loop, limits_.copies)) {
            stage_.unroll(handle(loop));
            limits_.copies /= extents_[loop.name].count;
            return ".unroll(" + loop.name + ")";
        }
        const int count = choices_.between(2, std::min(limits_.copies, 4));
        stage_.unroll(handle(loop), count);
        note_implied_split(place, {count, true});
        limits_.copies /= count;
        return concat(".unroll(", loop.name, ", ", count, ")");
    }

    std::string vectorize() {
        const bool is_second = !loops_.empty() && has_between(0, loops_.size(), LoopKind::Vectorized);
        const std::vector<int> places = serial_loops([&](int place) {
            if (loops_[place].is_reduction) return false;
            return limits_.nests_in_vectors || !(is_second || has_between(0, place, LoopKind::Parallel));
        });
        if (places.empty()) return "";
        return vectorize(choices_.percent(30) ? choices_.among(places) : places[0], is_second);
    }

    std::string vectorize(int place, bool is_second) {
        const Loop loop = loops_[place];
        if (can_take_whole(loop, is_second ? 4 : 64)) {
            stage_.vectorize(handle(loop));
            return ".vectorize(" + loop.name + ")";
        }
        const int lanes = is_second              ? choices_.between(2, 4)
                          : choices_.percent(20) ? choices_.between(1, 40)
                                                 : choices_.among({4, 8, 8, 16, 16, 32, 32, 64});
        stage_.vectorize(handle(loop), lanes);
        note_implied_split(place, {lanes, true});
        return concat(".vectorize(", loop.name, ", ", lanes, ")");
    }

    std::string parallel() {
        const std::vector<int> places = serial_loops([&](int place) {
            if (loops_[place].is_reduction) return false;
            return limits_.nests_in_vectors || !has_between(place, loops_.size(), LoopKind::Vectorized);
        });
        if (places.empty()) return "";
        return parallel(choices_.percent(30) ? choices_.among(places) : places.back());
    }

    std::string parallel(int place) {
        const Loop loop = loops_[place];
        if (!choices_.percent(30)) {
            stage_.parallel(handle(loop));
            return ".parallel(" + loop.name + ")";
        }
        const Factor size = split_factor();
        stage_.parallel(handle(loop), size.value.expr);
        note_implied_split(place, size.extent);
        return concat(".parallel(", loop.name, ", ", size.value.text, ")");
    }

    /// Asks for something that is legal on some reduction loops only. Whatever is accepted must keep the result.
    std::string if_proved_harmless() {
        const std::vector<int> places = serial_loops([&](int place) { return loops_[place].is_reduction; });
        if (places.empty() || has_between(0, loops_.size(), LoopKind::Vectorized)) return "";
        const int place = choices_.among(places);
        const Loop loop = loops_[place];
        const Loop last = loops_[places.back()];
        const std::vector<Type>& types = stage_.function()->types;
        // Reordering a sum of floats asks for another rounding.
        const bool is_exact = std::none_of(types.begin(), types.end(), [](Type type) { return type.is_float(); });
        try {
            return choices_.one_of<std::string>({
                {1, [&] { return parallel(place); }},
                {2, [&] { return permit_races(); }},
                {has_between(0, place, LoopKind::Parallel) ? 0 : 1, [&] { return vectorize(place, false); }},
                {is_exact && place != places.back() ? 4 : 0,
                 [&] {
                     stage_.reorder(handle(last), handle(loop));
                     return concat(".reorder(", last.name, ", ", loop.name, ")");
                 }},
            });
        } catch (const Error&) {
            return "";
        }
    }

    Choices& choices_;
    Stage stage_;
    const std::vector<Loop>& loops_;
    LoopExtents& extents_;
    LoopLimits limits_;
};

}  // namespace

std::string apply_random_directives(Choices& choices, const Func& func, int stage, LoopExtents& extents,
                                    LoopLimits limits) {
    const Choices::Scope scope(choices, 'L');
    return DirectiveGenerator(choices, func, stage, extents, limits).generate();
}

}  // namespace mh::test
