// Times the examples under minihalide and under Halide, with the same source and schedule, on one thread.
#include <cstdlib>

#include "bench/harness.hpp"
#include "bench/sides.hpp"

namespace peer {
namespace {

/// The median time that each side takes to compile a fresh copy of an example. `jobs` gets the last copies.
std::vector<double> compile_seconds(const std::vector<const Side*>& sides, const std::string& name,
                                    std::vector<Job>& jobs) {
    constexpr int kRounds = 3;
    std::vector<std::vector<double>> samples(sides.size());
    for (int round = 0; round < kRounds; ++round) {
        jobs.clear();
        for (size_t i = 0; i < sides.size(); ++i) {
            jobs.push_back(sides[i]->example(name));
            samples[i].push_back(bench::seconds(jobs[i].compile));
        }
    }
    std::vector<double> medians(sides.size());
    std::transform(samples.begin(), samples.end(), medians.begin(), bench::median);
    return medians;
}

bool print_table(const Side& ours, const Side& theirs, const std::vector<std::string>& names) {
    std::printf("%-24s %-32s %s\n", "", "Compile, ms", "Run on one thread, ms");
    std::printf("%-24s %10s %10s %10s %10s %10s %10s\n", "", "minihalide", "Halide", "speed-up", "minihalide", "Halide",
                "speed-up");
    double compile_logs = 0, run_logs = 0;
    size_t timed = 0;
    for (const std::string& name : names) {
        std::printf("%-24s ", name.c_str());
        std::fflush(stdout);
        timed += 0 == bench::exit_status([&] {
                     std::vector<Job> jobs;
                     const std::vector<double> compile = compile_seconds({&ours, &theirs}, name, jobs);
                     for (const Job& job : jobs) job.run();
                     const std::string difference = first_difference(jobs[0], jobs[1]);
                     if (!difference.empty()) throw std::runtime_error(difference);
                     const std::vector<double> run = bench::median_seconds({jobs[0].run, jobs[1].run});
                     std::printf("%10.2f %10.0f %9.0fx %10.3f %10.3f %9.2fx\n", compile[0] * 1e3, compile[1] * 1e3,
                                 compile[1] / compile[0], run[0] * 1e3, run[1] * 1e3, run[1] / run[0]);
                     compile_logs += std::log(compile[1] / compile[0]);
                     run_logs += std::log(run[1] / run[0]);
                     return true;
                 });
    }
    if (timed != names.size()) return false;
    const auto count = static_cast<double>(timed);
    std::printf("%-24s %31.0fx %31.2fx\n", "geometric mean", std::exp(compile_logs / count),
                std::exp(run_logs / count));
    return true;
}

}  // namespace
}  // namespace peer

int main(int argc, char** argv) {
    setenv("MH_NUM_THREADS", "1", 1);
    setenv("HL_NUM_THREADS", "1", 1);
    return bench::exit_status([&] {
        const bool explains = argc > 1 && std::string(argv[1]) == "--explain";
        const peer::Side& ours = peer::load(PEER_MINIHALIDE);
        const std::vector<std::string> names = peer::chosen_examples(ours, {argv + 1 + explains, argv + argc});
        if (!explains) return peer::print_table(ours, peer::load(PEER_HALIDE), names);
        for (const std::string& name : names)
            std::printf("%s\n%s\n", name.c_str(), ours.example(name).explain().c_str());
        return true;
    });
}
