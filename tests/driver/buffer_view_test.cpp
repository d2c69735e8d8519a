#include "driver/buffer_view.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>

#include "driver/test_buffer.hpp"

namespace mh::driver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

bool overlap(const TestBuffer& a, const TestBuffer& b) {
    return may_overlap(a.view(), a.view().region(), b.view(), b.view().region());
}

/// Each byte of a two-dimensional buffer, as often as it is covered.
std::multiset<int64_t> bytes_of(const BufferView& buffer) {
    std::multiset<int64_t> bytes;
    for (int64_t y = buffer.min(1); y <= buffer.span(1).max; ++y) {
        for (int64_t x = buffer.min(0); x <= buffer.span(0).max; ++x) {
            for (int i = 0; i < buffer.element_bytes(); ++i) bytes.insert(buffer.address_of({{x, x}, {y, y}}) + i);
        }
    }
    return bytes;
}

TEST(BufferView, AgreesWithListingEveryByte) {
    std::mt19937 random(1);
    const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
    const auto any_buffer = [&] {
        const Dimension x{between(-3, 3), between(1, 4), between(-3, 3)};
        const Dimension y{between(-3, 3), between(1, 4), between(-9, 9)};
        return TestBuffer(UInt(8 << between(0, 2)), between(1000, 1040), {x, y});
    };
    for (int trial = 0; trial < 5000; ++trial) {
        const TestBuffer a = any_buffer(), b = any_buffer();
        const auto in_a = bytes_of(a.view()), in_b = bytes_of(b.view());
        const bool shared = std::any_of(in_a.begin(), in_a.end(), [&](int64_t byte) { return in_b.count(byte) > 0; });
        ASSERT_EQ(overlap(a, b), shared) << "trial " << trial;
        const AddressRange range = checked_addresses(a.view(), {});
        ASSERT_EQ(range.begin, *in_a.begin());
        ASSERT_EQ(range.end, *in_a.rbegin() + 1);
        const bool repeats = std::adjacent_find(in_a.begin(), in_a.end()) != in_a.end();
        ASSERT_FALSE(repeats && has_distinct_elements(a.view())) << "trial " << trial;
    }
}

TEST(BufferView, HalvesAndChannelsOfALargeImageDoNotOverlap) {
    const auto half = [](int x) {
        return TestBuffer(UInt(8), 64 + 3 * x, {{0, 3, 1}, {0, 2000, 3}, {0, 9000, 12000}});
    };
    EXPECT_FALSE(overlap(half(0), half(2000)));
    EXPECT_TRUE(overlap(half(0), half(1999)));
    const auto channel = [](int c) { return TestBuffer(UInt(8), 64 + c, {{0, 4000, 3}, {0, 9000, 12000}}); };
    EXPECT_FALSE(overlap(channel(0), channel(1)));
}

TEST(BufferView, CopiesARegionBetweenLayouts) {
    std::vector<int16_t> from(12), to(6, -1);
    std::iota(from.begin(), from.end(), 0);
    const TestBuffer rows(from.data(), {{0, 4, 1}, {0, 3, 4}});
    copy_region(rows.view(), TestBuffer(to.data(), {{1, 3, 1}, {1, 2, 3}}).view(), {{1, 2}, {1, 2}});
    EXPECT_THAT(to, ElementsAre(5, 6, -1, 9, 10, -1));
    copy_region(rows.view(), TestBuffer(&to[4], {{1, 3, -2}, {1, 2, 1}}).view(), {{1, 3}, {1, 2}});
    EXPECT_THAT(to, ElementsAre(7, 11, 6, 10, 5, 9));
}

TEST(BufferView, RefusesShapesPastTheLimits) {
    const auto checking = [](Dimension d) {
        return [d] { checked_addresses(TestBuffer(Int(32), 64, {d}).view(), {}); };
    };
    constexpr int64_t kMax = graph::kMaxCoordinate;
    EXPECT_NO_THROW(checking({kMax, 1, 1})());
    EXPECT_NO_THROW(checking({-kMax, kMax, 1})());
    for (const Dimension bad : {Dimension{kMax, 2, 1}, {-kMax - 1, 1, 1}, {0, -1, 1}, {-9, kMax + 1, 1}}) {
        EXPECT_THAT(checking(bad), ThrowsMessage<Error>(HasSubstr("dimension 0 of 'buffer' has min")));
    }
    EXPECT_THAT(checking({0, 9, INT64_MIN}), ThrowsMessage<Error>(HasSubstr("reaches past any memory")));
}

}  // namespace
}  // namespace mh::driver
