// Runs random programs against the oracle, and reports the failures as small as it can make them.
#pragma once

#include "random/trial.hpp"

namespace mh::test {

struct Failure {
    /// "oracle" where the generator or the oracle is at fault, and "plain" where plain C++ differs from the oracle.
    std::string target;
    std::string message;
};

/// Compares each target with the oracle, in this process. `starting` is told each target before it runs.
std::optional<Failure> check(const Trial& trial, const std::vector<std::string>& targets,
                             const std::function<void(const std::string&)>& starting = nullptr);

/// The same in a child process, so that a crash or an endless loop is a Failure like any other.
std::optional<Failure> check_in_child(const Trial& trial, const std::vector<std::string>& targets, int seconds);

/// The body of a test. docs/testing.md lists the environment variables that steer it.
void run_random_programs(Kind kind);

}  // namespace mh::test
