#include "halide/image_files.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>

#include "minihalide/language.hpp"

namespace Halide::Tools::codecs {
namespace {

using namespace mh;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(const std::string& path, const std::string& problem) {
    throw RuntimeError("the image '" + path + "' " + problem);
}

const Format& format_of(const std::string& path, const std::vector<Format>& formats) {
    std::string extension = path.substr(path.rfind('.') + 1), known;
    for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    for (const Format& format : formats) {
        if (extension == format.extension) return format;
        known += std::string(" .") + format.extension;
    }
    fail(path, "has a format that is not supported. Use one of:" + known);
}

File open_file(const std::string& path, const char* mode) {
    File file(std::fopen(path.c_str(), mode), std::fclose);
    if (!file) fail(path, std::string("cannot be opened: ") + std::strerror(errno) + ".");
    return file;
}

/// Calls visit(element, its bytes in the file) for each sample.
template <typename T, typename Visit>
void for_each_sample(const Buffer<T>& image, Raster& raster, Visit visit) {
    Buffer<T> whole = image.dimensions() == 2 ? image.embedded(2) : image.alias();
    whole.set_min(0, 0, 0);
    whole.for_each_element(
        [&](int x, int y, int c) { visit(whole(x, y, c), raster.row(y) + (x * raster.channels + c) * sizeof(T)); });
}

/// What stands for full brightness.
Expr white(Type type) { return Expr(type.is_float() ? 1.0 : static_cast<double>(type.highest())); }

}  // namespace

Buffer<> read_image(const std::string& path, const std::vector<Format>& formats) {
    const Format& format = format_of(path, formats);
    Raster raster;
    if (!format.read(open_file(path, "rb").get(), raster)) {
        fail(path, raster.is_too_large() ? "has more than 2^30 pixels, which is the limit."
                                         : "is damaged, or is not in the format that its extension names.");
    }
    std::vector<int> sizes{raster.width, raster.height};
    if (raster.channels > 1) sizes.push_back(raster.channels);
    Buffer<> image(UInt(raster.bits), sizes);
    if (raster.bits == 8) {
        for_each_sample(image.as<uint8_t>(), raster, [](uint8_t& element, const uint8_t* bytes) { element = *bytes; });
    } else {
        for_each_sample(image.as<uint16_t>(), raster,
                        [](uint16_t& element, const uint8_t* bytes) { element = bytes[0] << 8 | bytes[1]; });
    }
    return image;
}

void write_image(Buffer<> image, const std::string& path, const std::vector<Format>& formats, bool convert) {
    const Format& format = format_of(path, formats);
    if (image.dimensions() < 2 || image.dimensions() > 3 || image.number_of_elements() == 0 || image.channels() > 4 ||
        !std::strchr(format.channels, '0' + image.channels())) {
        fail(path, std::string("must be (x, y) or (x, y, channel), not empty, with a channel count among the digits ") +
                       format.channels + ".");
    }
    const Type stored = UInt(std::clamp(image.type().bits(), 8, format.most_bits));
    if (image.type() != stored && !convert) {
        fail(path, "cannot hold " + image.type().name() + ". Use convert_and_save_image.");
    }
    image = convert_image(image, stored);
    Raster raster{image.width(), image.height(), image.channels(), stored.bits(), {}};
    raster.allocate_through(raster.height - 1);
    if (raster.bits == 8) {
        for_each_sample(image.as<uint8_t>(), raster, [](uint8_t element, uint8_t* bytes) { *bytes = element; });
    } else {
        for_each_sample(image.as<uint16_t>(), raster, [](uint16_t element, uint8_t* bytes) {
            bytes[0] = element >> 8;
            bytes[1] = element & 0xff;
        });
    }
    const File file = open_file(path, "wb");
    if (!format.write(file.get(), raster) || std::fflush(file.get()) != 0) fail(path, "could not be written.");
}

Buffer<> convert_image(const Buffer<>& image, Type type) {
    if (image.type() == type) return image;
    const std::vector<Var> point(image.dimensions());
    const Expr scaled = cast<double>(image(point)) * white(type) / white(image.type());
    const Func converted;
    converted(point) = type.is_float() ? cast(type, scaled) : saturating_cast(type, floor(scaled + 0.5f));
    std::vector<int> mins, sizes;
    for (int d = 0; d < image.dimensions(); ++d) {
        mins.push_back(image.min(d));
        sizes.push_back(image.extent(d));
    }
    Buffer<> result(type, sizes);
    result.set_min(mins);
    converted.realize(result);
    return result;
}

}  // namespace Halide::Tools::codecs
