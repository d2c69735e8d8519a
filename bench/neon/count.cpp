// Instructions per pixel of the nine pipelines on AArch64, ours and those of Halide's schedules by hand, on one thread.
// The arguments are [--explain | --tune-halide] [PIPELINE...].
#include <cstdio>
#include <opencv2/core.hpp>

#include "bench/headline/photo.hpp"
#include "bench/headline/side.hpp"
#include "bench/neon/counter.hpp"
#include "bench/pipelines/constants.hpp"
#include "bench/pipelines/trial.hpp"

extern "C" const headline::Side* halide_side();

namespace {

using headline::Problem;

constexpr int kWidth = 1920, kHeight = 256;

/// A frame twice as wide costs more in the inner loops alone. A blob has one size, so all of its call counts.
std::vector<Problem> problems_of(const std::string& name) {
    const auto& problem = headline_side()->problem;
    if (name == "preprocess") return {problem(name, kWidth, 1080)};
    return {problem(name, kWidth, kHeight), problem(name, kWidth / 2, kHeight)};
}

double per_pixel(const headline::Contender& contender, const std::vector<Problem>& problems) {
    std::vector<double> counts;
    for (const Problem& problem : problems) {
        const headline::Run run = contender.prepare(problem, "neon", 1);
        if (!solves(run, problem))
            throw std::runtime_error(contender.name + " does not give OpenCV's " + problem.name + ".");
        std::vector<uint8_t> result(problem.solved.output.bytes());
        headline::Frame frame = problem.solved;
        frame.output.data = result.data();
        run(frame);
        counts.push_back(static_cast<double>(neon::instructions_in([&] { run(frame); })));
    }
    if (counts.size() == 1) return counts[0] / bench::kBlobSide / bench::kBlobSide;
    return (counts[0] - counts[1]) / (kWidth / 2.0 * kHeight);
}

void compare(const std::vector<std::string>& names) {
    std::printf("| Pipeline | minihalide | Halide | Ratio |\n|---|--:|--:|--:|\n");
    double product = 1;
    for (const std::string& name : names) {
        const std::vector<Problem> problems = problems_of(name);
        const double ours = per_pixel(headline_side()->contenders.front(), problems);
        const double theirs = per_pixel(halide_side()->contenders.back(), problems);
        std::printf("| %s | %.2f | %.2f | %.2f |\n", name.c_str(), ours, theirs, ours / theirs);
        std::fflush(stdout);
        product *= ours / theirs;
    }
    std::printf("| Geometric mean | | | %.2f |\n", std::pow(product, 1 / static_cast<double>(names.size())));
}

void explain(const std::string& name) {
    for (const bench::Workload& workload : bench::nine_pipelines()) {
        if (workload.name != name) continue;
        const bench::Trial trial(workload, headline::photo({kWidth, kHeight}));
        std::puts(trial.explain(workload.ours().on(mh::Target("neon-listing"))).c_str());
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        cv::setNumThreads(0);
        const std::string mode = argc > 1 && argv[1][0] == '-' ? argv[1] : "";
        std::vector<std::string> names(argv + (mode.empty() ? 1 : 2), argv + argc);
        if (names.empty()) names = headline_side()->pipelines;
        if (mode.empty()) {
            compare(names);
        } else if (mode == "--explain") {
            std::for_each(names.begin(), names.end(), explain);
        } else if (mode == "--tune-halide") {
            for (const std::string& name : names) std::puts(halide_side()->tune(problems_of(name)[0], "neon").c_str());
        } else {
            throw std::runtime_error("there is no option '" + mode + "'.");
        }
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
