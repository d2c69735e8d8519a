// Fetches the rows of whole images one row before they are used.
//
// The stages of a fused group take turns, and the one that reads an image would wait for memory while the others leave
// it idle. So each of their loops fetches a share, in proportion to its work.
#pragma once

#include "ir/stmt.hpp"

namespace mh::lower {

/// `is_whole` tells for each buffer whether it holds a whole image, which no near cache does.
void prefetch_streams(ir::Block& block, const std::vector<bool>& is_whole);

}  // namespace mh::lower
