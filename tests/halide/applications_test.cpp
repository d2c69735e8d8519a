// The larger examples against plain loops, at sizes that are no multiple of a vector or a tile.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "../../examples/halide/bilateral_grid.hpp"
#include "../../examples/halide/camera.hpp"
#include "../../examples/halide/equalize.hpp"
#include "../../examples/halide/iir_blur.hpp"
#include "../../examples/halide/local_laplacian.hpp"
#include "../../examples/halide/nl_means.hpp"

namespace examples {
namespace {

using Halide::Buffer;
/// A function of x, y and a channel.
using Field = std::function<double(int, int, int)>;

template <typename T>
int channels_of(const Buffer<T>& image) {
    return image.dimensions() > 2 ? image.channels() : 1;
}

/// An image whose edges repeat.
template <typename T>
Field field_of(const Buffer<T>& image) {
    return [=](int x, int y, int c) -> double {
        x = std::clamp(x, 0, image.width() - 1);
        y = std::clamp(y, 0, image.height() - 1);
        return image.dimensions() > 2 ? image(x, y, c) : image(x, y);
    };
}

Field remembered(const Field& f) {
    return [f, known = std::make_shared<std::map<std::array<int, 3>, double>>()](int x, int y, int c) {
        const auto [entry, is_new] = known->try_emplace({x, y, c});
        if (is_new) entry->second = f(x, y, c);
        return entry->second;
    };
}

template <typename T>
void expect_output(const Instance& instance, const Field& expected, double tolerance) {
    instance.compile();
    instance.run();
    const Buffer<T> output = instance.outputs[0];
    const Field actual = field_of(output);
    for (int c = 0; c < channels_of(output); ++c) {
        for (int y = 0; y < output.height(); ++y) {
            for (int x = 0; x < output.width(); ++x) {
                ASSERT_NEAR(actual(x, y, c), expected(x, y, c), tolerance) << x << ", " << y << ", " << c;
            }
        }
    }
}

int floor_divide(int a, int b) { return static_cast<int>(std::floor(static_cast<double>(a) / b)); }

TEST(Applications, BilateralGridIsAWeightedMeanOfNearbyPixels) {
    using namespace bilateral_grid;
    const Buffer<float> image = noise<float>({21, 11});
    const Field in = field_of(image);
    // What a pixel in a cell gives to a point: the blur's weights, interpolated.
    const auto weight = [](double point, int cell) {
        const auto binomial = [](int d) { return std::abs(d) > 2 ? 0 : std::array{6, 4, 1}[std::abs(d)]; };
        const int below = static_cast<int>(point);
        return (below + 1 - point) * binomial(below - cell) + (point - below) * binomial(below + 1 - cell);
    };
    const auto expected = [&](int x, int y, int) {
        double total = 0, weights = 0;
        for (int v = y - 4 * kCell; v <= y + 4 * kCell; ++v) {
            const double row = weight(double(y) / kCell, floor_divide(v + kCell / 2, kCell));
            for (int u = x - 4 * kCell; row > 0 && u <= x + 4 * kCell; ++u) {
                const double value = in(u, v, 0);
                const double w = row * weight(double(x) / kCell, floor_divide(u + kCell / 2, kCell)) *
                                 weight(image(x, y) * kBins, static_cast<int>(std::lround(value * kBins)));
                total += w * value;
                weights += w;
            }
        }
        return total / weights;
    };
    expect_output<float>(instance(image), expected, 1e-5);
}

Field shrunk(const Field& f) {
    return remembered([=](int x, int y, int k) {
        constexpr int kTaps[] = {1, 3, 3, 1};
        double total = 0;
        for (int j = 0; j < 4; ++j) {
            for (int i = 0; i < 4; ++i) total += kTaps[i] * kTaps[j] * f(2 * x - 1 + i, 2 * y - 1 + j, k);
        }
        return total / 64;
    });
}

double enlarged(const Field& f, int x, int y, int k) {
    const int u = floor_divide(x, 2), v = floor_divide(y, 2), du = x == 2 * u ? -1 : 1, dv = y == 2 * v ? -1 : 1;
    return (9 * f(u, v, k) + 3 * f(u + du, v, k) + 3 * f(u, v + dv, k) + f(u + du, v + dv, k)) / 16;
}

TEST(Applications, LocalLaplacianCollapsesTheRemappedPyramids) {
    using namespace local_laplacian;
    constexpr int kDepth = 4, kLast = kIntensities - 1;
    constexpr float kAmount = 0.75f;
    const Buffer<uint16_t> image = noise<uint16_t>({35, 21, 3});
    const Field in = field_of(image);
    std::vector<Field> gray = {remembered([&](int x, int y, int) {
        return std::floor((77 * in(x, y, 0) + 150 * in(x, y, 1) + 29 * in(x, y, 2)) / 256) / 65536;
    })};
    std::vector<Field> remapped = {[&](int x, int y, int k) {
        const double value = gray[0](x, y, 0), distance = std::floor(value * kLast * kSteps) / kSteps - k;
        return value + kAmount * distance / kLast * std::exp(-distance * distance / 2);
    }};
    for (int level = 1; level < kDepth; ++level) {
        gray.push_back(shrunk(gray.back()));
        remapped.push_back(shrunk(remapped.back()));
    }
    Field collapsed;
    for (int level = kDepth - 1; level >= 0; --level) {
        collapsed = remembered([&, level, coarser = collapsed](int x, int y, int) {
            double total = coarser ? enlarged(coarser, x, y, 0) : 0;
            for (int k = 0; k <= kLast; ++k) {
                const double share = 1 - std::abs(gray[level](x, y, 0) * kLast - k);
                if (share <= 0) continue;
                total += share * (remapped[level](x, y, k) - (coarser ? enlarged(remapped[level + 1], x, y, k) : 0));
            }
            return total;
        });
    }
    const auto expected = [&](int x, int y, int c) {
        return std::floor(std::clamp(in(x, y, c) + (collapsed(x, y, 0) - gray[0](x, y, 0)) * 65536, 0.0, 65535.0));
    };
    expect_output<uint16_t>(instance(image, kAmount, kDepth), expected, 1);
}

TEST(Applications, IirBlurScansInFourDirections) {
    constexpr int kWidth = 75, kHeight = 41;
    constexpr float kWeight = 0.3f;
    Buffer<float> expected = noise<float>({kWidth, kHeight, 2});
    const auto scan_both_ways = [&](float* line, ptrdiff_t count, ptrdiff_t step) {
        for (ptrdiff_t i = 1; i < count; ++i) line[i * step] += (1 - kWeight) * (line[(i - 1) * step] - line[i * step]);
        for (ptrdiff_t i = count - 2; i >= 0; --i) {
            line[i * step] += (1 - kWeight) * (line[(i + 1) * step] - line[i * step]);
        }
    };
    for (int c = 0; c < 2; ++c) {
        for (int x = 0; x < kWidth; ++x) scan_both_ways(&expected(x, 0, c), kHeight, kWidth);
        for (int y = 0; y < kHeight; ++y) scan_both_ways(&expected(0, y, c), kWidth, 1);
    }
    expect_output<float>(iir_blur::instance(noise<float>({kWidth, kHeight, 2}), kWeight), field_of(expected), 1e-5);
}

TEST(Applications, NonLocalMeansWeighsPixelsByTheirPatches) {
    using namespace nl_means;
    constexpr float kSigma = 0.5f;
    const Buffer<float> image = noise<float>({18, 4, 3});
    const Field in = field_of(image);
    const auto mean_distance = [&](int x, int y, int u, int v) {
        double total = 0;
        for (int j = -kPatch; j <= kPatch; ++j) {
            for (int i = -kPatch; i <= kPatch; ++i) {
                for (int c = 0; c < 3; ++c) total += std::pow(in(x + i, y + j, c) - in(u + i, v + j, c), 2);
            }
        }
        return total / std::pow(2 * kPatch + 1, 2);
    };
    const auto expected = [&](int x, int y, int c) {
        double total = 0, weights = 0;
        for (int v = y - kSearch; v <= y + kSearch; ++v) {
            for (int u = x - kSearch; u <= x + kSearch; ++u) {
                const double weight = std::exp(-mean_distance(x, y, u, v) / (kSigma * kSigma));
                total += weight * in(u, v, c);
                weights += weight;
            }
        }
        return total / weights;
    };
    expect_output<float>(instance(image, kSigma), expected, 1e-5);
}

TEST(Applications, EqualizeMovesEachLumaToItsRank) {
    constexpr int kWidth = 83, kHeight = 21;
    const Buffer<uint8_t> image = noise<uint8_t>({kWidth, kHeight, 3});
    const auto luma = [&](int x, int y) {
        return (77 * image(x, y, 0) + 150 * image(x, y, 1) + 29 * image(x, y, 2) + 128) / 256;
    };
    std::array<int, 256> at_most{};
    for (int y = 0; y < kHeight; ++y) {
        for (int x = 0; x < kWidth; ++x) {
            for (int level = luma(x, y); level < 256; ++level) ++at_most[level];
        }
    }
    const auto expected = [&](int x, int y, int c) {
        return std::clamp(image(x, y, c) + at_most[luma(x, y)] * 255 / (kWidth * kHeight) - luma(x, y), 0, 255);
    };
    expect_output<uint8_t>(equalize::instance(image), expected, 0);
}

TEST(Applications, CameraDevelopsABayerMosaic) {
    using namespace camera;
    constexpr float kGamma = 2.2f;
    const Buffer<uint16_t> samples = noise<uint16_t>({78 + 2 * kMargin, 38 + 2 * kMargin}, 1, 10);
    const auto raw = [&](int x, int y) -> int { return samples(x + kMargin, y + kMargin); };
    const auto clean = [&](int x, int y) {
        return std::min(raw(x, y), std::max({raw(x - 2, y), raw(x + 2, y), raw(x, y - 2), raw(x, y + 2)}));
    };
    const auto average = [](int a, int b) { return floor_divide(a + b + 1, 2); };
    const auto green = [&](int x, int y) {
        if ((x + y) % 2 == 0) return clean(x, y);
        const int left = clean(x - 1, y), right = clean(x + 1, y), above = clean(x, y - 1), below = clean(x, y + 1);
        return std::abs(left - right) < std::abs(above - below) ? average(left, right) : average(above, below);
    };
    // The colour that is sampled in columns and rows of those parities.
    const auto colour = [&](int x, int y, int column, int row) {
        const auto excess = [&](int i, int j) {
            return average(clean(x - i, y - j) - green(x - i, y - j), clean(x + i, y + j) - green(x + i, y + j));
        };
        if (x % 2 == column) return y % 2 == row ? clean(x, y) : green(x, y) + excess(0, 1);
        return green(x, y) + (y % 2 == row ? excess(1, 0) : average(excess(1, 1), excess(1, -1)));
    };
    const auto expected = [&](int x, int y, int c) {
        const int total =
            kMatrix[c][0] * colour(x, y, 1, 0) + kMatrix[c][1] * green(x, y) + kMatrix[c][2] * colour(x, y, 0, 1);
        const double linear = std::clamp(floor_divide(total + 128, 256), 0, kWhite);
        return 255 * std::pow(linear / kWhite, 1 / kGamma);
    };
    expect_output<uint8_t>(instance(samples, kGamma), expected, 0.501);
}

}  // namespace
}  // namespace examples
