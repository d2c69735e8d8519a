#include <minihalide/imgproc.hpp>

bool blurs_a_row() {
    const mh::Kernel blur([](mh::Image src) { return GaussianBlur(src, {3, 3}, 0); });
    mh::Buffer<uint8_t> row(5, 1);
    row(2, 0) = 100;
    const mh::Buffer<uint8_t> blurred = blur(row);
    try {
        blur.on("no_such_target");
    } catch (const mh::Error&) {
        return blurred(0, 0) == 0 && blurred(1, 0) == 25 && blurred(2, 0) == 50;
    }
    return false;
}
