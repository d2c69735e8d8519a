// Networks on an OpenCL device, against OpenCV's DNN_TARGET_OPENCL. run.sh passes a folder of models, and their names.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <opencv2/core/ocl.hpp>
#include <opencv2/dnn.hpp>

#include "bench/timing.hpp"
#include "minihalide/dnn.hpp"
#include "minihalide/opencv.hpp"

namespace {

using Network = std::function<cv::Mat(const cv::Mat&)>;

void choose_device() {
    const std::vector<mh::DeviceInfo> devices = mh::opencl_devices();
    if (devices.empty()) throw std::runtime_error("there is no OpenCL device. Install a driver, or PoCL.");
    // The loader that minihalide uses. A machine may have another as libOpenCL.so, which finds other platforms.
    setenv("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1", 0);
    setenv("OPENCV_OPENCL_DEVICE", devices[0].is_gpu ? ":GPU:" : ":CPU:", 0);
    // Without this, OpenCV uses the CPU in place of any GPU but Intel's.
    setenv("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1", 1);
    if (!cv::ocl::useOpenCL()) throw std::runtime_error("OpenCV finds no OpenCL device: see OPENCV_OPENCL_DEVICE.");
    const std::string name = cv::ocl::Device::getDefault().name();
    setenv("MH_OPENCL_DEVICE", name.c_str(), 1);
    std::printf("%s, with OpenCV " CV_VERSION ". From cv::Mat to cv::Mat, at batch 1\n", name.c_str());
}

cv::Mat read_floats(const std::string& path, const std::vector<int>& shape) {
    cv::Mat values(shape, CV_32F);
    const auto bytes = static_cast<std::streamsize>(values.total() * sizeof(float));
    if (!std::ifstream(path, std::ios::binary).read(values.ptr<char>(), bytes))
        throw std::runtime_error("cannot read " + path);
    return values;
}

Network ours(const std::string& path) {
    return [net = mh::dnn::load(path).on("opencl")](const cv::Mat& image) { return net(image); };
}

Network opencv(const std::string& path) {
    cv::dnn::Net net = cv::dnn::readNetFromONNX(path);
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_OPENCV);
    net.setPreferableTarget(cv::dnn::DNN_TARGET_OPENCL);
    return [net](const cv::Mat& image) mutable {
        net.setInput(image);
        return net.forward();
    };
}

struct Contender {
    const char* name;
    Network (*load)(const std::string& path);
    double first_seconds = NAN, seconds = NAN;
};

// Prints a row, and tells whether ours gave onnxruntime's scores.
bool compare(const std::string& folder, const std::string& name) {
    const std::string stem = folder + "/" + name;
    const cv::Mat image = read_floats(stem + ".input", {1, 3, 224, 224});
    const cv::Mat wanted = read_floats(stem + ".scores", {1, 1000});
    Contender contenders[] = {{"minihalide", ours}, {"OpenCV", opencv}};
    std::vector<bench::Work> calls;
    std::vector<Contender*> agreeing;
    for (Contender& contender : contenders) {
        try {
            Network network;
            cv::Mat got;
            contender.first_seconds = bench::seconds([&] { got = (network = contender.load(stem + ".onnx"))(image); });
            const double error = cv::norm(got.reshape(1, 1), wanted, cv::NORM_L2 | cv::NORM_RELATIVE);
            if (!(error <= 1e-3)) throw std::runtime_error("its scores have an error of " + std::to_string(error));
            calls.emplace_back([network, image] { network(image); });
            agreeing.push_back(&contender);
        } catch (const std::exception& error) {
            std::printf("(%s is left out of %s: %.300s)\n", contender.name, name.c_str(), error.what());
        }
    }
    const std::vector<double> times = bench::median_seconds(calls, {5, 0.02, 1});
    for (size_t i = 0; i < times.size(); ++i) agreeing[i]->seconds = times[i];
    const auto& [our, their] = contenders;
    std::printf("%-14s%12.2f%12.2f%12.2f%16.1f%16.1f\n", name.c_str(), our.seconds * 1e3, their.seconds * 1e3,
                their.seconds / our.seconds, our.first_seconds, their.first_seconds);
    std::fflush(stdout);
    return !std::isnan(our.seconds);
}

}  // namespace

int main(int count, char** arguments) {
    return bench::exit_status([&] {
        choose_device();
        std::printf("%-14s%12s%12s%12s%16s%16s\n", "", "ours, ms", "OpenCV, ms", "OpenCV:ours", "our first, s",
                    "their first, s");
        bool agrees = true;
        for (int i = 2; i < count; ++i) agrees &= compare(arguments[1], arguments[i]);
        return agrees;
    });
}
