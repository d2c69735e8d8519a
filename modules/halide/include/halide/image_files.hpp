// The work behind halide_image_io.h that needs no codec.
#pragma once

#include <cstdio>

#include "minihalide/buffer.hpp"

namespace Halide::Tools::codecs {

/// An image as files hold it: channels interleaved, and samples of 16 bits with their high byte first.
struct Raster {
    size_t row_bytes() const { return size_t{1} * width * channels * bits / 8; }
    uint8_t* row(int y) { return bytes.data() + y * row_bytes(); }
    /// Readers go row by row, so that a header alone cannot ask for gigabytes.
    uint8_t* allocate_through(int y) {
        if (bytes.size() <= y * row_bytes()) bytes.resize((y + 1) * row_bytes());
        return row(y);
    }
    bool is_too_large() const { return int64_t{width} * height > 1 << 30; }

    int width = 0, height = 0, channels = 0, bits = 0;
    std::vector<uint8_t> bytes;
};

/// A kind of file, and the images that it can hold.
struct Format {
    const char* extension;
    bool (*read)(std::FILE*, Raster&);
    bool (*write)(std::FILE*, Raster&);
    /// The channel counts, as digits.
    const char* channels;
    int most_bits;
};

/// Reads the file, in the format that its extension names, as (x, y) or (x, y, channel) of uint8 or uint16.
MH_API mh::Buffer<> read_image(const std::string& path, const std::vector<Format>& formats);

/// Writes one. With `convert`, other elements become the closest that the format has; without, they are an error.
MH_API void write_image(mh::Buffer<> image, const std::string& path, const std::vector<Format>& formats, bool convert);

/// The image with other elements. The whole range of an integer stands for 0 to 1 in a float.
MH_API mh::Buffer<> convert_image(const mh::Buffer<>& image, mh::Type type);

}  // namespace Halide::Tools::codecs
