// Whether a target fuses the multiply-adds that it may leave apart.
#pragma once

#include "runtime/target.hpp"

namespace mh::runtime {

/// A CPU without FMA emulates every multiply-add, and so gives the same bits as the others.
constexpr Feature kExactFma{1U << 16};

/// Whether an Fma that is not strict becomes a product and a sum. Emulating one takes some fifty instructions.
inline bool parts_products(const Target& target) { return target.backend == Backend::Sse4 && !target.has(kExactFma); }

}  // namespace mh::runtime
