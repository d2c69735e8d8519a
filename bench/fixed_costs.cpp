// The costs that do not grow with the image, beside OpenCV's where it has them. The arguments choose parts.
#include <malloc.h>

#include <filesystem>
#include <map>
#include <thread>

#include "bench/harness.hpp"
#include "examples/edges.hpp"

namespace {

constexpr int kLevel = 60;
constexpr bench::Effort kBrief{15, 2e-4, 0.1};

cv::Mat noise(cv::Size size, int type) {
    cv::Mat image(size, type);
    cv::randu(image, 0, 256);
    return image;
}

using Call = std::function<void(cv::Mat& result)>;

void time_call(const char* name, const Call& with_minihalide, const Call& with_opencv) {
    cv::Mat ours, theirs;
    with_minihalide(ours);
    with_opencv(theirs);
    if (!bench::same_pixels(ours, theirs)) throw std::runtime_error(name + std::string(" differs from OpenCV."));
    const auto times = bench::median_seconds({[&] { with_minihalide(ours); }, [&] { with_opencv(theirs); }}, kBrief);
    std::printf("  %-44s%10.3f%10.3f\n", name, 1e6 * times[0], 1e6 * times[1]);
}

void time_calls() {
    const mh::Kernel add([](mh::Image a, mh::Image b) { return a + b; });
    const auto edges = make_edges();
    OpenCvEdges opencv_edges;
    for (const int side : {16, 64}) {
        std::printf("%-46s%10s%10s\n", cv::format("One call on %dx%d, in us", side, side).c_str(), "ours", CV_VERSION);
        const cv::Mat a = noise({side, side}, CV_8U), b = noise(a.size(), CV_8U), bgr = noise(a.size(), CV_8UC3);
        const Call opencv_add = [&](cv::Mat& sum) { cv::add(a, b, sum); };
        time_call(
            "Kernel: add", [&](cv::Mat& sum) { add.into(sum)(a, b); }, opencv_add);
        time_call(
            "Kernel: add, into a new array", [&](cv::Mat& sum) { sum = add(a, b); },
            [&](cv::Mat& sum) { sum.release(), cv::add(a, b, sum); });
        time_call(
            "Kernel: add, in place", [&](cv::Mat& sum) { add.into(sum)(sum.empty() ? a : sum, b); },
            [&](cv::Mat& sum) { cv::add(sum.empty() ? a : sum, b, sum); });
        // The row step of the first argument alternates, so no call is like the last.
        const cv::Mat regions[] = {a, noise({side + 1, side}, CV_8U).colRange(0, side)};
        int our_turn = 0, their_turn = 0;
        time_call(
            "Kernel: add, with every check", [&](cv::Mat& sum) { add.into(sum)(regions[our_turn++ & 1], b); },
            [&](cv::Mat& sum) { cv::add(regions[their_turn++ & 1], b, sum); });
        time_call(
            "Kernel: edges", [&](cv::Mat& mask) { edges.into(mask)(bgr, kLevel); },
            [&](cv::Mat& mask) { opencv_edges(bgr, kLevel, mask); });
        time_call(
            "At once: add", [&](cv::Mat& sum) { mh::add(a, b, sum); }, opencv_add);
        time_call(
            "At once: bitwise_not", [&](cv::Mat& result) { mh::bitwise_not(a, result); },
            [&](cv::Mat& result) { cv::bitwise_not(a, result); });
        our_turn = their_turn = 0;
        time_call(
            "At once: threshold, at a new level",
            [&](cv::Mat& mask) { mh::threshold(a, mask, our_turn++ & 127, 255, cv::THRESH_BINARY); },
            [&](cv::Mat& mask) { cv::threshold(a, mask, their_turn++ & 127, 255, cv::THRESH_BINARY); });
    }
}

mh::Image cross_blur(const mh::Image& src) {
    return per_pixel(src.size(), [&](const mh::Expr& x, const mh::Expr& y) {
        return saturate_cast(CV_8U, (src(x - 1, y) + src(x + 1, y) + src(x, y - 1) + src(x, y + 1) + 2) >> 2);
    });
}

mh::Image brighten(const mh::Image& src) {
    return per_pixel(src.size(), [&](const mh::Expr& x, const mh::Expr& y) {
        return saturate_cast(CV_8U, src(x, y) + (src(x, y) >> 4));
    });
}

// Two readers of one image, which meet again: a walk that forgets where it has been doubles with each.
mh::Image diamond(const mh::Image& src) { return absdiff(brighten(src), ~src); }

auto make_deep_expression(int depth) {
    return mh::Kernel([=](mh::Image src) {
        return per_pixel(src.size(), [&](const mh::Expr& x, const mh::Expr& y) {
            mh::Expr value = src(x, y);
            for (int level = 0; level < depth; level += 2) value = (value ^ src(x, y)) + level;
            return saturate_cast(CV_8U, value & 255);
        });
    });
}

auto make_chain(mh::Image (*stage)(const mh::Image&), int stages) {
    return mh::Kernel([=](mh::Image image) {
        for (int i = 0; i < stages; ++i) image = stage(image);
        return image;
    });
}

void time_compiling() {
    constexpr bench::Effort kFew{3, 1e-3, 1};
    const cv::Mat gray = noise({16, 16}, CV_8U), bgr = noise({16, 16}, CV_8UC3);
    cv::Mat result;
    std::printf("%-46s%10s%10s\n", "The first call of a new kernel, in ms", "all", "a stage");
    const double edges = bench::median_seconds({[&] { make_edges().into(result)(bgr, kLevel); }}, kFew)[0];
    std::printf("  %-44s%10.3f\n", "edges", 1e3 * edges);
    for (const auto& [kind, stage] :
         {std::pair("pointwise", &brighten), std::pair("stencil", &cross_blur), std::pair("diamond", &diamond)}) {
        for (const int stages : {10, 100, 1000}) {
            const bench::Work first_call = [&, stage = stage] { make_chain(stage, stages).into(result)(gray); };
            const double time = 1e3 * bench::median_seconds({first_call}, kFew)[0];
            std::printf("  %-44s%10.3f%10.3f\n", cv::format("%d %s stages", stages, kind).c_str(), time, time / stages);
        }
    }
    for (const int depth : {1000, 10000, 100000}) {
        const double time = bench::median_seconds({[&] { make_deep_expression(depth).into(result)(gray); }}, kFew)[0];
        std::printf("  %-44s%10.3f\n", cv::format("an expression %d deep", depth).c_str(), 1e3 * time);
    }
}

size_t allocated_bytes() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

// A thread keeps the scratch memory that it has used, so a new one shows how much a call takes.
void measure_scratch() {
    const auto chain = make_chain(cross_blur, 8);
    std::printf("%-46s%10s%10s\n", "Scratch memory of 8 stencils, in KiB", "scratch", "an image");
    for (const cv::Size size : {cv::Size(1920, 1080), {1920, 4320}, {7680, 1080}, {7680, 4320}}) {
        const cv::Mat image = noise(size, CV_8U);
        cv::Mat result = chain(image);
        std::thread([&] {
            const size_t before = allocated_bytes();
            chain.into(result)(image);
            std::printf("  %-44s%10zu%10zu\n", cv::format("%dx%d", size.width, size.height).c_str(),
                        (allocated_bytes() - before) >> 10, image.total() >> 10);
        }).join();
    }
}

// The body of a new process, which prints the most memory that it has had, in KiB.
void first_result(bool is_ours) {
    const cv::Mat frame(1080, 1920, CV_8UC3, cv::Scalar(1, 2, 3));
    cv::Mat mask;
    is_ours ? make_edges().into(mask)(frame, kLevel) : OpenCvEdges()(frame, kLevel, mask);
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    if (status >> word) std::puts(word.c_str());
}

void time_starting() {
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    double kibibytes[2] = {};
    const auto process = [&](int who) {
        return [&, who] {
            FILE* output = popen(("exec '" + program + "' --first-result " + (who ? "opencv" : "ours")).c_str(), "r");
            const bool has_printed = output && std::fscanf(output, "%lf", &kibibytes[who]) == 1;
            if (!output || pclose(output) != 0 || !has_printed) throw std::runtime_error("a new process failed.");
        };
    };
    const auto times = bench::median_seconds({process(0), process(1)}, {15, 1e-3, 2});
    std::printf("%-46s%10s%10s\n", "A process that runs edges once at 1920x1080", "ours", CV_VERSION);
    std::printf("  %-44s%10.1f%10.1f\n", "ms, with loading OpenCV's libraries in both", 1e3 * times[0], 1e3 * times[1]);
    std::printf("  %-44s%10.1f%10.1f\n", "MiB", kibibytes[0] / 1024, kibibytes[1] / 1024);
}

// The median time of a call that finds the workers asleep.
double seconds_after_pause(const bench::Work& work) {
    std::vector<double> samples(51);
    for (double& sample : samples) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        sample = bench::seconds(work);
    }
    return bench::median(samples);
}

void time_threads() {
    mh::set_num_threads(0);
    const int most = mh::num_threads();
    const cv::Mat frame = noise({1920, 1080}, CV_8UC3);
    const auto edges = make_edges();
    cv::Mat mask;
    mh::Func trivial;
    const mh::Var x;
    trivial(x) = x;
    trivial.parallel(x);
    mh::Buffer<int> numbers(most);
    const std::pair<const char*, bench::Work> works[] = {
        {"A trivial loop", [&] { trivial.realize(numbers); }},
        {"edges at 1920x1080", [&] { edges.into(mask)(frame, kLevel); }}};
    for (const auto& [name, work] : works) {
        std::printf("%-46s%10s%10s\n", cv::format("%s, in us", name).c_str(), "in a row", "paused");
        for (int threads = 1; threads < 2 * most; threads *= 2) {
            mh::set_num_threads(std::min(threads, most));
            const double in_a_row = bench::median_seconds({work}, kBrief)[0];
            std::printf("  %-44s%10.2f%10.2f\n", cv::format("%d thread(s)", mh::num_threads()).c_str(), 1e6 * in_a_row,
                        1e6 * seconds_after_pause(work));
        }
    }
    mh::set_num_threads(1);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        cv::setNumThreads(1);
        mh::set_num_threads(1);
        std::vector<std::string> names(argv + 1, argv + argc);
        if (names.size() == 2 && names[0] == "--first-result") return first_result(names[1] == "ours"), true;
        const std::map<std::string, void (*)()> parts = {{"calls", time_calls},
                                                         {"compiling", time_compiling},
                                                         {"scratch", measure_scratch},
                                                         {"starting", time_starting},
                                                         {"threads", time_threads}};
        std::string known;
        for (const auto& [name, part] : parts) {
            known.append(" ").append(name);
            if (argc == 1) names.push_back(name);
        }
        for (const std::string& name : names) {
            if (parts.count(name) == 0) throw std::runtime_error(known.insert(0, "'" + name + "' is none of") + ".");
            parts.at(name)();
        }
        return true;
    });
}
