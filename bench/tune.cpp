// The automatic schedule against the best that tuning finds. The moves that win show where the cost model is wrong.
#include <cmath>
#include <ctime>
#include <minihalide/opencv/mat.hpp>
#include <minihalide/threads.hpp>
#include <minihalide/tuning.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"
#include "bench/second_set/workloads.hpp"

namespace bench {
namespace {

constexpr double kTargetRatio = 1.15;

struct Options {
    std::vector<Workload> chosen;
    double seconds = 5;
    bool explain = false;
};

Options parse(const std::vector<std::string>& words) {
    std::vector<Workload> all = nine_pipelines();
    for (const Workload& workload : second_set()) all.push_back(workload);
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const auto named =
            std::find_if(all.begin(), all.end(), [&](const Workload& each) { return each.name == word; });
        if (named != all.end()) {
            options.chosen.push_back(*named);
        } else if (word == "--explain") {
            options.explain = true;
        } else if (word != "--seconds" || ++i == words.size() ||
                   std::sscanf(words[i].c_str(), "%lf", &options.seconds) != 1) {
            std::string message =
                "bad argument '" + word + "'. Expected [NAME...] [--seconds S] [--explain], with names among:";
            for (const Workload& workload : all) message += " " + workload.name;
            throw std::runtime_error(message);
        }
    }
    if (options.chosen.empty()) options.chosen = all;
    return options;
}

// On one thread the processor's time is the call's, and leaves out what other programs take.
double processor_seconds(const mh::ScheduleFile&, const std::function<void()>& run) {
    const std::clock_t start = std::clock();
    run();
    return static_cast<double>(std::max<std::clock_t>(std::clock() - start, 1)) / CLOCKS_PER_SEC;
}

mh::Tuning tune_workload(const Workload& workload, const cv::Mat& photo, const Options& options) {
    const Mats inputs = workload.inputs(photo);
    std::vector<mh::Argument> arguments(inputs.begin(), inputs.end());
    arguments.insert(arguments.end(), workload.numbers.begin(), workload.numbers.end());
    mh::DynamicKernel kernel = workload.ours();
    mh::Tuning tuning =
        mh::tune(kernel, arguments, workload.output_count, {options.seconds, nullptr, processor_seconds});
    Trial trial(workload, photo);
    trial.check(kernel);
    if (options.explain) std::printf("%s%s", tuning.schedule.text().c_str(), trial.explain(kernel).c_str());
    return tuning;
}

bool run(const Options& options) {
    mh::set_num_threads(1);
    cv::Mat photo;
    cv::resize(read_photo(MH_PHOTO), photo, {1920, 1080}, 0, 0, cv::INTER_CUBIC);
    std::printf("1920x1080, one thread, up to %g s of tuning each\n", options.seconds);
    std::printf("%-16s%10s%9s%8s%8s%9s\n", "ms", "automatic", "tuned", "ratio", "tried", "refused");
    double logarithms = 0;
    size_t within = 0, faults = 0;
    for (const Workload& workload : options.chosen) {
        const mh::Tuning tuning = tune_workload(workload, photo, options);
        const double ratio = tuning.automatic_seconds / tuning.best_seconds;
        std::printf("%-16s%10.3f%9.3f%7.2fx%8d%9zu\n", workload.name.c_str(), 1e3 * tuning.automatic_seconds,
                    1e3 * tuning.best_seconds, ratio, tuning.candidates, tuning.refusals.size());
        for (const auto& [description, speed_up] : tuning.moves)
            std::printf("    %.2fx %s\n", speed_up, description.c_str());
        for (const std::string& fault : tuning.faults) std::printf("FAULT: %s\n", fault.c_str());
        std::fflush(stdout);
        logarithms += std::log(ratio);
        within += ratio <= kTargetRatio ? 1 : 0;
        faults += tuning.faults.size();
    }
    std::printf("%-35s%7.2fx\n%zu of %zu automatic schedules are within %.0f%% of the tuned one\n", "geometric mean",
                std::exp(logarithms / static_cast<double>(options.chosen.size())), within, options.chosen.size(),
                100 * (kTargetRatio - 1));
    return faults == 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::exit_status([&] { return bench::run(bench::parse({argv + 1, argv + argc})); });
}
