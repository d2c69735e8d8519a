#include <gmock/gmock.h>

#include <optional>
#include <thread>

#include "runtime/target.hpp"
#include "simd/helpers.hpp"

namespace mh::test {
namespace {

using namespace simd;

TEST(Function, ItsPointerTakesMoreArgumentsThanThereAreRegisters) {
    using Signature =
        double(int8_t, float, uint16_t, double, int, int64_t, const float*, bool, uint8_t, unsigned, float);
    const auto formula = [](auto a, auto b, auto c, auto d, auto e, auto f, auto g, auto h, auto i, auto j, auto k) {
        return a * 2 + b * c - d / e + (f >> 3) + g[1] + h + (i << 4) + j + 1 / k;
    };
    on_machines([&](const Target& target) {
        const Function<Signature> function(formula, target);
        Signature* plain = function.pointer();
        const float g[] = {0, 0.25F};
        EXPECT_EQ(plain(-7, 1.5F, 60000, 9, -4, -(int64_t{1} << 40), g, true, 200, 4000000000U, 8),
                  formula(-7, 1.5F, 60000, 9.0, -4, -(int64_t{1} << 40), g, true, 200, 4000000000U, 8.0F));
    });
}

TEST(Function, NumbersFollowCxx) {
    const auto formula = [](auto a, auto b) {
        using std::max, std::min;
        return (a < b) + 2 * (a <= 3) + 4 * (a > b) + 8 * (3 >= b) + 16 * (a != b && !(a == 0)) + 32 * (a || b) +
               64 * ((a & b) - (a | 5) + (b ^ a) + -a + min(a, b) * max(a, b) + (a * a + 7) / 3 + (b * b) % 5);
    };
    on_machines([&](const Target& target) {
        const Function<int(int, int)> function(formula, target);
        for (int i = 0; i < 121; ++i) ASSERT_EQ(function(i % 11 - 5, i / 11 - 5), formula(i % 11 - 5, i / 11 - 5));
        const Function<int64_t(int64_t, float)> wide([](auto a, auto b) { return select(b, a - 1, Index(b - 2.5)); },
                                                     target);
        EXPECT_EQ(wide(INT64_MAX, 0.5F), INT64_MAX - 1);
        EXPECT_EQ(wide(INT64_MAX, 0), -2);
    });
}

TEST(Function, AMultiplyAddRoundsOnceWhereTheCpuCan) {
    on_machines([](const Target& target) {
        const Function<float(float)> rest(
            [](auto a) { return v_get0(v_fma(v_setall_f32(a), v_setall_f32(a), v_setall_f32(-(a * a)))); }, target);
        EXPECT_EQ(rest(4097), runtime::parts_products(target.resolved()) ? 0 : 1);
    });
}

TEST(Function, PointersAreReusedAndLiveAsLongAsACopy) {
    using Adder = Function<short(short)>;
    const auto adder = [](int amount) { return Adder([&](const Number<short>& a) { return a + amount; }); };
    std::vector<Adder> all;
    std::vector<Adder::Plain> pointers;
    for (int i = 0; i < Adder::kMostPointers; ++i) {
        const Adder original = adder(i);
        pointers.push_back(original.pointer());
        all.push_back(original);
    }
    for (int i = 0; i < Adder::kMostPointers; ++i) ASSERT_EQ(pointers[i](1), i + 1);
    EXPECT_EQ(all[5].pointer(), pointers[5]);
    const Adder extra = adder(1000);
    EXPECT_THROW(extra.pointer(), Error);
    EXPECT_EQ(extra(1), 1001);
    all.pop_back();
    EXPECT_EQ(extra.pointer()(2), 1002);
}

TEST(Function, ThreadsTraceAtOnce) {
    std::vector<std::thread> threads(4);
    for (int t = 0; t < 4; ++t) {
        threads[t] = std::thread([t] {
            for (int i = 0; i < 20; ++i) {
                const Function<int(int)> function([&](auto a) { return v_reduce_max(v_setall_s32(a * t + i)); });
                EXPECT_EQ(function.pointer()(100), 100 * t + i);
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
}

using Body = std::function<void(Pointer<float>, Number<int>)>;

// The function itself is said to be at line 1.
void expect_error(int line, const char* words, const Body& body, const Target& target = {}) {
    try {
        const Function<void(float*, int)> function(body, target, {__FILE__, 1});
        ADD_FAILURE() << "no error for line " << line;
    } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("function_test.cpp:" + std::to_string(line) + ":"));
        EXPECT_THAT(error.what(), testing::HasSubstr(words));
    }
}

TEST(Errors, AValueOutsideItsLoopOrFunction) {
    std::optional<v_float32> kept;
    expect_error(__LINE__ + 2, "outside the loop or branch of line", [&](auto p, auto n) {
        loop(0, n, [&](const Index& x) { kept = v_load(p + x); });
        v_store(p, kept.value());
    });
    expect_error(__LINE__ + 2, "another simd::Function", [&](auto p, auto) {
        const v_float32 fresh = v_load(p);
        v_store(p, fresh + kept.value());
    });
    expect_error(__LINE__ + 2, "before anything is assigned", [&](auto p, auto) {
        const Number<int> unset;
        const Number<int> sum = 1 + unset;
        store(p, sum);
    });
    EXPECT_THROW(v_setzero_f32(), Error);
    EXPECT_THROW(VTraits<v_uint8>::vlanes(), Error);
}

TEST(Errors, AnAccessWhoseEndIsNotKnown) {
    using Place = std::function<Pointer<float>(Pointer<float>, Index, Index)>;
    const auto expect = [](const char* words, int vectors, const Place& at) {
        expect_error(__LINE__ + 2, words, [&](auto p, auto n) {
            const int step = vectors * VTraits<v_float32>::vlanes();
            v_for(0, n, step, [&](const Index& x) { v_store(at(p, x, n), v_setzero_f32()); });
        });
    };
    expect("grow with the counter", 1, [](auto p, auto x, auto n) { return p + n - x; });
    expect("grow with the counter", 1, [](auto p, auto x, auto n) { return p + x * n; });
    expect("grow with the counter", 1, [](auto p, auto x, auto n) { return p + min(x, n); });
    expect("Make the step larger", 1, [](auto p, auto x, auto) { return p + x / 2; });
    expect("to the pointer first", 2, [](auto p, auto x, auto) { return p + x + 1; });
    expect("to the pointer first", 2, [](auto p, auto x, auto n) { return p + x + n; });
    expect_error(__LINE__ + 2, "grow with the counter", [](auto p, auto n) {
        v_for(0, n, 16, [&](const Index&) {
            v_store(p, v_setzero_f32());
            p += 16;
        });
    });
}

TEST(Errors, MisusedLoopsShiftsAndTargets) {
    const auto nothing = [](const Index&) {};
    expect_error(__LINE__, "step must be from 1", [&](auto, auto n) { v_for(0, n, 0, nothing); });
    expect_error(__LINE__, "inside a loop", [](auto, auto n) { break_if(n > 0); });
    expect_error(__LINE__, "shift by 0 to 15", [](auto, auto) { v_setzero_u16() << 16; });
    expect_error(__LINE__ + 1, "inside another", [&](auto, auto n) {
        const auto inner = [&](const Index& x) { v_for(0, x, 16, nothing); };
        v_for(0, n, 16, inner);
    });
    expect_error(
        1, "has none", [](auto, auto) {}, Target("interpreter"));
}

template <typename A, typename B, typename = void>
constexpr bool kAdds = false;
template <typename A, typename B>
constexpr bool kAdds<A, B, std::void_t<decltype(v_add(std::declval<A>(), std::declval<B>()))>> = true;
static_assert(kAdds<v_int16, v_int16> && !kAdds<v_int16, v_uint16> && !kAdds<v_float32, Number<float>>);

}  // namespace
}  // namespace mh::test
