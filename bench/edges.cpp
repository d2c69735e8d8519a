// The edge detector against OpenCV on one thread: a 1080p photo, the cost of compiling, and the cost of a call.
#include "examples/edges.hpp"

#include "bench/harness.hpp"
#include "bench/targets.hpp"

namespace {

constexpr int kLevel = 60;

void require_same_pixels(const cv::Mat& ours, const cv::Mat& theirs, const std::string& what) {
    if (!bench::same_pixels(ours, theirs)) throw std::runtime_error(what + " differs from OpenCV.");
}

void time_compiling(const cv::Mat& tile, const std::vector<std::string>& targets) {
    cv::Mat mask;
    std::printf("The first call of a new kernel, on 16x16\n");
    const double first = bench::seconds([&] { make_edges().into(mask)(tile, kLevel); });
    std::printf("  %-24s%9.3f ms\n", "first in the process", 1e3 * first);
    for (const std::string& target : targets) {
        const auto times = bench::median_seconds({[&] { make_edges().on(target).into(mask)(tile, kLevel); }});
        std::printf("  %-24s%9.3f ms\n", target.c_str(), 1e3 * times[0]);
    }
}

void time_frame(const cv::Mat& frame, const std::vector<std::string>& targets) {
    OpenCvEdges opencv_edges;
    cv::Mat theirs, ours;
    opencv_edges(frame, kLevel, theirs);
    std::vector<bench::Work> contenders{[&] { opencv_edges(frame, kLevel, theirs); }};
    for (const std::string& target : targets) {
        contenders.emplace_back([&, edges = make_edges().on(target)] { edges.into(ours)(frame, kLevel); });
        ours = cv::Mat(frame.size(), CV_8U, cv::Scalar(1));
        contenders.back()();
        require_same_pixels(ours, theirs, "edges on " + target);
    }

    const std::vector<double> times = bench::median_seconds(contenders);
    std::printf("edges at %dx%d, with identical pixels\n", frame.cols, frame.rows);
    std::printf("  %-24s%9.3f ms\n", "OpenCV " CV_VERSION, 1e3 * times[0]);
    for (size_t i = 1; i < times.size(); ++i) {
        std::printf("  %-24s%9.3f ms  %5.2fx\n", targets[i - 1].c_str(), 1e3 * times[i], times[0] / times[i]);
    }
}

void time_small_call(const char* name, const std::function<void(cv::Mat&)>& with_minihalide,
                     const std::function<void(cv::Mat&)>& with_opencv) {
    cv::Mat ours, theirs;
    with_minihalide(ours);
    with_opencv(theirs);
    require_same_pixels(ours, theirs, name);
    const auto times = bench::median_seconds({[&] { with_minihalide(ours); }, [&] { with_opencv(theirs); }});
    std::printf("  %-24s%9.3f us  (OpenCV %.3f us)\n", name, 1e6 * times[0], 1e6 * times[1]);
}

void time_small_calls(const cv::Mat& tile) {
    cv::Mat planes[3];
    cv::split(tile, planes);
    const mh::Kernel add([](mh::Image a, mh::Image b) { return a + b; });
    const auto edges = make_edges();
    OpenCvEdges opencv_edges;
    std::printf("One call on 16x16, once compiled\n");
    time_small_call(
        "add", [&](cv::Mat& sum) { add.into(sum)(planes[0], planes[1]); },
        [&](cv::Mat& sum) { cv::add(planes[0], planes[1], sum); });
    time_small_call(
        "edges", [&](cv::Mat& mask) { edges.into(mask)(tile, kLevel); },
        [&](cv::Mat& mask) { opencv_edges(tile, kLevel, mask); });
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        cv::setNumThreads(1);
        mh::set_num_threads(1);
        cv::Mat frame;
        cv::resize(bench::read_photo(argc > 1 ? argv[1] : MH_PHOTO), frame, {1920, 1080}, 0, 0, cv::INTER_CUBIC);
        const cv::Mat tile = frame(cv::Rect(900, 500, 16, 16)).clone();
        const std::vector<std::string> targets = bench::runnable_targets();
        time_compiling(tile, targets);
        time_frame(frame, targets);
        time_small_calls(tile);
        return true;
    });
}
