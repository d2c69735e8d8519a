// PNG, JPEG, PGM and PPM files. The libraries' code is inline, so only programs that use it link to them.
// HALIDE_NO_PNG and HALIDE_NO_JPEG leave those formats out.
#pragma once

#include <csetjmp>
#include <cstdio>
#include <vector>

#include "halide/image_files.hpp"

#ifndef HALIDE_NO_PNG
#include <png.h>
#endif
#ifndef HALIDE_NO_JPEG
#include <jpeglib.h>
// Its codes depend on the version that the header above states.
#include <jerror.h>
#endif

namespace Halide::Tools::codecs {

// Each of these gives false if the file is damaged or too large, or cannot be written.

inline bool read_netpbm(std::FILE* file, Raster& image) {
    constexpr int kMaxSize = 1 << 16;
    char kind = 0;
    int highest = 0;
    if (std::fscanf(file, "P%c", &kind) != 1 || (kind != '5' && kind != '6')) return false;
    for (int* number : {&image.width, &image.height, &highest}) {
        char comment[2];
        while (std::fscanf(file, " %1[#]%*[^\n]", comment) == 1) continue;
        if (std::fscanf(file, "%9d", number) != 1 || *number < 1 || *number > kMaxSize) return false;
    }
    std::fgetc(file);
    image.channels = kind == '5' ? 1 : 3;
    image.bits = highest > 255 ? 16 : 8;
    if (image.is_too_large()) return false;
    for (int y = 0; y < image.height; ++y) {
        if (std::fread(image.allocate_through(y), image.row_bytes(), 1, file) != 1) return false;
    }
    return true;
}

inline bool write_netpbm(std::FILE* file, Raster& image) {
    std::fprintf(file, "P%d\n%d %d\n%d\n", image.channels == 1 ? 5 : 6, image.width, image.height,
                 (1 << image.bits) - 1);
    return std::fwrite(image.bytes.data(), image.bytes.size(), 1, file) == 1;
}

#ifndef HALIDE_NO_PNG
inline bool read_png(std::FILE* file, Raster& image) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) return png_destroy_read_struct(&png, &info, nullptr), false;
    png_init_io(png, file);
    png_read_info(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE || png_get_bit_depth(png, info) < 8)
        png_set_expand(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    image.width = static_cast<int>(png_get_image_width(png, info));
    image.height = static_cast<int>(png_get_image_height(png, info));
    image.channels = png_get_channels(png, info);
    image.bits = png_get_bit_depth(png, info);
    if (image.is_too_large()) png_longjmp(png, 1);
    for (int i = 0; i < passes * image.height; ++i)
        png_read_row(png, image.allocate_through(i % image.height), nullptr);
    png_destroy_read_struct(&png, &info, nullptr);
    return true;
}

inline bool write_png(std::FILE* file, Raster& image) {
    constexpr int kColours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) return png_destroy_write_struct(&png, &info), false;
    png_init_io(png, file);
    png_set_IHDR(png, info, image.width, image.height, image.bits, kColours[image.channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (int y = 0; y < image.height; ++y) png_write_row(png, image.row(y));
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    return true;
}
#endif

#ifndef HALIDE_NO_JPEG
/// Left to itself, libjpeg ends the process at an error, and makes up the rest of a file that is cut short.
struct JpegErrors : jpeg_error_mgr {
    JpegErrors() : jpeg_error_mgr() {
        jpeg_std_error(this)->error_exit = [](j_common_ptr jpeg) {
            std::longjmp(static_cast<JpegErrors*>(jpeg->err)->escape, 1);
        };
        emit_message = [](j_common_ptr jpeg, int) {
            if (jpeg->err->msg_code == JWRN_JPEG_EOF || jpeg->err->msg_code == JWRN_HIT_MARKER)
                jpeg->err->error_exit(jpeg);
        };
    }

    std::jmp_buf escape;
};

inline bool read_jpeg(std::FILE* file, Raster& image) {
    JpegErrors errors;
    jpeg_decompress_struct jpeg{};
    jpeg.err = &errors;
    if (setjmp(errors.escape)) return jpeg_destroy_decompress(&jpeg), false;
    jpeg_create_decompress(&jpeg);
    jpeg_stdio_src(&jpeg, file);
    jpeg_read_header(&jpeg, TRUE);
    image.width = static_cast<int>(jpeg.image_width);
    image.height = static_cast<int>(jpeg.image_height);
    if (image.is_too_large()) return jpeg_destroy_decompress(&jpeg), false;
    jpeg_start_decompress(&jpeg);
    image.channels = jpeg.output_components;
    image.bits = 8;
    for (int y = 0; y < image.height; ++y) {
        JSAMPROW row = image.allocate_through(y);
        jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_destroy_decompress(&jpeg);
    return true;
}

inline bool write_jpeg(std::FILE* file, Raster& image) {
    constexpr int kQuality = 99;
    JpegErrors errors;
    jpeg_compress_struct jpeg{};
    jpeg.err = &errors;
    if (setjmp(errors.escape)) return jpeg_destroy_compress(&jpeg), false;
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = image.width;
    jpeg.image_height = image.height;
    jpeg.input_components = image.channels;
    jpeg.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, kQuality, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < image.height; ++y) {
        JSAMPROW row = image.row(y);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return true;
}
#endif

/// Those that this program is built with.
inline const std::vector<Format>& formats() {
    static const std::vector<Format> all = {
        {"pgm", read_netpbm, write_netpbm, "1", 16}, {"ppm", read_netpbm, write_netpbm, "3", 16},
#ifndef HALIDE_NO_PNG
        {"png", read_png, write_png, "1234", 16},
#endif
#ifndef HALIDE_NO_JPEG
        {"jpg", read_jpeg, write_jpeg, "13", 8},     {"jpeg", read_jpeg, write_jpeg, "13", 8},
#endif
    };
    return all;
}

}  // namespace Halide::Tools::codecs
