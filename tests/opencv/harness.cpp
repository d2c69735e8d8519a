#include "opencv/harness.hpp"

#include <cmath>
#include <cstdlib>
#include <opencv2/core/utils/logger.hpp>

#include "support/rng.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

class Body final : public KernelBody {
public:
    explicit Body(const Differential& operation) : operation_(operation) {}
    std::vector<Expr> parameters() const override { return std::vector<Expr>(operation_.types.size()); }
    Images trace(const Images& images) override { return {operation_.ours(images)}; }

private:
    const Differential& operation_;
};

void run(const DynamicKernel& kernel, const Mats& inputs, cv::Mat& output) {
    const std::vector<Argument> arguments(inputs.begin(), inputs.end());
    std::vector<const Argument*> pointers;
    pointers.reserve(arguments.size());
    for (const Argument& argument : arguments) pointers.push_back(&argument);
    detail::ArrayDestination<cv::Mat&> destination(output);
    Destination* const results[] = {&destination};
    kernel.call(pointers.data(), static_cast<int>(pointers.size()), results, 1);
    destination.commit();
}

struct Placement {
    cv::Size parent;
    cv::Rect region;
    bool in_place = false;
    // Whether it has far more pixels than the tolerances were measured on.
    bool is_large = false;
};

// The widths straddle one and two vectors of bytes; the regions touch no edge, two edges, and nearly all.
const Placement kPlacements[] = {
    {{33, 9}, {0, 0, 33, 9}}, {{1, 1}, {0, 0, 1, 1}},         {{1, 6}, {0, 0, 1, 6}},    {{7, 1}, {0, 0, 7, 1}},
    {{2, 3}, {0, 0, 2, 3}},   {{131, 2}, {0, 0, 131, 2}},     {{40, 15}, {9, 6, 19, 3}}, {{20, 8}, {0, 4, 13, 4}},
    {{9, 7}, {1, 1, 7, 5}},   {{18, 7}, {0, 0, 18, 7}, true},
};

// Several blocks of a GPU each way, with rows that start at every alignment.
const Placement kLargePlacement = {{301, 80}, {3, 1, 295, 78}, false, true};

// A device takes a second to build what a CPU does in a millisecond, so MH_TEST_EVERY may thin the comparisons out.
bool is_left_out() {
    static Rng rng(1);
    const char* every = std::getenv("MH_TEST_EVERY");
    return every != nullptr && rng.below(std::stoi(every)) != 0;
}

cv::Mat_<double> as_doubles(const cv::Mat& image) {
    cv::Mat_<double> values;
    // On Arm, OpenCV would round int32 values to floats.
    if (image.depth() == CV_32S) {
        const cv::Mat_<int> whole = image.reshape(1);
        values.create(whole.size());
        std::copy(whole.begin(), whole.end(), values.begin());
    } else {
        image.reshape(1).convertTo(values, CV_64F);
    }
    return values;
}

testing::AssertionResult within(const cv::Mat& actual, const cv::Mat& expected, double tolerance) {
    if (actual.size() != expected.size() || actual.type() != expected.type()) {
        return testing::AssertionFailure()
               << "got " << actual.size() << " " << cv::typeToString(actual.type()) << ", expected " << expected.size()
               << " " << cv::typeToString(expected.type());
    }
    const cv::Mat_<double> got = as_doubles(actual), wanted = as_doubles(expected);
    for (int y = 0; y < got.rows; ++y) {
        for (int i = 0; i < got.cols; ++i) {
            const double a = got(y, i), b = wanted(y, i);
            if (a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b))) continue;
            return testing::AssertionFailure()
                   << "got " << a << ", expected " << b << " (" << a - b << " apart) at x " << i / actual.channels()
                   << ", y " << y << ", channel " << i % actual.channels() << " of " << actual.size();
        }
    }
    return testing::AssertionSuccess();
}

// OpenCV's build for Arm does not give its own x86 numbers everywhere: it fuses multiplications with additions, and
// takes an int32 to a double by way of a float. This is how far it strays in the running test, as a part of the largest
// value; or 0.
double opencvs_own_error() {
#if defined(__aarch64__)
    const std::string_view suite = testing::UnitTest::GetInstance()->current_test_info()->test_suite_name();
    // There the operands of a product are already scaled so.
    if (suite == "MultiplyAndDivide") return 0x1p-12;
    for (const char* name : {"AddAndSubtract", "BlendLinear", "Clahe", "ConvertTo", "Integral", "MatchTemplate",
                             "MeanAndDeviation", "Resize", "Sum", "Warp", "WeightedSums"}) {
        if (suite == name) return 0x1p-19;
    }
#endif
    return 0;
}

testing::AssertionResult compare(const Differential& operation, const DynamicKernel& kernel, const Placement& place,
                                 bool& both_refuse) {
    Mats inputs;
    for (const int type : operation.types) {
        inputs.push_back(
            noise(place.parent, type, static_cast<int>(inputs.size()) + place.parent.area())(place.region));
    }
    cv::Mat expected, actual;
    std::string refusal;
    try {
        operation.theirs(inputs, expected);
    } catch (const cv::Exception& exception) {
        refusal = exception.what();
    }
    try {
        if (place.in_place) actual = inputs[0];
        run(kernel, inputs, actual);
    } catch (const Error& error) {
        both_refuse = !refusal.empty();
        if (both_refuse) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "OpenCV accepts this, but: " << error.what();
    }
    if (!refusal.empty()) return testing::AssertionFailure() << "accepted, but OpenCV refuses: " << refusal;
    const bool is_roi = place.region.size() != place.parent;
    const double tolerance = std::max(operation.tolerance, is_roi ? operation.roi_tolerance : 0);
    if (opencvs_own_error() > 0 && !place.in_place) {
        cv::Mat interpreted;
        run(kernel.on(Target("interpreter")), inputs, interpreted);
        if (testing::AssertionResult same = within(actual, interpreted, 0); !same)
            return same << ", against the interpreter";
    }
    if (!place.is_large) return same_pixels(actual, expected, tolerance);
    // The worst rounding grows with the number of pixels, but none of it may be the device's own.
    cv::Mat on_cpu;
    run(kernel.on(Target("host")), inputs, on_cpu);
    if (testing::AssertionResult same = same_pixels(actual, on_cpu, 0); !same) return same << ", against our CPU code";
    return same_pixels(actual, expected,
                       actual.depth() == CV_32F || actual.depth() == CV_64F ? 2 * tolerance : tolerance);
}

}  // namespace

cv::Mat noise(cv::Size size, int type, int seed) {
    cv::RNG random(seed);
    const Type element = type_of_depth(CV_MAT_DEPTH(type));
    // A little past the limits, so that some values saturate. OpenCV's own 32-bit sums wrap, so those stay clear.
    const double span = element.is_float() ? 600 : element.bits() == 32 ? 0x1p30 : std::ldexp(1.1, element.bits());
    const double middle = element.is_uint() ? std::ldexp(0.5, element.bits()) : 0;
    cv::Mat values(size.height, size.width * CV_MAT_CN(type), CV_64F), result;
    random.fill(values, cv::RNG::UNIFORM, middle - span / 2, middle + span / 2);
    values.reshape(CV_MAT_CN(type)).convertTo(result, CV_MAT_DEPTH(type));
    return result;
}

testing::AssertionResult same_pixels(const cv::Mat& actual, const cv::Mat& expected, double tolerance) {
    if (const double part = opencvs_own_error(); part > 0 && !expected.empty()) {
        double largest = 0;
        for (const double value : as_doubles(expected))
            largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
        tolerance += expected.depth() < CV_32S ? 1 : part * largest + (expected.depth() == CV_32S ? 1 : 0);
    }
    return within(actual, expected, tolerance);
}

testing::AssertionResult matches_opencv(const Differential& operation) {
    // Refusals are expected, and a build with IPP would answer with other numbers than OpenCV's own.
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    cv::ipp::setUseIPP(false);
    if (is_left_out()) return testing::AssertionSuccess();
    const DynamicKernel kernel(std::make_unique<Body>(operation));
    std::vector<Placement> places(std::begin(kPlacements), std::end(kPlacements));
    if (tests_a_device()) places.push_back(kLargePlacement);
    for (const Placement& place : places) {
        bool both_refuse = false;
        testing::AssertionResult result = compare(operation, kernel, place, both_refuse);
        // The first placement is an ordinary one. On a single pixel, OpenCV skips some of its checks.
        if (both_refuse && &place == places.data()) break;
        if (result) continue;
        result << ", for " << place.region << " of " << place.parent << (place.in_place ? " in place" : "");
        for (const int type : operation.types) result << ", " << cv::typeToString(type);
        return result;
    }
    return testing::AssertionSuccess();
}

}  // namespace mh::test
