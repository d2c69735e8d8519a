// The poolings over windows, and LRN, whose window lies along the channels.
#include "separable.hpp"
#include "window.hpp"

namespace mh::dnn {
namespace {

// So many taps along an axis are written out.
constexpr int kMostWrittenOut = 7;
// A window is read whole for each result, unless it has more taps than this, or each element is in more windows.
constexpr int kMostDirect = 27, kMostRereads = 4;

Expr start_of(const Window& window, const Expr& position) { return position * window.stride - window.before; }

bool is_padded(const Window& window) { return window.before > 0 || window.overhang() > 0; }

/// The fold of one window of a line, without its padding.
Expr pooled(Fold fold, const Window& window, const Expr& position, const Line& line) {
    // A window that is mostly padding goes over the input instead, so that its time does not depend on its size.
    if (window.size > kMostWrittenOut && window.size > 2 * window.input) {
        const Line element = [&](const Expr& i) {
            const Expr offset = i - start_of(window, position), value = line(i);
            const Expr is_tap = offset >= 0 && offset < window.span() && offset % window.dilation == 0;
            return select(is_tap, value, neutral(fold, value.type()));
        };
        return folded(fold, window.input, element);
    }
    // A tap in the padding may repeat the edge where that is in its window anyway.
    const bool may_repeat =
        fold == Fold::Max && window.dilation == 1 && std::max(window.before, window.overhang()) < window.size;
    const Line tap = [&](const Expr& i) {
        const Expr wanted = start_of(window, position) + i * window.dilation;
        const Expr inside = is_padded(window) ? clamp(wanted, 0, window.input - 1) : wanted;
        Expr value = line(inside);
        if (may_repeat || !is_padded(window)) return value;
        return select(wanted >= 0 && wanted < window.input, value, neutral(fold, value.type()));
    };
    return folded(fold, window.size, tap, window.size <= kMostWrittenOut ? window.size : 1);
}

Pass pass_of(Fold fold, const Window& window, int axis) {
    return {axis, window.size, [=](const Expr& at, const Line& line) { return pooled(fold, window, at, line); }};
}

std::vector<Window> pooling_windows(const Operation& operation) {
    Shape kernel;
    for (const int64_t size : operation.integers("kernel_shape")) kernel.push_back(extent_of(size, "kernel_shape", 1));
    if (kernel.empty()) fail("it needs the attribute 'kernel_shape'");
    return windows_of(operation, operation[0].shape(), kernel);
}

Tensor pool(const Tensor& input, const std::vector<Window>& windows, Fold fold, Separable filter) {
    Shape shape = {input.extent(0), input.extent(1)};
    double taps = 1, steps = 1;
    for (const Window& window : windows) {
        filter.passes.push_back(pass_of(fold, window, static_cast<int>(shape.size())));
        shape.push_back(window.output);
        taps *= window.size;
        steps *= window.stride;
        if (window.span() > window.stride) stored(input);
    }
    filter.kind = "pooling";
    filter.keeps_rows = taps > kMostDirect || taps > kMostRereads * steps;
    if (!filter.start) filter.start = working;
    return filtered(input, shape, filter);
}

/// The least row-major place within its channel of an element in the window that is not below `greatest`. The windows
/// before `first` have been chosen already, and are in `index` and `place`.
Expr first_place(const Tensor& input, const std::vector<Window>& windows, size_t first, const Index& index,
                 const Expr& place, const Expr& greatest) {
    if (first == windows.size()) return select(input(index) < greatest, Int(32).max(), place);
    const int axis = static_cast<int>(first) + 2;
    return pooled(Fold::Min, windows[first], index[axis], [&](const Expr& i) {
        return first_place(input, windows, first + 1, with(index, axis, i), place * input.extent(axis) + i, greatest);
    });
}

Tensor indices_of(const Tensor& input, const std::vector<Window>& windows, const Tensor& greatest, bool is_reversed) {
    return stored(formula(Int(64), greatest.shape(), greatest.order(), {input, greatest}, [=](const Index& index) {
        Expr place = first_place(input, windows, 0, index, 0, greatest(index));
        Expr flat = index[0] * input.extent(1) + index[1];
        for (int axis = input.rank() - 1; axis >= 2; --axis) {
            flat = flat * input.extent(axis);
            if (!is_reversed) continue;
            flat = flat + place % input.extent(axis);
            place = place / input.extent(axis);
        }
        return cast<int64_t>(flat) + cast<int64_t>(place);
    }));
}

Tensors max_pool(const Operation& operation) {
    const std::vector<Window> windows = pooling_windows(operation);
    Separable filter;
    filter.finish = [](const Expr& greatest, const Index&) { return greatest; };
    const Tensor greatest = pool(operation[0], windows, Fold::Max, filter);
    if (!operation.wants(1)) return {greatest};
    const bool is_reversed = operation.integer("storage_order", 0) != 0;
    return {greatest, indices_of(stored(operation[0]), windows, stored(greatest), is_reversed)};
}

/// How many taps of a window lie in the input, or in the input and its padding.
Expr count_taps(const Window& window, const Expr& position, bool counts_padding) {
    // What ceil_mode adds past the padding counts in ONNX's reference, but not in PyTorch or onnxruntime. Exported
    // networks need the latter. PyTorch has no dilated average, so there the standard decides.
    if (counts_padding && window.dilation > 1) return window.size;
    const int before = counts_padding ? window.before : 0, after = counts_padding ? window.after : 0;
    if (window.before == before && window.overhang() <= after) return window.size;
    const auto taps_below = [&](int limit) {
        return clamp((limit + window.dilation - 1 - start_of(window, position)) / window.dilation, 0, window.size);
    };
    return taps_below(window.input + after) - taps_below(-before);
}

Tensors average_pool(const Operation& operation) {
    const std::vector<Window> windows = pooling_windows(operation);
    const bool counts_padding = operation.integer("count_include_pad", 0) != 0;
    Separable filter;
    filter.finish = [=](const Expr& total, const Index& index) {
        Expr count = make_one(total.type());
        for (size_t i = 0; i < windows.size(); ++i)
            count = count * count_taps(windows[i], index[i + 2], counts_padding);
        // All channels share the division.
        return total * (1 / max(count, 1));
    };
    return {pool(float_input(operation), windows, Fold::Sum, filter)};
}

Tensors lp_pool(const Operation& operation) {
    const int power = extent_of(operation.integer("p", 2), "p", 1);
    Separable filter;
    filter.start = [=](const Expr& element) { return pow(abs(working(element)), power); };
    filter.finish = [=](const Expr& total, const Index&) { return root_of(total, power); };
    return {pool(float_input(operation), pooling_windows(operation), Fold::Sum, filter)};
}

Tensors normalize_responses(const Operation& operation) {
    const Tensor& input = stored(float_input(operation, 2));
    Window window;
    window.size = extent_of(operation.integer("size"), "size", 1);
    window.before = (window.size - 1) / 2;
    window.input = window.output = input.extent(1);
    const float scale = operation.real("alpha", 1e-4F) / static_cast<float>(window.size);
    const float beta = operation.real("beta", 0.75F), bias = operation.real("bias", 1);
    Separable filter;
    filter.kind = "normalization";
    filter.passes = {pass_of(Fold::Sum, window, 1)};
    filter.start = [](const Expr& element) { return pow(working(element), 2); };
    filter.finish = [=](const Expr& total, const Index& index) {
        const Expr base = total * scale + bias;
        return input(index) * (beta == 0.75F ? 1 / sqrt(base * sqrt(base)) : pow(base, -beta));
    };
    return {filtered(input, input.shape(), filter)};
}

}  // namespace

#define MH_WINDOW "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads strides "

Operators pooling_operators() {
    return {
        {"MaxPool", max_pool, Operator::Plain, MH_WINDOW "storage_order=0|1", 0, 2},
        {"AveragePool", average_pool, Operator::Plain, MH_WINDOW "count_include_pad"},
        {"LpPool", lp_pool, Operator::Plain, MH_WINDOW "p"},
        {"LRN", normalize_responses, Operator::Plain, "alpha beta bias size"},
    };
}

}  // namespace mh::dnn
