// Each example of control flow equals its plain C++, on every target, from 1x1 to sizes past a vector.
#include <gtest/gtest.h>

#include <cmath>

#include "../../examples/control/all.hpp"
#include "support/rng.hpp"
#include "support/targets.hpp"

namespace examples::control {
namespace {

/// Waves with flat crests, and noise in stripes: neighbouring lanes agree in some places and differ in others.
Photo scene(int cols, int rows) {
    mh::test::Rng rng(cols * 1000 + rows);
    Photo photo(cols, rows);
    return photo.fill([&](int x, int y) {
        const int wave = static_cast<int>(128 + 180 * std::sin(x / 11.0 + y / 4.0));
        return (x + 2 * y) % 90 < 25 ? rng.below(256) : std::clamp(wave, 0, 255);
    });
}

class ControlExample : public testing::TestWithParam<Example> {};

TEST_P(ControlExample, EqualsPlainCpp) {
    const std::pair<int, int> sizes[] = {{1, 1}, {2, 1}, {1, 5}, {3, 2}, {7, 9}, {33, 3}, {67, 5}, {211, 13}};
    std::vector<std::string> targets = mh::test::targets();
    targets.insert(targets.begin(), "oracle");
    for (const auto& [cols, rows] : sizes) {
        const Photo photo = scene(cols, rows);
        const Version plain = GetParam().plain(photo);
        plain.run();
        for (const std::string& target : targets) {
            const Version kernel = GetParam().kernel(photo, target);
            kernel.run();
            ASSERT_TRUE(same_output(kernel, plain)) << cols << "x" << rows << " on " << target;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, ControlExample, testing::ValuesIn(all()), [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace examples::control
