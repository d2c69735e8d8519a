// Finds edges in one fused pass, and compares that with the same steps as separate calls of OpenCV.
// Usage: edges [IMAGE [OUTPUT]]. Without an image it draws one.
#include <iostream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/minihalide.hpp>

namespace {

cv::Mat drawing() {
    cv::Mat image(1080, 1920, CV_8UC3, cv::Scalar(40, 30, 20));
    for (int i = 1; i < 12; ++i) cv::circle(image, {160 * i, 540}, 40 * i, cv::Scalar(20 * i, 255, 90), 9, cv::LINE_AA);
    return image;
}

void separate_edges(cv::InputArray bgr, int level, cv::OutputArray edges) {
    cv::Mat gray, dx, dy;
    cv::cvtColor(bgr, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, gray, {5, 5}, 0);
    cv::Sobel(gray, dx, CV_16S, 1, 0);
    cv::Sobel(gray, dy, CV_16S, 0, 1);
    cv::convertScaleAbs(dx, dx);
    cv::convertScaleAbs(dy, dy);
    cv::threshold(dx + dy, edges, level, 255, cv::THRESH_BINARY);
}

template <typename Find>
double milliseconds(const Find& find, const cv::Mat& image, cv::Mat& edges) {
    find(image, 60, edges);
    cv::TickMeter meter;
    meter.start();
    find(image, 60, edges);
    meter.stop();
    return meter.getTimeMilli();
}

}  // namespace

int main(int argc, char** argv) try {
    const cv::mh::Kernel fused_edges([](cv::mh::Image bgr, cv::mh::Param<int> level) {
        const cv::mh::Image gray = GaussianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), {5, 5}, 0);
        const cv::mh::Image dx = Sobel(gray, CV_16S, 1, 0), dy = Sobel(gray, CV_16S, 0, 1);
        return threshold(convertScaleAbs(dx) + convertScaleAbs(dy), level, 255, cv::THRESH_BINARY);
    });
    const cv::Mat image = argc > 1 ? cv::imread(argv[1]) : drawing();
    if (image.empty()) CV_Error(cv::Error::StsBadArg, "the image cannot be read");

    cv::Mat fused, separate;
    std::cout << "fused: " << milliseconds(fused_edges, image, fused) << " ms\n";
    std::cout << "separate: " << milliseconds(separate_edges, image, separate) << " ms\n";
    const int differences = cv::countNonZero(fused != separate);
    std::cout << differences << " pixels differ\n";
    if (argc > 2 && !cv::imwrite(argv[2], fused)) CV_Error(cv::Error::StsError, "the result cannot be written");
    return differences == 0 ? 0 : 1;
} catch (const cv::Exception& error) {
    std::cerr << error.what();
    return 1;
}
