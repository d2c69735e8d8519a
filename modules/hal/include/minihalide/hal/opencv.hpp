// What OpenCV includes while it is being built: it points each cv_hal_ macro at a function of hooks.hpp.
#pragma once

#include <opencv2/core/utility.hpp>
#include <tuple>

#include "minihalide/hal/hooks.hpp"

namespace mh {
namespace hal {

// These are static, since OpenCV compiles its files for different instruction sets.
static inline void run_on_opencv_threads(int count, void (*work)(void* context, int index), void* context) {
    cv::parallel_for_(cv::Range(0, count), [=](const cv::Range& range) {
        for (int index = range.start; index < range.end; ++index) work(context, index);
    });
}

static inline Call call_from_opencv(Hook hook, int depth) {
    static const Host host = {CV_VERSION_MAJOR, CV_VERSION_MINOR,  CV_CN_SHIFT,
                              cv::useOptimized, cv::getNumThreads, run_on_opencv_threads};
    return {&host, hook, depth};
}

template <typename T>
struct Undeduced {
    using Type = T;
};

/// Calls `serve`, unless the product of the arguments at the places `Sides` is too small. That is decided here because
/// OpenCV's own code for a small block takes little longer than a call into a library.
template <size_t... Sides, typename... Parameters>
[[gnu::always_inline]] static inline int offer(Hook hook, int depth, int (&serve)(Call, Parameters...),
                                               typename Undeduced<Parameters>::Type... arguments) {
    const int64_t sides[] = {1, std::get<Sides>(std::tie(arguments...))..., 1, 1};
    if (sizeof...(Sides) > 0 && sides[1] * sides[2] < least_area[static_cast<int>(hook)]) return kDeclined;
    return serve(call_from_opencv(hook, depth), arguments...);
}

}  // namespace hal
}  // namespace mh

#include "minihalide/hal/hook_macros.hpp"
