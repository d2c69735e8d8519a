// The second set: recipes that are common among OpenCV's users.
#pragma once

#include "bench/pipelines/workload.hpp"

namespace bench {

std::vector<Workload> second_set();

}  // namespace bench
