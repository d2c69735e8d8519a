// The examples of control flow against the same algorithms in plain C++, on one thread.
//     bench_control [--halide MODULE] [EXAMPLE...]
//     bench_control explain EXAMPLE [TARGET]
#include <cmath>
#include <cstdlib>
#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/sides.hpp"
#include "bench/targets.hpp"
#include "examples/control/all.hpp"

namespace {

using namespace examples::control;
using Names = std::vector<std::string>;

Example example_named(const std::string& name) {
    std::string known;
    for (const Example& example : all()) {
        if (example.name == name) return example;
        known += " " + example.name;
    }
    throw std::runtime_error("there is no example '" + name + "'. There are:" + known);
}

/// The photo, mirrored to the example's size. Enlarging it would smooth away the detail on which lanes differ.
Photo photo_for(const Example& example) {
    cv::Mat gray;
    cv::cvtColor(bench::read_photo(MH_PHOTO), gray, cv::COLOR_BGR2GRAY);
    Photo photo(example.cols, example.rows);
    cv::Mat pixels(example.rows, example.cols, CV_8U, photo.data());
    cv::copyMakeBorder(gray, pixels, 0, example.rows - gray.rows, 0, example.cols - gray.cols, cv::BORDER_REFLECT);
    return photo;
}

/// The run of the kernel on a target, once it has given the plain version's output.
bench::Work checked_kernel(const Example& example, const std::string& target, const Version& plain) {
    const Version kernel = example.kernel(photo_for(example), target);
    kernel.run();
    if (!same_output(kernel, plain)) throw std::runtime_error(example.name + " on " + target + " differs from C++.");
    return kernel.run;
}

/// Prints an example's row, and returns its time on each target over that of the plain version.
std::vector<double> time_example(const Example& example, const Names& targets) {
    const Version plain = example.plain(photo_for(example));
    plain.run();
    std::vector<bench::Work> contenders{plain.run};
    for (const std::string& target : targets) contenders.push_back(checked_kernel(example, target, plain));

    const std::vector<double> times = bench::median_seconds(contenders);
    std::printf("  %-16s%5dx%-5d%9.2f", example.name.c_str(), example.cols, example.rows, 1e3 * times[0]);
    std::vector<double> ratios;
    for (size_t i = 1; i < times.size(); ++i) {
        ratios.push_back(times[i] / times[0]);
        std::printf("%12.2f%8.2fx", 1e3 * times[i], example.is_serial ? ratios.back() : 1 / ratios.back());
    }
    std::printf("\n");
    return ratios;
}

/// Times the serial examples or the others. One that fails does not stop the rest.
bool print_table(std::vector<Example> chosen, bool serial, const Names& targets) {
    const auto is_other = [&](const Example& example) { return example.is_serial != serial; };
    chosen.erase(std::remove_if(chosen.begin(), chosen.end(), is_other), chosen.end());
    if (chosen.empty()) return true;
    std::printf("%-29s%9s", serial ? "Serial" : "Per pixel", "C++ ms");
    for (const std::string& target : targets) std::printf("%9s ms%9s", target.c_str(), serial ? "of C++" : "speed-up");
    std::printf("\n");

    std::vector<double> products(targets.size(), 1);
    int failures = 0;
    for (const Example& example : chosen) {
        failures += bench::exit_status([&] {
            const std::vector<double> ratios = time_example(example, targets);
            for (size_t i = 0; i < ratios.size(); ++i) products[i] *= ratios[i];
            return true;
        });
    }
    if (failures > 0 || serial) return failures == 0;
    std::printf("  %-36s", "geometric mean");
    for (const double product : products) std::printf("%20.2fx", std::pow(product, -1 / double(chosen.size())));
    std::printf("\n");
    return true;
}

void time_against_halide(const peer::Side& halide, const Example& example, const Names& targets) {
    const Version plain = example.plain(photo_for(example));
    plain.run();
    const mh::Buffer<uint16_t> counts = plain.output;
    std::printf("%-29s%9s%12s%9s\n", "Mandelbrot against Halide", "Halide ms", "ours ms", "speed-up");
    for (const std::string& target : targets) {
        setenv("HL_JIT_TARGET", target == "avx2" ? "x86-64-linux-sse41-avx-f16c-fma-avx2" : "host", 1);
        const peer::Job job = halide.example(example.name);
        job.compile();
        job.run();
        const std::vector<int64_t> theirs = job.outputs()[0].integers;
        if (!std::equal(theirs.begin(), theirs.end(), counts.begin(), counts.end())) {
            throw std::runtime_error("Halide's counts on " + target + " differ from C++.");
        }
        const std::vector<double> times = bench::median_seconds({job.run, checked_kernel(example, target, plain)});
        std::printf("  %-27s%9.2f%12.2f%8.2fx\n", target.c_str(), 1e3 * times[0], 1e3 * times[1], times[0] / times[1]);
    }
}

bool explain(const Names& words) {
    if (words.empty() || words.size() > 2) throw std::runtime_error("expected explain EXAMPLE [TARGET].");
    const Example example = example_named(words[0]);
    const std::string target = words.size() > 1 ? words[1] : bench::runnable_targets().at(0);
    std::printf("%s\n", example.kernel(photo_for(example), target).explain().c_str());
    return true;
}

bool run(const Names& words) {
    if (!words.empty() && words[0] == "explain") return explain({words.begin() + 1, words.end()});
    const bool has_halide = words.size() >= 2 && words[0] == "--halide";
    std::vector<Example> chosen;
    std::transform(words.begin() + (has_halide ? 2 : 0), words.end(), std::back_inserter(chosen), example_named);
    if (chosen.empty()) chosen = all();

    const Names targets = bench::runnable_targets();
    const bool per_pixel_agree = print_table(chosen, false, targets), serial_agree = print_table(chosen, true, targets);
    if (has_halide) time_against_halide(peer::load(words[1].c_str()), example_named("mandelbrot"), targets);
    return per_pixel_agree && serial_agree;
}

}  // namespace

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    setenv("HL_NUM_THREADS", "1", 1);
    mh::set_num_threads(1);
    return bench::exit_status([&] { return run({argv + 1, argv + argc}); });
}
