// Loads the sides, checks every contender's results, and times them in turns. It links none of them.
#include <dlfcn.h>
#include <sched.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "bench/headline/side.hpp"
#include "bench/timing.hpp"

namespace headline {
namespace {

constexpr const char* kUsage = "[NAME...] [--peer MODULE]... [--target T] (--scaling | --csv FILE | --tune-halide)";
constexpr size_t kStreamBytes = size_t{512} << 20;
constexpr int kSizes[3][2] = {{640, 480}, {1920, 1080}, {3840, 2160}};

struct Session {
    std::vector<const Side*> sides;
    std::vector<Contender> contenders;
    std::vector<std::string> pipelines;
    std::string target, mode, csv;

    void load(const std::string& path) {
        void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
        void* entry = module ? dlsym(module, "headline_side") : nullptr;
        if (!entry) throw std::runtime_error(dlerror());
        const Side* side = sides.emplace_back(reinterpret_cast<decltype(&headline_side)>(entry)());
        contenders.insert(contenders.end(), side->contenders.begin(), side->contenders.end());
    }
};

Session parse(const std::vector<std::string>& words) {
    Session session;
    session.load(std::filesystem::read_symlink("/proc/self/exe").replace_filename(FIRST_SIDE));
    const std::vector<std::string>& known = session.sides[0]->pipelines;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const bool has_value = i + 1 < words.size();
        if (word == "--peer" && has_value) {
            session.load(words[++i]);
        } else if (word == "--target" && has_value) {
            session.target = words[++i];
        } else if (word == "--csv" && has_value) {
            session.mode = word;
            session.csv = words[++i];
        } else if (word == "--scaling" || word == "--tune-halide") {
            session.mode = word;
        } else if (std::find(known.begin(), known.end(), word) != known.end()) {
            session.pipelines.push_back(word);
        } else {
            std::string message = "bad argument '" + word + "'. Expected " + kUsage + ", with names among:";
            for (const std::string& name : known) message += " " + name;
            throw std::runtime_error(message);
        }
    }
    if (session.mode.empty()) throw std::runtime_error(std::string("expected ") + kUsage);
    if (session.pipelines.empty()) session.pipelines = known;
    return session;
}

int processors() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

// Copies of a problem's frame, one after another in memory: one for warm caches, or as many as fit for a stream.
std::vector<Frame> lay_out(const Problem& problem, bool is_stream) {
    constexpr size_t kAlignment = 64;
    static std::vector<uint8_t> memory(kStreamBytes + kAlignment, 1);
    uint8_t* const start = memory.data() + -reinterpret_cast<uintptr_t>(memory.data()) % kAlignment;
    size_t used = 0;
    const auto place = [&](Picture& picture) {
        picture.data = static_cast<uint8_t*>(std::memcpy(start + used, picture.data, picture.bytes()));
        used += (picture.bytes() + kAlignment - 1) / kAlignment * kAlignment;
    };
    std::vector<Frame> frames;
    do {
        Frame& frame = frames.emplace_back(problem.solved);
        std::for_each(frame.inputs.begin(), frame.inputs.end(), place);
        place(frame.output);
    } while (is_stream && used + used / frames.size() <= kStreamBytes);
    return frames;
}

std::vector<Run> checked_runs(const Session& session, const Problem& problem, int threads) {
    std::vector<Run> runs;
    for (const Contender& contender : session.contenders) {
        runs.push_back(contender.prepare(problem, session.target, threads));
        if (solves(runs.back(), problem)) continue;
        throw std::runtime_error(contender.name + " does not give OpenCV's result for " + problem.name + " at " +
                                 std::to_string(problem.width) + "x" + std::to_string(problem.height) + ".");
    }
    return runs;
}

// The median time of each run, and last that of the copy.
std::vector<double> time_runs(const std::vector<Run>& runs, const Problem& problem, int threads, bool is_stream,
                              double seconds) {
    const std::vector<Frame> frames = lay_out(problem, is_stream);
    size_t turn = 0;
    std::vector<bench::Work> works;
    works.reserve(runs.size() + 1);
    for (const Run& run : runs) works.emplace_back([&] { run(frames[++turn % frames.size()]); });
    static std::vector<uint8_t> plain(kStreamBytes, 1);
    size_t bytes = problem.solved.output.bytes();
    for (const Picture& input : problem.solved.inputs) bytes += input.bytes();
    // It moves as many bytes as the pipeline, half of them each way, on one thread.
    works.emplace_back([&] {
        uint8_t* const start = &plain[++turn % frames.size() * bytes];
        std::memcpy(start + bytes / 2, start, bytes / 2);
    });
    // OpenMP's idle workers spin for some milliseconds, and would slow the next contender.
    return bench::median_seconds(works, {5, 1e-3, seconds, threads > 1 ? 6e-3 : 0});
}

void time_everything(const Session& session) {
    std::ofstream csv(session.csv);
    for (const Side* side : session.sides) csv << "# " << side->note << "\n";
    csv << "target,size,threads,caches,pipeline";
    for (const Contender& contender : session.contenders) csv << ",\"" << contender.name << '"';
    csv << ",Copy\n";
    if (!csv.flush()) throw std::runtime_error("cannot write '" + session.csv + "'.");

    std::vector<int> thread_counts{1};
    if (processors() > 1) thread_counts.push_back(processors());
    for (const auto& [width, height] : kSizes) {
        std::printf("%s %dx%d:", session.target.c_str(), width, height);
        for (const std::string& name : session.pipelines) {
            std::printf(" %s", name.c_str());
            std::fflush(stdout);
            const Problem problem = session.sides[0]->problem(name, width, height);
            for (const int threads : thread_counts) {
                const std::vector<Run> runs = checked_runs(session, problem, threads);
                for (const bool is_stream : {false, true}) {
                    const bool is_headline = height == 1080 && threads == 1 && !is_stream;
                    csv << session.target << ',' << width << 'x' << height << ',' << threads << ','
                        << (is_stream ? "stream," : "warm,") << name;
                    for (const double time : time_runs(runs, problem, threads, is_stream, is_headline ? 1 : 0.15)) {
                        csv << ',' << time;
                    }
                    csv << std::endl;
                }
            }
        }
        std::printf("\n");
    }
}

void print_scaling(const Session& session, int width, int height) {
    std::vector<int> thread_counts;
    for (int threads = 1; threads < processors(); threads *= 2) thread_counts.push_back(threads);
    thread_counts.push_back(processors());
    std::printf("\n%dx%d, warm caches: ms, and the gain over one thread\n%-36s", width, height, "threads");
    for (const int threads : thread_counts) std::printf("%8d%7s", threads, "");
    std::printf("\n");
    for (const std::string& name : session.pipelines) {
        const Problem problem = session.sides[0]->problem(name, width, height);
        std::vector<std::vector<double>> times;
        times.reserve(thread_counts.size());
        for (const int threads : thread_counts) {
            times.push_back(time_runs(checked_runs(session, problem, threads), problem, threads, false, 0.15));
        }
        for (size_t i = 0; i < session.contenders.size(); ++i) {
            std::printf("%-13s%-23s", i == 0 ? name.c_str() : "", session.contenders[i].name.c_str());
            for (const std::vector<double>& at : times) std::printf("%8.3f%6.1fx", 1e3 * at[i], times[0][i] / at[i]);
            std::printf("\n");
        }
        std::fflush(stdout);
    }
}

void tune_halide(const Session& session) {
    const auto& tune = session.sides.back()->tune;
    if (!tune) throw std::runtime_error("--tune-halide needs Halide's module as the last peer.");
    for (const std::string& name : session.pipelines) {
        std::printf("%s\n", tune(session.sides[0]->problem(name, 1920, 1080), session.target).c_str());
        std::fflush(stdout);
    }
}

}  // namespace
}  // namespace headline

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        const headline::Session session = headline::parse({argv + 1, argv + argc});
        if (session.mode == "--csv") {
            headline::time_everything(session);
        } else if (session.mode == "--scaling") {
            for (const auto& [width, height] : headline::kSizes) headline::print_scaling(session, width, height);
        } else {
            headline::tune_halide(session);
        }
        return true;
    });
}
