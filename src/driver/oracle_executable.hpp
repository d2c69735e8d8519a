// The oracle behind the interface of compiled code.
#pragma once

#include "driver/compile.hpp"

namespace mh::driver {

/// It infers no bounds: it claims every buffer whole, and `run` throws at a read outside one.
std::unique_ptr<Executable> oracle_executable(const graph::Pipeline& pipeline);

}  // namespace mh::driver
