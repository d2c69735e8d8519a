#include "window.hpp"

#include <algorithm>

namespace mh::dnn {
namespace {

/// An attribute of `count` numbers, each `least` unless it says more.
Shape numbers_of(const Operation& operation, const char* name, size_t count, int least) {
    const std::vector<int64_t> given = operation.integers(name);
    Shape numbers(count, least);
    if (given.empty()) return numbers;
    if (given.size() != count) fail("'", name, "' is ", given, ", but it needs ", count, " numbers for this input");
    for (size_t i = 0; i < count; ++i) numbers[i] = extent_of(given[i], name, least);
    return numbers;
}

/// Pads so that there is one window for each stride of the input.
void pad_to_same(Window& window, bool is_more_before) {
    const int64_t steps = std::max(window.input - 1, 0) / window.stride;
    const int total = static_cast<int>(std::max<int64_t>(steps * window.stride + window.span() - window.input, 0));
    window.before = (total + (is_more_before ? 1 : 0)) / 2;
    window.after = total - window.before;
}

int count_windows(const Window& window, bool rounds_up) {
    const int padded = extent_of(int64_t{window.input} + window.before + window.after, "the padded input's extent");
    const int room = padded - window.span() + (rounds_up ? window.stride - 1 : 0);
    if (room < 0 || window.input == 0) {
        fail("a window that spans ", window.span(), " does not fit in an input of extent ", window.input, " (", padded,
             " with its padding)");
    }
    const int steps = room / window.stride;
    // Rounding up adds no window that starts past the input.
    return rounds_up && steps * window.stride >= window.input + window.before ? steps : steps + 1;
}

}  // namespace

std::vector<Window> windows_of(const Operation& operation, const Shape& input, const Shape& kernel) {
    const size_t count = kernel.size();
    if (count == 0 || input.size() != count + 2) {
        fail("the input has shape ", input, ", but a kernel of shape ", kernel,
             " needs a batch, channels, and one more axis for each of its own (at least one)");
    }
    const Shape strides = numbers_of(operation, "strides", count, 1);
    const Shape dilations = numbers_of(operation, "dilations", count, 1);
    const Shape pads = numbers_of(operation, "pads", 2 * count, 0);
    const std::string padding = operation.word("auto_pad");
    std::vector<Window> windows(count);
    for (size_t i = 0; i < count; ++i) {
        Window& window = windows[i];
        window.size = extent_of(kernel[i], "the kernel's extent", 1);
        window.stride = strides[i];
        window.dilation = dilations[i];
        window.input = input[i + 2];
        extent_of(int64_t{window.size - 1} * window.dilation + 1, "the dilated kernel's extent");
        if (padding == "SAME_UPPER" || padding == "SAME_LOWER") {
            pad_to_same(window, padding == "SAME_LOWER");
        } else if (padding.empty() || padding == "NOTSET") {
            window.before = pads[i];
            window.after = pads[i + count];
        } else if (padding != "VALID") {
            fail("'auto_pad' is '", padding, "', but it must be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
        }
        window.output = count_windows(window, operation.integer("ceil_mode", 0) != 0);
    }
    return windows;
}

}  // namespace mh::dnn
