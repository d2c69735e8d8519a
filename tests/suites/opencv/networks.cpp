// SqueezeNet 1.1 and ResNet-50, with seeded weights, through DNN_BACKEND_HALIDE and through OpenCV's own backend.
// Usage: networks FOLDER [NAME]. It writes a schedule file for each into the folder, unless one is there.
#include <filesystem>
#include <iostream>
#include <minihalide/threads.hpp>

#include "models.hpp"

namespace {

constexpr double kTolerance = 1e-4;

struct Run {
    std::vector<cv::Mat> outputs;
    double first_ms = 0, best_ms = INFINITY;
};

Run run(Model model, cv::dnn::Backend backend, const std::string& schedule = "") {
    model.net.setPreferableBackend(backend);
    if (!schedule.empty()) model.net.setHalideScheduler(schedule);
    cv::Mat input({1, 3, model.side, model.side}, CV_32F);
    cv::RNG random(1);
    Run result;
    // Each pass has a new input, so that nothing left over from an earlier one could pass for a result.
    for (int pass = 0; pass < 6; ++pass) {
        random.fill(input, cv::RNG::UNIFORM, -1, 1);
        cv::TickMeter meter;
        meter.start();
        model.net.setInput(input);
        model.net.forward(result.outputs, std::vector<cv::String>{model.scores, "prob"});
        meter.stop();
        if (pass == 0) result.first_ms = meter.getTimeMilli();
        result.best_ms = std::min(result.best_ms, meter.getTimeMilli());
    }
    for (cv::Mat& output : result.outputs) output = output.clone();
    return result;
}

/// The greatest difference, relative to the greatest value of its output. NaN counts as infinite.
double error_of(const Run& ours, const Run& reference) {
    double error = 0;
    for (size_t i = 0; i < ours.outputs.size(); ++i) {
        const cv::Mat &got = ours.outputs[i], &wanted = reference.outputs[i];
        if (!cv::checkRange(got) || !cv::checkRange(wanted)) return INFINITY;
        error = std::max(error, cv::norm(got, wanted, cv::NORM_INF | cv::NORM_RELATIVE));
    }
    return error;
}

bool compare(const std::string& name, Model (&build)(), const std::filesystem::path& folder) {
    const std::string schedule = folder / (name + ".yml");
    if (!std::filesystem::exists(schedule)) write_schedule(build(), schedule);
    const Run reference = run(build(), cv::dnn::DNN_BACKEND_OPENCV);
    bool matches = true;
    const auto report = [&](const char* backend, const Run& result) {
        const double error = error_of(result, reference);
        matches &= error <= kTolerance;
        std::cout << cv::format("%-12s%-26s%10.1f%10.1f%12.1e%s", name.c_str(), backend, result.first_ms,
                                result.best_ms, error, error <= kTolerance ? "" : "  WRONG")
                  << std::endl;
    };
    report("OpenCV", reference);
    report("Halide, default schedules", run(build(), cv::dnn::DNN_BACKEND_HALIDE));
    report("Halide, schedule file", run(build(), cv::dnn::DNN_BACKEND_HALIDE, schedule));
    return matches;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 2) throw std::invalid_argument("usage: networks FOLDER [squeezenet|resnet50]");
    cv::setNumThreads(mh::num_threads());
    std::cout << cv::format("%d thread(s)%-27s%10s%10s%12s\n", mh::num_threads(), "", "first, ms", "best, ms", "error");
    const auto is_chosen = [&](const std::string& name) { return argc == 2 || name == argv[2]; };
    bool matches = is_chosen("squeezenet") || is_chosen("resnet50");
    if (is_chosen("squeezenet")) matches &= compare("squeezenet", squeezenet, argv[1]);
    if (is_chosen("resnet50")) matches &= compare("resnet50", resnet50, argv[1]);
    return matches ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
