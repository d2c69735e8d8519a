// The examples of this folder, each with inputs that are made from a gray photo. For the tests and the benchmark.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <random>
#include <string>

#include "adaptive_median.hpp"
#include "block_matching.hpp"
#include "components.hpp"
#include "distance.hpp"
#include "dither.hpp"
#include "fast_corners.hpp"
#include "free_path.hpp"
#include "mandelbrot.hpp"
#include "run_length.hpp"

namespace examples::control {

using Photo = mh::Buffer<uint8_t>;

/// One version of an example, with its inputs.
struct Version {
    /// Fills the output, which is dense.
    std::function<void()> run;
    mh::Buffer<> output;
    /// Unset for the plain version.
    std::function<std::string()> explain;
    std::optional<mh::DynamicKernel> kernel = {};
    std::vector<mh::Argument> arguments = {};
};

struct Example {
    std::string name;
    /// Whether it is a loop in program order, and not a function of each pixel.
    bool is_serial = false;
    /// A realistic size.
    int cols = 0, rows = 0;
    /// The plain C++ and the kernel, at the photo's size.
    std::function<Version(const Photo&)> plain;
    std::function<Version(const Photo&, const std::string& target)> kernel;
};

/// Whether two versions that have run agree exactly.
inline bool same_output(const Version& a, const Version& b) {
    return std::memcmp(a.output.data(), b.output.data(), a.output.size_in_bytes()) == 0;
}

/// An example whose output is of type T. `arguments_for(photo)` is a tuple that both versions take.
template <typename T, typename Kernel, typename Plain, typename Arguments>
Example example(Example heading, const Kernel& kernel, Plain plain, Arguments arguments_for) {
    // The versions start from different values, so that a pixel that is left unwritten shows.
    const auto output_for = [](const Photo& photo, int byte) {
        const mh::Buffer<T> output(photo.width(), photo.height());
        std::memset(output.data(), byte, output.size_in_bytes());
        return output;
    };
    heading.plain = [=](const Photo& photo) {
        const mh::Buffer<T> output = output_for(photo, 0x55);
        const auto arguments = std::tuple_cat(arguments_for(photo), std::tuple(output));
        return Version{[=] { std::apply(plain, arguments); }, output};
    };
    heading.kernel = [=](const Photo& photo, const std::string& target) {
        const mh::Buffer<T> output = output_for(photo, 0x77);
        const auto arguments = arguments_for(photo);
        const Kernel chosen = kernel.on(target);
        const auto run = [=](const auto&... each) { chosen.into(output)(each...); };
        const auto explain = [=](const auto&... each) { return chosen.explain(each...); };
        const auto listed = [](const auto&... each) { return std::vector<mh::Argument>{mh::Argument(each)...}; };
        return Version{[=] { std::apply(run, arguments); }, output, [=] { return std::apply(explain, arguments); },
                       chosen, std::apply(listed, arguments)};
    };
    return heading;
}

/// The image of `formula(at, x, y)`, where `at(x, y)` is the photo with its edges repeated.
template <typename Formula>
Photo derived(const Photo& photo, Formula formula) {
    const Gray gray = photo;
    const auto at = [=](int x, int y) -> int {
        return gray(std::clamp(x, 0, gray.cols - 1), std::clamp(y, 0, gray.rows - 1));
    };
    Photo result(gray.cols, gray.rows);
    const Plane<uint8_t> pixels = result;
    for (int y = 0; y < gray.rows; ++y) {
        for (int x = 0; x < gray.cols; ++x)
            pixels(x, y) = static_cast<uint8_t>(std::clamp<int>(formula(at, x, y), 0, 255));
    }
    return result;
}

/// 255 where the gradient is steep.
inline Photo edges_of(const Photo& photo) {
    return derived(photo, [](auto at, int x, int y) {
        return std::abs(at(x + 1, y) - at(x - 1, y)) + std::abs(at(x, y + 1) - at(x, y - 1)) > 60 ? 255 : 0;
    });
}

/// The photo in so many shades.
inline Photo posterized(const Photo& photo, int shades) {
    return derived(photo, [=](auto at, int x, int y) { return at(x, y) * shades / 256; });
}

/// A tenth of the pixels turn black, and a tenth white.
inline Photo salted(const Photo& photo) {
    std::mt19937 random;
    return derived(photo, [&](auto at, int x, int y) {
        const auto draw = random() % 10;
        return draw == 0 ? 0 : draw == 1 ? 255 : at(x, y);
    });
}

/// What a noisy camera to the right would see, if the scene came nearer towards the bottom.
inline Photo seen_from_the_right(const Photo& photo) {
    std::mt19937 random;
    return derived(photo, [&, rows = photo.height()](auto at, int x, int y) {
        return at(x + y * block_matching::kShifts / rows, y) + static_cast<int>(random() % 5) - 2;
    });
}

inline std::vector<Example> all() {
    using std::tuple;
    return {
        example<uint16_t>({"mandelbrot", false, 1280, 960}, mandelbrot::kernel(), mandelbrot::plain,
                          [](const Photo& p) { return tuple(p.width(), p.height(), 2.0f / float(p.height()), 256); }),
        example<int32_t>({"free_path", false, 1920, 1080}, free_path::kernel(), free_path::plain,
                         [](const Photo& p) { return tuple(edges_of(p), 64); }),
        example<uint8_t>({"adaptive_median", false, 1920, 1080}, adaptive_median::kernel(), adaptive_median::plain,
                         [](const Photo& p) { return tuple(salted(p)); }),
        example<uint8_t>({"fast_corners", false, 1920, 1080}, fast_corners::kernel(), fast_corners::plain,
                         [](const Photo& p) { return tuple(p, 20); }),
        example<uint8_t>({"block_matching", false, 640, 480}, block_matching::kernel(), block_matching::plain,
                         [](const Photo& p) { return tuple(p, seen_from_the_right(p)); }),
        example<int32_t>({"run_length", true, 1920, 1080}, run_length::kernel(), run_length::plain,
                         [](const Photo& p) { return tuple(posterized(p, 8)); }),
        example<uint8_t>({"dither", true, 1920, 1080}, dither::kernel(), dither::plain,
                         [](const Photo& p) { return tuple(p); }),
        example<int32_t>({"distance", true, 1920, 1080}, distance::kernel(), distance::plain,
                         [](const Photo& p) { return tuple(edges_of(p)); }),
        example<int32_t>({"components", true, 1920, 1080}, components::kernel(), components::plain,
                         [](const Photo& p) { return tuple(posterized(p, 2)); }),
    };
}

}  // namespace examples::control
