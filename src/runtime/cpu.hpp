// What the machine offers this process.
#pragma once

#include <string>

#include "runtime/target.hpp"

namespace mh::runtime {

/// The best target whose instructions the CPU has and whose registers the operating system saves.
Target best_target();

/// How much of the last level of cache a call can count on.
int64_t largest_cache_bytes();

/// How many CPUs the calling thread's affinity and its container's quota allow.
int usable_cpu_count();

/// The tightest CPU quota, rounded up to whole CPUs, on the control groups that `membership` lists (the text of
/// /proc/self/cgroup) and on their ancestors under `mount`; 0 if there is none.
int cgroup_cpu_limit(const std::string& membership, const std::string& mount);

}  // namespace mh::runtime
