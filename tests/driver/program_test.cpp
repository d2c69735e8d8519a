#include "driver/program.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "driver/test_buffer.hpp"
#include "minihalide/minihalide.hpp"
#include "runtime/pages.hpp"
#include "runtime/scratch.hpp"
#include "support/targets.hpp"

namespace mh::driver {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Ints = std::vector<int32_t>;

/// A Program whose arguments are one input, then a buffer for each output, named after it.
Program program_of(const ImageParam& input, const std::vector<Func>& outputs) {
    graph::Pipeline pipeline{{}, {input.parameter()}};
    for (const Func& output : outputs) {
        pipeline.arguments.push_back(std::make_shared<graph::Parameter>(
            graph::Parameter{output.name(), output.type(), true, output.dimensions()}));
        pipeline.outputs.push_back({output.function(), {pipeline.arguments.back()}});
    }
    return Program(pipeline);
}

Ints counting(int count) {
    Ints values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

TestBuffer row(int32_t* data, int64_t min, int64_t extent) { return {data, {{min, extent, 1}}}; }

class Calls : public testing::TestWithParam<std::string> {
protected:
    void run(const Program& program, const std::vector<TestBuffer>& buffers) const {
        std::vector<int64_t> slots(graph::kFirstArgumentSlot);
        for (const TestBuffer& buffer : buffers) slots.insert(slots.end(), buffer.slots.begin(), buffer.slots.end());
        ASSERT_EQ(static_cast<int>(slots.size()), program.slot_count());
        program.run(runtime::parse_target(GetParam()), slots.data(), {"caller.cpp", 7});
    }

    void expect_error(const Program& program, const std::vector<TestBuffer>& buffers, const std::string& text) const {
        EXPECT_THAT([&] { run(program, buffers); },
                    ThrowsMessage<Error>(AllOf(HasSubstr("caller.cpp:7: "), HasSubstr(text))));
    }

    /// Whether a call leaves a block of at least `bytes` in the scratch cache of a new thread.
    bool allocates(int64_t bytes, const Program& program, const std::vector<TestBuffer>& buffers) const {
        int64_t retained = 0;
        std::thread([&] {
            run(program, buffers);
            retained = runtime::retained_scratch();
        }).join();
        return retained >= bytes;
    }

    ImageParam line{Int(32), 1, "line"}, plane{Int(32), 2, "plane"};
    Var x, y;
    Func f, g;
};

class CompiledCalls : public Calls {
protected:
    void SetUp() override {
        if (runtime::parse_target(GetParam()).backend == runtime::Backend::Oracle)
            GTEST_SKIP() << "it infers no regions";
    }
};

std::vector<std::string> targets_with_oracle() {
    std::vector<std::string> names = test::targets();
    if (std::count(names.begin(), names.end(), "oracle") == 0) names.emplace_back("oracle");
    return names;
}

std::string name_of_test(const testing::TestParamInfo<std::string>& info) {
    std::string name = info.param;
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
}

INSTANTIATE_TEST_SUITE_P(On, Calls, testing::ValuesIn(targets_with_oracle()), name_of_test);
INSTANTIATE_TEST_SUITE_P(On, CompiledCalls, testing::ValuesIn(test::targets()), name_of_test);

TEST_P(Calls, ANewLayoutCompilesAndANewSizeDoesNot) {
    f(x, y) = plane(x, y) + 1;
    const Program program = program_of(plane, {f});
    Ints in = counting(64), out(64);
    for (int64_t w = 1; w <= 5; ++w) {
        for (int64_t h = 1; h <= 5; ++h) {
            const std::vector<Dimension> shape{{w, w, 1}, {-h, h, w}};
            run(program, {{in.data(), shape}, {out.data(), shape}});
            EXPECT_EQ(out[w * h - 1], w * h);
        }
    }
    EXPECT_EQ(program.compile_count(), 1);
    run(program, {{in.data(), {{0, 2, 8}, {0, 2, 1}}}, {out.data(), {{0, 2, 1}, {0, 2, 2}}}});
    EXPECT_THAT(Ints(out.begin(), out.begin() + 4), ElementsAre(1, 9, 2, 10));
    EXPECT_EQ(program.compile_count(), 2);
}

TEST_P(Calls, AnEmptyOutputIsSkipped) {
    f(x) = line(x + 100);
    g(x) = line(x) * 2;
    const Program program = program_of(line, {f, g});
    run(program, {row(nullptr, 0, 0), row(nullptr, 0, 0), row(nullptr, 5, 0)});
    EXPECT_EQ(program.compile_count(), 0);
    Ints in = counting(3), out(3);
    run(program, {row(in.data(), 0, 3), row(nullptr, 0, 0), row(out.data(), 0, 3)});
    EXPECT_THAT(out, ElementsAre(0, 2, 4));
    run(program, {row(in.data(), 0, 3), row(nullptr, 0, 0), row(out.data(), 0, 3)});
    EXPECT_EQ(program.compile_count(), 1);
}

TEST_P(Calls, BadBuffersAreNamedAndNothingIsWritten) {
    f(x) = line(x);
    g(x) = line(x) + 1;
    const Program program = program_of(line, {f, g});
    Ints in = counting(4), out(8, -1);
    const TestBuffer input = row(in.data(), 0, 4), left = row(out.data(), 0, 4), right = row(&out[4], 0, 4);
    expect_error(program, {row(nullptr, 0, 4), left, right}, "'line' has a null address");
    expect_error(program, {input, left, row(nullptr, 0, 4)}, g.name() + "' has a null address");
    expect_error(program, {input, left, row(&out[3], 0, 4)}, "overlap in memory");
    expect_error(program, {input, left, {&out[4], {{0, 4, 0}}}}, "several elements in the same memory");
    expect_error(program, {input, left, row(&out[4], graph::kMaxCoordinate, 4)}, "has min 1073741823 and extent 4");
    EXPECT_THAT(out, Each(-1));
}

TEST_P(Calls, OutputsMayBeInterleaved) {
    f(x) = line(x);
    g(x) = -line(x);
    Ints in{1, 2, 3}, out(6);
    run(program_of(line, {f, g}), {row(in.data(), 0, 3), {&out[0], {{0, 3, 2}}}, {&out[1], {{0, 3, 2}}}});
    EXPECT_THAT(out, ElementsAre(1, -1, 2, -2, 3, -3));
}

TEST_P(Calls, AnyOverlapGivesWhatASeparateOutputWouldHold) {
    f(x) = line(clamp(x - 1, 0, 19)) * 100 + line(x);
    g(x) = line(x) + 1;
    for (Func func : {f, g}) {
        func.vectorize(x, 8);
        const Program program = program_of(line, {func});
        for (const int stride : {1, -1, 2}) {
            for (int start = 20; start <= 60; ++start) {
                Ints in = counting(100), expected = in, memory = in;
                run(program, {row(&in[40], 0, 20), {&expected[start], {{0, 20, stride}}}});
                run(program, {row(&memory[40], 0, 20), {&memory[start], {{0, 20, stride}}}});
                ASSERT_EQ(memory, expected) << "start " << start << ", stride " << stride;
            }
        }
    }
}

TEST_P(Calls, AnInputWithANegativeStrideCanBeOverwritten) {
    f(x) = line(x);
    Ints memory = counting(5);
    run(program_of(line, {f}), {{&memory[4], {{0, 5, -1}}}, row(memory.data(), 0, 5)});
    EXPECT_THAT(memory, ElementsAre(4, 3, 2, 1, 0));
}

TEST_P(Calls, AnUpdateMayTouchMoreThanTheOutputHolds) {
    const RDom r(1, 7);
    f(x) = line(x);
    f(r) = f(r - 1) + f(r);
    Ints in = counting(8), out(5, -1);
    run(program_of(line, {f}), {row(in.data(), 0, 8), row(&out[1], 4, 3)});
    EXPECT_THAT(out, ElementsAre(-1, 10, 15, 21, -1));
}

TEST_P(Calls, SuchAnOutputKeepsWhatIsNotDefined) {
    f(x) = undef<int>();
    f(RDom(1, 100)) += 1;
    Ints out(3, 7);
    run(program_of(line, {f}), {row(nullptr, 0, 0), row(out.data(), 0, 3)});
    EXPECT_THAT(out, ElementsAre(7, 8, 8));
}

TEST_P(Calls, AnOutputIsUpdatedOnceEvenIfAnIntermediateIsHuge) {
    Func huge;
    f(x) = undef<int>();
    f(x) += 1;
    huge(x) = undef<int>();
    huge(0) = f(0);
    huge(1 << 29) = 5;
    g(x) = huge(x * (1 << 29));
    Ints updated(2), out(2);
    run(program_of(line, {f, g}), {row(nullptr, 0, 0), row(updated.data(), 0, 2), row(out.data(), 0, 2)});
    EXPECT_THAT(updated, ElementsAre(1, 1));
    EXPECT_THAT(out, ElementsAre(1, 5));
}

TEST_P(Calls, AFollowerIsComputedEvenIfItsLeaderIsEmpty) {
    Func shared;
    shared(x) = line(x) * 2;
    f(x) = shared(x) + 1;
    g(x) = shared(x) + 2;
    g.compute_with(f, x);
    shared.compute_at(f, x);
    Ints in = counting(3), out(3);
    run(program_of(line, {f, g}), {row(in.data(), 0, 3), row(nullptr, 0, 0), row(out.data(), 0, 3)});
    EXPECT_THAT(out, ElementsAre(2, 4, 6));
}

TEST_P(Calls, AnOutputMayBeReadBeyondItsBufferByAnother) {
    f(x) = line(x) * 2;
    g(x) = f(x + 3);
    Ints in = counting(6), first(2), second(3);
    run(program_of(line, {f, g}), {row(in.data(), 0, 6), row(first.data(), 0, 2), row(second.data(), 0, 3)});
    EXPECT_THAT(first, ElementsAre(0, 2));
    EXPECT_THAT(second, ElementsAre(6, 8, 10));
}

TEST_P(Calls, RowsMayLieGigabytesApart) {
    constexpr int64_t kStride = int64_t{3} << 27, kBytes = 4 * (2 * kStride + 1024);
    auto* memory = static_cast<int32_t*>(runtime::map_pages(kBytes));
    ASSERT_NE(memory, nullptr);
    for (int i = 0; i < 3; ++i) memory[i * kStride] = i + 1;
    f(x) = plane(0, clamp(plane(0, x) % 3, 0, 2));
    f.vectorize(x, 8);
    Ints out(3);
    run(program_of(plane, {f}), {{memory, {{0, 1, 1}, {0, 3, kStride}}}, row(out.data(), 0, 3)});
    EXPECT_THAT(out, ElementsAre(2, 3, 1));
    runtime::unmap_pages(memory, kBytes);
}

TEST_P(CompiledCalls, ASmallInputIsNamedWithWhatIsReadOfIt) {
    f(x, y) = plane(x, y - 1) + plane(x, y + 2);
    Ints in(12), out(12, -1);
    const std::vector<Dimension> shape{{0, 4, 1}, {0, 3, 4}};
    expect_error(program_of(plane, {f}), {{in.data(), shape}, {out.data(), shape}},
                 "'plane' is read from -1 to 4 in dimension 1, but holds only 0 to 2");
    EXPECT_THAT(out, Each(-1));
}

TEST_P(CompiledCalls, AnInputIsCopiedOnlyIfItMustBe) {
    constexpr int64_t kSide = 64, kHalf = kSide / 2, kBytes = 4 * kSide * kHalf;
    Ints memory(kSide * kSide);
    const TestBuffer whole(memory.data(), {{0, kSide, 1}, {0, kSide, kSide}});
    const auto half_from = [&](int column) { return TestBuffer(&memory[column], {{0, kHalf, 1}, {0, kSide, kSide}}); };
    f(x, y) = plane(x, y) + 1;
    const Program program = program_of(plane, {f});
    EXPECT_FALSE(allocates(kBytes, program, {whole, whole}));
    EXPECT_FALSE(allocates(kBytes, program, {whole, half_from(kHalf)}));
    EXPECT_TRUE(allocates(kBytes, program, {whole, half_from(kHalf - 1)}));
}

TEST_P(CompiledCalls, AnImpossibleIntermediateIsAnError) {
    g(x, y) = x + y;
    g.compute_root();
    f(x) = g(clamp(line(x), 0, 1 << 28), clamp(line(x), 0, 1 << 28));
    Ints in(1), out(1, -1);
    expect_error(program_of(line, {f}), {row(in.data(), 0, 1), row(out.data(), 0, 1)}, "out of memory");
    EXPECT_THAT(out, Each(-1));
}

}  // namespace
}  // namespace mh::driver
