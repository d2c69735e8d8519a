// A library that runs the nine pipelines, seen from outside. Each lives in a module of its own, so that one process can
// time two versions of OpenCV although their names clash. Only plain memory passes between them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace headline {

/// An interleaved image of bytes or floats, with no gaps between its rows.
struct Picture {
    uint8_t* data = nullptr;
    int width = 0, height = 0, channels = 1;
    bool is_float = false;

    size_t bytes() const { return size_t{is_float ? 4U : 1U} * width * height * channels; }
};

/// What one call reads and writes.
struct Frame {
    std::vector<Picture> inputs;
    Picture output;
};

/// A pipeline at one size.
struct Problem {
    std::string name;
    int width = 0, height = 0;
    /// The inputs, and OpenCV's result.
    Frame solved;
    double tolerance = 0;
    std::shared_ptr<void> memory;
};

using Run = std::function<void(const Frame&)>;

struct Contender {
    std::string name;
    /// Sets its library's thread count, and compiles if need be. Both functions throw std::exception.
    std::function<Run(const Problem& problem, const std::string& target, int threads)> prepare;
};

struct Side {
    std::vector<Contender> contenders;
    /// One line on how its library is set up.
    std::string note;
    /// Only the first side has these: the names of the pipelines, and one of them at a size.
    std::vector<std::string> pipelines;
    std::function<Problem(const std::string& name, int width, int height)> problem;
    /// Only Halide's has this: searches for schedules, and returns the best as a line of halide_schedules.txt.
    std::function<std::string(const Problem& problem, const std::string& target)> tune;
};

/// Whether a call gives OpenCV's result, within the problem's tolerance.
inline bool solves(const Run& run, const Problem& problem) {
    const Picture& expected = problem.solved.output;
    std::vector<uint8_t> result(expected.bytes(), 77);
    Frame frame = problem.solved;
    frame.output.data = result.data();
    run(frame);
    if (std::memcmp(result.data(), expected.data, result.size()) == 0) return true;
    const auto agrees = [&](auto zero) {
        using T = decltype(zero);
        const T* first = reinterpret_cast<const T*>(result.data());
        return std::equal(first, first + result.size() / sizeof(T), reinterpret_cast<const T*>(expected.data),
                          [&](T a, T b) { return std::abs(a - b) <= problem.tolerance; });
    };
    return expected.is_float ? agrees(0.F) : agrees(uint8_t{0});
}

}  // namespace headline

/// All that a module exports.
extern "C" __attribute__((visibility("default"))) const headline::Side* headline_side();
