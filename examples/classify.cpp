// Classifies a photo with an ImageNet model, as one Kernel from the photo's pixels to the scores.
#include <cstdio>
#include <minihalide/dnn.hpp>
#include <minihalide/opencv.hpp>

#include "bench/harness.hpp"

namespace {

constexpr int kUsualSide = 224, kShown = 5;

/// The model's own width and height, where it fixes them.
cv::Size input_size(const mh::dnn::Net& net) {
    const std::vector<int64_t> shape = net.inputs().at(0).shape.value_or(std::vector<int64_t>());
    const auto side = [&](size_t axis) {
        return shape.size() == 4 && shape[axis] > 0 ? static_cast<int>(shape[axis]) : kUsualSide;
    };
    return {side(3), side(2)};
}

std::vector<std::string> read_lines(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot open the labels '" + path + "'.");
    std::vector<std::string> lines;
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
}

void print_best(const cv::Mat& scores, const std::vector<std::string>& labels) {
    cv::Mat order;
    cv::sortIdx(scores, order, cv::SORT_EVERY_ROW | cv::SORT_DESCENDING);
    for (int place = 0; place < std::min(kShown, scores.cols); ++place) {
        const int index = order.at<int>(place);
        std::printf("%9.3f  class %d %s\n", scores.at<float>(index), index,
                    index < static_cast<int>(labels.size()) ? labels[index].c_str() : "");
    }
}

bool classify_photo(const std::string& model_path, const std::string& photo_path, const std::string& labels_path) {
    const mh::dnn::Net net = mh::dnn::load(model_path);
    const cv::Mat photo = bench::read_photo(photo_path);
    const std::vector<std::string> labels = labels_path.empty() ? std::vector<std::string>() : read_lines(labels_path);

    // ImageNet's means and deviations, of red, green and blue. The crop, the resize and these join the first layer.
    const cv::Scalar mean(123.675, 116.28, 103.53), scale(1 / 58.395, 1 / 57.12, 1 / 57.375);
    const mh::Kernel classify(
        [&](const mh::Image& bgr) { return net(blobFromImage(bgr, scale, input_size(net), mean, true, true)); });

    cv::Mat scores;
    const double first = bench::seconds([&] { scores = classify(photo); });
    const double next = bench::seconds([&] { scores = classify(photo); });
    scores.reshape(1, 1).convertTo(scores, CV_32F);
    print_best(scores, labels);
    std::printf("%.1f ms for the first call, which compiles, and %.1f ms for the next\n", 1e3 * first, 1e3 * next);
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3 && argc != 4) {
        std::fputs("usage: classify MODEL.onnx PHOTO [LABELS.txt]\n", stderr);
        return 2;
    }
    return bench::exit_status([&] { return classify_photo(argv[1], argv[2], argc == 4 ? argv[3] : ""); });
}
