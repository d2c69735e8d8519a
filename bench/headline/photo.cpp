#include "bench/headline/photo.hpp"

#include <png.h>

#include <opencv2/imgproc.hpp>
#include <stdexcept>

// The photograph is built in, and is not read by OpenCV's codecs, so that little has to travel to another machine.
asm(".pushsection .rodata\nphoto_start: .incbin \"" MH_PHOTO "\"\nphoto_end:\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char photo_start[], photo_end[];

namespace headline {
namespace {

cv::Mat decoded() {
    png_image image{nullptr, PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_memory(&image, photo_start, photo_end - photo_start) != 0) {
        image.format = PNG_FORMAT_BGR;
        cv::Mat bgr(static_cast<int>(image.height), static_cast<int>(image.width), CV_8UC3);
        if (png_image_finish_read(&image, nullptr, bgr.data, 0, nullptr) != 0) return bgr;
    }
    throw std::runtime_error(std::string("cannot decode the photograph: ") + image.message);
}

}  // namespace

cv::Mat photo(cv::Size size) {
    cv::Mat resized;
    cv::resize(decoded(), resized, size, 0, 0, cv::INTER_CUBIC);
    return resized;
}

}  // namespace headline
