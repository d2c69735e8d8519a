// minihalide against Halide, on the examples and on random programs.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "bench/sides.hpp"

namespace peer {
namespace {

const Side& ours() { return load(PEER_MINIHALIDE); }
const Side& theirs() { return load(PEER_HALIDE); }

Job finished(const Job& job) {
    job.compile();
    job.run();
    return job;
}

uint64_t setting(const char* name, uint64_t otherwise) {
    const char* value = std::getenv(name);
    return value ? std::stoull(value) : otherwise;
}

enum Verdict { kAgrees, kDiffers, kHalideFails };

/// Compares one program, and prints it unless the results agree. `verdict` is kept current in case of a crash.
void judge(uint64_t seed, bool always_print, const std::function<void(Verdict)>& verdict) {
    std::string listing, problem;
    try {
        verdict(kHalideFails);
        problem = "Halide fails: ";
        const Job reference = finished(theirs().random_program(seed, listing));
        if (always_print) std::cout << listing << std::flush;
        verdict(kDiffers);
        problem = "minihalide fails: ";
        std::string our_listing;
        problem = first_difference(finished(ours().random_program(seed, our_listing)), reference);
        if (problem.empty()) return verdict(kAgrees);
    } catch (const std::exception& error) {
        problem += error.what();
    }
    std::cout << "\nMH_RANDOM_SEED=" << seed << ": " << problem << "\n" << (always_print ? "" : listing) << std::flush;
}

/// The same in a child process, since either side may crash or hang.
Verdict verdict_of(uint64_t seed, bool always_print) {
    constexpr int kSecondsAllowed = 20;
    int channel[2];
    if (pipe(channel) != 0) throw std::runtime_error("cannot make a pipe");
    std::cout.flush();
    const pid_t child = fork();
    if (child < 0) throw std::runtime_error("cannot start a process");
    if (child == 0) {
        alarm(kSecondsAllowed);
        judge(seed, always_print, [&](Verdict verdict) {
            if (write(channel[1], &verdict, sizeof verdict) < 0) std::abort();
        });
        _exit(0);
    }
    close(channel[1]);
    Verdict verdict = kDiffers;
    while (read(channel[0], &verdict, sizeof verdict) > 0) continue;
    close(channel[0]);
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status)) {
        std::cout << "\nMH_RANDOM_SEED=" << seed << ": " << (verdict == kHalideFails ? "Halide" : "minihalide")
                  << " dies of signal " << WTERMSIG(status) << "\n";
    }
    return verdict;
}

// This test is first, because Halide's threads would not survive its forks.
TEST(Halide, AgreesOnRandomPrograms) {
    const bool has_seed = std::getenv("MH_RANDOM_SEED") != nullptr;
    const uint64_t first = setting("MH_RANDOM_SEED", 1), count = setting("MH_RANDOM_PIPELINES", has_seed ? 1 : 300);
    // Halide compiles its runtime with its first program, which the children need not repeat.
    std::string unused;
    theirs().random_program(1, unused).compile();

    uint64_t tally[3] = {};
    for (uint64_t seed = first; seed < first + count; ++seed) ++tally[verdict_of(seed, count == 1)];
    std::cout << tally[kAgrees] << " programs agree, " << tally[kDiffers] << " differ, and Halide fails on "
              << tally[kHalideFails] << "\n";
    EXPECT_EQ(tally[kDiffers], 0U);
    EXPECT_LE(tally[kHalideFails], (count + 9) / 10) << "Too many programs went unchecked.";
}

TEST(Halide, AgreesOnTheExamples) {
    for (const std::string& name : ours().examples) {
        SCOPED_TRACE(name);
        EXPECT_NO_THROW(
            EXPECT_EQ(first_difference(finished(ours().example(name)), finished(theirs().example(name))), ""));
    }
}

}  // namespace
}  // namespace peer
