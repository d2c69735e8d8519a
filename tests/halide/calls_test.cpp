// Running pipelines as Halide programs do: constraints, handlers, bounds queries and Callables.
#include <Halide.h>

#include "api/helpers.hpp"

namespace {

using namespace Halide;
using mh::test::elements_of;
using testing::ElementsAre;
using testing::HasSubstr;

struct Log : JITUserContext {
    Log() {
        handlers.custom_error = [](JITUserContext* self, const char* text) { static_cast<Log*>(self)->text += text; };
    }
    std::string text;
};

Buffer<int> ramp(int size) {
    return Buffer<int>(size).fill([](int x) { return x; });
}

struct Calls : testing::Test {
    Calls() { f(x) = in(x + 1) * gain; }

    Var x, y, c;
    ImageParam in{Int(32), 1, "in"};
    Param<int> gain{"gain", 2};
    Func f;
};

TEST_F(Calls, ErrorsHaveHalidesKinds) {
    EXPECT_THROW(Func().realize({1}), CompileError);
    EXPECT_THROW(f.realize({1, 1}), CompileError);
    EXPECT_THROW(f.realize({1}), RuntimeError);
    in.set(ramp(4));
    EXPECT_THROW(f.realize({4}), RuntimeError);
    EXPECT_THROW(f.realize({4}, Target("oracle")), RuntimeError);
    EXPECT_THROW(f.realize(Buffer<float>(2)), RuntimeError);
    EXPECT_ERROR("1 > 2 is false. Not 3", _halide_user_assert(1 > 2) << "Not " << 3 << std::endl);
    EXPECT_THROW(halide_error(nullptr, "stop"), RuntimeError);
}

TEST_F(Calls, HandlersTakeRuntimeErrorsAndTheContextComesFirst) {
    static int count;
    count = 0;
    f.jit_handlers().custom_error = [](JITUserContext*, const char*) { ++count; };
    f.realize({3});
    EXPECT_EQ(count, 1);
    Log log;
    f.realize(&log, {3});
    halide_error(&log, " Twice.");
    EXPECT_EQ(count, 1);
    EXPECT_EQ(log.text.substr(log.text.find("the ")),
              "the ImageParam 'in' has no Buffer. Give it one with set(). Twice.");
    EXPECT_THROW(f.realize({1, 1}), CompileError);
}

TEST_F(Calls, RangesAreCheckedOnEveryCall) {
    in.set(ramp(4));
    EXPECT_THAT(elements_of<int>(f.realize({2})), ElementsAre(2, 4));
    Param<int> most(5);
    gain.set_range(3, most);
    EXPECT_ERROR_HERE("'gain' must be at least 3 but is 2", f.realize({2}));
    gain.set(6);
    EXPECT_ERROR("at most 5", f.realize({2}));
    most.set(6);
    EXPECT_THAT(elements_of<int>(f.realize({2})), ElementsAre(6, 12));
    EXPECT_ERROR_HERE("only on Params", gain.set_min_value(x));
    EXPECT_ERROR("at most 1", evaluate<float>(Param<float>("p", 2.f, 0.f, 1.f)));
}

TEST_F(Calls, ParamsHoldPointersAndRegainTheirTypes) {
    int target = 0;
    Param<int*> pointer(&target);
    EXPECT_EQ(evaluate<int*>(pointer), &target);
    pointer.set(nullptr);
    EXPECT_EQ(pointer.get(), nullptr);
    Param<> untyped = gain;
    EXPECT_EQ(Param<int>(untyped).get(), 2);
    EXPECT_ERROR_HERE("a Param of float32 is expected", Param<float>{untyped});
    EXPECT_ERROR_HERE("Pass its own type", untyped.set(&target));
}

TEST_F(Calls, ShapesAreConstrained) {
    in.set(ramp(8));
    in.dim(0).set_bounds(0, in.width() / 4 * 4);
    EXPECT_NO_THROW(f.realize({4}));
    in.set(ramp(7));
    EXPECT_ERROR_HERE("extent of dimension 0 of 'in' is constrained to be 4, but is 7", f.realize({4}));
    in.dim(0).set_extent(Expr());
    f.output_buffer().dim(0).set_extent(in.width() - 1);
    EXPECT_ERROR("constrained to be 6", f.realize(Buffer<int>(4)));
    EXPECT_THAT(elements_of<int>(f.realize({2})), ElementsAre(2, 4));
    EXPECT_ERROR("Loosen the constraint", f.realize({7}));
    in.set_host_alignment(64);
    in.set(ramp(8).cropped(0, 1, 7).translated(0, -1));
    EXPECT_ERROR("multiple of 64", f.realize({2}));
    EXPECT_ERROR_HERE("power of two", in.set_host_alignment(3));
    EXPECT_ERROR_HERE("may depend only on Params", in.dim(0).set_min(x));
}

TEST_F(Calls, NewOutputsTakeTheConstrainedLayout) {
    Func rgb;
    rgb(x, y, c) = x + 10 * y + 100 * c;
    rgb.output_buffer().dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3);
    rgb.reorder(c, x, y).unroll(c).compile_jit();
    const Buffer<int> result = rgb.realize({5, 2, 3});
    EXPECT_THAT((std::vector{result.stride(0), result.stride(1), result(4, 1, 2)}), ElementsAre(3, 15, 214));
}

TEST_F(Calls, OutputBuffersAreChecked) {
    Func pair, scatter;
    EXPECT_ERROR_HERE("output buffer", pair.output_buffer());
    pair(x) = {x, x};
    EXPECT_ERROR_HERE("output_buffers()", pair.output_buffer());
    pair.output_buffers()[1].dim(0).set_min(4);
    EXPECT_ERROR_HERE("Constrain that one", pair.compile_jit());
    scatter(x) = 0;
    scatter(9) = 1;
    scatter.output_buffer().dim(0).set_extent(4);
    EXPECT_ERROR("allow no larger one", scatter.realize({4}, get_host_target()));
}

TEST_F(Calls, RequirementsComeBeforeTheRun) {
    in.set(ramp(4));
    Pipeline pipeline(f);
    Param<float> other(1.5f);
    pipeline.add_requirement(other < gain, "Got", other, "and", gain);
    EXPECT_NO_THROW(pipeline.realize({2}));
    gain.set(1);
    EXPECT_ERROR_HERE("Got 1.5f and 1", pipeline.realize({2}));
    EXPECT_ERROR_HERE("only on Params", pipeline.add_requirement(x > 0));
    EXPECT_ERROR_HERE("no Func 1", pipeline.get_func(1));
    EXPECT_EQ(pipeline.get_func(0).name(), f.name());
}

TEST_F(Calls, InputBoundsAreInferred) {
    f.infer_input_bounds({10});
    EXPECT_EQ(in.get().raw_buffer()->dim[0], halide_dimension_t(1, 10, 1));
    in.reset();
    in.dim(0).set_bounds(in.left() / 8 * 8, (in.right() + 8) / 8 * 8 - in.left() / 8 * 8);
    f.infer_input_bounds(Buffer<int>(10).translated(0, 8));
    EXPECT_EQ(in.get().raw_buffer()->dim[0], halide_dimension_t(8, 16, 1));
    ImageParam endless(Int(32), 1);
    Func g;
    g(x) = endless(x) + endless(x + endless.width());
    EXPECT_ERROR_HERE("keep changing", g.infer_input_bounds({4}));
}

TEST_F(Calls, CallablesTakeTheirInputsAsArguments) {
    const Callable callable = f.compile_to_callable(f.infer_arguments());
    Runtime::Buffer<int> out(2);
    EXPECT_EQ(callable(ramp(3), 3, out), 0);
    EXPECT_THAT(elements_of<int>(out), ElementsAre(3, 6));
    Log log;
    const auto typed = callable.make_std_function<JITUserContext*, Buffer<int, 1>, int, halide_buffer_t*>();
    EXPECT_EQ(typed(&log, ramp(3), 5, out), 0);
    EXPECT_THAT(elements_of<int>(out), ElementsAre(5, 10));
    EXPECT_EQ(typed(&log, ramp(2), 5, out), -1);
    EXPECT_THAT(log.text, HasSubstr("holds only"));

    const Buffer<int> query(nullptr, 0);
    const int seven = 7;
    JITUserContext* context = &log;
    const void* addresses[] = {&context, query.raw_buffer(), &seven, out.raw_buffer()};
    EXPECT_EQ(callable.call_argv_fast(4, addresses), 0);
    EXPECT_EQ(query.raw_buffer()->dim[0], halide_dimension_t(1, 2, 1));
    EXPECT_ERROR("3 addresses", callable.call_argv_fast(3, addresses));
}

TEST_F(Calls, CallablesCheckTheirArguments) {
    EXPECT_ERROR_HERE("uses 'gain'", f.compile_to_callable({in}));
    EXPECT_ERROR("is listed as", f.compile_to_callable({in, Argument("gain", Argument::InputScalar, Bool(), 0)}));
    const Callable callable = f.compile_to_callable({gain, in});
    const Buffer<int> out(2);
    EXPECT_ERROR("takes 3 arguments", callable(1, out));
    EXPECT_ERROR("'gain', must be a scalar of int32, but is a scalar of float32", callable(1.f, ramp(3), out));
    EXPECT_ERROR("but is a buffer of int32 in 2 dimensions", callable(1, Buffer<int>(3, 3), out));
    EXPECT_ERROR("null or undefined", callable(1, nullptr, out));
    EXPECT_ERROR("argument 2", callable.make_std_function<int, Buffer<float>, Buffer<>>());
    EXPECT_ERROR("Callable is undefined", Callable()(out));
}

TEST_F(Calls, AnImageParamCanBeWrappedAfterARun) {
    in.set(ramp(4));
    f.realize({2});
    in.in().compute_root();
    EXPECT_THAT(f.explain(get_host_target()), HasSubstr(in.in().name() + ".compute_root()"));
    EXPECT_THAT(elements_of<int>(f.realize({2})), ElementsAre(2, 4));
}

TEST_F(Calls, FormulasAreEvaluated) {
    EXPECT_EQ(evaluate_may_gpu<int>(gain + 1), 3);
    int first = 0;
    float second = 0;
    evaluate(Tuple(gain, 0.5f), &first, &second);
    EXPECT_EQ(first + second, 2.5f);
    EXPECT_ERROR_HERE("Buffer of float32 is expected", evaluate<float>(gain));
    EXPECT_ERROR("one pointer for each", evaluate(Tuple(gain, gain), &first));
}

TEST_F(Calls, StrictFloatTargetsRoundEachProduct) {
    const Param<float> a(1 + 0x1p-12f), b(1 + 0x1p-11f);
    Func g;
    g() = {a * a - b, fma(a, a, -b)};
    const Realization strict = g.realize({}, get_jit_target_from_environment().with_feature(Target::StrictFloat));
    EXPECT_EQ(strict[0].as<float>()(), 0);
    EXPECT_EQ(strict[1].as<float>()(), 0x1p-24f);
    EXPECT_EQ(g.realize()[0].as<float>()(), 0x1p-24f);
}

TEST_F(Calls, ManyThreadsCompileAtOnce) {
    in.set(ramp(4));
    std::vector<Func> outputs(8);
    for (int i = 0; i < 8; ++i) outputs[i](x) = f(x) + i;
    std::vector<std::thread> threads;
    threads.reserve(outputs.size());
    for (const Func& output : outputs) threads.emplace_back([&] { output.compile_jit(get_host_target()); });
    for (std::thread& thread : threads) thread.join();
    for (int i = 0; i < 8; ++i) EXPECT_THAT(elements_of<int>(outputs[i].realize({1})), ElementsAre(2 + i));
}

TEST(Targets, HaveHalidesNames) {
    const Target phone(Target::Android, Target::ARM, 32, {Target::JIT, Target::CUDA, Target::Debug, Target::HVX});
    EXPECT_EQ(phone.to_string(), "arm-32-android-cuda-debug-hvx-jit");
    EXPECT_EQ(Target(phone.to_string()), phone);
    EXPECT_EQ(Target(""), get_host_target());
    EXPECT_EQ(Target("x86-64-linux-trace_all").to_string(), "x86-64-linux-trace_all");
    EXPECT_EQ(Target("oracle-no_asserts").to_string(), "oracle-no_asserts");
    EXPECT_EQ(Target::feature_to_name(Target::VulkanV13), "vk_v13");
    EXPECT_FALSE(Target::validate_target_string(Target().to_string()));
    EXPECT_ERROR_HERE("unknown target feature 'fast'", Target("host-fast"));
    EXPECT_ERROR_HERE("one architecture", Target("x86-arm"));
    EXPECT_TRUE(phone.has_gpu_feature() && phone.supports_device_api(DeviceAPI::Hexagon));
    EXPECT_EQ(Target("x86-64-linux-avx").natural_vector_size<float>(), 8);
    EXPECT_EQ(Target("x86-64-linux-avx").natural_vector_size<int>(), 4);
    EXPECT_EQ(Buffer<int>(Func(mh::test::opaque(4)).realize({}, phone))(), 4);
}

}  // namespace
