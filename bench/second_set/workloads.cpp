// Each is written as its user would write it, beside the fastest calls of OpenCV known to us. They judge the compiler,
// so none may be given a schedule, or be rewritten to suit it.
#include "bench/second_set/workloads.hpp"

#include <cmath>
#include <minihalide/imgproc.hpp>
#include <minihalide/kernel.hpp>
#include <minihalide/opencv/mat.hpp>
#include <opencv2/imgproc.hpp>

namespace bench {
namespace {

using mh::Image;

template <typename Body>
std::function<mh::DynamicKernel()> kernel_of(Body body) {
    return [body] { return mh::Kernel(body); };
}

Mats photo_alone(const cv::Mat& photo) { return {photo}; }

cv::Mat gray_of(const cv::Mat& photo) {
    cv::Mat gray;
    cv::cvtColor(photo, gray, cv::COLOR_BGR2GRAY);
    return gray;
}

cv::Mat turned(const cv::Mat& photo) {
    cv::Mat result;
    cv::flip(photo, result, -1);
    return result;
}

// Divides by the paper's own brightness to remove shadows, binarises, and removes specks.
Workload document() {
    const cv::Mat square = cv::getStructuringElement(cv::MORPH_RECT, {15, 15});
    const auto ours = kernel_of([=](Image page) {
        const Image gray = cvtColor(page, cv::COLOR_BGR2GRAY);
        const Image even = divide(gray, morphologyEx(gray, cv::MORPH_CLOSE, square), 255);
        return medianBlur(adaptiveThreshold(even, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 15, 10), 3);
    });
    const auto theirs = [=](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &paper = temporaries[1];
        cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
        cv::morphologyEx(gray, paper, cv::MORPH_CLOSE, square);
        cv::divide(gray, paper, gray, 255);
        cv::adaptiveThreshold(gray, paper, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 15, 10);
        cv::medianBlur(paper, out[0], 3);
    };
    return {"document", photo_alone, ours, theirs};
}

// Shows another scene where the frame is green, with a soft edge.
Workload chroma_key() {
    const cv::Scalar low(35, 40, 40), high(85, 255, 255);
    const auto inputs = [](const cv::Mat& photo) { return Mats{photo, turned(photo)}; };
    const auto ours = kernel_of([=](Image frame, Image scene) {
        const Image green = GaussianBlur(inRange(cvtColor(frame, cv::COLOR_BGR2HSV), low, high), {5, 5}, 0);
        return blendLinear(scene, frame, convertTo(green, CV_32F), convertTo(green, CV_32F, -1, 255));
    });
    const auto theirs = [=](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &sharp = temporaries[0], &green = temporaries[1], &weight = temporaries[2], &rest = temporaries[3];
        cv::cvtColor(in[0], out[0], cv::COLOR_BGR2HSV);
        cv::inRange(out[0], low, high, sharp);
        cv::GaussianBlur(sharp, green, {5, 5}, 0);
        green.convertTo(weight, CV_32F);
        green.convertTo(rest, CV_32F, -1, 255);
        cv::blendLinear(in[1], in[0], weight, rest, out[0]);
    };
    return {"chroma_key", inputs, ours, theirs, 1};
}

// Joins two photographs along a mask, by their Laplacian pyramids.
Workload pyramid_blend() {
    constexpr int kLevels = 4;
    const auto inputs = [](const cv::Mat& photo) {
        cv::Mat mask = cv::Mat::zeros(photo.size(), CV_32F);
        mask.colRange(0, photo.cols / 2) = 1;
        return Mats{photo, turned(photo), mask};
    };
    const auto ours = kernel_of([](Image left, Image right, Image mask) {
        std::vector<Image> a{convertTo(left, CV_32F)}, b{convertTo(right, CV_32F)}, weight{mask};
        for (int i = 1; i < kLevels; ++i) {
            for (std::vector<Image>* pyramid : {&a, &b, &weight}) pyramid->push_back(pyrDown(pyramid->back()));
        }
        Image result = blendLinear(a.back(), b.back(), weight.back(), 1 - weight.back());
        for (int i = kLevels - 2; i >= 0; --i) {
            const mh::Size size = a[i].size();
            const Image band =
                blendLinear(a[i] - pyrUp(a[i + 1], size), b[i] - pyrUp(b[i + 1], size), weight[i], 1 - weight[i]);
            result = pyrUp(result, size) + band;
        }
        return convertTo(result, CV_8U);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat *a = temporaries.data(), *b = a + kLevels, *weight = b + kLevels, *rest = weight + kLevels,
                *up = rest + kLevels;
        in[0].convertTo(a[0], CV_32F);
        in[1].convertTo(b[0], CV_32F);
        weight[0] = in[2];
        for (int i = 0; i < kLevels; ++i) {
            if (i + 1 < kLevels) {
                cv::pyrDown(weight[i], weight[i + 1]);
                for (cv::Mat* pyramid : {a, b}) {
                    cv::pyrDown(pyramid[i], pyramid[i + 1]);
                    cv::pyrUp(pyramid[i + 1], up[i], pyramid[i].size());
                    pyramid[i] -= up[i];
                }
            }
            weight[i].convertTo(rest[i], CV_32F, -1, 1);
            cv::blendLinear(a[i], b[i], weight[i], rest[i], a[i]);
        }
        for (int i = kLevels - 2; i >= 0; --i) {
            cv::pyrUp(a[i + 1], up[i], a[i].size());
            a[i] += up[i];
        }
        a[0].convertTo(out[0], CV_8U);
    };
    return {"pyramid_blend", inputs, ours, theirs, 1};
}

// Removes barrel distortion by fixed-point maps, which are OpenCV's fastest, and keeps the middle.
Workload undistort() {
    const auto inputs = [](const cv::Mat& photo) {
        const cv::Point2f centre = cv::Point2f(cv::Point(photo.cols, photo.rows)) / 2;
        cv::Mat places(photo.size(), CV_32FC2), whole, fractions;
        places.forEach<cv::Point2f>([&](cv::Point2f& place, const int* index) {
            const cv::Point2f offset = cv::Point2f(cv::Point(index[1], index[0])) - centre;
            place = centre + offset * (1 - 0.15f * offset.dot(offset) / centre.dot(centre));
        });
        cv::convertMaps(places, cv::noArray(), whole, fractions, CV_16SC2);
        return Mats{photo, whole, fractions};
    };
    const auto ours = kernel_of([](Image frame, Image whole, Image fractions) {
        const mh::Expr width = whole.cols(), height = whole.rows();
        return crop(remap(frame, whole, fractions, cv::INTER_LINEAR),
                    {width / 20, height / 20, width * 9 / 10, height * 9 / 10});
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats&) {
        const cv::Rect kept(in[1].cols / 20, in[1].rows / 20, in[1].cols * 9 / 10, in[1].rows * 9 / 10);
        cv::remap(in[0], out[0], in[1](kept), in[2](kept), cv::INTER_LINEAR);
    };
    return {"undistort", inputs, ours, theirs, 1};
}

// A decoder's frame to a network's planar input.
Workload nv12_tensor() {
    constexpr int kWidth = 640, kHeight = 384;
    const auto inputs = [](const cv::Mat& photo) {
        const int width = photo.cols / 2 * 2, height = photo.rows / 2 * 2;
        cv::Mat nv12, pairs;
        cv::cvtColor(photo(cv::Rect(0, 0, width, height)), nv12, cv::COLOR_BGR2YUV_I420);
        const cv::Mat chroma = nv12.rowRange(height, nv12.rows);
        cv::transpose(chroma.reshape(1, 2), pairs);
        pairs.reshape(1, chroma.rows).copyTo(chroma);
        return Mats{nv12};
    };
    const auto ours = kernel_of([](Image nv12) {
        return blobFromImage(cvtColor(nv12, cv::COLOR_YUV2RGB_NV12), 1 / 255.0, {kWidth, kHeight});
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &rgb = temporaries[0], &resized = temporaries[1], *planes = &temporaries[2];
        cv::cvtColor(in[0], rgb, cv::COLOR_YUV2RGB_NV12);
        cv::resize(rgb, resized, {kWidth, kHeight});
        cv::split(resized, planes);
        out[0].create(3 * kHeight, kWidth, CV_32F);
        for (int i = 0; i < 3; ++i)
            planes[i].convertTo(out[0].rowRange(i * kHeight, (i + 1) * kHeight), CV_32F, 1 / 255.0);
    };
    return {"nv12_tensor", inputs, ours, theirs, 1e-6};
}

// Shows a range of a 12-bit scan on an 8-bit display, without its hot pixels.
Workload window16() {
    constexpr double kLowest = 600, kScale = 255.0 / 2400;
    const auto inputs = [](const cv::Mat& photo) {
        cv::Mat deep;
        photo.convertTo(deep, CV_16U, 16);
        return Mats{gray_of(deep)};
    };
    const auto ours = kernel_of([](Image scan, mh::Param<double> lowest, mh::Param<double> scale) {
        return cvtColor(convertTo(medianBlur(scan, 3), CV_8U, scale, -lowest * scale), cv::COLOR_GRAY2BGR);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &clean = temporaries[0], &gray = temporaries[1];
        cv::medianBlur(in[0], clean, 3);
        clean.convertTo(gray, CV_8U, kScale, -kLowest * kScale);
        cv::cvtColor(gray, out[0], cv::COLOR_GRAY2BGR);
    };
    return {"window16", inputs, ours, theirs, 1, {kLowest, kScale}};
}

// Sharpness, as the spread of the Laplacian. The usual recipe asks for doubles; OpenCV is faster with shorts.
Workload focus() {
    const auto ours = kernel_of(
        [](Image bgr) { return std::get<1>(meanStdDev(Laplacian(cvtColor(bgr, cv::COLOR_BGR2GRAY), CV_64F))); });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &detail = temporaries[1], &mean = temporaries[2];
        cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
        cv::Laplacian(gray, detail, CV_16S);
        cv::meanStdDev(detail, mean, out[0]);
    };
    return {"focus", photo_alone, ours, theirs, 1e-9};
}

// Fits a wide frame into a detector's square, between gray bars.
Workload letterbox() {
    constexpr int kSide = 640;
    const cv::Scalar gray = cv::Scalar::all(114);
    const auto ours = kernel_of([=](Image frame) {
        const mh::Expr height = frame.rows() * kSide / frame.cols(), top = (kSide - height) / 2;
        return copyMakeBorder(resize(frame, {kSide, height}), top, kSide - height - top, 0, 0, cv::BORDER_CONSTANT,
                              gray);
    });
    const auto theirs = [=](const Mats& in, Mats& out, Mats&) {
        const int height = in[0].rows * kSide / in[0].cols, top = (kSide - height) / 2;
        out[0].create(kSide, kSide, CV_8UC3);
        cv::resize(in[0], out[0].rowRange(top, top + height), {kSide, height});
        out[0].rowRange(0, top) = gray;
        out[0].rowRange(top + height, kSide) = gray;
    };
    return {"letterbox", photo_alone, ours, theirs};
}

// Finds what differs from a running average of the scene, and brings that average up to date.
Workload background() {
    constexpr double kRate = 0.05;
    const auto inputs = [](const cv::Mat& photo) {
        cv::Mat average;
        cv::blur(gray_of(photo), average, {31, 1}, {0, 0});
        average.convertTo(average, CV_32F, 0.97, 2);
        return Mats{photo, average};
    };
    const auto ours = kernel_of([=](Image frame, Image average) {
        const Image gray = GaussianBlur(cvtColor(frame, cv::COLOR_BGR2GRAY), {7, 7}, 0);
        const Image moved = threshold(absdiff(gray, convertScaleAbs(average)), 25, 255, cv::THRESH_BINARY);
        return std::tuple(dilate(moved, cv::Mat(), {-1, -1}, 2), accumulateWeighted(gray, average, kRate));
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &moved = temporaries[1], &average = temporaries[2];
        cv::cvtColor(in[0], moved, cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(moved, gray, {7, 7}, 0);
        cv::convertScaleAbs(in[1], moved);
        cv::absdiff(gray, moved, moved);
        cv::threshold(moved, moved, 25, 255, cv::THRESH_BINARY);
        cv::dilate(moved, out[0], cv::Mat(), {-1, -1}, 2);
        // OpenCV updates in place, so only the first update is the result to compare. The timed calls copy nothing.
        if (average.empty()) in[1].copyTo(average);
        cv::accumulateWeighted(gray, average, kRate);
        if (out[1].empty()) average.copyTo(out[1]);
    };
    return {"background", inputs, ours, theirs, 1e-4, {}, 2};
}

// An old photograph's tint, and corners that a prepared mask darkens.
Workload sepia() {
    const cv::Matx33f tint(0.131f, 0.534f, 0.272f, 0.168f, 0.686f, 0.349f, 0.189f, 0.769f, 0.393f);
    const auto inputs = [](const cv::Mat& photo) {
        cv::Mat mask = cv::getGaussianKernel(photo.rows, photo.rows / 2.0) *
                       cv::getGaussianKernel(photo.cols, photo.cols / 2.0).t();
        cv::normalize(mask, mask, 255, 0, cv::NORM_INF, CV_8U);
        cv::cvtColor(mask, mask, cv::COLOR_GRAY2BGR);
        return Mats{photo, mask};
    };
    const auto ours = kernel_of([=](Image photo, Image vignette) {
        const auto row = [&](int i) { return mh::Pixel{tint(i, 0), tint(i, 1), tint(i, 2)}; };
        return multiply(transform(photo, {row(0), row(1), row(2)}), vignette, 1 / 255.0);
    });
    const auto theirs = [=](const Mats& in, Mats& out, Mats&) {
        cv::transform(in[0], out[0], tint);
        cv::multiply(out[0], in[1], out[0], 1 / 255.0);
    };
    return {"sepia", inputs, ours, theirs, 1};
}

// A sensor's mosaic to a picture: demosaic, white balance and gamma.
Workload develop() {
    const cv::Scalar gains(1.625, 1, 1.375);
    cv::Mat ramp(1, 256, CV_8UC3), gamma(1, 256, CV_8U);
    for (int i = 0; i < 256; ++i) {
        ramp.at<cv::Vec3b>(i) = cv::Vec3b::all(i);
        gamma.at<uchar>(i) = cv::saturate_cast<uchar>(255 * std::pow(i / 255.0, 1 / 2.2));
    }
    const auto inputs = [=](const cv::Mat& photo) {
        cv::Mat mosaic(photo.size(), CV_8U);
        mosaic.forEach<uchar>([&](uchar& value, const int* index) {
            value = photo.at<cv::Vec3b>(index)[2 - index[0] % 2 - index[1] % 2];
        });
        return Mats{mosaic, gamma};
    };
    const auto ours = kernel_of([=](Image mosaic, Image curve) {
        return LUT(multiply(cvtColor(mosaic, cv::COLOR_BayerBG2BGR), gains), curve);
    });
    // OpenCV multiplies by a cv::Scalar slowly, so the gains go into the table.
    const auto theirs = [=](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat& table = temporaries[0];
        cv::multiply(ramp, gains, table);
        cv::LUT(table, in[1], table);
        cv::cvtColor(in[0], out[0], cv::COLOR_BayerBG2BGR);
        cv::LUT(out[0], table, out[0]);
    };
    return {"develop", inputs, ours, theirs};
}

// Keeps the patches that have the colour of skin.
Workload skin() {
    const cv::Scalar low(0, 133, 77), high(255, 173, 127);
    const cv::Mat disc = cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5});
    const auto ours = kernel_of([=](Image frame) {
        const Image mask = morphologyEx(inRange(cvtColor(frame, cv::COLOR_BGR2YCrCb), low, high), cv::MORPH_OPEN, disc);
        return bitwise_and(frame, frame, morphologyEx(mask, cv::MORPH_CLOSE, disc));
    });
    const auto theirs = [=](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &mask = temporaries[0], &opened = temporaries[1];
        cv::cvtColor(in[0], out[0], cv::COLOR_BGR2YCrCb);
        cv::inRange(out[0], low, high, mask);
        cv::morphologyEx(mask, opened, cv::MORPH_OPEN, disc);
        cv::morphologyEx(opened, mask, cv::MORPH_CLOSE, disc);
        cv::cvtColor(mask, out[0], cv::COLOR_GRAY2BGR);
        cv::bitwise_and(in[0], out[0], out[0]);
    };
    return {"skin", photo_alone, ours, theirs};
}

// A difference of Gaussians, as for finding blobs.
Workload band_pass() {
    const auto ours = kernel_of([](Image bgr) {
        const Image gray = convertTo(cvtColor(bgr, cv::COLOR_BGR2GRAY), CV_32F, 1 / 255.0);
        return GaussianBlur(gray, {0, 0}, 1) - GaussianBlur(gray, {0, 0}, 1.6);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &bytes = temporaries[0], &gray = temporaries[1], &wide = temporaries[2];
        cv::cvtColor(in[0], bytes, cv::COLOR_BGR2GRAY);
        bytes.convertTo(gray, CV_32F, 1 / 255.0);
        cv::GaussianBlur(gray, out[0], {0, 0}, 1);
        cv::GaussianBlur(gray, wide, {0, 0}, 1.6);
        out[0] -= wide;
    };
    return {"band_pass", photo_alone, ours, theirs, 1e-6};
}

// A pencil sketch: the picture, dodged by its own blurred negative.
Workload pencil() {
    const auto ours = kernel_of([](Image bgr) {
        const Image gray = cvtColor(bgr, cv::COLOR_BGR2GRAY);
        return divide(gray, 255 - GaussianBlur(255 - gray, {21, 21}, 0), 256);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &negative = temporaries[1];
        cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
        cv::bitwise_not(gray, negative);
        cv::GaussianBlur(negative, out[0], {21, 21}, 0);
        cv::bitwise_not(out[0], out[0]);
        cv::divide(gray, out[0], out[0], 256);
    };
    return {"pencil", photo_alone, ours, theirs};
}

// Raises local contrast and keeps the colours, by equalising the lightness alone.
Workload contrast() {
    const auto ours = kernel_of([](Image bgr) {
        std::vector<Image> lab = split(cvtColor(bgr, cv::COLOR_BGR2Lab));
        lab[0] = CLAHE(lab[0], 2, {8, 8});
        return cvtColor(merge(lab), cv::COLOR_Lab2BGR);
    });
    const auto theirs = [clahe = cv::createCLAHE(2, {8, 8})](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &lab = temporaries[0], &lightness = temporaries[1];
        cv::cvtColor(in[0], lab, cv::COLOR_BGR2Lab);
        cv::extractChannel(lab, lightness, 0);
        clahe->apply(lightness, lightness);
        cv::insertChannel(lightness, lab, 0);
        cv::cvtColor(lab, out[0], cv::COLOR_Lab2BGR);
    };
    return {"contrast", photo_alone, ours, theirs};
}

// The closed outlines that a search for contours starts from.
Workload outlines() {
    const auto ours = kernel_of([](Image bgr) {
        return dilate(Canny(GaussianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), {5, 5}, 0), 50, 150), cv::Mat());
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat& plane = temporaries[0];
        cv::cvtColor(in[0], plane, cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(plane, out[0], {5, 5}, 0);
        cv::Canny(out[0], plane, 50, 150);
        cv::dilate(plane, out[0], cv::Mat());
    };
    return {"outlines", photo_alone, ours, theirs};
}

// Dark objects on a light ground, at a level that the histogram chooses.
Workload otsu() {
    constexpr int kType = cv::THRESH_BINARY_INV | cv::THRESH_OTSU;
    const auto ours = kernel_of([](Image bgr) {
        const Image smooth = GaussianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), {5, 5}, 0);
        return morphologyEx(threshold(smooth, 0, 255, kType), cv::MORPH_OPEN, cv::Mat());
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat& smooth = temporaries[0];
        cv::cvtColor(in[0], out[0], cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(out[0], smooth, {5, 5}, 0);
        cv::threshold(smooth, smooth, 0, 255, kType);
        cv::morphologyEx(smooth, out[0], cv::MORPH_OPEN, cv::Mat());
    };
    return {"otsu", photo_alone, ours, theirs};
}

// The length and the angle of each gradient, as for a histogram of their directions.
Workload gradients() {
    const auto ours = kernel_of([](Image bgr) {
        const Image gray = cvtColor(bgr, cv::COLOR_BGR2GRAY);
        return cartToPolar(Sobel(gray, CV_32F, 1, 0), Sobel(gray, CV_32F, 0, 1), true);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &gray = temporaries[0], &dx = temporaries[1], &dy = temporaries[2];
        cv::cvtColor(in[0], gray, cv::COLOR_BGR2GRAY);
        cv::Sobel(gray, dx, CV_32F, 1, 0);
        cv::Sobel(gray, dy, CV_32F, 0, 1);
        cv::cartToPolar(dx, dy, out[0], out[1], true);
    };
    return {"gradients", photo_alone, ours, theirs, 1e-3, {}, 2};
}

// Flat colours inside black lines.
Workload cartoon() {
    const auto ours = kernel_of([](Image bgr) {
        const Image gray = medianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), 5);
        const Image lines = adaptiveThreshold(gray, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 9, 9);
        const Image colours = bilateralFilter(bgr, 9, 75, 75);
        return bitwise_and(colours, colours, lines);
    });
    const auto theirs = [](const Mats& in, Mats& out, Mats& temporaries) {
        cv::Mat &lines = temporaries[0], &gray = temporaries[1], &colours = temporaries[2];
        cv::cvtColor(in[0], lines, cv::COLOR_BGR2GRAY);
        cv::medianBlur(lines, gray, 5);
        cv::adaptiveThreshold(gray, lines, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 9, 9);
        cv::bilateralFilter(in[0], colours, 9, 75, 75);
        cv::cvtColor(lines, out[0], cv::COLOR_GRAY2BGR);
        cv::bitwise_and(colours, out[0], out[0]);
    };
    return {"cartoon", photo_alone, ours, theirs, 1};
}

}  // namespace

std::vector<Workload> second_set() {
    return {document(),  chroma_key(), pyramid_blend(), undistort(), nv12_tensor(), window16(),  focus(),
            letterbox(), background(), sepia(),         develop(),   skin(),        band_pass(), pencil(),
            contrast(),  outlines(),   otsu(),          gradients(), cartoon()};
}

}  // namespace bench
