// The choices that directives take. None of them changes a result.
#pragma once

#include <cstdint>

#include "minihalide/target.hpp"

namespace mh {

/// How Halide ends a split whose factor does not divide the extent. Here the last piece is always simply shorter.
enum class TailStrategy : uint8_t {
    RoundUp,
    GuardWithIf,
    Predicate,
    PredicateLoads,
    PredicateStores,
    ShiftInwards,
    ShiftInwardsAndBlend,
    RoundUpAndBlend,
    Auto,
};

/// How Halide lines up the loops that compute_with fuses. Here the compiler chooses.
enum class LoopAlignStrategy : uint8_t { AlignStart, AlignEnd, NoAlign, Auto };

/// Where Halide keeps a Func's values. Here the compiler chooses.
enum class MemoryType : uint8_t { Auto, Heap, Stack, Register, GPUShared, GPUTexture, LockedCache, VTCM, AMXTile };

/// Whether Halide gives a loop's edges code of their own. Here the compiler chooses.
enum class Partition : uint8_t { Auto, Never, Always };

/// How Halide keeps a prefetch inside its buffer. Here a prefetch never faults.
enum class PrefetchBoundStrategy : uint8_t { Clamp, GuardWithIf, NonFaulting };

}  // namespace mh
