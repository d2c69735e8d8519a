// Tiles of sums that stay in registers, as convolutions and matrix products schedule them, and their last tiles.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>

#include "support/agreement.hpp"
#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Var x("x"), y("y"), c("c"), xi("xi"), yi("yi"), ci("ci");

bool is_tested(const std::string& target) { return std::count(targets().begin(), targets().end(), target) > 0; }

/// Constant extents, which the last tile can be fitted to.
void fix_size(Func& f, const std::vector<int>& extents) {
    for (size_t d = 0; d < extents.size(); ++d) {
        f.bound(f.args()[d], 0, extents[d]);
        f.output_buffer().dim(static_cast<int>(d)).set_bounds(0, extents[d]);
    }
}

/// Rows of `left` against weights in panels of `block` channels, in which `run` steps of the sum lie together.
struct Product {
    Product(Type left_type, Type right_type, int channels, int points, int depth, int block, int columns, int run)
        : left(GuardedArray::random(left_type, dense({depth * points}), 1)),
          right(GuardedArray::random(right_type, dense({(channels + block - 1) / block * block * depth}), 2)),
          expected(Int(32), dense({channels, points})) {
        const auto place = [&](const auto& channel, const auto& step, int i) {
            return channel / block * (block * depth) + (step * block + channel % block) * run + i;
        };
        const Words a = left.words(), b = right.words();
        for (int point = 0; point < points; ++point) {
            for (int channel = 0; channel < channels; ++channel) {
                int64_t total = channel;
                for (int k = 0; k < depth; ++k) total += a[point * depth + k] * b[place(channel, k / run, k % run)];
                expected.set(point * channels + channel, static_cast<int32_t>(total));
            }
        }
        const auto parameter = [](const GuardedArray& array) {
            ImageParam input(array.type(), 1);
            input.dim(0).set_bounds(0, static_cast<int>(array.size())).set_stride(1);
            input.set(array.buffer());
            return input;
        };
        const ImageParam rows = parameter(left), panels = parameter(right);
        const RDom r(0, depth / run);
        Func sums("sums");
        sums(c, x) = c;
        Expr total = sums(c, x);
        for (int i = 0; i < run; ++i)
            total += cast<int>(rows(x * depth + r * run + i)) * cast<int>(panels(place(Expr(c), Expr(r), i)));
        sums(c, x) = total;
        result(c, x) = sums(c, x);
        fix_size(result, {channels, points});
        result.tile(c, x, ci, xi, block, columns).reorder(ci, xi, x, c).vectorize(ci).unroll(xi);
        sums.compute_at(result, x).vectorize(c).unroll(x).update().reorder(c, x, r).vectorize(c).unroll(x);
    }

    GuardedArray left, right, expected;
    Func result{"result"};
};

TEST(Tiles, MultiplyMatricesOfAnySize) {
    struct Size {
        int channels, points, depth, block, columns;
    };
    for (const auto& [channels, points, depth, block, columns] :
         {Size{64, 30, 8, 32, 14}, {37, 7, 24, 16, 3}, {5, 2, 4, 5, 3}, {24, 11, 12, 8, 5}, {50, 1, 40, 48, 1}}) {
        for (const auto& [left, right, run] : {std::tuple(UInt(8), Int(8), 4),
                                               {Int(8), UInt(8), 4},
                                               {Int(8), Int(8), 4},
                                               {Int(16), Int(16), 2},
                                               {UInt(8), Int(16), 1}}) {
            const Product product(left, right, channels, points, depth, block, columns, run);
            ASSERT_TRUE(all_give(product.expected, product.result,
                                 concat(left.name(), " by ", right.name(), ", ", channels, " x ", points)));
        }
    }
}

TEST(Tiles, KeepTwentyEightSumsOfBytesInRegisters) {
    if (!is_tested("avx512") || !Target("avx512").has_feature(Target::AVXVNNI))
        GTEST_SKIP() << "It needs AVX-512 with VNNI";
    const Product product(UInt(8), Int(8), 64, 30, 64, 32, 14, 4);
    const std::string text = product.result.explain(Target("avx512-listing"));
    EXPECT_THAT(text, HasSubstr("Vector spills in innermost loops: 0"));
    size_t count = 0;
    for (size_t at = text.find("vpdpbusd"); at != std::string::npos; at = text.find("vpdpbusd", at + 1)) ++count;
    // The last tile has no code of its own.
    EXPECT_EQ(count, 28);
    EXPECT_THAT(product.result.explain(Target("avx512-no_vnni-listing")), Not(HasSubstr("vpdpbusd")));
}

TEST(Tiles, FetchLargeWeightsDuringTheirSums) {
    const Product product(Int(16), Int(16), 288, 3, 512, 32, 2, 2);
    EXPECT_TRUE(targets_give(product.expected, product.result, "large weights"));
    if (is_tested("avx2")) {
        EXPECT_THAT(product.result.explain(Target("avx2-listing")), HasSubstr("prefetcht1"));
    }
}

TEST(Tiles, KeepTwentyEightSumsOfFloatsInRegisters) {
    if (!is_tested("avx512")) GTEST_SKIP() << "It needs AVX-512";
    const ImageParam input(Float(32), 1), weights(Float(32), 1);
    const RDom r(0, 20, 0, 3);
    Func sums, result;
    sums(c, x) = 0.0F;
    sums(c, x) += input((x + r.y) * 20 + r.x) * weights(c / 32 * 1920 + (r.y * 20 + r.x) * 32 + c % 32);
    result(c, x) = max(sums(c, x), 0.0F);
    fix_size(result, {64, 30});
    result.tile(c, x, ci, xi, 32, 14).vectorize(ci).unroll(xi);
    sums.compute_at(result, c).vectorize(c).unroll(x).update().reorder(c, x, r.x, r.y).vectorize(c).unroll(x);
    const std::string text = result.explain(Target("avx512-listing"));
    EXPECT_THAT(text, HasSubstr("Vector spills in innermost loops: 0"));
    EXPECT_THAT(text, Not(HasSubstr("gather")));
}

TEST(Tiles, ShiftTheLastOneUnderAnySchedule) {
    const GuardedArray input = GuardedArray::random(Int(16), dense({19, 13}), 1);
    const Words in = input.words();
    GuardedArray expected(Int(32), dense({19, 11}));
    for (size_t i = 0; i < expected.size(); ++i) expected.set(i, 3 * (in[i] - in[i + 38]) + 1);
    const Var part("part");
    using Schedule = void (*)(Func&, Func&, const Var&);
    const std::pair<const char*, Schedule> schedules[] = {
        {"both ways", [](Func& f, Func&, const Var&) { f.tile(x, y, xi, yi, 4, 3).unroll(xi).unroll(yi); }},
        {"outside", [](Func& f, Func&, const Var&) { f.split(y, y, yi, 3).reorder(x, y, yi).unroll(yi); }},
        {"threads", [](Func& f, Func& g, const Var&) { g.compute_at(f.unroll(y, 4).parallel(y), y); }},
        {"sliding", [](Func& f, Func& g, const Var&) { g.store_root().compute_at(f.unroll(y, 4), y); }},
        {"sliding inside",
         [](Func& f, Func& g, const Var&) { g.store_root().compute_at(f.split(y, y, yi, 4).unroll(yi), yi); }},
        {"in strips",
         [](Func& f, Func& g, const Var& v) {
             f.split(y, v, y, 7).unroll(y, 3).parallel(v);
             g.store_at(f, v).compute_at(f, y);
         }},
        {"strips of them",
         [](Func& f, Func& g, const Var& v) { g.compute_at(f.unroll(y, 3).split(y, v, y, 3).vectorize(x, 8), v); }},
        {"fused",
         [](Func& f, Func& g, const Var& v) { g.compute_at(f.tile(x, y, xi, yi, 8, 2).fuse(x, y, v).unroll(yi), v); }},
        {"blocks", [](Func& f, Func&, const Var& v) { f.unroll(y, 3).gpu_blocks(y).gpu_tile(x, v, 8); }},
        {"before an update", [](Func&, Func& g, const Var&) { g.compute_root().bound(y, 0, 13).unroll(y, 5); }},
    };
    for (const auto& [name, schedule] : schedules) {
        Func f, g;
        g(x, y) = cast<int>(input.buffer()(x, y));
        g(x, y) *= 3;
        f(x, y) = g(x, y) - g(x, y + 2) + 1;
        fix_size(f, {19, 11});
        schedule(f, g, part);
        ASSERT_TRUE(all_give(expected, f, name));
    }
}

TEST(Tiles, DoNotRepeatWhatReadsItsOwnResult) {
    for (const std::string& target : targets()) {
        for (const int way : {0, 1, 2}) {
            Buffer<int> numbers(11);
            numbers.fill(5);
            Func f;
            if (way == 0) f(x) = numbers(x) + 1;
            if (way == 1) f(x) = undef<int>(), f(x) += 1, f.update().unroll(x, 4);
            if (way == 2) f(x) = select(x >= 0, 6, undef<int>());
            fix_size(f, {11});
            f.unroll(x, 4).realize(numbers, Target(target));
            for (int i = 0; i < 11; ++i) ASSERT_EQ(numbers(i), 6) << target << ", way " << way << ", at " << i;
        }
    }
}

std::atomic<int> prints;

TEST(Tiles, DoNotRepeatTheCallbacksOfAFollower) {
    for (const std::string& target : targets()) {
        if (is_device(target)) continue;
        Func leader, follower, f;
        leader(x, y) = x + y;
        follower(x, y) = print(x - y);
        f(x, y) = leader(x, y) + follower(x, y);
        fix_size(f, {2, 11});
        leader.compute_root().split(y, y, yi, 4).unroll(yi);
        follower.compute_root().split(y, y, yi, 4).compute_with(leader, y);
        f.jit_handlers().custom_print = [](JITUserContext*, const char*) { ++prints; };
        prints = 0;
        const Buffer<int> result = f.realize({2, 11}, Target(target));
        EXPECT_EQ(result(1, 10), 2);
        EXPECT_EQ(prints, 22) << target;
    }
}

TEST(Tiles, StoreBoundRowsWithoutPadding) {
    for (const int width : {3, 5, 16, 37, 512}) {
        const int height = 9000 / width;
        const GuardedArray input = GuardedArray::random(UInt(8), dense({width, height + 1}), 1);
        const Words in = input.words();
        GuardedArray expected(Int(32), dense({width, height}));
        for (size_t i = 0; i < expected.size(); ++i) expected.set(i, 2 * (in[i] - in[i + width]));
        for (const bool slides : {false, true}) {
            Func doubled, f;
            doubled(x, y) = cast<int>(input.buffer()(x, y)) * 2;
            f(x, y) = doubled(x, y) - doubled(x, y + 1);
            doubled.compute_root().bound(x, 0, width).vectorize(x, 32);
            if (slides) doubled.store_root().compute_at(f, y);
            f.vectorize(x, 32);
            ASSERT_TRUE(targets_give(expected, f, concat(width, slides ? " wide, sliding" : " wide")));
        }
    }
}

TEST(Tiles, PadOnceUnlessThatNeedsWhatIsPlacedFurtherIn) {
    const GuardedArray input = GuardedArray::random(Int(16), dense({20, 3}), 1);
    for (const int way : {0, 1, 2}) {
        Func inside("inside"), place("place"), padded("padded"), sums, f;
        inside(x) = x >= 0 && x < 20;
        place(x) = clamp(x, 0, 19);
        padded(x, c) = select(inside(x), input.buffer()(clamp(place(x), 0, 19), c), 0);
        const RDom r(-1, 3, 0, 3);
        sums(x, c) += padded(x + r.x, r.y) * (c + r.x);
        f(x, c) = sums(x, c);
        fix_size(f, {20, 5});
        padded.compute_at(f, c);
        sums.compute_at(f, c);
        if (way > 0) (way == 1 ? inside : place).compute_at(f, c);
        ASSERT_TRUE(targets_match_oracle(f, dense({20, 5}), concat("way ", way)));
        const std::string loops = f.explain(Target("interpreter"));
        EXPECT_EQ(loops.find("padded.c") < loops.find(concat(f.name(), ".c")), way == 0) << loops;
    }
}

}  // namespace
}  // namespace mh::test
