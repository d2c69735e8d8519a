// Powers, logarithms, polar coordinates and matrices, applied to each pixel.
#pragma once

#include <tuple>
#include <vector>

#include "minihalide/image.hpp"

namespace mh {

/// The square root of each element of a CV_32F or CV_64F image.
MH_API Image sqrt(const Image& src, SourceLocation where = SourceLocation::here());
/// e to the power of each element, likewise.
MH_API Image exp(const Image& src, SourceLocation where = SourceLocation::here());
/// The natural logarithm of each element, likewise.
MH_API Image log(const Image& src, SourceLocation where = SourceLocation::here());
/// Each element to a power, saturated.
MH_API Image pow(const Image& src, double power, SourceLocation where = SourceLocation::here());

/// The length of each vector (x, y), from two float images of one type.
MH_API Image magnitude(const Image& x, const Image& y, SourceLocation where = SourceLocation::here());
/// The angle of each vector, from 0 to a full turn, by OpenCV's approximation: within 0.01 degrees.
MH_API Image phase(const Image& x, const Image& y, bool angleInDegrees = false,
                   SourceLocation where = SourceLocation::here());
/// The magnitude and the phase.
MH_API std::tuple<Image, Image> cartToPolar(const Image& x, const Image& y, bool angleInDegrees = false,
                                            SourceLocation where = SourceLocation::here());
/// x and y. An undefined `magnitude` stands for ones.
MH_API std::tuple<Image, Image> polarToCart(const Image& magnitude, const Image& angle, bool angleInDegrees = false,
                                            SourceLocation where = SourceLocation::here());

/// Each pixel times a matrix, saturated. `m` has a row per channel of the result, such as `{{0, 1, 0}, {gain, 0, 0}}`:
/// a weight for each channel of src, and optionally an offset.
MH_API Image transform(const Image& src, const std::vector<Pixel>& m, SourceLocation where = SourceLocation::here());

}  // namespace mh
