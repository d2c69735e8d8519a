// Generators. Nothing here says "using namespace Halide", as many Generator sources do not.
#include <Halide.h>

#include "api/helpers.hpp"

namespace {

using Halide::Buffer;
using Halide::create_callable_from_generator;
using mh::test::buffer_of;
using mh::test::elements_of;
using testing::ElementsAre;

const Halide::GeneratorContext kContext;

enum Rounding { Down, Nearest };

class Scale : public Halide::Generator<Scale> {
public:
    GeneratorParam<int> divisor{"divisor", 2, 1, 16};
    GeneratorParam<float> gain{"gain", 1, 0.1f, 4};
    GeneratorParam<bool> mirror{"mirror", false};
    GeneratorParam<Rounding> rounding{"rounding", Down, {{"down", Down}, {"nearest", Nearest}}};
    GeneratorParam<Type> result{"result", UInt(8)};
    GeneratorParam<std::string> label{"label", "none"};

    Input<Buffer<void, 1>> input{"input"};
    Output<Buffer<void, 1>> output{"output"};
    Input<int> offset{"offset", 0, -10, 10};

    void generate() {
        Func edged = Halide::BoundaryConditions::repeat_edge(input);
        const Expr value = (edged(mirror ? input.width() - 1 - x : x) + offset) * gain / divisor;
        const float nudges[] = {0, 0.5f};
        output(x) = cast(result, floor(value + nudges[rounding]));
    }

    void schedule() {
        input.set_estimates({{0, 100}});
        input.dim(0).set_estimate(0, 100);
        offset.set_estimate(1);
        output.set_estimates({{0, 100}}).set_estimate(x, 0, 100);
        output.dim(0).set_estimate(0, 100);
        if (!using_autoscheduler() && !get_target().has_gpu_feature())
            Func(output).vectorize(x, natural_vector_size(result));
    }

private:
    Var x;
};

class Blur : public Halide::Generator<Blur> {
public:
    GeneratorParam<LoopLevel> pairs_at{"pairs_at", LoopLevel::inlined()};
    Input<Func> source{"source", Int(32), 1};
    Input<int16_t> weight{"weight"};
    Output<Func> blurred{"blurred", Int(32), 1};

    void generate() {
        pairs(x) = source(x) + source(x + 1);
        blurred(x) = pairs(x) + weight * pairs(x + 1);
    }
    void schedule() { pairs.compute_at(pairs_at); }

    Var x{"x"};
    Func pairs{"pairs"};
};

class BlurTwice : public Halide::Generator<BlurTwice> {
public:
    Input<Buffer<int, 1>> input{"input"};
    Input<int16_t> weight{"weight"};
    Output<Buffer<int, 1>> output{"output"};

    void generate() {
        const auto first = create<Blur>();
        first->apply(input, 1);
        const auto second = apply<Blur>(first->blurred, weight);
        output = second->blurred;
        add_requirement(weight != 0, "a weight of", weight, "is useless");

        Var strip("strip");
        output.split(second->x, strip, second->x, 2);
        first->blurred.compute_at(output, strip);
        first->pairs_at.set({output, strip});
    }
};

class Arrays : public Halide::Generator<Arrays> {
public:
    GeneratorParam<bool> with_total{"with_total", false};
    Input<Buffer<void, 1>[]> rows { "rows" };
    Input<int[2]> gains{"gains", 1};
    Output<Func[]> scaled{"scaled", 1};

    void configure() {
        if (with_total) total_ = add_output<int>("total");
    }

    void generate() {
        Var x;
        scaled.resize(rows.size());
        for (size_t i = 0; i < rows.size(); ++i) scaled[i](x) = rows[i](x) * gains[0] + gains[1];
        Expr firsts = 0;
        for (const Func& row : scaled) firsts += row(0);
        if (total_) (*total_)() = firsts;
    }

private:
    Output<int>* total_ = nullptr;
};

/// Runs the test's own generate().
class Scripted : public Halide::Generator<Scripted> {
public:
    GeneratorParam<int> size{"size", 4};
    Input<Buffer<uint8_t>> input{"input", 1};
    Output<Buffer<uint8_t, 1>> output{"output"};

    void generate() { script(*this); }
    void add_late() { add_input<int>("late"); }

    std::function<void(Scripted&)> script;
};

Halide::Pipeline scripted(const std::function<void(Scripted&)>& script) {
    const auto generator = kContext.create<Scripted>();
    generator->script = script;
    return generator->get_pipeline();
}

struct Namesakes : Halide::Generator<Namesakes> {
    Input<int> first{"value"};
    Output<int> second{"value"};
    void generate() { second() = first; }
};

struct Barren : Halide::Generator<Barren> {
    void generate() {}
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Scale, scale)
HALIDE_REGISTER_GENERATOR_ALIAS(scale_bytes, scale, {{"input.type", "uint8"}, {"divisor", "4"}})
HALIDE_REGISTER_GENERATOR(Blur, blur, Stubs::Blur)
HALIDE_REGISTER_GENERATOR(BlurTwice, blur_twice)
HALIDE_REGISTER_GENERATOR(Arrays, arrays)
HALIDE_REGISTER_GENERATOR(Barren, twice)
namespace elsewhere {
HALIDE_REGISTER_GENERATOR(Barren, twice)
}

namespace {

void compile(const std::string& name, const Halide::GeneratorParamsMap& values = {}) {
    create_callable_from_generator(kContext, name, values);
}

TEST(Generator, TakesInputsThenOutputsAndItsDefaults) {
    Buffer<uint8_t> output(4);
    create_callable_from_generator(Halide::Target(), "scale", {{"input.type", "int32"}})(buffer_of<int>({1, 4, 9}), 2,
                                                                                         output);
    EXPECT_THAT(elements_of(output), ElementsAre(1, 3, 5, 5));
}

TEST(Generator, ReadsEachKindOfParamFromText) {
    Buffer<int16_t> output(3);
    const Halide::GeneratorParamsMap values = {{"input.type", "float32"}, {"divisor", "4"},        {"gain", "2.5"},
                                               {"mirror", "true"},        {"rounding", "nearest"}, {"result", "int16"},
                                               {"label", "a b"}};
    create_callable_from_generator(kContext, "scale", values)(buffer_of<float>({1, 4, -9}), 0, output);
    EXPECT_THAT(elements_of(output), ElementsAre(-6, 3, 1));
}

TEST(Generator, AnAliasChangesTheDefaults) {
    Buffer<uint8_t> output(1);
    create_callable_from_generator(kContext, "scale_bytes", {{"gain", "0.1"}})(buffer_of<uint8_t>({200}), 1, output);
    EXPECT_EQ(output(0), 5);
}

TEST(Generator, AParamIsItsPlainValueInOperations) {
    using namespace Halide;
    const GeneratorParam<int> six("six", 6), four("four", 4);
    const GeneratorParam<bool> yes("yes", true);
    const GeneratorParam<Type> type("type", UInt(8));
    EXPECT_THAT(
        (std::vector<int>{six + four, 1 - six, six / 4, -four, six % four, min(six, 5), max(six, four), 1 << four}),
        ElementsAre(10, -5, 1, -4, 2, 5, 6, 16));
    EXPECT_TRUE(yes && six > four && !(!yes || six == 4) && type == UInt(8));

    const Expr byte = cast(type, 250);
    EXPECT_EQ(mh::test::value_of<uint8_t>(byte + six), 0);
    EXPECT_EQ(mh::test::value_of<uint8_t>(min(four, byte)), 4);
    EXPECT_EQ(mh::test::value_of<int>(select(yes && byte > six, clamp(9, four, six), four)), 6);
    EXPECT_EQ(mh::test::value_of<int>(sum(RDom(0, four).x * six)), 36);
}

TEST(Generator, NestsAndIsPlacedAfterwards) {
    Buffer<int> output(3);
    create_callable_from_generator(kContext, "blur_twice")(buffer_of<int>({0, 0, 1, 0, 0, 0, 0}), int16_t{2}, output);
    EXPECT_THAT(elements_of(output), ElementsAre(9, 5, 1));
    EXPECT_THAT(kContext.create<BlurTwice>()->get_pipeline().explain(), testing::ContainsRegex("pairs[^\n]*strip"));
}

TEST(Generator, AFuncInputIsABufferArgumentAtTheTop) {
    Buffer<int> output(2);
    create_callable_from_generator(kContext, "blur", {{"pairs_at", "root"}})(buffer_of<int>({1, 2, 3, 4}), int16_t{10},
                                                                             output);
    EXPECT_THAT(elements_of(output), ElementsAre(53, 75));
}

TEST(Generator, IsAppliedToBuffersAndRealized) {
    const auto scale = kContext.create<Scale>();
    scale->divisor.set(1);
    scale->apply(buffer_of<uint8_t>({5, 6}), 3);
    EXPECT_THAT(elements_of<uint8_t>(scale->realize({2})), ElementsAre(8, 9));
}

TEST(Generator, HasArraysAndConfiguredMembers) {
    Buffer<int> first(1), second(1), total = Buffer<int>::make_scalar();
    const auto callable = create_callable_from_generator(
        kContext, "arrays", {{"rows.size", "2"}, {"rows.type", "int32"}, {"with_total", "true"}});
    callable(buffer_of<int>({1}), buffer_of<int>({2}), 10, 3, first, second, total);
    EXPECT_THAT((std::vector{first(0), second(0), total()}), ElementsAre(13, 23, 36));

    const auto applied = kContext.apply<Arrays>(std::vector{buffer_of<int>({7})}, std::vector{2, 1});
    EXPECT_THAT(elements_of<int>(applied->realize({1})), ElementsAre(15));
}

TEST(Generator, AnOutputHasAShapeBeforeItsDefinition) {
    Halide::ImageParam input;
    const Halide::Pipeline pipeline = scripted([&](Scripted& g) {
        Halide::Var x;
        g.output.dim(0).set_min(0);
        g.output(x) = cast(g.output.type(), g.input(x) + g.output.width() + g.output.dimensions());
        g.input.in().compute_at(g.output, x);
        input = g.input;
    });
    input.set(buffer_of<uint8_t>({10, 20}));
    EXPECT_THAT(elements_of<uint8_t>(pipeline.realize({2})), ElementsAre(13, 23));
    Buffer<uint8_t> shifted(1);
    shifted.set_min(1);
    EXPECT_ERROR("min", pipeline.realize(shifted));
}

TEST(Generator, CallsCheckRangesAndRequirements) {
    const Buffer<uint8_t> bytes(8);
    EXPECT_ERROR("offset", create_callable_from_generator(kContext, "scale_bytes")(bytes, 11, Buffer<uint8_t>(1)));
    EXPECT_ERROR("is useless",
                 create_callable_from_generator(kContext, "blur_twice")(Buffer<int>(8), int16_t{0}, Buffer<int>(1)));
}

TEST(Generator, RefusesBadNames) {
    EXPECT_ERROR("no Generator is registered as 'scael'", compile("scael"));
    EXPECT_ERROR("several Generators are registered as 'twice'", compile("twice"));
    EXPECT_ERROR("nothing named 'div' to set. Its members are divisor, gain", compile("scale", {{"div", "1"}}));
    EXPECT_ERROR("'divisor' has no '.type'", compile("scale", {{"divisor.type", "int8"}}));
    EXPECT_ERROR("cannot be set as 'offset'", compile("scale", {{"offset", "1"}}));
    EXPECT_ERROR("the output 'value' has the name of an earlier member", kContext.create<Namesakes>());
    EXPECT_ERROR("'a.b' needs another name", Halide::GeneratorParam<int>("a.b", 1));
}

TEST(Generator, RefusesBadValues) {
    EXPECT_ERROR("'divisor' must be an integer, but it was given '2x'", compile("scale", {{"divisor", "2x"}}));
    EXPECT_ERROR("must be from 1 to 16, but it was given 17", compile("scale", {{"divisor", "17"}}));
    EXPECT_ERROR("must be from 1 to 16", compile("scale", {{"divisor", "4294967298"}}));
    EXPECT_ERROR("must be from 1 to 16", kContext.create<Scale>()->divisor.set(0));
    EXPECT_ERROR("not negative", Halide::GeneratorParam<uint8_t>("count", 1).set_from_string("-1"));
    EXPECT_ERROR("must be a number", compile("scale", {{"gain", ""}}));
    EXPECT_ERROR("must be true or false", compile("scale", {{"mirror", "1"}}));
    EXPECT_ERROR("must be one of down, nearest", compile("scale", {{"rounding", "up"}}));
    EXPECT_ERROR("must be a type such as", compile("scale", {{"result", "byte"}}));
    EXPECT_ERROR("must be root or inlined", compile("blur", {{"pairs_at", "x"}}));
    EXPECT_ERROR("'input' needs a type such as", compile("scale", {{"input.type", ""}}));
    EXPECT_ERROR("needs a number of dimensions", compile("scale", {{"input.dim", "-1"}}));
    EXPECT_ERROR("needs a number of elements", compile("arrays", {{"rows.size", "many"}}));
}

TEST(Generator, RefusesInputsThatAreOpenOrContradicted) {
    EXPECT_ERROR("'input' has no type. Declare one, or set 'input.type'", compile("scale"));
    EXPECT_ERROR("needs one type", compile("scale", {{"input.type", "int8,int8"}}));
    EXPECT_ERROR("declared as int32, but it was given uint8", compile("blur_twice", {{"input.type", "uint8"}}));
    EXPECT_ERROR("declared with 1 dimensions, but it was given 2", compile("blur_twice", {{"input.dim", "2"}}));
    EXPECT_ERROR("'rows' is an array without a size", compile("arrays"));
    EXPECT_ERROR("array of 2, so it cannot have 3", compile("arrays", {{"gains.size", "3"}}));
    EXPECT_ERROR("there is no element 2", kContext.create<Arrays>()->gains[2]);
    std::vector<Halide::PipelineArgument> arguments;
    EXPECT_ERROR("'image' has no rank", Halide::GeneratorInput<Buffer<int>>("image").open_port(arguments));
}

TEST(Generator, RefusesToApplyTheWrongThings) {
    const Buffer<int> row(4);
    EXPECT_ERROR("each of the Generator's 2 inputs, but it was given 1", kContext.apply<Blur>(row));
    EXPECT_ERROR("needs a Func with a definition", kContext.apply<Blur>(Halide::Func(), 1));
    EXPECT_ERROR("'weight' is a scalar", kContext.apply<Blur>(row, row));
    EXPECT_ERROR("declared as int16, but it was given float32", kContext.apply<Blur>(row, Halide::Expr(1.0f)));
    EXPECT_ERROR("needs a Buffer or an ImageParam", kContext.apply<BlurTwice>(Halide::Func(row), 1));
    EXPECT_ERROR("needs a std::vector", kContext.apply<Arrays>(row, 1));
    EXPECT_ERROR("has already run generate()", kContext.apply<Blur>(row, 1)->apply(row, 1));
}

TEST(Generator, RefusesMistakesInGenerate) {
    const Halide::Func bytes(Buffer<uint8_t>(1)), floats(Buffer<float>(1));
    EXPECT_ERROR("has no outputs", kContext.create<Barren>()->get_pipeline());
    EXPECT_ERROR("the output 'output' has no definition", scripted([](Scripted&) {}));
    EXPECT_ERROR("declared as uint8, but it was given float32", scripted([&](Scripted& g) { g.output = floats; }));
    EXPECT_ERROR("uint8", scripted([&](Scripted& g) { g.output(Halide::Var()) = 1; }));
    EXPECT_ERROR("has a definition already", scripted([&](Scripted& g) { (g.output = bytes) = bytes; }));
    EXPECT_ERROR("Define that first", scripted([](Scripted& g) { g.output = Halide::Func(); }));
    EXPECT_ERROR("cannot change once generate() has begun", scripted([](Scripted& g) { g.size.set(1); }));
    EXPECT_ERROR("only in configure()", scripted([](Scripted& g) { g.add_late(); }));
}

}  // namespace
