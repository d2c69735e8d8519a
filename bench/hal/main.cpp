// Times OpenCV's calls with the HAL off and on, in turns, in an OpenCV that was built with it.
#include <cmath>
#include <cstdio>
#include <map>
#include <string>

#include "bench/hal/calls.hpp"
#include "bench/timing.hpp"
#include "minihalide/hal/settings.hpp"

namespace {

struct Options {
    mh::hal::Settings settings = mh::hal::settings();
    std::vector<cv::Size> sizes = {{8, 8},     {16, 16},   {32, 32},   {64, 64},
                                   {128, 128}, {256, 256}, {640, 480}, {1920, 1080}};
    std::string filter;
    int threads = 1;
};

Options parse(const std::vector<std::string>& words) {
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        const bool has_value = i + 1 < words.size();
        if (words[i] == "--size" && has_value) {
            const std::string& size = words[++i];
            options.sizes = {{std::stoi(size), std::stoi(size.substr(size.find('x') + 1))}};
        } else if (words[i] == "--only" && has_value) {
            options.filter = words[++i];
        } else if (words[i] == "--threads" && has_value) {
            options.threads = std::stoi(words[++i]);
        } else {
            throw std::runtime_error("'" + words[i] + "' is none of --size WxH, --only TEXT and --threads N.");
        }
    }
    return options;
}

int64_t calls_served() {
    int64_t total = 0;
    for (int hook = 0; hook < mh::hal::kHookCount; ++hook) total += mh::hal::count(mh::hal::Hook{hook}).served;
    return total;
}

struct Timing {
    double without, with;
    bool is_served = false;
};

Timing time_call(const bench::OpenCvCall& call, bench::Frames& frames, const mh::hal::Settings& settings) {
    mh::hal::configure({});
    call.run(frames);
    const cv::Mat expected = frames.out.clone();
    // The first compiles its kernels now, and the second sees whether they are used.
    mh::hal::configure({settings.is_on, true, settings.allows_rounding});
    call.run(frames);
    if (!settings.allows_rounding && cv::norm(frames.out, expected, cv::NORM_INF) != 0) {
        throw std::runtime_error(std::string(call.name) + " gives other pixels with the HAL.");
    }
    mh::hal::configure({settings.is_on, settings.is_eager, settings.allows_rounding, true});
    const int64_t before = calls_served();
    call.run(frames);
    const bool is_served = calls_served() > before;

    // Switching takes longer than a small call, so a turn is many calls.
    const bench::Work once = [&] { call.run(frames); };
    const int calls = 1 + static_cast<int>(2e-4 / std::min(bench::seconds(once, 2), bench::seconds(once, 2)));
    const auto turn = [&](const mh::hal::Settings& chosen) {
        return [&, chosen] {
            mh::hal::configure(chosen);
            for (int i = 0; i < calls; ++i) once();
        };
    };
    const std::vector<double> times = bench::median_seconds({turn({}), turn(settings)}, {15, 1e-4, 0.04});
    return {times[0] / calls, times[1] / calls, is_served};
}

Timing geometric_mean(const std::vector<Timing>& timings) {
    Timing mean{1, 1};
    for (const Timing& timing : timings) {
        mean.without *= std::pow(timing.without, 1 / static_cast<double>(timings.size()));
        mean.with *= std::pow(timing.with, 1 / static_cast<double>(timings.size()));
    }
    return mean;
}

using Families = std::map<std::string, std::vector<Timing>>;

void summarize(const Families& families, double least) {
    std::vector<Timing> means;
    for (const auto& [family, timings] : families) {
        const Timing& mean = means.emplace_back(geometric_mean(timings));
        std::printf("%-28s%7.2f\n", family.c_str(), mean.without / mean.with);
    }
    const Timing mean = geometric_mean(means);
    std::printf("Geometric mean of the families at the last size: %.1f us without, %.1f us with: %.2fx\n",
                mean.without * 1e6, mean.with * 1e6, mean.without / mean.with);
    std::printf("Least of any call at any size: %.2fx\n", least);
}

bool run(const Options& options) {
    cv::setNumThreads(options.threads);
    // This OpenCV reads no image files. Enlarged noise has edges and smooth parts too.
    cv::Mat pattern(90, 160, CV_8UC3);
    cv::randu(pattern, 0, 256);
    std::vector<bench::Frames> frames;
    std::printf(
        "Speed with the HAL over speed without, on %d thread(s); (declined); microseconds at the last size\n%-28s",
        options.threads, "");
    for (const cv::Size& size : options.sizes) {
        cv::Mat scaled;
        cv::resize(pattern, scaled, size);
        frames.emplace_back(scaled);
        std::printf("%7d ", size.width);
    }
    std::printf("  without     with\n");

    Families families;
    double least = INFINITY;
    for (const bench::OpenCvCall& call : bench::kOpenCvCalls) {
        if ((std::string(call.family) + " " + call.name).find(options.filter) == std::string::npos) continue;
        std::printf("%-28s", call.name);
        Timing timing{};
        for (bench::Frames& sized : frames) {
            timing = time_call(call, sized, options.settings);
            least = std::min(least, timing.without / timing.with);
            std::printf(timing.is_served ? "%7.2f " : "  (%.2f)", timing.without / timing.with);
        }
        std::printf("%9.1f%9.1f\n", timing.without * 1e6, timing.with * 1e6);
        std::fflush(stdout);
        families[call.family].push_back(timing);
    }
    if (families.empty()) throw std::runtime_error("no call has '" + options.filter + "' in its family or name.");
    families.erase("other");
    if (!families.empty()) summarize(families, least);
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] { return run(parse({argv + 1, argv + argc})); });
}
