// What CMake builds the libraries of library_test.cpp from.
#include <Halide.h>

namespace {

class Brighten : public Halide::Generator<Brighten> {
public:
    GeneratorParam<int> gain{"gain", 1};
    Input<Buffer<uint8_t, 2>> input{"input"};
    Input<int> offset{"offset", 0, 0, 100};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y");
        output(x, y) = Halide::saturating_cast<uint8_t>(cast<int>(input(x, y)) * gain + offset);
        output.vectorize(x, natural_vector_size<uint8_t>()).parallel(y);
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Brighten, brighten)
