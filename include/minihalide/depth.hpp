// OpenCV's codes for the type of one channel.
#pragma once

#include "minihalide/type.hpp"

namespace mh {

/// These equal CV_8U and so on, which may be passed in their place. Those from DEPTH_BOOL on are OpenCV 5's.
enum Depth : int {
    DEPTH_8U = 0,
    DEPTH_8S = 1,
    DEPTH_16U = 2,
    DEPTH_16S = 3,
    DEPTH_32S = 4,
    DEPTH_32F = 5,
    DEPTH_64F = 6,
    DEPTH_16F = 7,
    DEPTH_BOOL = 9,
    DEPTH_64U = 10,
    DEPTH_64S = 11,
    DEPTH_32U = 12,
};

/// The Type of a depth's values, which for DEPTH_16F is float32. Throws if the code is none of the above.
MH_API Type type_of_depth(int depth, SourceLocation where = SourceLocation::here());
/// The depth of a Type.
MH_API int depth_of(Type type);
/// "CV_8U" and so on; the number itself if OpenCV has no such depth.
MH_API std::string depth_name(int depth);

}  // namespace mh
