// The directives that change the graph: wrappers, specializations, rfactor, and stages of outside code.
#include <stdexcept>

#include "api/helpers.hpp"
#include "api/wrappers.hpp"
#include "graph/collect.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), u("u"), v("v");
const RVar ro("ro"), ri("ri");

std::vector<std::string> callees_of(const Func& f) {
    std::vector<std::string> names;
    for (const graph::FunctionPtr& callee : graph::callees_of(*f.function())) names.push_back(callee->name);
    return names;
}

struct Diamond {
    Diamond() {
        f(x) = x * x;
        g(x) = f(x) + 1;
        h(x) = f(x + 1);
        out(x) = g(x) + h(x);
    }
    Func f, g, h, out;
};

TEST(Wrappers, StandInForTheirConsumers) {
    Diamond d;
    EXPECT_THAT(row_of(d.out, 0, 3), ElementsAre(2, 6, 14));
    d.f.compute_root().in(d.g).compute_at(d.out, x);
    d.f.in().compute_root().copy_to_host().in().compute_at(d.out, x);
    EXPECT_THAT(callees_of(d.g), ElementsAre(d.f.in(d.g).name()));
    EXPECT_THAT(callees_of(d.h), ElementsAre(d.f.in().in().name()));
    EXPECT_THAT(callees_of(d.f.in(d.g)), ElementsAre(d.f.name()));
    EXPECT_THAT(row_of(d.out, 0, 3), ElementsAre(2, 6, 14));
    EXPECT_THAT(d.out.explain(), HasSubstr(d.f.in(d.g).name()));
}

TEST(Wrappers, ReachThroughOtherFuncs) {
    Diamond d;
    const Func clone = d.f.clone_in(d.out).compute_root();
    EXPECT_THAT(callees_of(d.h), ElementsAre(clone.name()));
    EXPECT_THAT(callees_of(clone), ElementsAre());
    EXPECT_THAT(row_of(d.out, 0, 3), ElementsAre(2, 6, 14));
}

TEST(Wrappers, StandInForBuffersToo) {
    ImageParam input(Int(32), 1);
    input.set(buffer_of<int>({1, 2, 4}));
    Func f;
    f(x) = input(x) + input(x + 1);
    const Func staged = api::wrapper_of(input, {}, {}).compute_at(f, x).vectorize(_0);
    f.specialize(input.width() == 3);
    EXPECT_THAT(callees_of(f), ElementsAre(staged.name()));
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(3, 6));
}

TEST(Wrappers, KeepWhatTheyWrapAliveButNotForEver) {
    Func wrapper;
    std::weak_ptr<graph::Function> wrapped;
    {
        Diamond d;
        wrapper = d.f.in();
        wrapped = d.f.function();
    }
    EXPECT_THAT(row_of(wrapper, 2, 2), ElementsAre(4, 9));
    wrapper = Func();
    EXPECT_TRUE(wrapped.expired());
}

TEST(Wrappers, MistakesAreNamed) {
    Diamond d;
    Func shared = d.f.in({d.g, d.h});
    EXPECT_EQ(d.f.in({d.h, d.g}).name(), shared.name());
    EXPECT_ERROR_HERE("List the same consumers", d.f.in(d.g));
    EXPECT_ERROR_HERE("for itself", d.f.in(d.f));
    EXPECT_ERROR_HERE("consumers is empty", d.f.in(std::vector<Func>()));
    EXPECT_ERROR_HERE("cannot be wrapped", Func().in());
    EXPECT_ERROR_HERE("no more updates", shared(x) += 1);
    d.g.in(d.h);
    EXPECT_ERROR("which does not call it", d.out.realize({1}));
}

TEST(Specialize, TakesTheFirstThatHolds) {
    Param<int> n;
    Param<bool> flag;
    Func f;
    f(x) = select(flag, x * n, -x);
    f.specialize(n == 2).rename(x, Var("two")).specialize(flag).rename(Var("two"), Var("flagged"));
    f.specialize(n > 1).rename(x, Var("many"));
    f.specialize(n == 2).vectorize(Var("two"), 4);
    const auto expect = [&](int count, bool is_set, const char* loop, int last) {
        n.set(count);
        flag.set(is_set);
        EXPECT_EQ(row_of(f, 0, 6).back(), last);
        EXPECT_THAT(f.explain(), HasSubstr(loop));
    };
    expect(2, true, "flagged", 10);
    expect(2, false, "two", -5);
    expect(3, true, "many", 15);
    expect(4, true, "many", 20);
    expect(1, true, "x", 5);
    f.specialize_fail("n is too small");
    EXPECT_ERROR_HERE("n is too small", f.realize({1}));
    EXPECT_ERROR_HERE("specialize_fail last", f.specialize(n == 0));
    EXPECT_ERROR_HERE("needs a message", f.specialize(n == 2).specialize_fail(""));
    EXPECT_ERROR_HERE("use select", f.specialize(x == 0));
    EXPECT_ERROR_HERE("bool", f.specialize(n));
}

TEST(Specialize, IsRefusedOnAnInlinedFunc) {
    Diamond d;
    d.g.specialize(opaque(true));
    EXPECT_ERROR("nothing to specialize", d.out.realize({1}));
}

TEST(Specialize, NeedsOnlyTheInputsOfItsBranch) {
    ImageParam input(Int(32), 1);
    input.set(buffer_of<int>({7, 8}));
    Func f;
    f(x) = select(input.width() == 2, input(x), input(x + 100));
    f.specialize(input.width() == 2);
    EXPECT_THAT(row_of(f, 0, 2), ElementsAre(7, 8));
}

/// An update gives the same with and without a schedule, and reads nothing outside its input.
void expect_same(Tuple (*step)(const Tuple& old, const Expr& value, const RDom& r), const Tuple& start,
                 void (*schedule)(Stage update, const RDom& r)) {
    Buffer<int> input(7, 5);
    input.fill([](int i, int j) { return (i * 11 + j * 77 + 20) % 37 - 9 + 40 * (j == 2); });
    std::vector<int> results[2];
    for (std::vector<int>& result : results) {
        RDom r(0, opaque(7), 0, 5);
        r.where(r.x != r.y);
        Func f;
        f(x) = start;
        f(x) = step(f(x), input(r.x, r.y) + x, r);
        if (&result != results) schedule(f.update(), r);
        for (size_t i = 0; i < start.size(); ++i) {
            Func element;
            element(x) = cast<int>(Tuple(f(x))[i]);
            for (const int value : row_of(element, 0, 2)) result.push_back(value);
        }
    }
    EXPECT_EQ(results[0], results[1]);
}

void by_rows(Stage update, const RDom& r) { update.rfactor(r.y, u).compute_root().update().parallel(u); }

TEST(Rfactor, KnowsTheAssociativeOperators) {
    using T = const Tuple&;
    using E = const Expr&;
    using R = const RDom&;
    expect_same([](T f, E e, R) { return Tuple(f[0] - e, f[1] * (e | 1), max(e, f[2]), f[3] & (e | 6), f[4]); },
                {5, 3, -99, -1, 8}, by_rows);
    expect_same([](T f, E e, R) { return Tuple(f[0] + cast<float>(e) * 2, f[1] && e > -10); }, {1.0f, const_true()},
                by_rows);
    expect_same(
        [](T f, E e, R) {
            return Tuple(saturating_add(f[0], cast<uint8_t>(e & 7)), saturating_add(cast<uint64_t>(e), f[1]));
        },
        {cast<uint8_t>(120), cast<uint64_t>(0)}, by_rows);
    expect_same(
        [](T f, E e, R r) { return Tuple(min(f[0], e), select(e < f[0], r.x, f[1]), select(e < f[0], r.y, f[2])); },
        {99, 0, 0}, by_rows);
    expect_same([](T f, E e, R r) { return Tuple(select(f[1] >= e, f[0], r.x), select(f[1] >= e, f[1], e)); }, {0, -99},
                by_rows);
    for (const Type type : {Int(32), Float(32)}) {
        expect_same(
            [](T f, E e, R) {
                const Expr re = cast(f[0].type(), 1), im = cast(f[0].type(), e % 3 - 1);
                return Tuple(f[0] * (re + im * 0) - f[1] * im, f[0] * im + f[1] * (re + im * 0));
            },
            {cast(type, 1), cast(type, 2)}, by_rows);
    }
}

TEST(Rfactor, OfAnEmptyDomainNeedsNoMoreThanItsFirstPoint) {
    Buffer<int> one(1);
    one(0) = 7;
    const Param<int> none("none", 0);
    for (const Expr& extent : {Expr(0), Expr(none)}) {
        const RDom r(0, extent);
        Func total;
        total() = 5;
        total() += one(r);
        total.update().split(r, ro, ri, 2).rfactor(ri, u).compute_root();
        EXPECT_EQ(Buffer<int>(total.realize())(), 5);
    }
}

TEST(Rfactor, FollowsSplitsFusesAndSpecializations) {
    const auto sum = [](const Tuple& f, const Expr& e, const RDom& r) { return Tuple(f[0] + e * (r.x + 1)); };
    const Tuple start(Expr(3));
    expect_same(sum, start, [](Stage update, const RDom& r) {
        update.split(r.x, ro, ri, 4).unroll(x, 2).rfactor({{r.y, v}, {ri, u}}).compute_root().update().vectorize(u);
    });
    expect_same(sum, start, [](Stage update, const RDom& r) {
        update.fuse(r.x, r.y, ro).split(ro, ro, ri, opaque(3)).rename(ri, r.z).rfactor(ro, u).update().rfactor(r.z, v);
    });
    expect_same(sum, start,
                [](Stage update, const RDom& r) { update.specialize(opaque(true)).rfactor(r.x, u).compute_root(); });
    expect_same(sum, start,
                [](Stage update, const RDom& r) { update.specialize(opaque(false)).rfactor(r.x, u).compute_root(); });
    expect_same(sum, start, [](Stage update, const RDom&) { update.rfactor({}).compute_root(); });
}

TEST(Rfactor, SplitsAHistogramAndSeesThroughEagerInline) {
    const RDom r(0, 100);
    Func bin, counts;
    bin(x) = x * x % 4;
    counts(x) = 1;
    counts(bin(r)) += 1;
    const Func parts = counts.update().eager_inline(bin).split(r, ro, ri, 16).rfactor(ro, u).compute_root();
    EXPECT_THAT(callees_of(parts), ElementsAre());
    EXPECT_THAT(row_of(counts, 0, 3), ElementsAre(51, 51, 1));
    EXPECT_ERROR_HERE("is one formula", bin.eager_inline(std::vector<Func>{counts}));
}

TEST(Rfactor, MistakesAreNamed) {
    const RDom r(0, 4, 0, 4);
    Func f;
    f(x) = 0;
    f(x) -= r.x + r.y;
    f(x) = 2 * f(x) + r.x;
    EXPECT_ERROR_HERE("is a pure definition", Stage(f).rfactor(r.x, u));
    EXPECT_ERROR_HERE("cannot rfactor 'ro'", f.update().rfactor(ro, u));
    EXPECT_ERROR_HERE("each reduction loop once", f.update().rfactor({{r.y, u}, {r.y, v}}));
    EXPECT_ERROR_HERE("Give rfactor a new Var", f.update().rfactor(r.y, x));
    EXPECT_ERROR_HERE("not commutative", f.update().rfactor(r.x, u));
    EXPECT_ERROR_HERE("not known to be associative", f.update(1).rfactor(r.y, u));
    EXPECT_ERROR_HERE("fuses a Var with an RVar", f.update().fuse(r.y, x, ro).rfactor(ro, u));
}

using Buffers = std::vector<Buffer<>>;

TEST(External, ComputesRegionsInsideAPipeline) {
    const Buffer<int> weights = buffer_of<int>({100, 1000});
    Func squares, outside, out;
    squares(x) = x * x;
    outside.define_external({Int(32), Float(32)}, {x}, {{squares, {{x - 1, 3}}}, {weights, {{0, 2}}}},
                            [](const Buffers& inputs, const Buffers& outputs) {
                                const Buffer<int> in = inputs[0], scale = inputs[1], first = outputs[0];
                                const Buffer<float> second = outputs[1];
                                for (int i = first.left(); i <= first.right(); ++i) {
                                    first(i) = (in(i + 1) - in(i - 1)) * scale(0);
                                    second(i) = static_cast<float>(i);
                                }
                            });
    out(x) = outside(x)[0] + cast<int>(outside(x + 1)[1]);
    EXPECT_TRUE(outside.is_extern());
    EXPECT_THAT(row_of(out, 1, 3), ElementsAre(402, 803, 1204));
    out.split(x, x, u, 2).parallel(x);
    outside.compute_at(out, x);
    squares.compute_at(out, x);
    EXPECT_THAT(elements_of<int>(out.realize({2}, Target("oracle"))), ElementsAre(1, 402));
    EXPECT_THAT(row_of(out, 1, 3), ElementsAre(402, 803, 1204));
}

TEST(External, MistakesAreNamedAndExceptionsComeOut) {
    const ExternalCode code = [](const Buffers&, const Buffers&) { throw std::range_error("outside"); };
    Func in, f;
    in(x) = x;
    EXPECT_ERROR_HERE("a definition already", in.define_external({Int(32)}, {x}, {}, code));
    EXPECT_ERROR_HERE("a type and a callable", f.define_external({}, {x}, {}, code));
    EXPECT_ERROR_HERE("none of its Vars", f.define_external({Int(32)}, {x}, {{in, {{y, 1}}}}, code));
    EXPECT_ERROR_HERE("has 1 dimensions", f.define_external({Int(32)}, {x}, {{in, {}}}, code));
    f.define_external({Int(32)}, {x}, {}, code);
    EXPECT_ERROR_HERE("Vectorize that code", f.vectorize(x, 4));
    EXPECT_ERROR_HERE("has no formula", f.value());
    EXPECT_THROW(f.realize({4}), std::range_error);
}

}  // namespace
}  // namespace mh::test
