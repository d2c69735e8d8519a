// Finds the edges of a photo, writes the picture, and compares its pixels and its speed with OpenCV's.
#include <cstdio>
#include <opencv2/imgcodecs.hpp>

#include "bench/harness.hpp"
#include "examples/edges.hpp"

namespace {

constexpr int kLevel = 60;

bool run_demo(const std::string& photo_path, const std::string& picture_path) {
    const cv::Mat photo = bench::read_photo(photo_path);
    if (!cv::haveImageWriter(picture_path)) {
        throw std::runtime_error("cannot write '" + picture_path + "': its extension is no image format. Try .png.");
    }
    cv::setNumThreads(1);
    mh::set_num_threads(1);

    // A kernel compiles on its first call, and never again for another size.
    const auto edges = make_edges();
    const cv::Mat one_pixel(1, 1, CV_8UC3, cv::Scalar());
    cv::Mat ours, theirs;
    const double compile_time = bench::seconds([&] { edges.into(ours)(one_pixel, kLevel); });

    OpenCvEdges opencv_edges;
    const std::vector<double> times =
        bench::median_seconds({[&] { edges.into(ours)(photo, kLevel); }, [&] { opencv_edges(photo, kLevel, theirs); }});
    if (!cv::imwrite(picture_path, ours)) {
        throw std::runtime_error("cannot write '" + picture_path + "'. Check that its folder exists and is writable.");
    }

    const bool equal = bench::same_pixels(ours, theirs);
    std::printf("edges of %s, %dx%d, on one thread\n", photo_path.c_str(), photo.cols, photo.rows);
    std::printf("  compile      %8.3f ms\n", 1e3 * compile_time);
    std::printf("  minihalide   %8.3f ms, %.1fx OpenCV's speed\n", 1e3 * times[0], times[1] / times[0]);
    std::printf("  OpenCV %-6s%8.3f ms\n", CV_VERSION, 1e3 * times[1]);
    std::printf("  pixels       %s OpenCV's\n", equal ? "equal" : "DIFFER from");
    std::printf("wrote %s\n", picture_path.c_str());
    return equal;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: demo PHOTO OUT.png\n", stderr);
        return 2;
    }
    return bench::exit_status([&] { return run_demo(argv[1], argv[2]); });
}
