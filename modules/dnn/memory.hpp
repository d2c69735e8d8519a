// Memory for weights.
#pragma once

#include <cstdint>
#include <memory>

namespace mh::dnn {

/// Bytes of any value, on a cache line, that are all about to be written.
std::shared_ptr<void> allocate(uint64_t bytes);

}  // namespace mh::dnn
