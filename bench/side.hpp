// One implementation of Halide's API, seen from outside. The same sources are built into two modules, one over
// minihalide and one over Halide, so that a single process can load both although their names clash.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace peer {

/// A copy of one output.
struct Output {
    std::string name;
    /// Its type and sizes.
    std::string shape;
    /// The elements, first dimension innermost. One of the two is empty.
    std::vector<int64_t> integers;
    std::vector<double> floats;
    /// How far an element may be from the other side's.
    double tolerance = 0;
};

/// A pipeline that is defined and scheduled. Its functions throw std::runtime_error.
struct Job {
    std::function<void()> compile, run;
    std::function<std::vector<Output>()> outputs;
    /// Empty under Halide.
    std::function<std::string()> explain;
};

struct Side {
    /// The examples that Halide accepts.
    std::vector<std::string> examples;
    std::function<Job(const std::string& name)> example;
    /// The program of a seed. Its text goes to `listing` as it is built, and so survives an error.
    std::function<Job(uint64_t seed, std::string& listing)> random_program;
};

}  // namespace peer

/// All that a module exports.
extern "C" __attribute__((visibility("default"))) const peer::Side* peer_side();
