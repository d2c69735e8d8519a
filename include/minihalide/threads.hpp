// How many threads a call may use. Results never depend on it.
#pragma once

#include "minihalide/error.hpp"

namespace mh {

/// The most threads that one call uses, its own included: by default MH_NUM_THREADS, else the CPUs this process may
/// use.
MH_API int num_threads();

/// Sets that number for every later call in the process; 0 restores the default.
MH_API void set_num_threads(int count, SourceLocation where = SourceLocation::here());

}  // namespace mh
