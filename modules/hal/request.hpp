// Runs a function over Images on the memory that a hook was given, through a cache of kernels.
//
// Plain numbers, windows and weights shape the code, and make the cache's key. Views and the wrappers below are passed
// to the kernel when it runs.
#pragma once

#include <cstring>

#include "minihalide/imgproc.hpp"
#include "minihalide/opencv/kernel_cache.hpp"
#include "policy.hpp"

namespace mh::hal {

/// OpenCV's type code, unpacked.
struct PixelType {
    int depth, channels;
};
inline PixelType unpack(Call call, int type) {
    const int shift = call.host->channel_shift;
    return {type & ((1 << shift) - 1), (type >> shift) + 1};
}

/// Rows that lie `step` bytes apart. A depth past DEPTH_64F gives an empty view, which is declined.
inline ImageView view_of(const void* data, size_t step, int width, int height, PixelType type) {
    constexpr int64_t kBytes[] = {1, 1, 2, 2, 4, 4, 8};
    if (type.depth < DEPTH_8U || type.depth > DEPTH_64F) return {};
    const int64_t element = kBytes[type.depth], pixel = element * type.channels;
    // For a lone row, OpenCV passes any step.
    const int64_t row = std::max(static_cast<int64_t>(step), height == 1 ? pixel * width : 0);
    return {data, {width, height, type.channels, type.depth}, element, pixel, row};
}

using at_once::Number;
using at_once::Whole;
/// So many views.
struct Views {
    const ImageView* first;
    int count;
};

/// Where the results go.
struct Outputs {
    Views views;
    /// Whether each pixel follows from those at its own place alone.
    bool is_elementwise = false;
};
inline Outputs into(const ImageView& view) { return {{&view, 1}}; }
inline Outputs elementwise_into(const ImageView& view) { return {{&view, 1}, true}; }

/// One call. `add` takes each argument; if no kernel is cached, `read` then gives each one's symbolic form, in order.
class Request : private at_once::CachedCall {
public:
    void add(double fixed) { std::memcpy(&key_.add(), &fixed, sizeof fixed); }
    void add(int fixed) { key_.add(static_cast<uint32_t>(fixed)); }
    void add(WindowSize fixed) { add_pair(fixed.width, fixed.height); }
    void add(Anchor fixed) { add_pair(fixed.x, fixed.y); }
    void add(const FilterKernel& fixed) {
        add_pair(fixed.cols(), fixed.rows());
        for (const double weight : fixed.values()) add(weight);
    }
    template <typename T>
    static const T& read(const T& fixed) {
        return fixed;
    }

    void add(const ImageView& view) {
        add_pair(view.shape.depth, view.shape.channels);
        arguments_.add(view);
    }
    Image read(const ImageView&) { return next_image(); }

    void add(Views views) {
        add(views.count);
        for (int i = 0; i < views.count; ++i) add(views.first[i]);
    }
    std::vector<Image> read(Views views);

    void add(Whole whole) { arguments_.add(whole.value); }
    Expr read(Whole) { return next_number(); }

    void add(Number number) {
        add(number.value != number.usual);
        if (number.value != number.usual) arguments_.add(number.value);
    }
    Scalar read(Number number);

    /// Runs the cached kernel for these arguments, or the one that `trace` describes if that has become worth
    /// compiling. Gives the hook's status, and may throw before anything is written.
    int run(Call call, at_once::Cache& cache, Outputs outputs, const std::function<std::vector<Image>()>& trace);

private:
    void add_pair(int first, int second) {
        key_.add(static_cast<uint64_t>(first) << 32 | static_cast<uint32_t>(second));
    }
    int execute(Call call, const DynamicKernel& kernel, Outputs outputs);
};

/// A formula's results. It is a constructor because only braces evaluate arguments in order.
struct Results {
    std::vector<Image> images;

    template <typename Formula, typename... Symbols>
    explicit Results(Formula formula, const Symbols&... symbols) : images{formula(symbols...)} {}
};

/// A hook's whole work: writes `formula(arguments...)` to the outputs, or declines. Each formula, which must capture
/// nothing, has its own cache.
template <typename Formula, typename... Arguments>
int serve(Call call, Match match, Outputs outputs, Formula formula, const Arguments&... arguments) noexcept {
    static_assert(std::is_empty_v<Formula>);
    if (!is_allowed(match)) return conclude(call, kDeclined);
    try {
        static at_once::Cache cache;
        Request request;
        (request.add(arguments), ...);
        const auto trace = [&] { return Results{formula, request.read(arguments)...}.images; };
        return conclude(call, request.run(call, cache, outputs, std::cref(trace)));
    } catch (...) {
        return conclude(call, kDeclined);
    }
}

/// The formula that is one of our functions.
#define MH_FORMULA(name) [](const auto&... symbols) { return mh::name(symbols...); }

/// The parameters with which most hooks start, and the views of their two images.
#define MH_MAPPING Call call, const void *src, size_t src_step, void *dst, size_t dst_step, int width, int height
#define MH_SOURCE(...) view_of(src, src_step, width, height, __VA_ARGS__)
#define MH_RESULT(...) view_of(dst, dst_step, width, height, __VA_ARGS__)

}  // namespace mh::hal
