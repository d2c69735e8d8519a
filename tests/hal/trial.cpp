#include "trial.hpp"

namespace mh::test {
namespace {

enum class Layout : uint8_t { Whole, Region, InPlace };

// Noise of that size, which has a parent with margins on three sides unless it is whole.
cv::Mat placed(cv::Size size, int type, Layout layout, int seed) {
    if (layout != Layout::Region) return noise(size, type, seed);
    return noise(size + cv::Size(7, 1), type, seed)(cv::Rect({2, 1}, size));
}

cv::Mat parent_of(cv::Mat region) { return region.adjustROI(100, 100, 100, 100); }

testing::AssertionResult stands_in_once(int type, cv::Size size, Layout layout, Tolerance tolerance,
                                        const std::function<void(Arrays&)>& opencv,
                                        const std::function<int(Arrays&)>& hook) {
    Arrays x{placed(size, type, layout, 1), placed(size, type, layout, 2)};
    x.a.locateROI(x.whole, x.origin);
    opencv(x);
    const cv::Mat expected = x.dst;
    if (layout == Layout::InPlace && (expected.size() != size || expected.type() != type))
        return testing::AssertionSuccess();
    x.dst = layout == Layout::InPlace ? x.a : placed(expected.size(), expected.type(), layout, 3);
    const cv::Mat before = parent_of(x.dst).clone();

    if (tolerance != 0) {
        const WithSettings strict(tolerance == kDeclines ? kEagerAndRounding : kEager);
        if (hook(x) != CV_HAL_ERROR_NOT_IMPLEMENTED) return testing::AssertionFailure() << "it was not declined";
        const testing::AssertionResult untouched = same_pixels(parent_of(x.dst), before);
        if (!untouched || tolerance == kDeclines) return untouched;
    }
    const WithSettings serving(tolerance == 0 ? kEager : kEagerAndRounding);
    if (hook(x) != CV_HAL_ERROR_OK) return testing::AssertionFailure() << "it was not served";
    const testing::AssertionResult same = same_pixels(x.dst, expected, tolerance);
    if (!same || layout != Layout::Region) return same;
    before(cv::Rect({2, 1}, x.dst.size())).copyTo(x.dst);
    return same_pixels(parent_of(x.dst), before) << " around the result";
}

}  // namespace

testing::AssertionResult stands_in(int type, Tolerance tolerance, const std::function<void(Arrays&)>& opencv,
                                   const std::function<int(Arrays&)>& hook) {
    cv::ipp::setUseIPP(false);
    // Every video format takes these sizes, and every window that is tried fits them.
    for (const cv::Size size : {cv::Size(18, 18), cv::Size(150, 42)}) {
        for (const Layout layout : {Layout::Whole, Layout::Region, Layout::InPlace}) {
            testing::AssertionResult result = stands_in_once(type, size, layout, tolerance, opencv, hook);
            if (result) continue;
            constexpr const char* kLayouts[] = {"whole", "as a region", "in place"};
            return result << ", for " << cv::typeToString(type) << " " << size << " "
                          << kLayouts[static_cast<int>(layout)];
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace mh::test
