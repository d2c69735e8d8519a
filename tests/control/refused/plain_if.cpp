// This must not compile, and the message must name the fix.
#include <minihalide/pixel.hpp>

int sign(const mh::Pixel& value) {
    if (value < 0) return -1;
    return 1;
}
