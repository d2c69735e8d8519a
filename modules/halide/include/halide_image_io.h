// Loading and saving images, in the format that the file's extension names. Link to Halide::ImageIO.
#pragma once

#include <string>

#include "HalideBuffer.h"
#include "halide/image_codecs.hpp"

namespace Halide::Tools {

/// Converts to any Buffer of the file's element type, uint8 or uint16: (x, y), or (x, y, channel). Throws on failure.
class load_image {
public:
    load_image(const std::string& path) : image_(codecs::read_image(path, codecs::formats())) {}
    template <typename Image, typename = typename Image::ElemType>
    operator Image() const {
        return image_;
    }

private:
    mh::Buffer<> image_;
};

/// Images with other elements. The whole range of an integer stands for 0 to 1 in a float.
struct ImageTypeConversion {
    static mh::Buffer<> convert_image(const mh::Buffer<>& image, mh::Type type) {
        return codecs::convert_image(image, type);
    }
    template <typename T>
    static mh::Buffer<T> convert_image(const mh::Buffer<>& image) {
        return convert_image(image, mh::type_of<T>());
    }
};

/// Converts to a Buffer of any element type.
class load_and_convert_image {
public:
    load_and_convert_image(const std::string& path) : image_(codecs::read_image(path, codecs::formats())) {}
    template <typename Image, typename T = typename Image::ElemType>
    operator Image() const {
        if constexpr (std::is_void_v<T>) {
            return image_;
        } else {
            return ImageTypeConversion::convert_image<T>(image_);
        }
    }

private:
    mh::Buffer<> image_;
};

/// Saves an image whose elements the format has, and one that is converted to those first. Both throw on failure.
inline void save_image(const mh::Buffer<>& image, const std::string& path) {
    codecs::write_image(image, path, codecs::formats(), false);
}
inline void convert_and_save_image(const mh::Buffer<>& image, const std::string& path) {
    codecs::write_image(image, path, codecs::formats(), true);
}

/// As load_image and save_image, but giving false on failure.
template <typename Image>
bool load(const std::string& path, Image* image) try {
    *image = load_image(path).operator Image();
    return true;
} catch (const mh::Error&) {
    return false;
}
inline bool save(const mh::Buffer<>& image, const std::string& path) try {
    save_image(image, path);
    return true;
} catch (const mh::Error&) {
    return false;
}

}  // namespace Halide::Tools
