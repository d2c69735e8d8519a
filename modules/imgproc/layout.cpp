#include "minihalide/imgproc/layout.hpp"

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh {
namespace {

using namespace imgproc;

void check_defined(const Call& call, const std::string& argument, const Image& image) {
    if (!image.defined()) call.fail(argument + " is an undefined Image.");
}

// The list is not empty, and each of its images has the depth of `like`, or else of the first.
void check_list(const Call& call, const std::string& argument, const std::vector<Image>& images,
                const Image& like = {}) {
    if (images.empty()) call.fail(argument + " holds no image.");
    for (size_t i = 0; i < images.size(); ++i) {
        const std::string name = argument + "[" + std::to_string(i) + "]";
        check_defined(call, name, images[i]);
        call.check_depth(name.c_str(), images[i], {(like.defined() ? like : images[0]).depth()});
    }
}

void check_channel(const Call& call, const char* argument, int channel, int count) {
    call.check(channel >= 0 && channel < count, argument, channel, ("from 0 to " + std::to_string(count - 1)).c_str());
}

// per_pixel for values that come from `like`. A CV_16F pixel is a float32 once it has been chosen or taken apart.
Image moved_pixels(const Call& call, const Image& like, const Size& size, PixelFormula formula) {
    return per_pixel(
        size, [&](const Expr& x, const Expr& y) { return saturate_cast(like.depth(), formula(x, y)); }, call.where);
}

// One channel of an image, or zero.
struct Channel {
    const Image* image = nullptr;
    int index = 0;
};

std::vector<Channel> channels_of(const Image& image) {
    std::vector<Channel> channels(image.channels());
    for (int c = 0; c < image.channels(); ++c) channels[c] = {&image, c};
    return channels;
}

std::vector<Channel> channels_of(const std::vector<Image>& images) {
    std::vector<Channel> channels;
    for (const Image& image : images) {
        for (const Channel& channel : channels_of(image)) channels.push_back(channel);
    }
    return channels;
}

Image join(const Call& call, const Image& like, const std::vector<Channel>& channels) {
    const Image* checked = &like;
    for (const Channel& channel : channels) {
        if (!channel.image || channel.image == checked) continue;
        checked = channel.image;
        require_same_size(like, *checked, call.function, call.where);
    }
    return moved_pixels(call, like, like.size(), [&](const Expr& x, const Expr& y) {
        std::vector<Pixel> values;
        values.reserve(channels.size());
        for (const auto& [image, index] : channels) {
            values.push_back(image ? (*image)(x, y)[index] : cast(like.element_type(), Pixel(0)));
        }
        return Pixel(values);
    });
}

// For reads that are known to be inside, under the rule that is cheapest where the compiler cannot tell.
Image inside(const Image& image) { return image.border(BORDER_REPLICATE | BORDER_ISOLATED); }

// Reverses the source's columns and rows as asked, and then transposes if asked.
Image reorient(const Call& call, const Image& src, bool columns, bool rows, bool transposes) {
    check_defined(call, "src", src);
    const Image source = inside(src);
    const Size size = transposes ? Size(src.rows(), src.cols()) : src.size();
    return moved_pixels(call, src, size, [&](const Expr& x, const Expr& y) {
        const Expr &column = transposes ? y : x, &row = transposes ? x : y;
        return source(columns ? src.cols() - 1 - column : column, rows ? src.rows() - 1 - row : row);
    });
}

// Checks images that are to be joined along one axis, and gives where each starts, followed by the end.
std::vector<Expr> concatenation_offsets(const Call& call, const std::vector<Image>& src, Expr Size::*along,
                                        Expr Size::*across) {
    check_list(call, "src", src);
    std::vector<Expr> offsets = {0};
    for (size_t i = 0; i < src.size(); ++i) {
        const std::string name = "src[" + std::to_string(i) + "]";
        call.check_channels(name.c_str(), src[i], {src[0].channels()});
        const Expr extent = src[i].size().*across, expected = src[0].size().*across;
        require(extent == expected,
                {call.function, across == &Size::width ? ": the width of " : ": the height of ", name, " is ", extent,
                 ", but must be ", expected, "."},
                call.where);
        offsets.push_back(offsets.back() + src[i].size().*along);
    }
    return offsets;
}

// `chosen` where the mask, if there is one, is not zero; elsewhere `others`, or zero if there is none.
Image masked(const Call& call, const Image& like, PixelFormula chosen, const Image& others, const Image& mask) {
    if (!mask.defined()) return moved_pixels(call, like, like.size(), chosen);
    call.check_depth("mask", mask, {DEPTH_8U, DEPTH_8S, DEPTH_BOOL});
    if (mask.channels() != 1) call.check_channels("mask", mask, {like.channels()});
    require_same_size(like, mask, call.function, call.where);
    return moved_pixels(call, like, like.size(), [&](const Expr& x, const Expr& y) {
        return select(mask(x, y), chosen(x, y), others.defined() ? others(x, y) : cast(like.element_type(), Pixel(0)));
    });
}

}  // namespace

std::vector<Image> split(const Image& src, SourceLocation where) {
    const Call call{"split", where};
    check_defined(call, "src", src);
    std::vector<Image> planes;
    for (const Channel& channel : channels_of(src)) planes.push_back(join(call, src, {channel}));
    return planes;
}

Image merge(const std::vector<Image>& mv, SourceLocation where) {
    const Call call{"merge", where};
    check_list(call, "mv", mv);
    return join(call, mv[0], channels_of(mv));
}

std::vector<Image> mixChannels(const std::vector<Image>& src, const std::vector<Image>& dst,
                               const std::vector<int>& fromTo, SourceLocation where) {
    const Call call{"mixChannels", where};
    check_list(call, "src", src);
    check_list(call, "dst", dst, src[0]);
    call.check(fromTo.size() % 2 == 0, "the length of fromTo", static_cast<int>(fromTo.size()), "even");
    const std::vector<Channel> sources = channels_of(src);
    std::vector<Channel> channels = channels_of(dst);
    for (size_t i = 0; i < fromTo.size(); i += 2) {
        const int from = fromTo[i], to = fromTo[i + 1];
        if (from >= 0) check_channel(call, "a source in fromTo", from, static_cast<int>(sources.size()));
        check_channel(call, "a destination in fromTo", to, static_cast<int>(channels.size()));
        channels[to] = from < 0 ? Channel{} : sources[from];
    }
    std::vector<Image> results;
    auto first = channels.begin();
    for (const Image& image : dst) {
        results.push_back(join(call, image, {first, first + image.channels()}));
        first += image.channels();
    }
    return results;
}

Image extractChannel(const Image& src, int coi, SourceLocation where) {
    const Call call{"extractChannel", where};
    check_defined(call, "src", src);
    check_channel(call, "coi", coi, src.channels());
    return join(call, src, {{&src, coi}});
}

Image insertChannel(const Image& src, const Image& dst, int coi, SourceLocation where) {
    const Call call{"insertChannel", where};
    check_defined(call, "dst", dst);
    call.check_depth("src", src, {dst.depth()});
    call.check_channels("src", src, {1});
    check_channel(call, "coi", coi, dst.channels());
    std::vector<Channel> channels = channels_of(dst);
    channels[coi] = {&src, 0};
    return join(call, dst, channels);
}

Image flip(const Image& src, int flipCode, SourceLocation where) {
    return reorient({"flip", where}, src, flipCode != 0, flipCode <= 0, false);
}

Image rotate(const Image& src, int rotateCode, SourceLocation where) {
    const Call call{"rotate", where};
    call.check(rotateCode >= ROTATE_90_CLOCKWISE && rotateCode <= ROTATE_90_COUNTERCLOCKWISE, "rotateCode", rotateCode,
               "ROTATE_90_CLOCKWISE, ROTATE_180 or ROTATE_90_COUNTERCLOCKWISE");
    return reorient(call, src, rotateCode != ROTATE_90_CLOCKWISE, rotateCode != ROTATE_90_COUNTERCLOCKWISE,
                    rotateCode != ROTATE_180);
}

Image transpose(const Image& src, SourceLocation where) {
    return reorient({"transpose", where}, src, false, false, true);
}

Image crop(const Image& src, const Rect& roi, SourceLocation where) {
    const Call call{"crop", where};
    check_defined(call, "src", src);
    require(roi.x >= 0 && roi.width > 0 && roi.width <= src.cols() - roi.x && roi.y >= 0 && roi.height > 0 &&
                roi.height <= src.rows() - roi.y,
            {"crop: roi is ", roi.width, "x", roi.height, " at (", roi.x, ", ", roi.y,
             "), but must hold a pixel and lie inside src, which is ", src.cols(), "x", src.rows(), "."},
            where);
    const Image source = inside(src);
    return moved_pixels(call, src, {roi.width, roi.height},
                        [&](const Expr& x, const Expr& y) { return source(x + roi.x, y + roi.y); });
}

Image hconcat(const std::vector<Image>& src, SourceLocation where) {
    const Call call{"hconcat", where};
    const std::vector<Expr> offsets = concatenation_offsets(call, src, &Size::width, &Size::height);
    return moved_pixels(call, src[0], {offsets.back(), src[0].rows()}, [&](const Expr& x, const Expr& y) {
        Pixel pixel = inside(src[0])(x, y);
        for (size_t i = 1; i < src.size(); ++i)
            pixel = select(x < offsets[i], pixel, inside(src[i])(x - offsets[i], y));
        return pixel;
    });
}

Image hconcat(const Image& src1, const Image& src2, SourceLocation where) { return hconcat({src1, src2}, where); }

Image vconcat(const std::vector<Image>& src, SourceLocation where) {
    const Call call{"vconcat", where};
    const std::vector<Expr> offsets = concatenation_offsets(call, src, &Size::height, &Size::width);
    return moved_pixels(call, src[0], {src[0].cols(), offsets.back()}, [&](const Expr& x, const Expr& y) {
        Pixel pixel = inside(src[0])(x, y);
        for (size_t i = 1; i < src.size(); ++i)
            pixel = select(y < offsets[i], pixel, inside(src[i])(x, y - offsets[i]));
        return pixel;
    });
}

Image vconcat(const Image& src1, const Image& src2, SourceLocation where) { return vconcat({src1, src2}, where); }

Image copyMakeBorder(const Image& src, const Expr& top, const Expr& bottom, const Expr& left, const Expr& right,
                     int borderType, const Scalar& value, SourceLocation where) {
    const Call call{"copyMakeBorder", where};
    check_defined(call, "src", src);
    const int rule = borderType & ~BORDER_ISOLATED;
    call.check(rule >= BORDER_CONSTANT && rule <= BORDER_REFLECT_101, "borderType", borderType,
               "BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP or BORDER_REFLECT_101");
    require(top >= 0 && bottom >= 0 && left >= 0 && right >= 0,
            {"copyMakeBorder: top, bottom, left and right are ", top, ", ", bottom, ", ", left, " and ", right,
             ", but none may be negative."},
            where);
    const Image source = src.border(borderType, value, where);
    // In 64 bits, so that huge margins are refused instead of wrapping.
    const Size size(cast<int64_t>(src.cols()) + left + right, cast<int64_t>(src.rows()) + top + bottom);
    return moved_pixels(call, src, size, [&](const Expr& x, const Expr& y) { return source(x - left, y - top); });
}

Image copyTo(const Image& src, const Image& dst, const Image& mask, SourceLocation where) {
    const Call call{"copyTo", where};
    check_defined(call, "src", src);
    if (dst.defined()) require_same_shape(src, dst, call.function, where);
    return masked(
        call, src, [&](const Expr& x, const Expr& y) { return src(x, y); }, dst, mask);
}

Image setTo(const Image& dst, const Scalar& value, const Image& mask, SourceLocation where) {
    const Call call{"setTo", where};
    check_defined(call, "dst", dst);
    const Pixel given = saturate_cast(dst.depth(), value.for_channels(dst.channels(), where));
    const Pixel fill = given.channels() == dst.channels() ? given : Pixel(std::vector<Pixel>(dst.channels(), given));
    return masked(
        call, dst, [&](const Expr&, const Expr&) { return fill; }, dst, mask);
}

}  // namespace mh
