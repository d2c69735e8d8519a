// Timing. A machine's speed drifts, so only times from one interleaved run compare.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>

namespace bench {

using Work = std::function<void()>;

/// The mean time of one call, over `calls` in a row.
inline double seconds(const Work& work, int calls = 1) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

inline double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

/// How long to measure: at least so many rounds of batches this long, and more rounds while the budget lasts.
struct Effort {
    int fewest_rounds = 5;
    double batch_seconds = 4e-3, budget_seconds = 3;
    /// A pause before each turn.
    double rest_seconds = 0;
};

/// The median time of a call of each contender, with warm caches. They take turns, in batches.
inline std::vector<double> median_seconds(const std::vector<Work>& contenders, const Effort& effort = {}) {
    constexpr int kMostRounds = 101;
    // A call this long fills the caches itself.
    constexpr double kLongSeconds = 4e-3;
    std::vector<int> batch(contenders.size(), 1);
    std::vector<double> once(contenders.size());
    for (size_t i = 0; i < contenders.size(); ++i) {
        once[i] = seconds(contenders[i]);
        if (once[i] > kLongSeconds && effort.budget_seconds < 2 * once[i]) continue;
        while ((once[i] = seconds(contenders[i], batch[i])) * batch[i] < effort.batch_seconds) batch[i] *= 2;
    }

    std::vector<std::vector<double>> samples(contenders.size());
    double spent = 0;
    for (int round = 0; round < effort.fewest_rounds || (round < kMostRounds && spent < effort.budget_seconds);
         ++round) {
        for (size_t i = 0; i < contenders.size(); ++i) {
            std::this_thread::sleep_for(std::chrono::duration<double>(effort.rest_seconds));
            // This first call takes the caches back from the previous contender.
            if (once[i] < kLongSeconds) spent += seconds(contenders[i]);
            samples[i].push_back(seconds(contenders[i], batch[i]));
            spent += samples[i].back() * batch[i];
        }
    }

    std::vector<double> medians(samples.size());
    std::transform(samples.begin(), samples.end(), medians.begin(), median);
    return medians;
}

/// Runs a program's body, which tells whether it succeeded, and prints what it throws.
inline int exit_status(const std::function<bool()>& body) {
    try {
        return body() ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}

}  // namespace bench
