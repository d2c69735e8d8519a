// Arguments for comparing a Kernel with the oracle.
#pragma once

#include <gmock/gmock.h>

#include "minihalide/minihalide.hpp"
#include "support/agreement.hpp"
#include "support/error.hpp"

namespace mh::test {

constexpr int kBorderTypes[] = {BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP, BORDER_REFLECT_101};

/// Random pixels. Which of its ends touches a guard page depends on the size.
inline Picture random_picture(Type type, int width, int height, int channels = 1, uint64_t seed = 0) {
    const Guard guard = (width + height) % 2 == 0 ? Guard::After : Guard::Before;
    return {GuardedArray::random(type, interleaved(width, height, channels), seed, guard)};
}

/// Room for a result.
inline Picture blank_picture(Type type, int width, int height, int channels = 1, int padding = 0) {
    return {{type, interleaved(width, height, channels, padding)}};
}

}  // namespace mh::test
