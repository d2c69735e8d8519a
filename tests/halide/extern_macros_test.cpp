#include <Halide.h>
#include <gtest/gtest.h>

extern "C" HALIDE_EXPORT_SYMBOL float scaled_length(const char* text, float scale) {
    return static_cast<float>(std::strlen(text)) * scale;
}
HalideExtern_2(float, scaled_length, const char*, float);

namespace {

using namespace Halide;

// A function of the C library.
HalidePureExtern_1(int, toascii, int);

TEST(ExternMacros, CallTheCFunctionOfThatName) {
    const Var x;
    const std::string text = "four";
    Func f;
    f(x) = scaled_length(cast<const char*>(text), cast<float>(toascii(x + 128)));
    const Buffer<float> result = f.realize({4});
    EXPECT_EQ(result(3), 12);
    EXPECT_THROW(scaled_length(text, x), mh::Error);
}

}  // namespace
