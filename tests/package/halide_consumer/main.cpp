#include <Halide.h>
#include <halide_image_io.h>

int main(int, char** arguments) {
    const Halide::Var x, y;
    Halide::Func ramp;
    ramp(x, y) = Halide::cast<uint8_t>(x + 10 * y);
    const Halide::Buffer<uint8_t> saved = ramp.realize({4, 3});
    Halide::Tools::save_image(saved, arguments[1]);
    const Halide::Buffer<uint8_t> loaded = Halide::Tools::load_image(arguments[1]);
    return loaded(3, 2) == 23 ? 0 : 1;
}
