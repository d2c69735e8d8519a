// Halide as two contenders: with its best autoscheduler, and with a schedule by hand. Both were found by `tune`, and
// are listed in halide_schedules.txt. Compiling takes seconds, so each pipeline is kept as a shared library in a cache.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "bench/headline/halide_buffers.hpp"
#include "bench/headline/halide_knobs.hpp"
#include "bench/headline/side.hpp"
#include "bench/neon/counter.hpp"
#include "bench/timing.hpp"

#ifndef HALIDE_LINKER
#define HALIDE_LINKER "cc"
#endif

namespace headline {
namespace {

// The library that halide_pipelines makes from these words, which is compiled unless it is in the cache.
void* library(const std::string& words) {
    const char* cache = std::getenv("HALIDE_PIPELINES_CACHE");
    if (!cache) throw std::runtime_error("HALIDE_PIPELINES_CACHE must name a folder for Halide's code.");
    std::string stem = words.empty() ? "runtime" : words;
    std::replace(stem.begin(), stem.end(), ' ', '-');
    stem = std::string(cache) + "/" + stem;
    if (!std::filesystem::exists(stem + ".so")) {
        std::filesystem::create_directories(cache);
        const std::string command = "s='" + stem + "'; (timeout 300 '" HALIDE_PIPELINES "' " + words +
                                    R"( "$s.o" && ')" HALIDE_LINKER R"(' -shared "$s.o" -o "$s.new") >"$s.log" 2>&1)" +
                                    R"( && mv "$s.new" "$s.so" && rm "$s.o" "$s.log")";
        if (std::system(command.c_str()) != 0) throw std::runtime_error("Halide failed: see " + stem + ".log");
    }
    // All the pipelines share the runtime, and so its threads.
    void* handle =
        dlopen((stem + ".so").c_str(), RTLD_NOW | (words.find(' ') == std::string::npos ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!handle) throw std::runtime_error(dlerror());
    return handle;
}

void set_up_runtime(const std::string& target, int threads) {
    void* runtime = library(target == "neon" ? target : "");
    reinterpret_cast<decltype(&halide_set_num_threads)>(dlsym(runtime, "halide_set_num_threads"))(threads);
    // The default handler aborts.
    reinterpret_cast<decltype(&halide_set_error_handler)>(dlsym(runtime, "halide_set_error_handler"))(
        [](void*, const char* message) { std::fprintf(stderr, "%s\n", message); });
}

Run compiled(const Problem& problem, const std::string& target, const std::string& scheduler, Knobs knobs,
             int threads) {
    set_up_runtime(target, threads);
    // Every thread gets at least two strips, even of an output whose rows go in pairs.
    const int strip = threads == 1 ? knobs[kStrip] : std::min(knobs[kStrip], (problem.height / 8 / threads + 1) * 2);
    knobs[kStrip] = 0;
    std::ostringstream words;
    words << problem.name << ' ' << target << ' ' << text_of(knobs) << ' ' << scheduler << ' ';
    if (scheduler == "hand") {
        words << "0 0 0";
    } else {
        words << problem.width << ' ' << problem.height << ' ' << threads;
    }
    const auto function = reinterpret_cast<int (*)(void**)>(dlsym(library(words.str()), "pipeline_argv"));
    return [function, strip, name = problem.name](const Frame& frame) {
        int rows = strip;
        std::vector<Buffer> buffers = buffers_of(name, frame);
        std::vector<void*> arguments{&rows};
        for (Buffer& buffer : buffers) arguments.push_back(buffer.raw_buffer());
        if (function(arguments.data()) != 0) throw std::runtime_error("Halide's " + name + " refused to run.");
    };
}

struct Listed {
    std::string autoscheduler;
    Knobs automatic, by_hand;
};

Listed listed(const std::string& name, const std::string& target) {
    std::ifstream file(HALIDE_SCHEDULES);
    for (std::string line; std::getline(file, line);) {
        std::string pipeline, machine, autoscheduler, formula, knobs;
        std::istringstream(line) >> pipeline >> machine >> autoscheduler >> formula >> knobs;
        if (pipeline == name && machine == target) return {autoscheduler, {std::stoi(formula)}, parse_knobs(knobs)};
    }
    throw std::runtime_error(HALIDE_SCHEDULES " has no line for " + name + " on " + target + ".");
}

// The best of the schedules that it is offered, on one thread.
class Search {
public:
    std::string scheduler;
    Knobs knobs{};

    Search(const Problem& problem, std::string target) : problem_(problem), target_(std::move(target)) {}

    void offer(const std::string& new_scheduler, const Knobs& new_knobs) {
        if (!seen_.emplace(new_scheduler, new_knobs).second) return;
        std::fprintf(stderr, "%s %s %s %s: ", problem_.name.c_str(), target_.c_str(), new_scheduler.c_str(),
                     text_of(new_knobs).c_str());
        try {
            const Run run = compiled(problem_, target_, new_scheduler, new_knobs, 1);
            if (!solves(run, problem_)) throw std::runtime_error("its result is not OpenCV's.");
            if (!beats_best(run)) return;
            best_ = run;
        } catch (const std::runtime_error& error) {
            std::fprintf(stderr, "%s\n", error.what());
            return;
        }
        scheduler = new_scheduler;
        knobs = new_knobs;
    }

private:
    // The median ratio of processor times, taken in turns, is hardly moved by what else the machine is doing.
    bool beats_best(const Run& run) const {
        std::vector<uint8_t> result(problem_.solved.output.bytes());
        Frame frame = problem_.solved;
        frame.output.data = result.data();
        if (target_ == "neon") {
            // Emulated times mean nothing.
            const auto count = [&](const Run& counted) { return neon::instructions_in([&] { counted(frame); }); };
            const int64_t instructions = count(run);
            std::fprintf(stderr, "%s instructions\n", std::to_string(instructions).c_str());
            return !best_ || 100 * instructions < 98 * count(best_);
        }
        const auto time = [&](const Run& timed) {
            const std::clock_t start = std::clock();
            timed(frame);
            return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
        };
        const double first = time(run);
        std::vector<double> ratios;
        while (ratios.size() < 5 || (ratios.size() < 41 && bench::median(ratios) < 1.2 && first < 5)) {
            ratios.push_back(time(run) / time(best_ ? best_ : run));
        }
        std::fprintf(stderr, "%.2f ms, %.2f of the best\n", time(run), bench::median(ratios));
        return !best_ || bench::median(ratios) < 0.98;
    }

    const Problem& problem_;
    std::string target_;
    Run best_;
    std::set<std::pair<std::string, Knobs>> seen_;
};

// Changes one knob at a time, starting from the listed schedule, until no change helps.
std::string tune(const Problem& problem, const std::string& target) {
    struct Space {
        int formulas, optional_stages;
    };
    const std::map<std::string, Space> spaces{{"edges", {4, 3}},       {"unsharp", {2, 1}}, {"conv3x3", {4, 0}},
                                              {"preprocess", {3, 1}},  {"harris", {4, 4}},  {"color_mask", {4, 3}},
                                              {"alpha_blend", {2, 0}}, {"i420", {2, 0}},    {"motion", {4, 1}}};
    const Space space = spaces.at(problem.name);
    Search hand(problem, target), automatic(problem, target);
    hand.offer("hand", listed(problem.name, target).by_hand);
    if (hand.scheduler.empty()) throw std::runtime_error("the listed schedule of " + problem.name + " does not work.");
    for (Knobs before{}; before != hand.knobs;) {
        before = hand.knobs;
        const auto turn = [&](Knob knob, int value) {
            Knobs knobs = hand.knobs;
            knobs[knob] = value;
            hand.offer("hand", knobs);
        };
        for (int formula = 0; formula < space.formulas; ++formula) turn(kFormula, formula);
        for (const int lanes : {before[kLanes] / 2, before[kLanes] * 2}) turn(kLanes, std::clamp(lanes, 8, 128));
        for (int stage = 0; stage < space.optional_stages; ++stage) turn(kStored, hand.knobs[kStored] ^ 1 << stage);
        turn(kSlides, 1 - hand.knobs[kSlides]);
        turn(kRows, hand.knobs[kRows] == 1 ? 2 : 1);
        for (const int strip : {32, 64, 128, 256}) turn(kStrip, strip);
    }
    if (target == "neon") return problem.name + " neon none 0 " + text_of(hand.knobs);
    for (const char* scheduler : {"Mullapudi2016", "Li2018", "Adams2019"}) {
        automatic.offer(scheduler, {hand.knobs[kFormula]});
    }
    if (automatic.scheduler.empty()) throw std::runtime_error("no autoscheduler works on " + problem.name + ".");
    for (int formula = 0; formula < space.formulas; ++formula) automatic.offer(automatic.scheduler, {formula});
    return problem.name + " " + target + " " + automatic.scheduler + " " + std::to_string(automatic.knobs[kFormula]) +
           " " + text_of(hand.knobs);
}

Side make_side() {
    const auto automatic = [](const Problem& problem, const std::string& target, int threads) {
        const Listed line = listed(problem.name, target);
        try {
            Run run = compiled(problem, target, line.autoscheduler, line.automatic, threads);
            if (solves(run, problem)) return run;
            throw std::runtime_error(line.autoscheduler + " gives a wrong " + problem.name + ".");
        } catch (const std::runtime_error& error) {
            // At some sizes Adams2019 makes a schedule that Halide refuses.
            std::fprintf(stderr, "\nUsing Mullapudi2016 here. %s\n", error.what());
            return compiled(problem, target, "Mullapudi2016", line.automatic, threads);
        }
    };
    const auto by_hand = [](const Problem& problem, const std::string& target, int threads) {
        return compiled(problem, target, "hand", listed(problem.name, target).by_hand, threads);
    };
    Side side{{{"Halide, autoscheduled", automatic}, {"Halide, tuned by hand", by_hand}},
              "Halide " + std::to_string(HALIDE_VERSION_MAJOR) + " compiles for the same instruction set as we do."};
    side.tune = tune;
    return side;
}

}  // namespace
}  // namespace headline

const headline::Side* headline_side() {
    static const headline::Side side = headline::make_side();
    return &side;
}
