// For code that must know an Image's size while a Kernel is traced.
#pragma once

#include <optional>

#include "minihalide/image.hpp"

namespace mh {

/// The width and the height, if they fold to constants, as after a resize to a constant size.
MH_API std::optional<std::pair<int, int>> known_size(const Image& image);

}  // namespace mh
