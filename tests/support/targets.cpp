#include "support/targets.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "minihalide/error.hpp"
#include "runtime/target.hpp"
#include "support/as_c.hpp"

namespace mh::test {
namespace {

bool cpu_runs(const std::string& backend) {
    try {
        runtime::parse_target(backend);
        return true;
    } catch (const Error& error) {
        std::printf("Skipping %s: %s\n", backend.c_str(), error.what());
        std::fflush(stdout);
        return false;
    }
}

std::vector<std::string> find_targets() {
    std::vector<std::string> names;
    const char* chosen = std::getenv("MH_TEST_TARGETS");
    if (chosen != nullptr && *chosen != '\0') {
        std::istringstream list(chosen);
        for (std::string name; std::getline(list, name, ',');) names.push_back(name);
        return names;
    }
    // The simplest first: the first one to fail tells which part of the compiler is at fault.
    names = {"interpreter-no_optional_rules-poison_scratch", "interpreter"};
    // One form of it is enough where the wider ones take the others. Only this one has the oracle's bits.
    if (cpu_runs("sse4")) names.emplace_back("sse4-exact_fma");
    for (const std::string backend : {"avx2", "avx512", "neon"}) {
        if (!cpu_runs(backend)) continue;
        names.insert(names.end(), {backend + "-no_optional_rules", backend, backend + "-few_registers-poison_scratch"});
        if (backend == "avx512") names.emplace_back("avx512-no_vbmi-no_vnni");
    }
    return names;
}

}  // namespace

const std::vector<std::string>& targets() {
    static const std::vector<std::string> names = find_targets();
    return names;
}

bool is_device(const std::string& target) { return target.rfind("opencl", 0) == 0; }

bool tests_a_device() { return std::any_of(targets().begin(), targets().end(), is_device); }

std::string poisoned(const std::string& target) {
    return !is_c(target) && target.find("poison_scratch") == std::string::npos ? target + "-poison_scratch" : target;
}

}  // namespace mh::test
