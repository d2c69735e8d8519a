// Stencils over stored Images: their aprons, the rows that they need, and rows that are computed together.
#include "image/calls.hpp"
#include "minihalide/threads.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// Costs enough to be stored.
Image scrambled(const Image& src, Type type) {
    return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
        return cast(type, src(x, y) * 1000 / (src(x, y) % 7 + 1) + x + 3 * y);
    });
}

class EachBorder : public testing::TestWithParam<int> {};

TEST_P(EachBorder, FillsApronsThatAreWiderThanTheImage) {
    const int border = GetParam();
    const Type types[] = {UInt(8), Int(16), Float(32)};
    for (int channels = 1; channels <= 5; ++channels) {
        const Type type = types[(channels + border) % 3];
        const int left = channels == 2 ? 3 : 12, right = channels == 1 ? 40 : 11;
        const Kernel kernel([&](const Image& src) {
            const Image stored = scrambled(src, type).border(border, 5);
            return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                Pixel sum = stored(x, y - 1);
                for (const int offset : {-left, -2, -1, 1, 4, right}) sum += stored(x + offset, y);
                return cast(type, sum);
            });
        });
        for (const int width : {1, 2, 3, 10, 11, 12, 13, 39, 40, 41, 70}) {
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{random_picture(UInt(8), width, 2, channels)}, {blank_picture(type, width, 2, channels)}}));
        }
    }
}

TEST_P(EachBorder, FillsMarginsOfAnyWidthBesideAShiftedRow) {
    const Kernel kernel([](const Image& src, const Param<int>& left, const Param<int>& right) {
        const Image source = src.border(GetParam(), 5);
        return per_pixel({src.cols() + left + right, src.rows() + 2},
                         [&](const Expr& x, const Expr& y) { return source(x - left, y - 1); });
    });
    for (const auto& [type, channels] : {std::pair(UInt(8), 1), {UInt(8), 3}, {Float(32), 2}}) {
        for (const auto& [left, width, right] :
             {std::tuple(0, 1, 0), {40, 1, 33}, {37, 5, 70}, {3, 70, 2}, {21, 90, 65}, {-50, 70, 30}, {50, 40, -60}}) {
            const Call call{{random_picture(type, width, 2, channels)},
                            {blank_picture(type, left + width + right, 4, channels)},
                            {left, right}};
            ASSERT_TRUE(targets_match_oracle(kernel, call, concat(left, " + ", width, " + ", right)));
        }
    }
}

TEST_P(EachBorder, CutsAWindowShortAtTheEdges) {
    for (const auto& [before, after] : {std::pair(2, 2), {1, 3}, {3, 0}}) {
        const Kernel kernel([border = GetParam(), before = before, after = after](const Image& src) {
            const Image stored = scrambled(src, Int(16)).border(border, 5);
            return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                Pixel sum = 0;
                for (int i = -before; i <= after; ++i) sum += stored(x, y + i) * (i + 9) - stored(x + i, y);
                return sum;
            });
        });
        for (int size = 1; size <= 7; ++size) {
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{random_picture(UInt(8), size, size)}, {blank_picture(Int(32), size, size)}}));
        }
    }
}

// A single read from the apron has no border rule left, and yet may lie outside.
TEST_P(EachBorder, ReadsTheApronAmongTapsWithAnotherBorder) {
    for (const int other : {BORDER_REPLICATE, BORDER_REFLECT}) {
        for (const int centre : {-3, 3}) {
            const Kernel kernel([&](const Image& src) {
                const Image stored = scrambled(src, Int(16));
                return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                    Pixel sum = stored.border(GetParam())(x + centre, y);
                    for (const int offset : {-1, 1}) sum += stored.border(other)(x + centre + offset, y);
                    return sum;
                });
            });
            ASSERT_TRUE(targets_match_oracle(kernel,
                                             {{random_picture(UInt(8), 40, 2)}, {blank_picture(Int(32), 40, 2)}},
                                             concat("border ", other, " around ", centre)));
        }
    }
}

// Within a smaller image some taps can never reach the border, and the ones beside them still can.
TEST_P(EachBorder, IsKeptForTapsThatLeaveALargerImage) {
    for (const int reach : {2, 3}) {
        const Kernel kernel([&](const Image& src) {
            const Image stored = scrambled(src, Int(16)).border(GetParam(), 5);
            return per_pixel({src.cols() - 2, src.rows() - 2}, [&](const Expr& x, const Expr& y) {
                return stored(x + 2 - reach, y + 1) + stored(x + reach, y + reach) * 3 - stored(x + 1, y + 2 - reach);
            });
        });
        for (const auto& [width, height] : {std::pair(3, 3), {70, 5}}) {
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{random_picture(UInt(8), width, height)}, {blank_picture(Int(32), width - 2, height - 2)}}));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Stencils, EachBorder, testing::ValuesIn(kBorderTypes));

// Taps that are a whole number of words apart may be cut from the same aligned registers.
TEST(Stencils, ReadTapsAtEveryDistanceWithinARegister) {
    for (const Type type : {UInt(8), Int(16), Float(32), Float(64)}) {
        for (const int channels : {1, 3, 4}) {
            const Kernel kernel([&](const Image& src) {
                const Image stored = scrambled(src, type);
                return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
                    Pixel sum = stored(x, y);
                    for (const int offset : {-17, -16, -8, -4, -1, 2, 4, 15}) sum += stored(x + offset, y) * offset;
                    return cast(type, sum);
                });
            });
            ASSERT_TRUE(targets_match_oracle(
                kernel, {{random_picture(UInt(8), 131, 1, channels)}, {blank_picture(type, 131, 1, channels)}}));
        }
    }
}

auto column_filter(int radius, bool is_of_stored) {
    return Kernel([=](const Image& src) {
        const Image source = is_of_stored ? scrambled(src, Float(32)) : src;
        return per_pixel(src.size(), [&](const Expr& x, const Expr& y) {
            Pixel sum = 0.0f;
            for (int i = -radius; i <= radius; ++i) sum += cast<float>(source(x, y + i)) * (0.3f + 0.1f * i);
            return sum;
        });
    });
}

TEST(Stencils, ComputeSeveralRowsAtOnceAtAnyHeight) {
    for (const bool is_of_stored : {false, true}) {
        const auto kernel = column_filter(is_of_stored ? 4 : 2, is_of_stored);
        for (const int channels : {1, 3}) {
            for (int height = 1; height <= 9; ++height) {
                ASSERT_TRUE(targets_match_oracle(kernel, {{random_picture(UInt(8), 37, height, channels)},
                                                          {blank_picture(Float(32), 37, height, channels, 1)}}));
            }
        }
        const Call call{{random_picture(UInt(8), 37, 9)}, {}};
        EXPECT_THAT(call.explain(kernel, "interpreter"), testing::HasSubstr("y_inner"));
    }
}

TEST(Stencils, ThatFoldGroupsOfRowsFetchTheNextGroup) {
    const Kernel kernel([](const Image& src) {
        return per_pixel({src.cols(), (src.rows() + 7) / 8}, [&](const Expr& x, const Expr& group) {
            Local<int> total;
            MH_FOR (y, 0, min(src.rows() - 8 * group, 8)) total += src(x, 8 * group + y);
            return Pixel(total);
        });
    });
    const Call call{{random_picture(UInt(8), 300, 21)}, {blank_picture(Int(32), 300, 3)}};
    EXPECT_TRUE(targets_match_oracle(kernel, call));
    if (targets().back().rfind("avx", 0) == 0) {
        EXPECT_THAT(call.explain(kernel, targets().back() + "-listing"), testing::HasSubstr("prefetcht1"));
    }
}

// This is too large for the oracle, so one thread is the reference.
TEST(Stencils, ComputeSeveralRowsAtOnceInEachStrip) {
    for (const bool is_of_stored : {false, true}) {
        const auto kernel = column_filter(is_of_stored ? 4 : 2, is_of_stored);
        const Call call{{random_picture(UInt(8), 700, 1003)}, {blank_picture(Float(32), 700, 1003)}};
        set_num_threads(1);
        const GuardedArray expected = call.run(kernel, targets().back() + "-no_optional_rules")[0];
        for (const int threads : {2, 3, 7}) {
            set_num_threads(threads);
            EXPECT_EQ(call.run(kernel, poisoned(targets().back()))[0].compare_with(expected).text, "") << threads;
        }
        set_num_threads(0);
    }
}

}  // namespace
}  // namespace mh::test
