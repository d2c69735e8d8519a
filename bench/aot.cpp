// The nine pipelines as generated C, on one thread, against OpenCV and against the code that is generated at run time.
// Usage: [NAME...]. MH_BENCH_CC replaces the compiler and its options, and MH_BENCH_TARGET the target.
#include <dlfcn.h>

#include <cmath>
#include <deque>
#include <filesystem>
#include <minihalide/buffer.hpp>
#include <minihalide/depth.hpp>
#include <minihalide/threads.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/harness.hpp"
#include "bench/pipelines/trial.hpp"

namespace {

using Function = int (*)(const void** arguments);

std::string setting(const char* name, const char* otherwise) {
    return std::getenv(name) ? std::getenv(name) : otherwise;
}

// The files stay beside this program, for whoever wants to read the assembly.
Function compiled(const bench::Workload& workload, const bench::Mats& inputs, const std::filesystem::path& folder) {
    std::vector<mh::ImageType> types;
    for (const cv::Mat& input : inputs) types.push_back({input.depth(), input.channels()});
    std::filesystem::create_directories(folder);
    workload.ours().compile_to_c(folder / (workload.name + ".c"), types, "pipeline",
                                 mh::Target(setting("MH_BENCH_TARGET", "host")));
    std::filesystem::current_path(folder);
    const std::string library = "./" + workload.name + ".so";
    const std::string command =
        setting("MH_BENCH_CC", "cc -O2 -march=native") + " -shared -fPIC " + workload.name + ".c -lm -o " + library;
    void* handle = std::system(command.c_str()) == 0 ? dlopen(library.c_str(), RTLD_NOW) : nullptr;
    if (!handle) throw std::runtime_error("'" + command + "' gave no library.");
    return reinterpret_cast<Function>(dlsym(handle, "pipeline_argv"));
}

mh::Buffer<> buffer_of(const cv::Mat& mat) {
    const mh::RawDimension shape[] = {
        {0, mat.cols, mat.channels()}, {0, mat.rows, static_cast<int>(mat.step1())}, {0, mat.channels(), 1}};
    return {mh::type_of_depth(mat.depth()), mat.data, 3, shape};
}

// Prints a row, and gives the speed-up over OpenCV.
double time_workload(const bench::Workload& workload, const cv::Mat& photo, const std::filesystem::path& folder) {
    const bench::Mats inputs = workload.inputs(photo);
    bench::Mats theirs(1), temporaries(bench::kTemporaryCount);
    workload.theirs(inputs, theirs, temporaries);
    const cv::Mat ahead = cv::Mat::zeros(theirs[0].size(), theirs[0].type()), at_run_time = ahead.clone();
    const mh::DynamicKernel kernel = workload.ours();
    const Function function = compiled(workload, inputs, folder);
    std::deque<mh::Buffer<>> buffers;
    std::vector<const void*> arguments;
    for (const cv::Mat& input : inputs) arguments.push_back(buffers.emplace_back(buffer_of(input)).raw_buffer());
    for (const mh::Argument& number : workload.numbers) arguments.push_back(&number.integer);
    arguments.push_back(buffers.emplace_back(buffer_of(ahead)).raw_buffer());

    const std::vector<double> times =
        bench::median_seconds({[&] { function(arguments.data()); },
                               [&] { bench::call_kernel(kernel, inputs, workload.numbers, {at_run_time}); },
                               [&] { workload.theirs(inputs, theirs, temporaries); }},
                              {15, 1e-3, 0.4});
    if (!bench::same_pixels(ahead, at_run_time)) throw std::runtime_error(workload.name + " gives other results as C.");
    std::printf("%-14s%9.3f%9.3f%9.3f%9.2fx\n", workload.name.c_str(), 1e3 * times[0], 1e3 * times[1], 1e3 * times[2],
                times[2] / times[0]);
    std::fflush(stdout);
    return times[2] / times[0];
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        const std::filesystem::path folder = std::filesystem::absolute(argv[0]).parent_path() / "generated";
        cv::setNumThreads(1);
        mh::set_num_threads(1);
        cv::Mat photo;
        cv::resize(bench::read_photo(MH_PHOTO), photo, {1920, 1080}, 0, 0, cv::INTER_CUBIC);
        std::printf("1920x1080, one thread, against OpenCV " CV_VERSION "\n%-14s%9s%9s%9s%10s\n", "ms", "as C",
                    "run time", "OpenCV", "speed-up");
        double logarithms = 0;
        int count = 0;
        for (const bench::Workload& workload : bench::nine_pipelines()) {
            if (argc > 1 && std::find(argv + 1, argv + argc, workload.name) == argv + argc) continue;
            logarithms += std::log(time_workload(workload, photo, folder));
            ++count;
        }
        if (count == 0) throw std::runtime_error("expected the names of some of the nine pipelines, or none.");
        std::printf("%-41s%9.2fx\n", "geometric mean", std::exp(logarithms / count));
        return true;
    });
}
