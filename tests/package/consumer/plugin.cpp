#include <minihalide/dnn.hpp>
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

bool runs_a_network() {
    // An ONNX file of opset 17: y = Neg(x), of floats.
    const char model[] =
        "\x08\x08\x42\x02\x10\x11\x3a\x1d\x0a\x0b\x0a\x01x\x12\x01y\x22\x03Neg"
        "\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x01\x62\x03\x0a\x01y";
    float values[] = {1, -2};
    const mh::Buffer<float> negated = mh::dnn::load(model, sizeof model - 1)(mh::Buffer<float>(values));
    return negated(0) == -1 && negated(1) == 2;
}
