// What generated code needs of a platform: its calling convention, its stacks, its code pages and its threads.
#include <gtest/gtest.h>

#include <thread>

#include "minihalide/extern_call.hpp"
#include "minihalide/language.hpp"
#include "minihalide/threads.hpp"
#include "runtime/cpu.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

constexpr int kWidth = 256, kHeight = 8;

/// Whether `func` gives `expected` on every target, when `call` is given the realizing to do.
template <typename Expected, typename Call>
void expect_values(const Func& func, const Expected& expected, const Call& call) {
    for (const std::string& name : targets()) {
        Buffer<int> result(kWidth, kHeight);
        call([&] { func.realize(result, Target(name)); });
        int wrong = 0;
        for (int i = 0; i < kWidth * kHeight; ++i)
            wrong += result(i % kWidth, i / kWidth) != expected(i % kWidth, i / kWidth);
        EXPECT_EQ(wrong, 0) << name;
    }
}

void at_once(const std::function<void()>& work) { work(); }
void on_a_new_thread(const std::function<void()>& work) { std::thread(work).join(); }

// Registers that the platform has a function preserve, of both kinds. Whether any are is for its compiler to know.
#if defined(__aarch64__)
#define MH_SCALARS(X) X(x19) X(x20) X(x21) X(x22) X(x23) X(x24) X(x25) X(x26) X(x27) X(x28)
#define MH_VECTORS(X) X(d8) X(d9) X(d10) X(d11) X(d12) X(d13) X(d14) X(d15)
#define MH_VECTOR_CONSTRAINT "+w"
#elif defined(_WIN64)
#define MH_SCALARS(X) X(rbx) X(rsi) X(rdi) X(r12) X(r13) X(r14) X(r15)
#define MH_VECTORS(X) X(xmm6) X(xmm7) X(xmm8) X(xmm9) X(xmm10) X(xmm11) X(xmm12) X(xmm13) X(xmm14) X(xmm15)
#define MH_VECTOR_CONSTRAINT "+x"
#elif defined(__x86_64__)
#define MH_SCALARS(X) X(rbx) X(r12) X(r13) X(r14) X(r15)
#define MH_VECTORS(X)
#else
#define MH_SCALARS(X)
#define MH_VECTORS(X)
#endif

void with_registers_watched(const std::function<void()>& work) {
    // The first call compiles, and the second passes through few functions that could repair a register.
    work();
    int changed = 0;
#define MH_SET_SCALAR(name)                             \
    register int64_t name __asm__(#name) = 0x123456789; \
    __asm__ volatile("" : "+r"(name));
#define MH_SET_VECTOR(name)                     \
    register double name __asm__(#name) = 1.25; \
    __asm__ volatile("" : MH_VECTOR_CONSTRAINT(name));
#define MH_CHECK_SCALAR(name)          \
    __asm__ volatile("" : "+r"(name)); \
    changed += (name) != 0x123456789;
#define MH_CHECK_VECTOR(name)                          \
    __asm__ volatile("" : MH_VECTOR_CONSTRAINT(name)); \
    changed += (name) != 1.25;
    MH_SCALARS(MH_SET_SCALAR)
    MH_VECTORS(MH_SET_VECTOR)
    work();
    MH_SCALARS(MH_CHECK_SCALAR)
    MH_VECTORS(MH_CHECK_VECTOR)
    EXPECT_EQ(changed, 0);
}

class Platform : public testing::Test {
protected:
    void TearDown() override { set_num_threads(0); }

    const Var x{"x"}, y{"y"};
};

#if defined(__x86_64__) || defined(__aarch64__)
TEST_F(Platform, GeneratesCodeByDefault) { EXPECT_NE(runtime::best_target().backend, runtime::Backend::Interpreter); }
#endif

TEST_F(Platform, PreservesRegisters) {
    // Each term is used twice, far apart, so more are live than there are registers.
    const auto formula = [](auto x, auto y) {
        std::vector<decltype(x + y)> terms;
        for (int i = 1; i <= 40; ++i) terms.push_back((x ^ i) * (y ^ (3 * i)));
        auto sum = x + y;
        for (const auto& term : terms) sum = sum + term;
        for (const auto& term : terms) sum = (sum ^ term) + 1;
        return sum;
    };
    expect_values(lambda(x, y, formula(Expr(x), Expr(y))).vectorize(x, 16), formula, with_registers_watched);
}

int64_t weigh(int8_t a, double b, int64_t c, float d, uint16_t e, int f) {
    return a + static_cast<int64_t>(2 * b + 3 * d) + 5 * c + int64_t{7} * e + int64_t{11} * f;
}

TEST_F(Platform, CallsTheRuntimeAndTheUserFromThreadsThatEnd) {
    set_num_threads(3);
    Func row, out;
    row(x, y) = cast<int>(call_extern(
        "weigh", weigh, {cast<int8_t>(-y), cast<double>(x), cast<int64_t>(y), 2.F, cast<uint16_t>(x), x - y}));
    out(x, y) = row(x, y) + row(x + 1, y);
    row.compute_at(out, y);
    out.parallel(y).vectorize(x, 8);
    const auto one = [](int x, int y) { return weigh(static_cast<int8_t>(-y), x, y, 2, x, x - y); };
    for (int i = 0; i < 8; ++i) {
        expect_values(
            out, [&](int x, int y) { return one(x, y) + one(x + 1, y); }, on_a_new_thread);
    }
}

TEST_F(Platform, GrowsANewStackByManyPages) {
    // Three stages of 16,000 bytes, all on the stack.
    constexpr int kReach = 4000 - kWidth;
    Func first, second, third, out;
    first(x, y) = x + y;
    second(x, y) = first(x, y) * 3;
    third(x, y) = second(x, y) - first(x, y);
    out(x, y) = third(x, y) + third(x + kReach, y);
    out.bound(x, 0, kWidth);
    for (Func stage : {first, second, third}) stage.compute_at(out, y).vectorize(x, 8);
    expect_values(
        out, [](int x, int y) { return 4 * (x + y) + 2 * kReach; },
        [](const std::function<void()>& work) { work(), on_a_new_thread(work); });
}

TEST_F(Platform, RunsNewCodeWhereOldCodeWas) {
    set_num_threads(2);
    for (int i = 0; i < 20; ++i) {
        expect_values(
            lambda(x, y, x * (i + 100) + y).parallel(y), [i](int x, int y) { return x * (i + 100) + y; }, at_once);
    }
}

}  // namespace
}  // namespace mh::test
