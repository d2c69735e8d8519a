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

Workload edges() {
    // spatialGradient takes less than half the time of two calls of Sobel.
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &dx = temporaries[1], &dy = temporaries[2];
        cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(gray, out[0], {5, 5}, 0);
        cv::spatialGradient(out[0], dx, dy);
        cv::convertScaleAbs(dx, out[0]);
        cv::convertScaleAbs(dy, gray);
        cv::add(out[0], gray, out[0]);
        cv::threshold(out[0], out[0], kEdgeLevel, 255, cv::THRESH_BINARY);
    };
    return {"edges", photo_alone, make_edges, theirs, 0, {kEdgeLevel}};
}

Workload unsharp() {
    const auto ours = [] {
        return mh::Kernel([](mh::Image src) { return addWeighted(src, 1.5, GaussianBlur(src, {5, 5}, 0), -0.5, 0); });
    };
    const auto theirs = [](const Mats& in, Mats& out, Mats&) {
        cv::GaussianBlur(in[0], out[0], {5, 5}, 0);
        cv::addWeighted(in[0], 1.5, out[0], -0.5, 0, out[0]);
    };
    return {"unsharp", photo_alone, ours, theirs};
}

Workload conv3x3() {
    const cv::Mat weights = cv::Mat(cv::Matx33f(kWeights));
    const auto ours = [=] { return mh::Kernel([=](mh::Image src) { return filter2D(src, -1, weights); }); };
    const auto theirs = [=](const Mats& in, Mats& out, Mats&) { cv::filter2D(in[0], out[0], -1, weights); };
    return {"conv3x3", photo_alone, ours, theirs, 1};
}

Workload preprocess() {
    const auto ours = [] {
        return mh::Kernel([](mh::Image bgr) {
            const cv::Scalar scale(kScales[0], kScales[1], kScales[2]), mean(kMeans[0], kMeans[1], kMeans[2]);
            return blobFromImage(bgr, scale, {kBlobSide, kBlobSide}, mean, true);
        });
    };
    // This is faster than cv::dnn::blobFromImage, which converts before it splits.
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &resized = temporaries[0], *planes = &temporaries[1];
        cv::resize(in[0], resized, {kBlobSide, kBlobSide});
        cv::split(resized, planes);
        out[0].create(3 * kBlobSide, kBlobSide, CV_32F);
        for (int i = 0; i < 3; ++i) {
            planes[2 - i].convertTo(out[0].rowRange(i * kBlobSide, (i + 1) * kBlobSide), CV_32F, kScales[i],
                                    -kMeans[i] * kScales[i]);
        }
    };
    return {"preprocess", photo_alone, ours, theirs, 1e-6};
}

Workload harris() {
    const auto inputs = [](const cv::Mat& photo) { return Mats{gray_of(photo)}; };
    const auto ours = [] { return mh::Kernel([](mh::Image gray) { return cornerHarris(gray, 3, 3, kHarrisK); }); };
    const auto theirs = [](const Mats& in, Mats& out, Mats&) { cv::cornerHarris(in[0], out[0], 3, 3, kHarrisK); };
    return {"harris", inputs, ours, theirs, 1e-7};
}

Workload color_mask() {
    const cv::Scalar low(kLowHsv[0], kLowHsv[1], kLowHsv[2]), high(kHighHsv[0], kHighHsv[1], kHighHsv[2]);
    const auto ours = [=] {
        return mh::Kernel([=](mh::Image bgr) {
            return dilate(erode(inRange(cvtColor(bgr, cv::COLOR_BGR2HSV), low, high), cv::Mat()), cv::Mat());
        });
    };
    const auto theirs = [=](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &hsv = temporaries[0], &mask = temporaries[1];
        cv::cvtColor(in[0], hsv, cv::COLOR_BGR2HSV);
        cv::inRange(hsv, low, high, mask);
        cv::morphologyEx(mask, out[0], cv::MORPH_OPEN, cv::Mat());
    };
    return {"color_mask", photo_alone, ours, theirs};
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
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &bgr = temporaries[0], &alpha = temporaries[1], &share = temporaries[2];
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
    return {"alpha_blend", inputs, ours, theirs};
}

Workload i420() {
    const auto inputs = [](const cv::Mat& photo) {
        return Mats{photo(cv::Rect(0, 0, photo.cols / 2 * 2, photo.rows / 2 * 2)).clone()};
    };
    const auto ours = [] { return mh::Kernel([](mh::Image bgr) { return cvtColor(bgr, cv::COLOR_BGR2YUV_I420); }); };
    const auto theirs = [](const Mats& in, Mats& out, Mats&) { cv::cvtColor(in[0], out[0], cv::COLOR_BGR2YUV_I420); };
    return {"i420", inputs, ours, theirs};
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
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat& change = temporaries[0];
        cv::cvtColor(in[0], change, cv::COLOR_BGR2GRAY);
        cv::cvtColor(in[1], out[0], cv::COLOR_BGR2GRAY);
        cv::absdiff(change, out[0], change);
        cv::blur(change, out[0], {5, 5});
        cv::threshold(out[0], out[0], kMotionLevel, 255, cv::THRESH_BINARY);
    };
    return {"motion", inputs, ours, theirs, 0, {kMotionLevel}};
}

}  // namespace

std::vector<Workload> nine_pipelines() {
    return {edges(), unsharp(), conv3x3(), preprocess(), harris(), color_mask(), alpha_blend(), i420(), motion()};
}

}  // namespace bench
