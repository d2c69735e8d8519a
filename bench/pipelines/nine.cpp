// The nine pipelines of the headline: each as its user would write it, and as the fastest calls of OpenCV known to us.
#include "bench/pipelines/constants.hpp"
#include "bench/pipelines/workload.hpp"
#include "examples/edges.hpp"

namespace bench {
namespace {

Mats photo_alone(const cv::Mat& photo) { return {photo}; }

cv::Mat gray_of(const cv::Mat& photo) {
    cv::Mat gray;
    cv::cvtColor(photo, gray, cv::COLOR_BGR2GRAY);
    return gray;
}

Workload with_device(Workload workload, std::vector<DeviceCalls> ways) {
    workload.on_device = std::move(ways);
    return workload;
}

// A Gaussian of 5x5, in three ways.
using Blur = void (*)(cv::InputArray, cv::OutputArray);
const cv::Matx<float, 5, 1> kBinomial(1 / 16.F, 4 / 16.F, 6 / 16.F, 4 / 16.F, 1 / 16.F);
void gaussian(cv::InputArray src, cv::OutputArray dst) { cv::GaussianBlur(src, dst, {5, 5}, 0); }
void two_passes(cv::InputArray src, cv::OutputArray dst) { cv::sepFilter2D(src, dst, -1, kBinomial, kBinomial); }
void one_pass(cv::InputArray src, cv::OutputArray dst) { cv::filter2D(src, dst, -1, kBinomial * kBinomial.t()); }

template <typename CallsWith>
std::vector<DeviceCalls> with_each_blur(CallsWith calls_with) {
    return {{"GaussianBlur", calls_with(gaussian)},
            {"sepFilter2D", calls_with(two_passes)},
            {"filter2D", calls_with(one_pass)}};
}

// spatialGradient takes less than half the time of two calls of Sobel, but has no OpenCL kernel.
void gradient(const cv::Mat& src, cv::Mat& dx, cv::Mat& dy) { cv::spatialGradient(src, dx, dy); }
void gradient(const cv::UMat& src, cv::UMat& dx, cv::UMat& dy) {
    cv::Sobel(src, dx, CV_16S, 1, 0);
    cv::Sobel(src, dy, CV_16S, 0, 1);
}

void split_in_three(const cv::Mat& src, cv::Mat* planes) { cv::split(src, planes); }
void split_in_three(const cv::UMat& src, cv::UMat* planes) {
    UMats list(planes, planes + 3);
    cv::split(src, list);
    std::copy(list.begin(), list.end(), planes);
}

Workload edges() {
    const auto theirs = [](Blur blur) {
        return [blur](const auto& in, auto& out, auto& temporaries) {
            auto &gray = temporaries[0], &dx = temporaries[1], &dy = temporaries[2];
            cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
            blur(gray, out[0]);
            gradient(out[0], dx, dy);
            cv::convertScaleAbs(dx, out[0]);
            cv::convertScaleAbs(dy, gray);
            cv::add(out[0], gray, out[0]);
            cv::threshold(out[0], out[0], kEdgeLevel, 255, cv::THRESH_BINARY);
        };
    };
    return with_device({"edges", photo_alone, make_edges, theirs(gaussian), 0, {kEdgeLevel}}, with_each_blur(theirs));
}

Workload unsharp() {
    const auto ours = [] {
        return mh::Kernel([](mh::Image src) { return addWeighted(src, 1.5, GaussianBlur(src, {5, 5}, 0), -0.5, 0); });
    };
    const auto theirs = [](Blur blur) {
        return [blur](const auto& in, auto& out, auto&) {
            blur(in[0], out[0]);
            cv::addWeighted(in[0], 1.5, out[0], -0.5, 0, out[0]);
        };
    };
    return with_device({"unsharp", photo_alone, ours, theirs(gaussian)}, with_each_blur(theirs));
}

Workload conv3x3() {
    const cv::Mat weights = cv::Mat(cv::Matx33f(kWeights));
    const auto ours = [=] { return mh::Kernel([=](mh::Image src) { return filter2D(src, -1, weights); }); };
    const auto theirs = [=](const auto& in, auto& out, auto&) { cv::filter2D(in[0], out[0], -1, weights); };
    return with_device({"conv3x3", photo_alone, ours, theirs, 1}, {{"", theirs}});
}

Workload preprocess() {
    const auto ours = [] {
        return mh::Kernel([](mh::Image bgr) {
            const cv::Scalar scale(kScales[0], kScales[1], kScales[2]), mean(kMeans[0], kMeans[1], kMeans[2]);
            return blobFromImage(bgr, scale, {kBlobSide, kBlobSide}, mean, true);
        });
    };
    // This is faster than cv::dnn::blobFromImage, which converts before it splits.
    const auto theirs = [](const auto& in, auto& out, auto& temporaries) {
        auto &resized = temporaries[0], *planes = &temporaries[1];
        cv::resize(in[0], resized, {kBlobSide, kBlobSide});
        split_in_three(resized, planes);
        out[0].create(3 * kBlobSide, kBlobSide, CV_32F);
        for (int i = 0; i < 3; ++i) {
            planes[2 - i].convertTo(out[0].rowRange(i * kBlobSide, (i + 1) * kBlobSide), CV_32F, kScales[i],
                                    -kMeans[i] * kScales[i]);
        }
    };
    return with_device({"preprocess", photo_alone, ours, theirs, 1e-6}, {{"", theirs}});
}

Workload harris() {
    const auto inputs = [](const cv::Mat& photo) { return Mats{gray_of(photo)}; };
    const auto ours = [] { return mh::Kernel([](mh::Image gray) { return cornerHarris(gray, 3, 3, kHarrisK); }); };
    const auto theirs = [](const auto& in, auto& out, auto&) { cv::cornerHarris(in[0], out[0], 3, 3, kHarrisK); };
    return with_device({"harris", inputs, ours, theirs, 1e-7}, {{"", theirs}});
}

Workload color_mask() {
    const cv::Scalar low(kLowHsv[0], kLowHsv[1], kLowHsv[2]), high(kHighHsv[0], kHighHsv[1], kHighHsv[2]);
    const auto ours = [=] {
        return mh::Kernel([=](mh::Image bgr) {
            return dilate(erode(inRange(cvtColor(bgr, cv::COLOR_BGR2HSV), low, high), cv::Mat()), cv::Mat());
        });
    };
    const auto theirs = [=](const auto& in, auto& out, auto& temporaries) {
        auto &hsv = temporaries[0], &mask = temporaries[1];
        cv::cvtColor(in[0], hsv, cv::COLOR_BGR2HSV);
        cv::inRange(hsv, low, high, mask);
        cv::morphologyEx(mask, out[0], cv::MORPH_OPEN, cv::Mat());
    };
    return with_device({"color_mask", photo_alone, ours, theirs}, {{"", theirs}});
}

Workload alpha_blend() {
    const auto inputs = [](const cv::Mat& photo) {
        cv::Mat turned, front;
        cv::flip(photo, turned, -1);
        cv::merge(Mats{turned, gray_of(photo)}, front);
        return Mats{front, photo};
    };
    const auto ours = [] {
        return mh::Kernel([](mh::Image front, mh::Image back) {
            require_same_size(front, back);
            return per_pixel(back.size(), [&](mh::Expr x, mh::Expr y) {
                const mh::Pixel bgra = front(x, y), bgr{bgra[0], bgra[1], bgra[2]}, alpha = bgra[3];
                return saturate_cast(CV_8U, (bgr * alpha + back(x, y) * (255 - alpha) + 127) / 255);
            });
        });
    };
    // The darker of the two, plus the brighter one's share of the difference. This stays in bytes and rounds once, and
    // is faster than blendLinear or products of 16 bits.
    const auto theirs = [](const auto& in, auto& out, auto& temporaries) {
        auto &bgr = temporaries[0], &alpha = temporaries[1], &share = temporaries[2];
        cv::cvtColor(in[0], bgr, cv::COLOR_BGRA2BGR);
        cv::extractChannel(in[0], alpha, 3);
        cv::cvtColor(alpha, share, cv::COLOR_GRAY2BGR);
        cv::compare(bgr, in[1], out[0], cv::CMP_LT);
        cv::bitwise_xor(share, out[0], share);
        cv::absdiff(bgr, in[1], out[0]);
        cv::multiply(out[0], share, out[0], 1.0 / 255);
        cv::min(bgr, in[1], bgr);
        cv::add(out[0], bgr, out[0]);
    };
    // A GPU may prefer fewer launches.
    const auto with_weights = [](const UMats& in, UMats& out, UMats& temporaries) {
        cv::UMat &bgr = temporaries[0], &alpha = temporaries[1], &over = temporaries[2], &under = temporaries[3];
        cv::cvtColor(in[0], bgr, cv::COLOR_BGRA2BGR);
        cv::extractChannel(in[0], alpha, 3);
        alpha.convertTo(over, CV_32F);
        alpha.convertTo(under, CV_32F, -1, 255);
        cv::blendLinear(bgr, in[1], over, under, out[0]);
    };
    return with_device({"alpha_blend", inputs, ours, theirs}, {{"bytes", theirs}, {"blendLinear", with_weights}});
}

Workload i420() {
    const auto inputs = [](const cv::Mat& photo) {
        return Mats{photo(cv::Rect(0, 0, photo.cols / 2 * 2, photo.rows / 2 * 2)).clone()};
    };
    const auto ours = [] { return mh::Kernel([](mh::Image bgr) { return cvtColor(bgr, cv::COLOR_BGR2YUV_I420); }); };
    const auto theirs = [](const auto& in, auto& out, auto&) { cv::cvtColor(in[0], out[0], cv::COLOR_BGR2YUV_I420); };
    return with_device({"i420", inputs, ours, theirs}, {{"", theirs}});
}

Workload motion() {
    const auto inputs = [](const cv::Mat& photo) {
        constexpr int kShift = 6;
        cv::Mat wider;
        cv::copyMakeBorder(photo, wider, 0, 0, kShift, 0, cv::BORDER_REFLECT);
        return Mats{photo, wider.colRange(0, photo.cols).clone()};
    };
    const auto ours = [] {
        return mh::Kernel([](mh::Image before, mh::Image after, mh::Param<int> level) {
            const mh::Image change = absdiff(cvtColor(before, cv::COLOR_BGR2GRAY), cvtColor(after, cv::COLOR_BGR2GRAY));
            return threshold(blur(change, {5, 5}), level, 255, cv::THRESH_BINARY);
        });
    };
    const auto theirs = [](const auto& in, auto& out, auto& temporaries) {
        auto& change = temporaries[0];
        cv::cvtColor(in[0], change, cv::COLOR_BGR2GRAY);
        cv::cvtColor(in[1], out[0], cv::COLOR_BGR2GRAY);
        cv::absdiff(change, out[0], change);
        cv::blur(change, out[0], {5, 5});
        cv::threshold(out[0], out[0], kMotionLevel, 255, cv::THRESH_BINARY);
    };
    return with_device({"motion", inputs, ours, theirs, 0, {kMotionLevel}}, {{"", theirs}});
}

}  // namespace

std::vector<Workload> nine_pipelines() {
    return {edges(), unsharp(), conv3x3(), preprocess(), harris(), color_mask(), alpha_blend(), i420(), motion()};
}

}  // namespace bench
