// The directives that shape the loops of one definition. None of them changes a result.
#pragma once

#include "minihalide/device_directives.hpp"

namespace mh {
namespace detail {

/// The directives of Func and Stage. Each returns its object, and changes nothing if it throws.
template <typename Self>
class LoopDirectives : public DeviceDirectives<Self> {
    using Loop = const VarOrRVar&;
    using Loops = std::vector<VarOrRVar>;
    using Kind = StageBase::Kind;
    using Races = StageBase::Races;
    using Alignments = std::vector<std::pair<VarOrRVar, LoopAlignStrategy>>;
    using DeviceDirectives<Self>::self;
    static constexpr TailStrategy kAuto = TailStrategy::Auto;

public:
    /// Replaces a loop by outer * factor + inner. The last piece is simply shorter, so any extent is fine.
    Self& split(Loop whole, Loop outer, Loop inner, const Expr& factor, TailStrategy tail = kAuto) {
        this->split_loop(whole, outer, inner, factor, tail);
        return self();
    }
    /// Replaces two loops by one over all their pairs, at the place of `inner`.
    Self& fuse(Loop inner, Loop outer, Loop fused) {
        this->fuse_loops(inner, outer, fused);
        return self();
    }
    /// Gives a loop another name.
    Self& rename(Loop from, Loop to) {
        this->rename_loop(from, to);
        return self();
    }

    /// Puts these loops in this order, innermost first. The others keep their places.
    Self& reorder(const Loops& loops) {
        this->reorder_loops(loops);
        return self();
    }
    template <typename... Rest>
    Self& reorder(Loop first, Loop second, const Rest&... rest) {
        return reorder({first, second, rest...});
    }

    /// Splits several loops, and puts all the inner ones inside all the outer ones.
    Self& tile(const Loops& wholes, const Loops& outers, const Loops& inners, const std::vector<Expr>& factors,
               const std::vector<TailStrategy>& tails) {
        this->tile_loops(wholes, outers, inners, factors, tails);
        return self();
    }
    Self& tile(const Loops& wholes, const Loops& outers, const Loops& inners, const std::vector<Expr>& factors,
               TailStrategy tail = kAuto) {
        return tile(wholes, outers, inners, factors, std::vector<TailStrategy>(wholes.size(), tail));
    }
    Self& tile(Loop x, Loop y, Loop xo, Loop yo, Loop xi, Loop yi, const Expr& x_factor, const Expr& y_factor,
               TailStrategy tail = kAuto) {
        return tile({x, y}, {xo, yo}, {xi, yi}, {x_factor, y_factor}, tail);
    }
    /// The same, where the outer loops keep the old names.
    Self& tile(const Loops& wholes, const Loops& inners, const std::vector<Expr>& factors, TailStrategy tail = kAuto) {
        return tile(wholes, wholes, inners, factors, tail);
    }
    Self& tile(Loop x, Loop y, Loop xi, Loop yi, const Expr& x_factor, const Expr& y_factor,
               TailStrategy tail = kAuto) {
        return tile(x, y, x, y, xi, yi, x_factor, y_factor, tail);
    }

    /// Runs a loop in order on one thread, as all do at first.
    Self& serial(Loop loop) { return mark(loop, Kind::Serial); }
    /// Shares a loop among threads, whole or in tasks of a size; the loop over the tasks keeps the name.
    Self& parallel(Loop loop) { return mark(loop, Kind::Parallel); }
    Self& parallel(Loop loop, const Expr& size, TailStrategy tail = kAuto) {
        return mark(loop, size, tail, Kind::Parallel);
    }
    /// Runs a loop in vector lanes, whole or so many at a time; the loop over the vectors keeps the name.
    Self& vectorize(Loop loop) { return mark(loop, Kind::Vectorized); }
    Self& vectorize(Loop loop, const Expr& lanes, TailStrategy tail = kAuto) {
        return mark(loop, lanes, tail, Kind::Vectorized);
    }
    /// Writes out a loop's iterations, all or so many at a time; the loop over the groups keeps the name.
    Self& unroll(Loop loop) { return mark(loop, Kind::Unrolled); }
    Self& unroll(Loop loop, const Expr& factor, TailStrategy tail = kAuto) {
        return mark(loop, factor, tail, Kind::Unrolled);
    }

    /// Accepts parallel and vectorized reduction loops in an associative update. Those that could race run serially.
    Self& atomic(bool skip_associativity_test = false, SourceLocation where = SourceLocation::here()) {
        this->permit(skip_associativity_test ? Races::Allowed : Races::IfAssociative, true, where);
        return self();
    }
    /// The same for any update.
    Self& allow_race_conditions(SourceLocation where = SourceLocation::here()) {
        this->permit(Races::Allowed, false, where);
        return self();
    }

    /// At the start of each iteration of `at`, fetches what will be read `offset` iterations of `from` later.
    Self& prefetch(const Source& source, Loop at, Loop from, const Expr& offset = 1, PrefetchBoundStrategy = {}) {
        this->add_prefetch(source, at, from, offset);
        return self();
    }
    /// The same, where both loops are one.
    template <typename Offset = int, typename = std::enable_if_t<!std::is_convertible_v<const Offset&, VarOrRVar>>>
    Self& prefetch(const Source& source, Loop loop, const Offset& offset = 1, PrefetchBoundStrategy = {}) {
        return prefetch(source, loop, loop, offset);
    }

    /// Shares the loops from the outermost down to this one with an independent Func that is computed at the same
    /// place.
    Self& compute_with(const LoopLevel& level, LoopAlignStrategy = {}, SourceLocation where = SourceLocation::here()) {
        this->place(StageBase::Place::With, level, where);
        return self();
    }
    Self& compute_with(const LoopLevel& level, const Alignments&, SourceLocation where = SourceLocation::here()) {
        return compute_with(level, LoopAlignStrategy::Auto, where);
    }
    Self& compute_with(const Stage& other, Loop loop, LoopAlignStrategy = {});
    Self& compute_with(const Stage& other, Loop loop, const Alignments&) { return compute_with(other, loop); }

    /// Replaces the calls of these Funcs by their values at once, so that rfactor can see into them.
    Self& eager_inline(const std::vector<Func>& callees, SourceLocation where = SourceLocation::here()) {
        this->inline_calls(callees, where);
        return self();
    }
    template <typename... Rest>
    Self& eager_inline(const Func& first, const Rest&... rest) {
        return eager_inline({first, rest...}, {});
    }

    /// Advice on code for a loop's edges. The loops must exist; the compiler decides.
    Self& partition(Loop loop, Partition) { return never_partition(loop); }
    Self& never_partition(const Loops& loops) {
        this->require_loops(loops, "partition");
        return self();
    }
    Self& always_partition(const Loops& loops) { return never_partition(loops); }
    template <typename... Rest>
    Self& never_partition(Loop first, const Rest&... rest) {
        return never_partition(Loops{first, rest...});
    }
    template <typename... Rest>
    Self& always_partition(Loop first, const Rest&... rest) {
        return never_partition(first, rest...);
    }
    Self& never_partition_all() { return self(); }
    Self& always_partition_all() { return self(); }

    /// Advice to bypass the caches. The compiler decides.
    Self& stream_stores() { return self(); }
    Self& stream_loads() { return self(); }
    Self& stream_loads(const std::vector<Func>&) { return self(); }

protected:
    using DeviceDirectives<Self>::DeviceDirectives;

private:
    Self& mark(Loop loop, Kind kind) {
        this->mark_loop(loop, kind);
        return self();
    }
    Self& mark(Loop loop, const Expr& factor, TailStrategy tail, Kind kind) {
        this->split_and_mark(loop, factor, tail, kind);
        return self();
    }
};

}  // namespace detail

/// The pure definition of a Func or one of its updates. Each has loops of its own.
class MH_API Stage : public detail::LoopDirectives<Stage> {
public:
    /// Stage 0 is the pure definition.
    Stage(std::shared_ptr<graph::Function> function, int index) : LoopDirectives(std::move(function), index) {}

    /// "f", or "f.update(0)" and so on.
    std::string name() const;
    /// Says that it is meant to have no directives. Throws if it has some.
    void unscheduled(SourceLocation where = SourceLocation::here());

    /// Moves an associative update into a new Func of partial results, which has a Var in place of each of these
    /// reduction loops. This update keeps only those loops, and combines the partial results.
    Func rfactor(const std::vector<std::pair<RVar, Var>>& kept, SourceLocation where = SourceLocation::here());
    Func rfactor(const RVar& loop, const Var& var, SourceLocation where = SourceLocation::here());
};

template <typename Self>
Self& detail::LoopDirectives<Self>::compute_with(const Stage& other, Loop loop, LoopAlignStrategy) {
    this->place_with(other, loop);
    return self();
}

}  // namespace mh
