// Memory that runs out.
#include <atomic>
#include <cstdlib>
#include <new>

#include "api/helpers.hpp"
#include "limits/child.hpp"
#include "minihalide/threads.hpp"

namespace {

/// The allocation that finds this at 1 fails.
std::atomic<int64_t> countdown{0};

}  // namespace

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return countdown.fetch_sub(1) == 1 ? nullptr : std::malloc(bytes);
}
void* operator new(size_t bytes) {
    if (void* memory = operator new(bytes, std::nothrow)) return memory;
    throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace mh::test {
namespace {

/// Makes each allocation of making, running and freeing something fail in turn. It must work at the next attempt.
template <typename Make, typename Runs>
void fail_each_allocation(const Make& make, const Runs& runs) {
    int errors = 0;
    for (int64_t victim = 1, left = 0; left <= 0; victim += 1 + victim / 400) {
        std::optional<decltype(make())> made;
        countdown = victim;
        try {
            made.emplace(make());
            ASSERT_TRUE(runs(*made)) << victim;
            made.reset();
        } catch (const Error& error) {
            ASSERT_THAT(error.what(), HasSubstr("out of memory")) << victim;
            ++errors;
        } catch (const std::bad_alloc&) {
            ASSERT_LE(countdown, 0);
        }
        left = countdown.exchange(0);
        ASSERT_TRUE(runs(made ? *made : make())) << victim;
    }
    EXPECT_GT(errors, 100);
}

TEST(Allocation, AnyOneOfAFuncMayFail) {
    EXPECT_TRUE(child_passes([] { fail_each_allocation(sample_pipeline, sample_runs); }));
}

TEST(Allocation, AnyOneOfAKernelMayFail) {
    const auto runs = [](const auto& kernel) { return sample_kernel_runs(kernel); };
    EXPECT_TRUE(child_passes([&] { fail_each_allocation(sample_kernel, runs); }));
}

class AddressSpace : public testing::Test {
protected:
    void SetUp() override {
        if (kIsSanitized) GTEST_SKIP() << "a sanitizer cannot run under a limit on address space";
    }

    const Var x{"x"}, y{"y"};
};

TEST_F(AddressSpace, ABufferOrAnIntermediateThatDoesNotFitIsAnError) {
    EXPECT_TRUE(child_passes([&] {
        set_num_threads(3);
        allow_only(512 << 20);
        EXPECT_ERROR("out of memory for a Buffer", Buffer<float>(1 << 15, 1 << 15));
        Param<int> distance;
        Func wide("wide"), ends("ends");
        wide(x, y) = x + y;
        ends(x, y) = wide(x, y) + wide(x + distance, y + 1);
        wide.compute_at(ends, y);
        ends.parallel(y);
        distance.set(1 << 27);
        EXPECT_ERROR("out of memory for an intermediate", ends.realize({8, 64}));
        distance.set(0);
        EXPECT_TRUE(is_sample_result(ends.realize({8, 64})));
    }));
}

TEST_F(AddressSpace, CompilingEndsCleanlyWhereverItRunsOut) {
    Func last = lambda(x, x);
    for (int stage = 0; stage < 60; ++stage) last = lambda(x, last(x) + 1).compute_root().vectorize(x, 8);
    for (int kibibytes = 0; kibibytes < 4000; kibibytes += 64) {
        EXPECT_TRUE(child_passes([&] {
            const Buffer<int> result(20);
            allow_only(int64_t{kibibytes} << 10);
            const std::string error = error_of([&] { last.realize(result); });
            allow_only(1 << 30);
            if (result(19) != 79) {
                EXPECT_THAT(error, testing::AnyOf(HasSubstr("out of memory"), HasSubstr("system refused")));
            }
            last.realize(result);
            EXPECT_EQ(result(19), 79);
        })) << kibibytes;
    }
}

}  // namespace
}  // namespace mh::test
