// The targets that the benchmarks time.
#pragma once

#include <cstdio>
#include <minihalide/minihalide.hpp>
#include <string>
#include <vector>

namespace bench {

/// Those of avx512 and avx2 that this CPU runs. Prints why any other is skipped.
inline std::vector<std::string> runnable_targets() {
    std::vector<std::string> names;
    for (const std::string name : {"avx512", "avx2"}) {
        try {
            const mh::Target target(name);
            names.push_back(name);
        } catch (const mh::Error& error) {
            std::printf("skipped: %s\n", error.what());
        }
    }
    return names;
}

}  // namespace bench
