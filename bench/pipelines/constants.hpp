// The numbers in the nine pipelines, which every implementation of them shares.
#pragma once

namespace bench {

constexpr int kEdgeLevel = 60, kMotionLevel = 15, kBlobSide = 640;
constexpr double kHarrisK = 0.04;
// No weight is zero, dyadic or equal to another, and the matrix is not separable.
constexpr float kWeights[9] = {0.07f, -0.21f, 0.11f, -0.17f, 1.43f, -0.23f, 0.13f, -0.19f, 0.06f};
// ImageNet's, in the order red, green, blue.
constexpr double kMeans[3] = {123.675, 116.28, 103.53}, kScales[3] = {1 / 58.395, 1 / 57.12, 1 / 57.375};
constexpr int kLowHsv[3] = {5, 60, 50}, kHighHsv[3] = {25, 240, 245};

}  // namespace bench
