// What a generated function does with unusual and with bad arguments, and what is refused when generating one.
#include <gmock/gmock.h>
#include <pthread.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <minihalide/extern_call.hpp>
#include <minihalide/imgproc/arithmetic.hpp>
#include <minihalide/language.hpp>
#include <minihalide/minihalide.hpp>

#include "aot/ways.hpp"
#include "brighten.h"
#include "support/bits.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;

std::string last_message;

class Checked {
public:
    explicit Checked(const CCall& call, const char* way = "c-portable") : function_(call, way) {
        bit_cast<decltype(&halide_set_error_handler)>(function_.address_of("halide_set_error_handler"))(
            [](void*, const char* message) { last_message = message; });
    }

    int operator()(const std::vector<CCall::Value>& values) const { return function_({{}, values}); }

    /// The last value is the output, which must stay as it is.
    void expect_refusal(int code, const std::string& text, const std::vector<CCall::Value>& values) const {
        const RawBuffer& output = *values.back().buffer.raw_buffer();
        const std::vector<uint8_t> before(output.begin(), output.end());
        EXPECT_EQ((*this)(values), code) << text;
        EXPECT_THAT(last_message, HasSubstr(text));
        EXPECT_TRUE(std::equal(before.begin(), before.end(), output.begin())) << text;
    }

private:
    CFunction function_;
};

Buffer<int32_t> ramp(int width, int height) {
    Buffer<int32_t> buffer(width, height);
    buffer.for_each_element([&](int x, int y) { buffer(x, y) = x + 1000 * y; });
    return buffer;
}

std::string take_file(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    std::filesystem::remove(path);
    return text.str();
}

CCall::Value number(int value) { return {{}, {}, value}; }

TEST(Checks, RefuseBadArgumentsAndAnswerQueries) {
    const std::string odd = "in \"*/ %s @# ?\?/\n\\";
    ImageParam in(Int(32), 2, odd);
    Param<int> shift("shift");
    Var x, y;
    Func f("f");
    f(x, y) = in(x + shift, y) + in(x, y + 1);
    f.vectorize(x, 8);
    f.output_buffer().dim(1).set_min(0);
    Pipeline pipeline(f);
    pipeline.add_requirement(shift != 7, odd, shift);
    const Checked call(c_call(pipeline, {in, shift}, {}));

    Buffer<int32_t> input = ramp(50, 9), output = ramp(45, 8), moved = ramp(45, 7);
    moved.set_min(0, 1);
    const RawDimension folded[] = {{0, 45, 1}, {0, 8, 3}};
    call.expect_refusal(halide_error_code_access_out_of_bounds, "'" + odd + "' is read from 0 to 50 in dimension 0",
                        {{input}, number(6), {output}});
    call.expect_refusal(halide_error_code_requirement_failed, odd + " 7", {{input}, number(7), {output}});
    call.expect_refusal(halide_error_code_access_out_of_bounds, "to 2147483691",
                        {{input}, number(INT32_MAX), {output}});
    call.expect_refusal(halide_error_code_bad_type, "must have the type int32",
                        {{Buffer<float>(50, 9)}, number(1), {output}});
    call.expect_refusal(halide_error_code_bad_dimensions, "2 dimensions, but has 3",
                        {{Buffer<int32_t>(50, 9, 1)}, number(1), {output}});
    call.expect_refusal(halide_error_code_constraint_violated, "the min of dimension 1", {{input}, number(1), {moved}});
    call.expect_refusal(halide_error_code_generic_error, "same memory",
                        {{input}, number(1), {Buffer<>(Int(32), output.data(), 2, folded)}});
    EXPECT_EQ(call({{input}, number(6), {output.cropped(0, 0, 0)}}), 0);

    const RawDimension unknown[2] = {};
    const Buffer<> query(Int(32), nullptr, 2, unknown);
    ASSERT_EQ(call({{query}, number(-3), {output}}), 0);
    EXPECT_EQ(query.raw_buffer()->dim[0], RawDimension(-3, 48, 1));
    EXPECT_EQ(query.raw_buffer()->dim[1], RawDimension(0, 9, 48));

    // Over its own input, one row down, where each row would spoil the next.
    Buffer<int32_t> over = input.cropped(0, 0, 45).cropped(1, 1, 8);
    over.set_min(0, 0);
    ASSERT_EQ(call({{input}, number(5), {over}}), 0);
    over.for_each_element([&](int i, int j) { ASSERT_EQ(over(i, j), 2 * i + 5 + 1000 * (2 * j + 1)); });
}

TEST(Checks, ComputeMoreThanAnOutputHoldsAndKeepTuplesApart) {
    Buffer<int32_t> table = ramp(20, 3).cropped(1, 1, 1);
    Var x;
    Func f("f");
    const RDom r(0, 20);
    f(x) = Tuple(x, -x);
    f(r) = Tuple(table(r, 1), f(r)[1] * 2);
    const Checked call(c_call(Pipeline(f), {}, {}));
    Buffer<int32_t> both(2, 6);
    both.set_min(0, 17);
    const Buffer<int32_t> first = both.sliced(0, 0), second = both.sliced(0, 1);
    ASSERT_EQ(call({{first}, {second}}), 0);
    EXPECT_THAT(std::vector<int>(both.data(), both.data() + 12),
                testing::ElementsAre(1017, -34, 1018, -36, 1019, -38, 20, -20, 21, -21, 22, -22));
    call.expect_refusal(halide_error_code_generic_error, "overlaps another", {{first}, {first}});
    call.expect_refusal(halide_error_code_constraint_violated, "must be 6, but is 5",
                        {{first}, {second.cropped(0, 17, 5)}});
}

TEST(Checks, RefuseAnOverflowABrokenBoundAndAFailedSpecialization) {
    Param<int> shift("shift");
    Var x;
    Func g("g"), h("h"), f("f");
    g(x) = x;
    h(x) = x;
    f(x) = g(x + shift) + h(x);
    g.compute_root();
    h.compute_root().bound(x, 0, 10);
    f.specialize(shift != 3);
    f.specialize_fail("not three");
    const Checked call(c_call(Pipeline(f), {shift}, {}));
    const Buffer<int32_t> output(10);
    EXPECT_EQ(call({number(2), {output}}), 0);
    call.expect_refusal(halide_error_code_buffer_extents_too_large, "overflows", {number(INT32_MAX), {output}});
    call.expect_refusal(halide_error_code_specialize_fail, "not three", {number(3), {output}});
    call.expect_refusal(halide_error_code_explicit_bounds_too_small, "bounded to [0, 9]",
                        {number(2), {Buffer<int32_t>(11)}});
}

TEST(Checks, GiveAKernelsResultItsShape) {
    const Kernel kernel([](Image a, Image b) { return absdiff(a, b); });
    const Buffer<uint8_t> color = Buffer<uint8_t>::make_interleaved(30, 4, 3), planes(30, 4, 3);
    const Checked call(c_call(kernel, {color, color}, {}));
    EXPECT_EQ(call({{color}, {planes}, {planes}}), 0);
    call.expect_refusal(halide_error_code_requirement_failed, "29x4", {{color}, {color.cropped(0, 0, 29)}, {planes}});
    call.expect_refusal(halide_error_code_constraint_violated, "dimension 2 of 'argument2' must be 3",
                        {{color}, {Buffer<uint8_t>(30, 4)}, {planes}});
    call.expect_refusal(halide_error_code_constraint_violated, "dimension 1 of 'result1' must be 4",
                        {{color}, {color}, {planes.cropped(1, 0, 3)}});
    const RawDimension unknown[3] = {};
    const Buffer<> query(UInt(8), nullptr, 3, unknown);
    ASSERT_EQ(call({{color}, {color}, {query}}), 0);
    EXPECT_THAT(std::vector(query.raw_buffer()->dim, query.raw_buffer()->dim + 3),
                testing::ElementsAre(RawDimension(0, 30, 3), RawDimension(0, 4, 90), RawDimension(0, 3, 1)));
}

TEST(Checks, StopAtARequireAndCallOutsideFunctions) {
    Param<int> limit("limit");
    Var x, y;
    Func f("f");
    const Expr root = call_extern("cbrtf", +[](float v) { return std::cbrt(v); }, {cast<float>(x * x * x)});
    f(x, y) = require(x + y < limit, cast<int>(round(root)), "too far:", x + y, 0.5F);
    f.vectorize(x, 8).parallel(y);
    const Checked call(c_call(Pipeline(f), {limit}, {}));
    Buffer<int32_t> output(20, 5);
    ASSERT_EQ(call({number(24), {output}}), 0);
    output.for_each_element([&](int i, int j) { ASSERT_EQ(output(i, j), i); });
    EXPECT_EQ(call({number(23), {output}}), halide_error_code_requirement_failed);
    EXPECT_THAT(last_message, HasSubstr("too far: 23 0.500000"));
}

TEST(Checks, HandTextsToOutsideFunctions) {
    const auto number_in = [](const Expr& text) { return call_extern("atoi", std::atoi, {text}, Purity::Pure); };
    Var x;
    const Func f =
        lambda(x, number_in(Expr("40")) + number_in(Expr("500")) + x + number_in(print_when(x < 0, Expr("6000"))));
    // The addresses of this process would serve a library that it loads.
    const std::string path = testing::TempDir() + "minihalide-texts.c";
    f.compile_to_c(path, {}, "f");
    const std::string source = take_file(path);
    for (const char* text : {"40", "500", "6000"})
        EXPECT_THAT(source, HasSubstr(std::string("MH_ADDRESS(\"") + text + "\")"));
    Buffer<int32_t> output(3);
    ASSERT_EQ(Checked(c_call(Pipeline(f), {}, {}))({{output}}), 0);
    EXPECT_EQ(output(2), 6542);
}

TEST(Checks, ShowHalfFloatsAndTextsInMessages) {
    Param<float> value("value");
    Var x;
    const Expr half = cast(Float(16), value);
    Pipeline pipeline(lambda(x, require(value > 1, x, half, cast(BFloat(16), value), half / cast(Float(16), x))));
    pipeline.add_requirement(value < 2, Expr("got"), half);
    const Checked call(c_call(pipeline, {value}, {}));
    const Buffer<int32_t> output(1);
    call.expect_refusal(halide_error_code_requirement_failed, "-0.750000 -0.750000 -inf", {{{}, -0.75}, {output}});
    call.expect_refusal(halide_error_code_requirement_failed, "got 2.5", {{{}, 2.5}, {output}});
}

// The same program under other names. One text is in every name and every message.
struct Named {
    explicit Named(const std::string& text) : in(Int(32), 2, text), gain(text + "1"), table(8, text + "2") {
        const Var x(text), y(text + "_i"), xi(text + "3");
        Func inner(text + "4"), checked(text + "5"), outer(text);
        table.fill(5);
        inner(x, y) = in(x, y) * gain + table(x % 8);
        checked(x, y) = require(gain != 3, inner(x, y) + inner(x + 1, y), text);
        outer(x, y) = print_when(gain == 4, checked(x, y), text);
        inner.compute_root().bound(y, 0, 2).gpu_tile(x, xi, 8);
        outer.specialize(gain != 5);
        outer.specialize_fail(text);
        pipeline = Pipeline(outer);
        pipeline.add_requirement(gain != 6, text);
    }

    /// Both files, without the comments of the header and the literals of the source, except the kernels'.
    std::string code(const char* target) const {
        const std::string path = testing::TempDir() + "minihalide-named";
        pipeline.compile_to_header(path, {in, gain}, "f", Target(target));
        std::string text = take_file(path);
        for (size_t at; (at = text.find("/*")) != std::string::npos;) text.erase(at, text.find("*/", at) + 2 - at);
        pipeline.compile_to_c(path, {in, gain}, "f", Target(target));
        const std::string source = take_file(path);
        for (size_t at = source.find("static const mh_pipeline* mh_of_f"); at < source.size();) {
            if (source[at] != '"') {
                text += source[at++];
                continue;
            }
            const size_t start = at;
            while (source[at] == '"') at = source.find_first_not_of(" \n", source.find('"', at + 1) + 1);
            if (source.compare(start, 15, "\"#pragma OPENCL") == 0) text += source.substr(start, at - start);
        }
        return text;
    }

    ImageParam in;
    Param<int> gain;
    Buffer<int32_t> table;
    Pipeline pipeline;
};

constexpr const char* kOddText =
    "\"'; } */ /* // ?\?/\n#error ?\?= %s%n @# \\\r\t\x01"
    "7 caf\xC3\xA9 \xFF \\";

TEST(Names, NeverChangeTheCode) {
    for (const char* target : {"arm-64-linux", "host-opencl"}) {
        const std::string expected = Named("plain").code(target);
        for (const char* text : {kOddText, "*/", "\\", "int", "__kernel", "slots", "get_local_id", "print"})
            EXPECT_TRUE(Named(text).code(target) == expected) << text << " for " << target;
    }
}

TEST(Names, ComeBackAsTheyAreInMessages) {
    const Named named(kOddText);
    const std::string odd = kOddText;
    // That way is strict C99, which has trigraphs.
    const Checked call(c_call(named.pipeline, {named.in, named.gain}, {}), "c");
    Buffer<int32_t> input = ramp(10, 3), output(9, 2);
    ASSERT_EQ(call({{input}, number(2), {output}}), 0);
    EXPECT_EQ(output(8, 1), 2 * (1008 + 1009) + 10);
    testing::internal::CaptureStderr();
    EXPECT_EQ(call({{input}, number(4), {output.cropped(0, 0, 1).cropped(1, 0, 1)}}), 0);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "14 " + odd + "\n");
    call.expect_refusal(halide_error_code_requirement_failed, odd, {{input}, number(3), {output}});
    call.expect_refusal(halide_error_code_specialize_fail, odd, {{input}, number(5), {output}});
    call.expect_refusal(halide_error_code_requirement_failed, odd, {{input}, number(6), {output}});
    call.expect_refusal(halide_error_code_access_out_of_bounds, odd, {{ramp(9, 3)}, number(2), {output}});
    call.expect_refusal(halide_error_code_explicit_bounds_too_small, odd, {{input}, number(2), {ramp(9, 3)}});
}

TEST(Names, OfOutsideFunctionsMayBeThoseOfOurs) {
    const std::string path = testing::TempDir() + "minihalide-outside.c";
    Var x;
    const Expr none = call_extern("require", +[] { return 5; }, {}),
               one = call_extern("print", +[](int a) { return a; }, {x});
    lambda(x, none + one).compile_to_c(path, {}, "f");
    EXPECT_THAT(take_file(path),
                testing::AllOf(HasSubstr("MH_SYMBOL(\"require\")"), HasSubstr("MH_SYMBOL(\"print\")")));
}

void run_on_stack(size_t bytes, std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    // So that a large frame cannot step over it.
    pthread_attr_setguardsize(&attributes, size_t{64} << 20);
    const auto start = [](void* job) -> void* {
        (*static_cast<std::function<void()>*>(job))();
        return nullptr;
    };
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

TEST(Unoptimized, LargeKernelsRunOnASmallStack) {
    ImageParam in(UInt(8), 2, "in");
    Var x, y;
    Expr sum = cast<double>(0);
    for (int tap = 0; tap < 25; ++tap) {
        const Expr value = cast<double>(in(x + tap % 5, y + tap / 5));
        sum += pow(value, cast<double>(in(x, y)) / 400) + sin(value);
    }
    Func f = lambda(x, y, cast<uint8_t>(sum));
    f.vectorize(x, 64);
    Buffer<uint8_t> bytes(204, 6);
    bytes.for_each_element([&](int i, int j) { bytes(i, j) = static_cast<uint8_t>(7 * i + 31 * j); });
    in.set(bytes);
    const Buffer<uint8_t> expected = f.realize({200, 2}), output(200, 2);
    const CCall call = c_call(Pipeline(f), {output});
    const CFunction function(call, "c-quick");
    // That of a thread on iOS.
    run_on_stack(size_t{512} * 1024, [&] { EXPECT_EQ(function(call), 0); });
    output.for_each_element([&](int i, int j) { ASSERT_EQ(output(i, j), expected(i, j)); });
}

TEST(Checks, HoldOnADevice) {
    if (opencl_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
    ImageParam in(Int(32), 2, "in");
    Var x, y, xi, yi;
    Func sums("sums"), f("f");
    const RDom r(1, 69, 0, 300);
    sums(x, y) = in(x, y) % 7;
    sums(r.x, r.y) += sums(r.x - 1, r.y);
    f(x, y) = sums(x, y) * 3;
    sums.compute_root();
    f.gpu_tile(x, y, xi, yi, 8, 8);
    in.set(ramp(70, 300));
    const Buffer<int32_t> expected = f.realize({70, 300});
    const CCall call = c_call(Pipeline(f), {expected});
    expect_same_as_c(call, 1, {"c-opencl"});
}

TEST(Generating, RefusesWhatCannotBeCAndWritesNothing) {
    const std::string path = testing::TempDir() + "minihalide-refused.c";
    Param<int> gain("gain");
    Var x;
    Func f("f"), loud("loud");
    f(x) = x * gain;
    loud(x) = call_extern("not a name", static_cast<int (*)(int)>(std::abs), {x});
    const auto refuses = [](const char* text) { return testing::ThrowsMessage<Error>(HasSubstr(text)); };
    for (const char* name : {"a b", "f(){}int g", "9lives", "while", "u8", "i16x8", "mh_enter", "halide_free", "a\nb",
                             "a*/", "caf\xC3\xA9", "co_await", "std", "int32_t", "sqrtf", "memmove", "pthread_join"})
        EXPECT_THAT([&] { f.compile_to_c(path, {gain}, name); }, refuses("cannot be the name"));
    EXPECT_THAT([&] { f.compile_to_c(path, {}); }, refuses("'gain', which is not among the arguments"));
    EXPECT_THAT([&] { loud.compile_to_c(path, {}); }, refuses("needs its name in C"));
    EXPECT_THAT([&] { f.compile_to_header(path + "/no/such", {gain}); }, refuses("cannot be written"));
    const Buffer<int> first(4, "twin"), second(4, "twin");
    EXPECT_THAT(
        [&] {
            lambda(x, first(x) - second(x)).compile_to_c(path, {first, second}, "f");
        },
        refuses("two inputs named 'twin'"));
    EXPECT_THAT([&] { lambda(x, print(x, select(x > 1, Expr("a"), Expr("b")))).compile_to_c(path, {}, "f"); },
                refuses("uses the text"));
    const Kernel same([](Image a) { return a; });
    EXPECT_THAT([&] { same.compile_to_c(path, {}, "same"); }, refuses("takes 1 image(s)"));
    EXPECT_THAT([&] { same.compile_to_c(path, {{DEPTH_8U, 0}}, "same"); }, refuses("at least one channel"));
    EXPECT_THAT([&] { same.compile_to_c(path, {{16, 1}}, "same"); }, refuses("depth"));
    EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace mh::test
