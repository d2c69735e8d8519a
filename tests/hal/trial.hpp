// Trying a hook against the OpenCV function that would call it.
#pragma once

#include <opencv2/imgproc.hpp>

#include "minihalide/hal/opencv.hpp"
#include "minihalide/hal/settings.hpp"
#include "opencv/harness.hpp"

namespace mh::test {

/// Puts settings in force for a while.
class WithSettings {
public:
    explicit WithSettings(const hal::Settings& wanted) { hal::configure(wanted); }
    ~WithSettings() { hal::configure(before_); }
    WithSettings(const WithSettings&) = delete;
    WithSettings& operator=(const WithSettings&) = delete;

private:
    hal::Settings before_ = hal::settings();
};

inline constexpr hal::Settings kUsual{true}, kEager{true, true}, kEagerAndRounding{true, true, true};

/// Two sources of one size and type, and a result that is already allocated.
struct Arrays {
    cv::Mat a, b, dst;
    /// Where `a` lies in its parent.
    cv::Size whole;
    cv::Point origin;
};

/// What is expected of a hook: 0 if it is exact, kDeclines, or else how far off it may be if rounding is allowed.
using Tolerance = double;
inline constexpr Tolerance kDeclines = -1;

/// Compares them on whole images, on regions and in place. A call that is declined must write nothing.
testing::AssertionResult stands_in(int type, Tolerance tolerance, const std::function<void(Arrays&)>& opencv,
                                   const std::function<int(Arrays&)>& hook);

/// The arguments with which most hooks start, and the margins of the source.
#define MH_IMAGES(x) (x).a.data, (x).a.step, (x).dst.data, (x).dst.step, (x).a.cols, (x).a.rows
#define MH_MARGINS(x)                                                        \
    (x).origin.x, (x).origin.y, (x).whole.width - (x).origin.x - (x).a.cols, \
        (x).whole.height - (x).origin.y - (x).a.rows

/// Expects that of two expressions over the Arrays `x`.
#define EXPECT_STANDS_IN(type, tolerance, opencv, hook) \
    EXPECT_TRUE(stands_in(                              \
        type, tolerance, [&](Arrays& x) { opencv; }, [&](Arrays& x) { return hook; }))

}  // namespace mh::test
