// Schedules on an OpenCL device: their results against the oracle's, and what explain() says of them.

#include "../../examples/halide/yuv420.hpp"
#include "image/calls.hpp"
#include "minihalide/extern_call.hpp"
#include "minihalide/imgproc.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;
using testing::Not;

int count_of(const std::string& word, const std::string& text) {
    int count = 0;
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
    return count;
}

int launches(const std::string& explanation) { return count_of(": launch of k", explanation); }

std::string source_in(const std::string& explanation) { return explanation.substr(explanation.rfind("\nSource:\n")); }

class DeviceSchedule : public testing::Test {
protected:
    void SetUp() override {
        if (opencl_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
    }

    static std::string explain(const Pipeline& pipeline) { return pipeline.explain(Target("opencl-listing")); }

    /// Each element of each output has that shape.
    static void expect_oracle(const Pipeline& pipeline, const Shape& shape) {
        const auto run = [&](const char* target) {
            std::vector<GuardedArray> results;
            std::vector<Buffer<>> buffers;
            for (const Func& output : pipeline.outputs()) {
                for (const Type type : output.types()) buffers.push_back(results.emplace_back(type, shape).buffer());
            }
            pipeline.realize(Realization(buffers), Target(target));
            return results;
        };
        const std::vector<GuardedArray> expected = run("oracle"), actual = run("opencl");
        for (size_t i = 0; i < expected.size(); ++i)
            EXPECT_EQ(actual[i].compare_with(expected[i]).text, "") << "output " << i << " over " << show(shape);
    }

    static void expect_oracle(const DynamicKernel& kernel, const Call& call) {
        EXPECT_EQ(call.run(kernel, "opencl")[0].compare_with(call.run(kernel, "oracle")[0]).text, "") << call.text();
    }

    /// Random elements, which last as long as the test.
    Buffer<> noise(Type type, const Shape& shape) {
        return inputs_.emplace_back(GuardedArray::random(type, shape, inputs_.size())).buffer();
    }

    Func edged_noise(int width, int height) {
        return BoundaryConditions::repeat_edge(noise(UInt(8), dense({width, height})));
    }

    /// The two passes of a blur.
    std::pair<Func, Func> blur(const Func& in, int reach = 1) const {
        Func across("across"), down("down");
        across(x, y) = cast<int>(in(x - 1, y)) + in(x, y) * 2 + in(x + 1, y);
        down(x, y) = across(x, y - reach) + across(x, y) * 3 + across(x, y + reach);
        return {across, down};
    }

    const Var x{"x"}, y{"y"}, xi{"xi"}, yi{"yi"};

private:
    std::vector<GuardedArray> inputs_;
};

TEST_F(DeviceSchedule, AProducerAtABlockIsInLocalMemoryBeforeABarrier) {
    auto [across, down] = blur(edged_noise(70, 40));
    down.gpu_tile(x, y, xi, yi, 16, 8);
    across.compute_at(down, x).gpu_threads(x, y);
    const std::string text = explain(down);
    EXPECT_EQ(launches(text), 1);
    // The sums fit 16 bits.
    EXPECT_THAT(text, HasSubstr(concat("128 thread(s) to a block, ", 16 * 10 * 2, " bytes of local memory")));
    EXPECT_EQ(count_of("barrier(", source_in(text)), 1);
    for (const std::vector<int>& size : {std::vector{1, 1}, {1, 9}, {17, 1}, {16, 8}, {15, 7}, {70, 41}})
        expect_oracle(down, dense(size));
    expect_oracle(down, {{-5, 37, 1}, {3, 19, 40}});
}

TEST_F(DeviceSchedule, AProducerAtAThreadNeedsNoBarrier) {
    auto [across, down] = blur(edged_noise(70, 40));
    const Var row("row");
    down.split(y, y, row, 4).reorder(row, x, y).unroll(row).gpu_tile(x, y, xi, yi, 8, 4);
    across.compute_at(down, xi).unroll(y, 2);
    const std::string text = explain(down);
    EXPECT_THAT(text, HasSubstr("32 thread(s) to a block, 0 bytes of local memory"));
    EXPECT_EQ(count_of("barrier(", source_in(text)), 0);
    for (const std::vector<int>& size : {std::vector{1, 1}, {70, 41}}) expect_oracle(down, dense(size));
}

TEST_F(DeviceSchedule, AProducerTooLargeForLocalMemoryIsComputedWhole) {
    auto [across, down] = blur(edged_noise(70, 40), 600);
    down.gpu_tile(x, y, xi, yi, 32, 4);
    across.compute_at(down, x).gpu_threads(x, y);
    const std::string text = explain(down);
    EXPECT_THAT(text, HasSubstr(" is computed whole"));
    EXPECT_EQ(launches(text), 2);
    expect_oracle(down, dense({40, 9}));
}

TEST_F(DeviceSchedule, AnUpdateWithNoScheduleMayLieBetweenABlockAndItsProducer) {
    Func producer("producer"), scan("scan"), out("out");
    const RDom r(1, 3);
    producer(x, y) = x * y;
    scan(x, y) = producer(x, y);
    scan(r, y) += scan(r - 1, y);
    out(x, y) = scan(x % 4, y) + x;
    out.gpu_tile(x, y, xi, yi, 8, 4);
    producer.compute_at(out, x).gpu_threads(x, y);
    EXPECT_THAT(explain(out), HasSubstr(producer.name() + " is computed whole"));
    EXPECT_THAT(explain(out), HasSubstr("read outside the block"));
    expect_oracle(out, dense({19, 9}));
}

TEST_F(DeviceSchedule, AThreadHasManyRowsOnlyWhereTheyShareLoadsAndAllItsOutputsFit) {
    const Buffer<> in = noise(Int(32), dense({80, 80}));
    const auto rows_of = [&](int outputs, int reach) {
        std::vector<Func> functions(outputs);
        for (int i = 0; i < outputs; ++i) {
            Expr total = in(x, y) + i;
            for (int k = 1; k <= 4; ++k) total = (total ^ in(x + k, y + reach * k)) + k;
            functions[i](x, y) = total;
        }
        Pipeline pipeline(functions);
        pipeline.auto_schedule();
        const std::string text = pipeline.explain(Target("opencl"));
        EXPECT_EQ(launches(text), 1) << text;
        if (outputs == 2) expect_oracle(pipeline, dense({70, 67}));
        int rows = 8;
        while (rows > 1 && count_of(concat("y_i, ", rows), text) != outputs) rows /= 2;
        return rows;
    };
    EXPECT_EQ(rows_of(2, 0), 2);
    EXPECT_EQ(rows_of(1, 1), 8);
    EXPECT_LT(rows_of(8, 1), 8);
}

TEST_F(DeviceSchedule, TheInteriorAndTheBorderEachHaveTheirOwnLoop) {
    const Buffer<> plain = noise(Int(32), dense({60}));
    ImageParam in(Int(32), 1, "in");
    in.set(noise(Int(32), dense({40})));
    const Func edged = BoundaryConditions::mirror_interior(in);
    const RDom r(scalar(Int(32), 1), scalar(Int(32), 9));
    Func total("total"), out("out");
    total(x) = x;
    total(x) = total(x) / 2 + edged(r) + edged(x + r - 1) + edged(x + r + 1) + plain(x + r);
    out(x) = total(x) + total(x + 1);
    total.compute_root();
    expect_oracle(out, dense({45}));
}

TEST_F(DeviceSchedule, ABlockMayHaveMoreThreadsThanTheDevice) {
    auto [across, down] = blur(edged_noise(70, 40));
    down.gpu_tile(x, y, xi, yi, 128, 128);
    expect_oracle(down, dense({150, 131}));
}

TEST_F(DeviceSchedule, AGridMayHaveMoreThan65535Rows) {
    Func f("f");
    f(x, y) = x + y * 3;
    f.gpu_threads(x).gpu_blocks(y);
    expect_oracle(f, dense({2, 70000}));
    Func g("g");
    g(x, y) = x + y * 5;
    g.gpu_blocks(x, y);
    expect_oracle(g, dense({2, 140000}));
}

TEST_F(DeviceSchedule, StridesMayBeUnalignedOrNegative) {
    ImageParam in(UInt(8), 2, "in");
    Func f("f");
    f(x, y) = in(x, y) + in(x + 1, y + 1);
    for (const Layout& layout : {Layout{{}, 1, 1}, {{}, 1, 3, 2}, {{}, 1, 0, 3}, {{1, 0}, 2, 1}}) {
        in.set(noise(UInt(8), with_layout(dense({142, 71}), layout)));
        expect_oracle(f, with_layout(dense({141, 70}), layout));
    }
}

class Smoothing final : public KernelBody {
public:
    std::vector<Expr> parameters() const override { return {Expr()}; }
    std::vector<Image> trace(const std::vector<Image>& images) override {
        return {dilate(GaussianBlur(images[0], {5, 5}, 0), getStructuringElement(MORPH_RECT, {3, 3}))};
    }
};

TEST_F(DeviceSchedule, FusedStencilsTakeEverySizeAndRegion) {
    const DynamicKernel kernel(std::make_unique<Smoothing>());
    for (const auto& [width, height] : {std::pair(1, 1), {2, 5}, {7, 1}, {129, 33}, {263, 70}}) {
        const Picture out = blank_picture(UInt(8), width, height, 3, width % 4);
        expect_oracle(kernel, {{random_picture(UInt(8), width, height, 3)}, {out}});
        expect_oracle(kernel, {{{random_picture(UInt(8), width + 4, height + 3, 3).array, 1, 3, 3, 0}}, {out}});
    }
    const std::string text = Call{{random_picture(UInt(8), 263, 70, 3)}, {}}.explain(kernel, "opencl");
    EXPECT_EQ(launches(text), 1) << text;
}

class DeviceReduction : public DeviceSchedule, public testing::WithParamInterface<Type> {};

TEST_P(DeviceReduction, IsATreeWithTheAutomaticSchedule) {
    const Type type = GetParam();
    const Buffer<> in = noise(type, dense({701, 5, 2}));
    const RDom r(0, 701, 0, 5);
    Func total("total"), least("least");
    total(x) = cast(type, 7);
    total(x) += in(r.x, r.y, x);
    least(x) = type.max();
    least(x) = min(least(x), in(r.x, r.y, x) | cast(type, r.x));
    total.bound(x, 0, 2);
    least.bound(x, 0, 2);
    const Pipeline both({total, least});
    EXPECT_EQ(count_of("step /= 2", source_in(explain(both))), 2);
    expect_oracle(both, dense({2}));
}

// Only 32 bits have atomics, so the others must find another way.
TEST_P(DeviceReduction, ScattersAtomically) {
    const Type type = GetParam();
    const Buffer<> in = noise(type, dense({3001})), places = noise(UInt(8), dense({3001}));
    const RDom r(0, 3001);
    const RVar thread("thread");
    Func f("f");
    f(x) = cast(type, x);
    f(places(r) % 16) += in(r);
    f(places(r) / 16) = max(f(places(r) / 16), in(r) / 2);
    for (const int update : {0, 1}) f.update(update).atomic().gpu_tile(r, thread, 48);
    EXPECT_EQ(count_of("atomic_", source_in(explain(f))) > 0, type.bits() == 32);
    expect_oracle(f, dense({16}));
}

INSTANTIATE_TEST_SUITE_P(, DeviceReduction, testing::ValuesIn(integer_types()),
                         [](const testing::TestParamInfo<Type>& type) { return type.param.name(); });

TEST_F(DeviceSchedule, AHistogramUsesAtomics) {
    const Buffer<> in = noise(UInt(8), dense({301, 77}));
    const RDom r(0, 301, 0, 77);
    Func bins("bins");
    bins(x) = 0;
    bins(in(r.x, r.y)) += 1;
    const std::string text = explain(bins);
    EXPECT_THAT(text, HasSubstr("atomic_add"));
    EXPECT_THAT(text, Not(HasSubstr("on the host")));
    expect_oracle(bins, dense({256}));
}

/// Sums along each row, or through the whole image.
class RunningSum final : public KernelBody {
public:
    explicit RunningSum(bool rows_are_apart) : rows_are_apart_(rows_are_apart) {}
    std::vector<Expr> parameters() const override { return {Expr()}; }
    std::vector<Image> trace(const std::vector<Image>& images) override {
        const Image src = images[0] + images[0];
        Image dst = Image::zeros(src.size(), DEPTH_32S);
        const auto add_row = [&](Local<int>& total, const Expr& row) {
            MH_FOR (column, 0, src.cols()) {
                total = total / 2 + src(column, row);
                dst(column, row) = total;
            }
        };
        if (rows_are_apart_) {
            MH_PARALLEL_FOR (row, 0, src.rows()) {
                Local<int> total;
                add_row(total, row);
            }
        } else {
            Local<int> total;
            MH_FOR (row, 0, src.rows()) add_row(total, row);
        }
        return {dst + dst};
    }

private:
    bool rows_are_apart_;
};

TEST_F(DeviceSchedule, OnlyASerialProcedureRunsOnTheHost) {
    const Call call{{random_picture(UInt(8), 71, 45)}, {blank_picture(Int(32), 71, 45)}};
    for (const bool is_parallel : {false, true}) {
        const DynamicKernel kernel(std::make_unique<RunningSum>(is_parallel));
        const std::string text = call.explain(kernel, "opencl");
        EXPECT_EQ(count_of("on the host, since it is serial", text), is_parallel ? 0 : 1) << text;
        EXPECT_GE(launches(text), 1);
        expect_oracle(kernel, call);
    }
}

int squared(int value) { return value * value; }

TEST_F(DeviceSchedule, ACallbackRunsOnTheHostBetweenKernels) {
    Func before("before"), outside("outside"), after("after");
    before(x, y) = x - y;
    outside(x, y) = call_extern("squared", squared, {before(x + 1, y)});
    after(x, y) = outside(x, y) + outside(x, y + 1);
    for (Func each : {before, outside, after}) each.compute_root().gpu_tile(x, y, xi, yi, 8, 8);
    const std::string text = explain(after);
    EXPECT_THAT(text, HasSubstr(outside.name() + ": on the host, since it calls outside code"));
    EXPECT_EQ(launches(text), 2);
    expect_oracle(after, dense({21, 13}));
}

TEST_F(DeviceSchedule, ALongVectorLoopStaysALoop) {
    const Var lane("lane"), row("row");
    Func bounded = lambda(x, y, x * y), renamed = lambda(x, y, x * y);
    bounded.bound(x, 0, 200).vectorize(x).gpu_tile(y, row, 4);
    renamed.split(x, x, Var("inner"), 128).rename(Var("inner"), lane).vectorize(lane).gpu_tile(y, row, 4);
    for (const Func& f : {bounded, renamed}) EXPECT_LT(count_of("\n", source_in(explain(f))), 60);
    expect_oracle(bounded, dense({200, 6}));
}

TEST_F(DeviceSchedule, NamesNeverReachTheSource) {
    ImageParam in(Int(32), 1, "marker\"; }\n#error");
    Param<int> scale("marker */ kernel");
    const Var keyword("float"), thread("marker ?\?/\n\xC3\xA9\xFF\\");
    Func inner("__marker local"), outer("get_marker_id(0)");
    inner(keyword) = in(keyword)*scale;
    outer(keyword) = inner(keyword) + inner(keyword + 1);
    outer.gpu_tile(keyword, thread, 8);
    inner.compute_at(outer, keyword).gpu_threads(keyword);
    in.set(noise(Int(32), dense({21})));
    scale.set(3);
    EXPECT_THAT(source_in(explain(outer)), Not(HasSubstr("marker")));
    expect_oracle(outer, dense({20}));
}

TEST_F(DeviceSchedule, AKernelMayHaveHundredsOfScalars) {
    Expr total = x;
    for (int i = 0; i < 600; ++i) total = (total ^ scalar(Int(32), i * 77)) + x;
    expect_oracle(lambda(x, total), dense({50}));
}

TEST_F(DeviceSchedule, Yuv420IsOneLaunch) {
    const Halide::Buffer<uint8_t> rgb = examples::noise<uint8_t>({166, 70, 3});
    using examples::yuv420::Schedule;
    const examples::Instance expected = examples::yuv420::instance(rgb);
    expected.run();
    for (const Schedule schedule : {Schedule::Gpu, Schedule::None}) {
        examples::Instance instance = examples::yuv420::instance(rgb, schedule);
        if (schedule == Schedule::None) instance.pipeline.auto_schedule();
        const std::string text = instance.pipeline.explain(Target("opencl"));
        EXPECT_EQ(launches(text), 1) << text;
        instance.pipeline.realize(Realization(instance.outputs), Target("opencl"));
        for (size_t i = 0; i < expected.outputs.size(); ++i) {
            const Buffer<uint8_t> ours = instance.outputs[i], theirs = expected.outputs[i];
            EXPECT_TRUE(std::equal(ours.data(), ours.data() + ours.number_of_elements(), theirs.data())) << i;
        }
    }
}

}  // namespace
}  // namespace mh::test
