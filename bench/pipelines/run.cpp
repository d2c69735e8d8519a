// Times workloads against the OpenCV that this program is linked with, under one set of conditions.
#include <cmath>
#include <cstring>
#include <minihalide/threads.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"

namespace bench {
namespace {

constexpr size_t kStreamBytes = size_t{256} << 20;

struct Options {
    std::vector<Workload> chosen;
    cv::Size size{1920, 1080};
    std::string target;
    int threads = 1;
    double seconds = 0.25;
    bool stream = false, explain = false;
};

Options parse(const std::vector<Workload>& workloads, const std::vector<std::string>& words) {
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const auto takes = [&](const char* flag, const char* format, auto*... values) {
            return word == flag && i + 1 < words.size() &&
                   std::sscanf(words[++i].c_str(), format, values...) == sizeof...(values) && ((*values > 0) && ...);
        };
        const auto named = std::find_if(workloads.begin(), workloads.end(),
                                        [&](const Workload& workload) { return workload.name == word; });
        if (named != workloads.end()) {
            options.chosen.push_back(*named);
        } else if (word == "--stream") {
            options.stream = true;
        } else if (word == "--explain") {
            options.explain = true;
        } else if (word == "--target" && i + 1 < words.size()) {
            options.target = words[++i];
        } else if (!takes("--size", "%dx%d", &options.size.width, &options.size.height) &&
                   !takes("--threads", "%d", &options.threads) && !takes("--seconds", "%lf", &options.seconds)) {
            std::string message = "bad argument '" + word +
                                  "'. Expected [NAME...] [--size WxH] [--target T] [--threads N] [--seconds S] "
                                  "[--stream] [--explain], with names among:";
            for (const Workload& workload : workloads) message += " " + workload.name;
            throw std::runtime_error(message);
        }
    }
    if (options.chosen.empty()) options.chosen = workloads;
    return options;
}

mh::DynamicKernel new_kernel(const Workload& workload, const Options& options) {
    return options.target.empty() ? workload.ours() : workload.ours().on(mh::Target(options.target));
}

// A first call, less a second one.
double compile_seconds(const Workload& workload, const Options& options, Trial& trial) {
    std::vector<double> samples(9);
    for (double& sample : samples) {
        const mh::DynamicKernel kernel = new_kernel(workload, options);
        sample = seconds([&] { trial.run_ours(kernel); });
        sample -= seconds([&] { trial.run_ours(kernel); });
    }
    return median(samples);
}

// Prints a row, and returns its speed-up.
double time_workload(const Workload& workload, const Options& options, const cv::Mat& photo) {
    const mh::DynamicKernel kernel = new_kernel(workload, options);
    std::vector<Trial> frames{Trial(workload, photo)};
    frames[0].check(kernel);
    const double compiling = compile_seconds(workload, options, frames[0]);
    const size_t bytes = frames[0].bytes();
    while (options.stream && frames.size() * bytes < kStreamBytes) frames.push_back(frames[0].next_frame());
    std::vector<char> plain(frames.size() * bytes, 1);

    size_t turn = 0;
    const auto copy = [&] {
        char* start = &plain[++turn % frames.size() * bytes];
        std::memcpy(start, start + bytes / 2, bytes / 2);
    };
    const std::vector<double> times = median_seconds({[&] { frames[++turn % frames.size()].run_ours(kernel); },
                                                      [&] { frames[++turn % frames.size()].run_theirs(); }, copy},
                                                     {5, 1e-3, options.seconds});
    std::printf("%-20s%9.3f%9.3f%9.2fx%9.3f%9.2f\n", workload.name.c_str(), 1e3 * times[0], 1e3 * times[1],
                times[1] / times[0], 1e3 * times[2], 1e3 * compiling);
    std::fflush(stdout);
    return times[1] / times[0];
}

}  // namespace

int run_workloads(const std::vector<Workload>& workloads, int argc, char** argv) {
    return exit_status([&] {
        const Options options = parse(workloads, {argv + 1, argv + argc});
        cv::setNumThreads(options.threads);
        mh::set_num_threads(options.threads);
        cv::Mat photo;
        cv::resize(read_photo(MH_PHOTO), photo, options.size, 0, 0, cv::INTER_CUBIC);
        if (options.explain) {
            for (const Workload& workload : options.chosen) {
                const std::string text = Trial(workload, photo).explain(new_kernel(workload, options));
                std::printf("%s\n%s\n", workload.name.c_str(), text.c_str());
            }
            return true;
        }
        std::printf("%dx%d, %d thread(s), %s, against OpenCV " CV_VERSION "\n", photo.cols, photo.rows, options.threads,
                    options.stream ? "a stream of frames" : "warm caches");
        std::printf("%-20s%9s%9s%10s%9s%9s\n", "ms", "ours", "OpenCV", "speed-up", "copy", "compile");
        double logarithms = 0;
        for (const Workload& workload : options.chosen) logarithms += std::log(time_workload(workload, options, photo));
        std::printf("%-38s%9.2fx\n", "geometric mean",
                    std::exp(logarithms / static_cast<double>(options.chosen.size())));
        return true;
    });
}

}  // namespace bench
