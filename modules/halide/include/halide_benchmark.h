// Timing a piece of code.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>

namespace Halide::Tools {

/// A moment, and the seconds between two.
using BenchmarkMoment = std::chrono::steady_clock::time_point;
inline BenchmarkMoment benchmark_now() { return std::chrono::steady_clock::now(); }
inline double benchmark_duration_seconds(BenchmarkMoment start, BenchmarkMoment end) {
    return std::chrono::duration<double>(end - start).count();
}

/// The seconds that one call takes in the fastest of several samples, each of `iterations` calls.
inline double benchmark(uint64_t samples, uint64_t iterations, const std::function<void()>& action) {
    double best = std::numeric_limits<double>::infinity();
    for (uint64_t sample = 0; sample < samples; ++sample) {
        const BenchmarkMoment start = benchmark_now();
        for (uint64_t i = 0; i < iterations; ++i) action();
        best = std::min(best, benchmark_duration_seconds(start, benchmark_now()));
    }
    return best / static_cast<double>(iterations);
}

/// How long to measure: for `min_time` seconds, and up to `max_time` until the best two samples agree to `accuracy`.
struct BenchmarkConfig {
    double min_time = 0.1, max_time = 0.4;
    uint64_t max_iters_per_sample = 1000000;
    double accuracy = 0.03;
};

/// The seconds of one call, and what they rest on.
struct BenchmarkResult {
    operator double() const { return wall_time; }

    double wall_time;
    uint64_t samples, iterations;
    double accuracy;
};

/// The same, choosing the counts itself.
inline BenchmarkResult benchmark(const std::function<void()>& action, const BenchmarkConfig& config = {}) {
    constexpr uint64_t kLeastSamples = 3;
    uint64_t batch = 1;
    double best = benchmark(1, batch, action);
    while (best * static_cast<double>(batch) < config.min_time / 10 && 2 * batch <= config.max_iters_per_sample) {
        batch *= 2;
        best = benchmark(1, batch, action);
    }
    BenchmarkResult result{best, 1, batch, 0};
    double second = std::numeric_limits<double>::infinity(), spent = best * static_cast<double>(batch);
    while (result.samples < kLeastSamples || spent < config.min_time ||
           (result.accuracy > config.accuracy && spent < config.max_time)) {
        const double time = benchmark(1, batch, action);
        spent += time * static_cast<double>(batch);
        second = std::min(second, std::max(best, time));
        best = std::min(best, time);
        result = {best, result.samples + 1, result.iterations + batch, second / best - 1};
    }
    return result;
}

}  // namespace Halide::Tools
