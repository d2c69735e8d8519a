#include <gmock/gmock.h>

#include <thread>

#include "driver/oracle_executable.hpp"
#include "driver/test_buffer.hpp"
#include "driver/variant_cache.hpp"

namespace mh::driver {
namespace {

using graph::Field;
using testing::Pair;
using testing::UnorderedElementsAre;

VariantKey key_of(const std::vector<Dimension>& shape, bool channels_first = false) {
    VariantKey key({});
    key.add_layout(TestBuffer(UInt(8), 64, shape).view(), 0, channels_first);
    return key;
}

auto known_slots(const VariantKey& key) { return key.variant({}).known_slots; }
auto knows(int dimension, Field field, int64_t value) { return Pair(graph::field_offset(dimension, field), value); }

TEST(VariantKey, NoSizeChangesWhatIsKnownOfALayout) {
    for (int64_t w = 1; w <= 6; ++w) {
        for (int64_t h = 1; h <= 6; ++h) {
            SCOPED_TRACE(testing::Message() << w << "x" << h);
            const auto dense = UnorderedElementsAre(knows(0, Field::Stride, 1));
            EXPECT_THAT(known_slots(key_of({{0, w, 1}, {0, h, w}})), dense);
            EXPECT_THAT(known_slots(key_of({{0, w, 1}, {0, h, w}, {0, 3, w * h}})), dense);
            EXPECT_THAT(known_slots(key_of({{0, w, 3}, {0, h, 3 * w}})),
                        UnorderedElementsAre(knows(0, Field::Stride, 3)));
            EXPECT_THAT(known_slots(key_of({{0, w, 3}, {0, h, 3 * w}, {0, 3, 1}})),
                        UnorderedElementsAre(knows(0, Field::Stride, 3), knows(2, Field::Stride, 1),
                                             knows(2, Field::Extent, 3), knows(2, Field::Min, 0)));
            EXPECT_THAT(known_slots(key_of({{0, 3, w * h}, {0, w, 1}, {0, h, w}}, true)),
                        UnorderedElementsAre(knows(1, Field::Stride, 1)));
            for (const int64_t c : {1, 3, 7}) {
                EXPECT_THAT(known_slots(key_of({{0, c, 1}, {0, w, c}, {0, h, c * w}}, true)),
                            UnorderedElementsAre(knows(0, Field::Stride, 1), knows(1, Field::Stride, c)));
            }
        }
    }
}

TEST(VariantKey, AFixedSlotIsListedOnce) {
    const int stride = graph::field_offset(0, Field::Stride);
    EXPECT_THAT(key_of({{0, 9, 1}}).variant({{stride, 1}, {7, 5}}).known_slots,
                UnorderedElementsAre(Pair(stride, 1), Pair(7, 5)));
}

TEST(VariantKey, TheLastOfManyBuffersStillCounts) {
    const auto ending_with = [](int64_t stride) {
        VariantKey key({});
        for (int i = 0; i <= 40; ++i)
            key.add_layout(TestBuffer(UInt(8), 64, {{0, 9, i < 40 ? 1 : stride}}).view(), 4 * i, false);
        return key;
    };
    EXPECT_TRUE(ending_with(2) == ending_with(2));
    EXPECT_FALSE(ending_with(2) == ending_with(3));
    EXPECT_EQ(known_slots(ending_with(2)).size(), 41U);
}

VariantKey numbered_key(int number) { return VariantKey({runtime::Backend::Oracle, static_cast<uint32_t>(number)}); }

/// A variant that tells which key it was made for: it has that many arguments.
std::unique_ptr<Executable> numbered_variant(const VariantKey& key) {
    graph::Pipeline pipeline;
    pipeline.arguments.assign(key.variant({}).target.features, std::make_shared<graph::Parameter>());
    return oracle_executable(pipeline);
}

int number_of(const Executable& variant) {
    const int64_t slots[100] = {};
    return static_cast<int>(variant.required_regions(slots).size());
}

void on_eight_threads(const std::function<void(int)>& work) {
    std::vector<std::thread> threads(8);
    for (int i = 0; i < 8; ++i) threads[i] = std::thread(work, i);
    for (std::thread& thread : threads) thread.join();
}

TEST(VariantCache, RacingFirstCallsCompileOnce) {
    VariantCache cache([](const VariantKey& key) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return numbered_variant(key);
    });
    on_eight_threads([&](int) { EXPECT_EQ(number_of(*cache.get(numbered_key(3))), 3); });
    EXPECT_EQ(cache.compile_count(), 1);
}

TEST(VariantCache, AFailureIsNotRemembered) {
    int attempts = 0;
    VariantCache cache([&](const VariantKey& key) {
        if (attempts++ == 0) throw Error("refused");
        return numbered_variant(key);
    });
    EXPECT_THROW(cache.get(numbered_key(1)), Error);
    EXPECT_EQ(number_of(*cache.get(numbered_key(1))), 1);
}

TEST(VariantCache, DropsIdleVariantsAndKeepsLeasedOnes) {
    VariantCache cache(numbered_variant);
    const VariantCache::Lease leased = cache.get(numbered_key(0));
    const std::weak_ptr<const Executable> idle = cache.get(numbered_key(1)).share();
    for (int i = 2; i < VariantCache::kCapacity; ++i) cache.get(numbered_key(i));
    EXPECT_FALSE(idle.expired());
    cache.get(numbered_key(VariantCache::kCapacity));
    EXPECT_TRUE(idle.expired());
    EXPECT_EQ(&*cache.get(numbered_key(0)), &*leased);
}

void lease_all_below(VariantCache& cache, int count) {
    if (count == 0) return;
    const VariantCache::Lease lease = cache.get(numbered_key(count));
    lease_all_below(cache, count - 1);
    EXPECT_EQ(number_of(*lease), count);
}

TEST(VariantCache, ServesMoreLeasesThanItHasPlaces) {
    VariantCache cache(numbered_variant);
    lease_all_below(cache, VariantCache::kCapacity + 3);
}

TEST(VariantCache, ThreadsGetTheirOwnVariantsWhileOthersAreDropped) {
    VariantCache cache(numbered_variant);
    on_eight_threads([&](int thread) {
        for (int i = 0; i < 2000; ++i) {
            const int number = i * (thread + 1) % (VariantCache::kCapacity + 5);
            ASSERT_EQ(number_of(*cache.get(numbered_key(number))), number);
        }
    });
}

TEST(VariantCache, AChildForkedDuringACompilationCanCompile) {
    std::atomic<bool> compiling{false}, forked{false};
    VariantCache cache([&](const VariantKey& key) {
        if (!compiling.exchange(true)) {
            while (!forked) std::this_thread::yield();
        }
        return numbered_variant(key);
    });
    std::thread first_caller([&] { cache.get(numbered_key(1)); });
    while (!compiling) std::this_thread::yield();
    EXPECT_EXIT(_exit(number_of(*cache.get(numbered_key(5)))), testing::ExitedWithCode(5), "");
    forked = true;
    first_caller.join();
}

}  // namespace
}  // namespace mh::driver
