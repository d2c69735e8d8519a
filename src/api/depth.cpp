#include "minihalide/depth.hpp"

#include "support/error.hpp"

namespace mh {
namespace {

struct DepthRow {
    const char* name;
    /// Of no bits where there is no such Type.
    Type type;
};

// In the order of OpenCV's codes.
constexpr DepthRow kDepths[] = {
    {"CV_8U", UInt(8)},    {"CV_8S", Int(8)},     {"CV_16U", UInt(16)},  {"CV_16S", Int(16)}, {"CV_32S", Int(32)},
    {"CV_32F", Float(32)}, {"CV_64F", Float(64)}, {"CV_16F", Float(32)}, {"CV_16BF", Type()}, {"CV_Bool", Bool()},
    {"CV_64U", UInt(64)},  {"CV_64S", Int(64)},   {"CV_32U", UInt(32)},
};
constexpr int kDepthCount = sizeof kDepths / sizeof kDepths[0];

bool is_depth(int code) { return code >= 0 && code < kDepthCount; }

}  // namespace

Type type_of_depth(int depth, SourceLocation where) {
    if (!is_depth(depth)) fail(where, depth, " is not a depth. Pass one such as CV_8U, without a channel count.");
    if (kDepths[depth].type == Type()) {
        fail(where, "images of depth ", kDepths[depth].name, " are not supported. Convert to CV_32F first.");
    }
    return kDepths[depth].type;
}

int depth_of(Type type) {
    for (int depth = 0; depth < kDepthCount; ++depth) {
        if (type.bits() != 0 && kDepths[depth].type == type) return depth;
    }
    fail({}, "no image depth holds the type ", type, ".");
}

std::string depth_name(int depth) { return is_depth(depth) ? kDepths[depth].name : concat(depth); }

}  // namespace mh
