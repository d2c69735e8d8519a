// Doubles an interleaved RGBA image through a copy of each tile, as one would with a DMA engine, under five schedules.
#pragma once

#include "calling.hpp"

namespace examples::tiled_copy {

enum class Schedule { Plain, Folded, Async, Halves, Everything };

class Doubler : public Halide::Generator<Doubler> {
public:
    GeneratorParam<Schedule> plan{"plan",
                                  Schedule::Plain,
                                  {{"plain", Schedule::Plain},
                                   {"folded", Schedule::Folded},
                                   {"async", Schedule::Async},
                                   {"halves", Schedule::Halves},
                                   {"everything", Schedule::Everything}}};
    Input<Buffer<uint8_t, 3>> input{"input"};
    Output<Buffer<uint8_t, 3>> output{"output"};

    void generate() {
        copy(x, y, c) = input(x, y, c);
        output(x, y, c) = copy(x, y, c) * 2;
    }

    void schedule() {
        constexpr int kTileWidth = 128, kTileHeight = 32;
        input.dim(0).set_stride(4).dim(2).set_stride(1).set_bounds(0, 4);
        output.dim(0).set_stride(4).dim(2).set_stride(1).set_bounds(0, 4);

        Var half("half"), tile_x("tile_x"), tile_y("tile_y");
        output.reorder(c, x, y).bound(c, 0, 4);
        if (plan == Schedule::Halves || plan == Schedule::Everything) {
            output.split(y, half, y, (output.dim(1).extent() + 1) / 2).parallel(half);
        }
        output.tile(x, y, tile_x, tile_y, x, y, kTileWidth, kTileHeight, TailStrategy::RoundUp);
        output.vectorize(x, natural_vector_size<uint32_t>()).vectorize(c);
        copy.compute_at(output, tile_x).reorder_storage(c, x, y).copy_to_host();

        switch (plan) {
            case Schedule::Plain:
            case Schedule::Halves: break;
            // Storage that lasts for one tile has nothing to fold. Current Halide rejects that, here and below.
            case Schedule::Folded: copy.fold_storage(x, 2 * kTileWidth); break;
            // The next tile is copied while this one is doubled.
            case Schedule::Async: copy.store_at(output, tile_y).fold_storage(x, 2 * kTileWidth).async(); break;
            case Schedule::Everything: copy.fold_storage(x, 2 * kTileWidth).async(); break;
        }
    }

private:
    Var x{"x"}, y{"y"}, c{"c"};
    Func copy{"copy"};
};

/// A random interleaved RGBA image.
inline Halide::Buffer<uint8_t> random_image(int width, int height) {
    auto image = Halide::Buffer<uint8_t>::make_interleaved(width, height, 4);
    image.copy_from(noise<uint8_t>({width, height, 4}));
    return image;
}

/// Halide needs whole tiles in each half of the image.
inline Instance instance(const Halide::Buffer<uint8_t>& input, Schedule plan) {
    const auto generator = new_generator<Doubler>();
    generator->plan.set(plan);
    return calling(generator, Halide::Buffer<uint8_t>::make_interleaved(input.width(), input.height(), 4), input);
}

inline bool add_schedule(const std::string& name, Schedule plan, bool halide_accepts) {
    return add({"tiled_copy_" + name, [=] { return instance(random_image(1920, 1088), plan); }, 0, halide_accepts});
}

inline const bool kAdded =
    add_schedule("plain", Schedule::Plain, true) && add_schedule("folded", Schedule::Folded, false) &&
    add_schedule("async", Schedule::Async, true) && add_schedule("halves", Schedule::Halves, true) &&
    add_schedule("everything", Schedule::Everything, false);

}  // namespace examples::tiled_copy
