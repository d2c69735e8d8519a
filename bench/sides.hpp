// Loads minihalide and Halide into this process, and compares what they compute.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "bench/side.hpp"

namespace peer {

/// The Side of the module at a path. Its symbols stay out of the other's sight.
inline const Side& load(const char* path) {
    void* module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module) throw std::runtime_error(dlerror());
    return *reinterpret_cast<decltype(&peer_side)>(dlsym(module, "peer_side"))();
}

/// The names, or all the examples if there are none. Throws, listing the examples, at a name that is not among them.
inline std::vector<std::string> chosen_examples(const Side& side, const std::vector<std::string>& names) {
    std::string known = " ";
    for (const std::string& example : side.examples) known += example + " ";
    for (const std::string& name : names) {
        if (known.find(" " + name + " ") != std::string::npos) continue;
        throw std::runtime_error(std::string("there is no example '").append(name).append("'. There are:") + known);
    }
    return names.empty() ? side.examples : names;
}

/// Describes the first element that differs between two jobs that have run. Empty if they agree.
inline std::string first_difference(const Job& our_job, const Job& their_job) {
    const std::vector<Output> our_outputs = our_job.outputs(), their_outputs = their_job.outputs();
    for (size_t index = 0; index < their_outputs.size(); ++index) {
        const Output &ours = our_outputs.at(index), &theirs = their_outputs[index];
        const auto describe = [&](size_t element, const auto& member) {
            std::ostringstream text;
            text.precision(17);
            text << ours.name << " (" << ours.shape << ") has " << (ours.*member)[element] << " at element " << element
                 << ", and Halide has " << (theirs.*member)[element];
            return text.str();
        };
        if (ours.shape != theirs.shape) return ours.name + " is " + ours.shape + ", and Halide's is " + theirs.shape;
        for (size_t i = 0; i < ours.integers.size(); ++i) {
            const auto [low, high] = std::minmax(ours.integers[i], theirs.integers[i]);
            const uint64_t distance = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
            if (static_cast<double>(distance) > ours.tolerance) return describe(i, &Output::integers);
        }
        for (size_t i = 0; i < ours.floats.size(); ++i) {
            if (!(std::abs(ours.floats[i] - theirs.floats[i]) <= ours.tolerance)) return describe(i, &Output::floats);
        }
    }
    return "";
}

}  // namespace peer
