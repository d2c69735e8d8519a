// The directives that Halide programs bring along: tails, devices, levels, bounds and advice.
#include "api/helpers.hpp"
#include "graph/function.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), xo("xo"), xi("xi"), yo("yo"), yi("yi"), t("t");

const graph::Loop& loop_of(const Func& f, int stage, int place) {
    return f.function()->stages[stage].schedule.loops[place];
}

/// A producer, and a consumer of two of its rows.
struct Pair {
    Pair() {
        f(x, y) = x + 10 * y;
        g(x, y) = f(x, y) + f(x, y + 1);
    }
    std::vector<int> run() const { return elements_of<int>(g.realize({3, 2})); }

    Func f, g;
};
const std::vector<int> kPairSums = {10, 12, 14, 30, 32, 34};

TEST(Tails, NeverReachPastTheRegion) {
    const Buffer<int> input = buffer_of<int>({1, 2, 3});
    for (int tail = 0; tail <= static_cast<int>(TailStrategy::Auto); ++tail) {
        Func f;
        f(x) = 2 * input(x);
        f.vectorize(x, 8, static_cast<TailStrategy>(tail));
        EXPECT_THAT(row_of(f, 0, 3), ElementsAre(2, 4, 6));
    }
}

TEST(Tails, AreRefusedWhereHalideRefusesThem) {
    using Tail = TailStrategy;
    const RDom r(0, 5);
    Func f;
    f(x, y) = 0;
    f(x, y) += r;
    EXPECT_ERROR_HERE("exactly its domain", f.update().unroll(r, 2, Tail::RoundUp));
    EXPECT_ERROR_HERE("ShiftInwards would", f.update().unroll(x, 2, Tail::ShiftInwards));
    f.update().split(x, xo, xi, 8, Tail::RoundUp).unroll(xo, 2, Tail::RoundUp);
    EXPECT_ERROR_HERE("RoundUp of an inner loop", f.update().unroll(xi, 3, Tail::RoundUp));
    EXPECT_ERROR_HERE("PredicateLoads in an inner", f.update().unroll(xi, 3, Tail::PredicateLoads));
    f.split(x, xo, xi, 8, Tail::PredicateStores).split(y, yo, yi, 4, Tail::RoundUpAndBlend).parallel(xo);
    EXPECT_ERROR_HERE("the inner loop of a split with", f.unroll(xi, 2));
    EXPECT_ERROR_HERE("a tail that blends", f.parallel(yo));
    EXPECT_ERROR_HERE("a tail that blends", f.unroll(xo, 2, Tail::ShiftInwardsAndBlend));

    Func g;
    g(x, y) = x + y;
    g.split(y, yo, yi, 4).parallel(yo).split(x, xo, xi, 8, Tail::RoundUpAndBlend);
    EXPECT_ERROR_HERE("a tail that blends", g.fuse(xo, yi, xo));
    EXPECT_ERROR_HERE("a tail that blends", g.gpu_blocks(xo));
    EXPECT_ERROR_HERE("a TailStrategy for each", f.tile({yi}, {yi}, {t}, {2}, std::vector<Tail>()));
}

TEST(Devices, MakeBlocksParallelAndThreadsSerial) {
    Pair pair;
    pair.g.gpu_tile(x, y, xo, yo, xi, yi, 2, 2, TailStrategy::Auto, DeviceAPI::OpenCL).hexagon();
    pair.f.compute_at(pair.g, xo).gpu_lanes(x).gpu_threads(y);
    EXPECT_EQ(pair.run(), kPairSums);
    EXPECT_EQ(loop_of(pair.g, 0, 1).kind, graph::LoopKind::Serial);
    EXPECT_EQ(loop_of(pair.g, 0, 1).device.role, graph::DeviceUse::Thread);
    EXPECT_EQ(loop_of(pair.g, 0, 2).kind, graph::LoopKind::Parallel);
    EXPECT_EQ(loop_of(pair.g, 0, 2).device.api, DeviceAPI::OpenCL);
    EXPECT_ERROR_HERE("cannot give a device 't'", pair.g.gpu_blocks(t));
    EXPECT_ERROR("outside a loop over blocks", pair.g.reorder(xo, xi).realize({1, 1}));
}

TEST(Atomic, RunsRacingLoopsInOrder) {
    const RDom r(0, 1000);
    Func counts, last;
    counts(x) = 0;
    counts(r % 3) += 1;
    counts.update().atomic().vectorize(r, 8).parallel(r);
    EXPECT_THAT(row_of(counts, 0, 3), ElementsAre(334, 333, 333));
    last(x) = 0;
    last(x) = r - last(x);
    EXPECT_ERROR_HERE("known to be associative", last.update().atomic().parallel(r));
    last.update().allow_race_conditions().parallel(r);
    EXPECT_THAT(row_of(last, 0, 1), ElementsAre(500));

    Func chase;
    chase(x) = 0;
    chase(clamp(chase(r), 0, 9)) += 1;
    EXPECT_ERROR_HERE("depends on its own values", chase.update().atomic());
}

TEST(LoopLevels, FollowASetAfterUse) {
    Pair pair;
    LoopLevel level;
    pair.f.compute_at(level);
    EXPECT_ERROR("never set", pair.run());
    level.set(LoopLevel(pair.g, t));
    EXPECT_ERROR("has only the loops", pair.run());
    level.set(LoopLevel(pair.g, y));
    EXPECT_EQ(pair.run(), kPairSums);
    pair.f.compute_root();
    level.set(LoopLevel(pair.g, t));
    EXPECT_EQ(pair.run(), kPairSums);

    EXPECT_ERROR("Call lock()", level.to_string());
    EXPECT_EQ(level.lock().to_string(), pair.g.name() + ".t");
    EXPECT_ERROR_HERE("is locked", level.set(LoopLevel::root()));
    EXPECT_ERROR("is in no loop", LoopLevel::root().lock().var());
    EXPECT_NE(LoopLevel::root(), LoopLevel::inlined());
}

TEST(Advice, ChangesNoResult) {
    Pair pair;
    pair.f.compute_at(pair.g, x).hoist_storage(pair.g, y).ring_buffer(2).async().store_in(MemoryType::Stack);
    pair.f.fold_storage(y, 1).align_storage(x, 16).bound_storage(y, 2).align_bounds(x, 4, 1).align_extent(y, 2);
    pair.g.never_partition(x, y).partition(x, Partition::Always).set_estimates({{0, 9}, {0, 9}}).add_trace_tag("g");
    pair.g.prefetch(pair.f, y, 2).prefetch(pair.f, x, y).prefetch(pair.f, x).stream_stores();
    EXPECT_EQ(pair.run(), kPairSums);
}

TEST(Bounds, FixWhatIsComputed) {
    Pair pair;
    pair.f.compute_root().bound(x, -1, 9).bound_extent(y, 3);
    EXPECT_EQ(pair.run(), kPairSums);
    pair.f.bound(x, 0, 2);
    EXPECT_ERROR(pair.f.name(), pair.run());
}

TEST(Advice, IsChecked) {
    Pair p;
    EXPECT_ERROR_HERE("its dimensions are x, y", p.f.bound(t, 0, 4));
    EXPECT_ERROR_HERE("may depend only on Params", p.f.bound(x, y, 4));
    EXPECT_ERROR_HERE("at least 1", p.f.fold_storage(x, 0));
    EXPECT_ERROR_HERE("set_estimates is given 1", p.f.set_estimates({{0, 1}}));
    EXPECT_ERROR_HERE("cannot partition 't'", p.f.never_partition(t));
    EXPECT_ERROR_HERE("does more than copy", p.g.copy_to_host());
    EXPECT_ERROR_HERE("another Func than", p.f.compute_with(p.f, x));
    EXPECT_ERROR_HERE("said to be unscheduled", Stage(p.f.unroll(x)).unscheduled());
    EXPECT_ERROR("has no loops to make", p.run());
    EXPECT_ERROR_HERE("trace_loads is not supported", p.f.trace_loads());
    EXPECT_ERROR("memoize is not supported", p.f.memoize());
    EXPECT_ERROR("define_external", Func().define_extern("f", {p.f, 1}, {Int(32)}, {x, y}));
}

TEST(Advice, IsCheckedAgainstTheWholeSchedule) {
    const auto error_after = [](void (*schedule)(Func & f, Func & g)) {
        Pair pair;
        schedule(pair.f, pair.g);
        return error_of([&] { pair.run(); });
    };
    EXPECT_THAT(error_after([](Func& f, Func&) { f.hoist_storage_root(); }), HasSubstr("but it is inlined"));
    EXPECT_THAT(error_after([](Func& f, Func& g) { f.compute_at(g, y).hoist_storage(g, x); }),
                HasSubstr("no loop around"));
    EXPECT_THAT(error_after([](Func& f, Func& g) { f.compute_at(g, y).ring_buffer(2); }),
                HasSubstr("Add hoist_storage"));
    EXPECT_THAT(error_after([](Func& f, Func& g) { g.prefetch(f, y, x); }), HasSubstr("further in"));
    EXPECT_THAT(error_after([](Func& f, Func& g) { f.compute_at(g, y).in().compute_at(g, y).store_root().async(); }),
                HasSubstr("could not run ahead"));
}

TEST(ComputeWith, KeepsResultsAndTheOrderOfDefinitions) {
    Func a, b, sum;
    a(x) = x;
    b(x) = 10 * x;
    a(x) += 1;
    b(x) += 2;
    sum(x) = a(x) + b(x);
    a.compute_root();
    b.compute_root().compute_with(a, x, LoopAlignStrategy::AlignEnd).update().compute_with(a.update(), x);
    EXPECT_THAT(row_of(sum, 0, 2), ElementsAre(3, 14));
    b.compute_with(a.update(), x).update().compute_with(a, x);
    EXPECT_ERROR("out of order", row_of(sum, 0, 2));
    b.specialize(opaque(true));
    EXPECT_ERROR("both specialize and compute_with", row_of(sum, 0, 2));
}

TEST(Accessors, GiveBackTheDefinitions) {
    const RDom r(2, 3);
    Func f, g;
    f(x) = 2 * x;
    f(r) = f(r) + 1;
    g(x) = f.value();
    g(f.update_args()) = f.update_value();
    EXPECT_THAT(row_of(g, 1, 2), ElementsAre(2, 6));
    EXPECT_EQ(f.rvars().at(0).name(), r.x.name());
    EXPECT_EQ(value_of<int>(f.rvars()[0].extent()), 3);
    Func pair;
    pair() = Tuple(1, 2);
    EXPECT_ERROR_HERE("no single value", pair.value());
}

TEST(DeclaredFuncs, MustBeDefinedAsDeclared) {
    Func f(Int(32), 1, "declared");
    EXPECT_EQ(f.type(), Int(32));
    EXPECT_EQ(f.dimensions(), 1);
    EXPECT_ERROR_HERE("declared with 1 dimensions", f(x, y) = 0);
    EXPECT_ERROR_HERE("declared with 1 values", f(x) = Tuple(0, 0));
    EXPECT_ERROR_HERE("declared as int32", f(x) = 0.5f);
    EXPECT_ERROR_HERE("say AnyDims", Func(Int(32), -2, "g"));
    f(x) = x;
    EXPECT_THAT(row_of(f, 4, 1), ElementsAre(4));
}

}  // namespace
}  // namespace mh::test
