// Reads at coordinates that depend on data. Vectors that lie inside the image skip the border rule, and load the
// memory around their pixels; the guard pages show if they take too much.
#include <cmath>

#include "image/calls.hpp"
#include "minihalide/boundary_conditions.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// The source of the pixel (x, y) is (left + scale x, top + slope x + y), moved at random by less than `jitter`.
struct Warp {
    double scale, slope, left, top;
    int jitter = 1;
};

Picture map_of(const Warp& warp, int width, int height) {
    GuardedArray map(Int(32), interleaved(width, height, 2));
    Rng rng(width);
    for (int i = 0; i < width * height; ++i) {
        const int x = i % width, y = i / width;
        map.set(i, std::llround(warp.left + warp.scale * x) + rng.below(warp.jitter));
        map.set(i + width * height, std::llround(warp.top + warp.slope * x) + y + rng.below(warp.jitter) / 8);
    }
    return {map};
}

/// Most begin or end near a corner of the source, on either side of it.
Warp random_warp(Rng& rng, const ImageShape& source, int width, int height) {
    const double scales[] = {0.2, 0.5, 0.9, 1, 1.1, 1.5, 2, 3, 4.5, 7, 12, 0, -0.3, -1, -2.5};
    const double slopes[] = {0, 0, 0, 0, 0.01, -0.02, 0.1, -0.3, 1.5};
    Warp warp{scales[rng.below(std::size(scales))], slopes[rng.below(std::size(slopes))], 0, 0};
    const auto start = [&](double step, int room) {
        const double span = step * (width - 1), slack = room - std::abs(span);
        const double lowest = rng.below(3) == 0 ? slack / 2 : rng.below(2) * slack;
        return lowest - std::min(span, 0.0) + rng.below(7) - 4;
    };
    warp.left = start(warp.scale, source.width);
    warp.top = start(warp.slope, source.height - height + 1);
    warp.jitter = rng.below(4) == 0 ? 1 << rng.below(10) : 1;
    return warp;
}

Picture random_source(Rng& rng, Type type, int channels) {
    const int widths[] = {1, 2, 9, 40, 90, 90, 300, 300, 500};
    const int width = widths[rng.below(std::size(widths))], height = 1 + rng.below(8);
    const int margin = rng.below(4) == 0 ? 2 : 0;
    Shape shape = interleaved(width + margin, height + margin, channels, rng.below(2) * rng.below(9));
    if (rng.below(4) == 0) shape[1].stride = -shape[1].stride;
    const Guard guard = rng.below(3) == 0 ? Guard::Before : Guard::After;
    return {GuardedArray::random(type, shape, rng.next(), guard), margin / 2, margin, margin / 2, 0};
}

/// Weighs a block of pixels at each place of the map.
auto sampler(int border, int columns, int rows) {
    return Kernel([=](const Image& src, const Image& map) {
        const Image bordered = src.border(border, 7);
        return per_pixel(map.size(), [&](const Expr& x, const Expr& y) {
            const Expr u = map(x, y)[0], v = map(x, y)[1];
            Pixel sum = bordered(u, v);
            for (int i = 1; i < columns * rows; ++i) sum += bordered(u + i % columns, v + i / columns) * (i + 1);
            return cast(src.element_type(), sum);
        });
    });
}

class EachDepth : public testing::TestWithParam<Type> {};

TEST_P(EachDepth, IsSampledAlongSmoothAndRaggedMaps) {
    const Type type = GetParam();
    Rng rng(type.bits() + (type.is_float() ? 100 : 0) + (type.is_int() ? 1 : 0));
    const std::pair<int, int> blocks[] = {{1, 1}, {2, 2}, {4, 1}, {2, 1}, {3, 2}};
    for (int i = 0; i < 8; ++i) {
        const int channels = 1 + i % 4, border = kBorderTypes[(i + type.bytes()) % 5];
        const auto [columns, rows] = blocks[rng.below(std::size(blocks))];
        const auto kernel = sampler(border, columns, rows);
        for (int j = 0; j < 12; ++j) {
            const Picture source = random_source(rng, type, channels);
            const int width = j == 0 ? 1 : 20 + rng.below(60), height = 1 + rng.below(2);
            const Warp warp = random_warp(rng, source.view().shape, width, height);
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{source, map_of(warp, width, height)}, {blank_picture(type, width, height, channels)}},
                concat(columns, "x", rows, " taps under border ", border, " at (", warp.left, " + ", warp.scale, " x, ",
                       warp.top, " + ", warp.slope, " x + y) + ", warp.jitter)));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Gathers, EachDepth,
                         testing::Values(UInt(8), Int(8), UInt(16), Int(16), Int(32), Float(32), Float(64)),
                         [](const auto& info) { return info.param.name(); });

TEST(Gathers, NeverLoadBeyondEitherEndOfTheImage) {
    for (const auto& [type, channels] : {std::pair(UInt(8), 1), {UInt(8), 3}, {UInt(16), 1}, {Float(32), 1}}) {
        const auto kernel = sampler(BORDER_REPLICATE, 2, 1);
        for (const Guard guard : {Guard::After, Guard::Before}) {
            const Picture source{GuardedArray::random(type, interleaved(1000, 1, channels), 1, guard)};
            for (const double scale : {0.5, 5.0, 14.0, 30.0}) {
                // Each row of the map ends one pixel nearer to the guard page.
                GuardedArray map(Int(32), interleaved(32, 200, 2));
                for (int i = 0; i < 32 * 200; ++i) {
                    const int64_t x = 800 + i / 32 - std::llround(scale * (i % 32 < 28 ? 31 - i % 32 : 0));
                    map.set(i, guard == Guard::After ? x : 999 - x);
                    map.set(i + 32 * 200, 0);
                }
                ASSERT_TRUE(targets_match_oracle(kernel, {{source, {map}}, {blank_picture(type, 32, 200, channels)}},
                                                 concat("scale ", scale)));
            }
        }
    }
}

TEST(Gathers, ReadMirroredAndPlanarImages) {
    const auto kernel = sampler(BORDER_REFLECT, 2, 2);
    for (const Layout& layout : {Layout{{2, 0, 1}, 1, 0, 1}, {{2, 0, 1}, 1, 0, 7}, {{0, 1, 2}}, {{1, 0, 2}, 2, 1, 4}}) {
        for (const Guard guard : {Guard::After, Guard::Before}) {
            const Picture source{GuardedArray::random(UInt(8), with_layout(dense({100, 6, 3}), layout), 1, guard)};
            for (const Warp& warp : {Warp{1.5, 0, 0, 0}, {-1.5, 0, 98, 0}})
                ASSERT_TRUE(
                    targets_match_oracle(kernel, {{source, map_of(warp, 66, 6)}, {blank_picture(UInt(8), 66, 6, 3)}}));
        }
    }
}

TEST(Gathers, TakeCoordinatesAtTheLimitsOfInt32) {
    for (const int border : kBorderTypes) {
        const auto kernel = sampler(border, 2, 2);
        for (const Warp& warp : {Warp{1, 0, INT32_MAX - 63, 1}, {1, 0, INT32_MIN, 1}, {1, 0, 3, INT32_MAX - 1}}) {
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{random_picture(UInt(8), 90, 8), map_of(warp, 64, 2)}, {blank_picture(UInt(8), 64, 2)}}));
        }
    }
}

// The test for whether a vector lies inside reads memory itself, and must do so under the border rule.
TEST(Gathers, FindOneCoordinateByReadingAtAnother) {
    const GuardedArray table = GuardedArray::random(UInt(8), dense({1000}), 1);
    const Var x("x");
    for (const int divisor : {1, 2}) {
        for (const int step : {1, 3000, -3000}) {
            GuardedArray map(Int(32), dense({70}));
            for (int i = 0; i < 70; ++i) map.set(i, int64_t{i} * step);
            Func stretched, f;
            stretched(x) = table.buffer()(x / divisor);
            const Func first = BoundaryConditions::repeat_edge(stretched, {{0, 1000}});
            const Func second = BoundaryConditions::repeat_edge(table.buffer());
            const Expr at = map.buffer()(x), found = cast<int>(first(at)) * 5;
            f(x) = second(found) + second(found + 1) + second(at);
            ASSERT_TRUE(targets_match_oracle(f, dense({70}), concat("steps of ", step, " / ", divisor)));
        }
    }
}

TEST(Gathers, LookUpTablesOfAnyLength) {
    const Kernel kernel([](const Image& src, const Image& table) {
        return per_pixel(src.size(),
                         [&](const Expr& x, const Expr& y) { return table.border(BORDER_REPLICATE)(src(x, y), 0); });
    });
    GuardedArray ramps(UInt(8), interleaved(259, 3));
    for (int i = 0; i < 259; ++i) {
        for (int y = 0; y < 3; ++y) ramps.set(i + 259 * y, y == 0 ? i : y == 1 ? i / 5 : 255 - i);
    }
    for (const Type type : {UInt(8), Int(16), Float(32)}) {
        for (const int length : {1, 2, 15, 41, 64, 81, 161, 200, 255, 256, 257, 417}) {
            const Picture table = random_picture(type, length, 1), result = blank_picture(type, 259, 3);
            ASSERT_TRUE(targets_match_oracle(kernel, {{{ramps}, table}, {result}}));
            ASSERT_TRUE(targets_match_oracle(kernel, {{random_picture(UInt(8), 259, 3), table}, {result}}));
        }
    }
}

// A table of a known length may be held in registers, and need not start at 0.
TEST(Gathers, LookUpTablesOfAKnownLength) {
    const GuardedArray input = GuardedArray::random(UInt(8), dense({301}), 1);
    const Var x("x");
    for (const Type type : {UInt(8), Int(16), Float(32)}) {
        for (const int length : {1, 3, 16, 17, 32, 33, 64, 65, 129, 200, 256}) {
            for (const int first : {0, length % 2 == 0 ? -100 : 100}) {
                const GuardedArray table = GuardedArray::random(type, {{first, length}}, 2);
                const Expr index = cast<int>(input.buffer()(x)) + first;
                Func f;
                f(x) = table.buffer()(min(index, first + length - 1)) +
                       BoundaryConditions::mirror_image(table.buffer())(first + length - 1 - (index - first) / 4);
                ASSERT_TRUE(targets_match_oracle(f, dense({301}), concat(length, " of ", type, " from ", first)));
            }
        }
    }
}

TEST(Gathers, LookUpComputedTables) {
    for (const Type type : {UInt(8), Int(16), Float(32), Float(64)}) {
        for (const int length : {5, 64, 100, 256}) {
            const Kernel kernel([&](const Image& src) {
                const Image table = per_pixel(
                    {length, 1}, [&](const Expr& x, const Expr&) { return cast(type, sqrt(src(x, 0) + x) * 1000); });
                return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                    return table.border(BORDER_REPLICATE)(src(x, y), 0);
                });
            });
            ASSERT_TRUE(targets_match_oracle(kernel, {{random_picture(UInt(8), 131, 2)}, {blank_picture(type, 131, 2)}},
                                             concat(length, " entries")));
        }
    }
}

// Four words in a row are loaded at once, for lanes of a partial vector too.
TEST(Gathers, ReadRecordsOfFourWords) {
    const Var x("x");
    for (const Guard guard : {Guard::After, Guard::Before}) {
        const GuardedArray table = GuardedArray::random(Int(32), dense({4 * 16 + 1}), 1, guard);
        for (const int width : {1, 5, 37}) {
            const GuardedArray input = GuardedArray::random(UInt(8), dense({width}), 2);
            const Buffer<> words = table.buffer();
            const Expr at = cast<int>(input.buffer()(x)) % 16 * 4;
            for (const int lanes : {2, 8, 13, 32}) {
                Func f;
                f(x) = words(at) + words(at + 1) * 3 + words(at + 3) * 5 + words(at + 4) * 7;
                f.vectorize(x, lanes);
                ASSERT_TRUE(targets_match_oracle(f, dense({width}), concat(lanes, " lanes")));
            }
        }
    }
}

// Neighbouring taps are loaded together, though each is wanted under a condition of its own.
TEST(Gathers, ShareTheirLoadsBetweenBranches) {
    const Kernel kernel([](const Image& src, const Image& map) {
        return per_pixel(map.size(), [&](const Expr& x, const Expr& y) {
            const Expr u = map(x, y)[0], v = map(x, y)[1];
            const auto costly = [&](int offset) { return sqrt(src(u + offset, v)) / (src(u + offset, v + 1) + 1); };
            return select(u % 128 < 50, costly(0), 1.0f) + select(u % 128 > 30, costly(5), 2.0f);
        });
    });
    for (const int channels : {1, 3}) {
        ASSERT_TRUE(
            targets_match_oracle(kernel, {{random_picture(UInt(8), 300, 6, channels), map_of({0.7, 0, 0, 0}, 400, 3)},
                                          {blank_picture(Float(32), 400, 3, channels)}}));
    }
}

TEST(Gathers, SkipTheBorderRuleInsideTheImage) {
    const Call call{{random_picture(UInt(8), 90, 8), map_of({1, 0, 0, 0}, 64, 2)}, {}};
    for (const std::string& target : targets()) {
        if (target != "sse4-exact_fma" && target != "avx2" && target != "avx512") continue;
        EXPECT_THAT(call.explain(sampler(BORDER_REFLECT, 2, 2), target), testing::HasSubstr("inside the image"));
    }
}

}  // namespace
}  // namespace mh::test
