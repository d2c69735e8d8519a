// Libraries that CMake builds from a Generator, called as Halide's applications call theirs.
#include <gmock/gmock.h>

#include "brighten.h"
#include "brighten_in_context.h"
// After the generated headers, since that order must work too.
#include <HalideBuffer.h>

namespace {

using Halide::Runtime::Buffer;

TEST(Library, TakesHalidesBuffersAndItsParameters) {
    Buffer<uint8_t> input(131, 9), output(131, 9);
    input.for_each_element([&](int x, int y) { input(x, y) = x + y; });
    ASSERT_EQ(brighten(input, 5, output), 0);
    output.for_each_element([&](int x, int y) { ASSERT_EQ(output(x, y), std::min(3 * (x + y) + 5, 255)); });
}

TEST(Library, HandsItsContextToTheHooks) {
    Buffer<uint8_t> input(40, 6), output(40, 6);
    input.fill(7);
    std::string log;
    halide_set_error_handler(
        [](void* context, const char* message) { *static_cast<std::string*>(context) += message; });
    halide_set_custom_do_par_for([](void* context, halide_task_t task, int min, int count, uint8_t* closure) {
        for (int i = min + count - 1; i >= min; --i)
            *static_cast<std::string*>(context) += std::to_string(task(context, i, closure));
        return 0;
    });
    EXPECT_EQ(brighten_in_context(&log, input, 1, output), 0);
    EXPECT_EQ(std::exchange(log, ""), "000000");
    EXPECT_EQ(output(39, 5), 8);
    EXPECT_EQ(brighten_in_context(&log, input, 101, output), halide_error_code_param_too_large);
    EXPECT_THAT(log, testing::HasSubstr("'offset' must be at most 100 but is 101"));
    halide_set_custom_do_par_for(nullptr);
    halide_set_error_handler(nullptr);
}

}  // namespace
