// This must not compile, and the message must name the fix.
#include <minihalide/pixel_math.hpp>

int sign(const mh::SYMBOLIC& value) {
    if (value < 0) return -1;
    return 1;
}
