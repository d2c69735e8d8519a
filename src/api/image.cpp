// Reading Images: borders, regions of interest, and the way to and from Funcs.
#include "api/definition.hpp"
#include "api/image_contents.hpp"
#include "api/pixel_access.hpp"
#include "api/trace.hpp"
#include "graph/build.hpp"
#include "minihalide/func.hpp"
#include "minihalide/var.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using api::ImageContents;
using detail::PixelAccess;

Border wrap_of(int border_type) {
    switch (border_type) {
        case BORDER_REFLECT: return Border::Reflect;
        case BORDER_WRAP: return Border::Repeat;
        case BORDER_REFLECT_101: return Border::Reflect101;
        default: return Border::Clamp;
    }
}

graph::Expr channel_index(int channels) { return channels == 1 ? Expr(0).node() : PixelAccess::channel_variable(); }

Expr checked_coordinate(const Expr& coordinate, SourceLocation where) {
    const Type type = coordinate.type(where);
    if (type.is_float()) {
        fail(where, "an Image is read at integers, but a coordinate is ", type, ". Round it with saturate_cast<int>.");
    }
    return type == Int(32) ? coordinate : saturating_cast<int>(coordinate, where);
}

Image copy_of(const Image& image, SourceLocation where) {
    return per_pixel(
        image.size(), [&](const Expr& x, const Expr& y) { return image(x, y); }, where);
}

Image without_parent(const Image& image, SourceLocation where) {
    const ImageContents& contents = ImageContents::of(image, where);
    if (!contents.buffer) return copy_of(image, where);
    const Size& size = contents.size;
    return ImageContents::to_image({size, contents.channels, contents.depth, api::range_of(size.width),
                                    api::range_of(size.height), false, contents.buffer});
}

Image from_func(const Func& func, const Size& size, int channels, SourceLocation where) {
    const int rank = func.dimensions(where);
    if (channels < 1) fail(where, "an Image needs at least one channel, but ", channels, " were asked for.");
    if (rank != 3 && (rank != 2 || channels != 1)) {
        fail(where, "an Image of ", channels, " channel(s) is made from a Func over ",
             channels == 1 ? "(x, y) or " : "", "(x, y, c), but '", func.name(), "' has ", rank, " dimension(s).");
    }
    const auto formula = [&](const Expr& x, const Expr& y) {
        std::vector<Expr> coordinates = {x, y, Expr(channel_index(channels))};
        coordinates.resize(rank);
        return PixelAccess::make(func(coordinates, where), channels);
    };
    return per_pixel(size, formula, where);
}

}  // namespace

namespace api {

const graph::FunctionPtr& ImageContents::function(Border border) {
    if (!buffer) return functions[0];
    graph::FunctionPtr& function = functions[static_cast<int>(border)];
    if (!function) {
        const auto read = [&](const Expr& x, const Expr& y) {
            return PixelAccess::make(Expr(graph::read(buffer, {channel_index(channels), x.node(), y.node()})),
                                     channels);
        };
        function = define_pixels(buffer->name, columns, rows, read, ScopedLocation::current()).function;
    }
    return function;
}

ImageContents& ImageContents::of(const Image& image, SourceLocation where) {
    if (!image.defined()) fail(where, "this Image is undefined. Give it a value first.");
    return *image.contents_;
}

Image ImageContents::to_image(ImageContents contents) {
    Image image;
    image.contents_ = std::make_shared<ImageContents>(std::move(contents));
    return image;
}

Image argument_image(const graph::ParameterPtr& buffer, int channels, int depth, const Size& size) {
    const auto parent_range = [&](ImageDimension d, const Expr& own_extent) {
        graph::Range range{graph::field(buffer, d, graph::Field::Min), graph::field(buffer, d, graph::Field::Extent)};
        Trace::current()->parents.emplace_back(range, own_extent.node());
        return range;
    };
    return ImageContents::to_image(
        {size, channels, depth, parent_range(kX, size.width), parent_range(kY, size.height), true, buffer});
}

graph::FunctionPtr output_function(const Image& image, bool must_be_new, SourceLocation where) {
    const ImageContents& contents = ImageContents::of(image, where);
    if (!must_be_new && !contents.buffer && !contents.has_parent) return contents.functions[0];
    return output_function(copy_of(image, where), false, where);
}

}  // namespace api

Image::Image() = default;
Image::Image(const Func& func, const Size& size, int channels, SourceLocation where)
    : Image(from_func(func, size, channels, where)) {}

Size Image::size() const { return ImageContents::of(*this, api::ScopedLocation::current()).size; }
int Image::channels() const { return ImageContents::of(*this, api::ScopedLocation::current()).channels; }
int Image::depth() const { return ImageContents::of(*this, api::ScopedLocation::current()).depth; }

Image Image::border(int type, const Scalar& value, SourceLocation where) const {
    ImageContents& contents = ImageContents::of(*this, where);
    Image result = *this;
    result.border_type_ = type & ~BORDER_ISOLATED;
    if (result.border_type_ < BORDER_CONSTANT || result.border_type_ > BORDER_REFLECT_101) {
        fail(where, type, " is not a border type. Use BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP ",
             "or BORDER_REFLECT_101, with or without BORDER_ISOLATED.");
    }
    result.border_value_ =
        PixelAccess::stored(saturate_cast(contents.depth, value.for_channels(contents.channels, where), where));
    if ((type & BORDER_ISOLATED) != 0 && contents.has_parent) {
        if (!contents.isolated) contents.isolated = without_parent(*this, where).contents_;
        result.contents_ = contents.isolated;
    }
    return result;
}

Pixel Image::operator()(const Expr& x, const Expr& y, SourceLocation where) const {
    ImageContents& contents = ImageContents::of(*this, where);
    const Expr column = checked_coordinate(x, where), row = checked_coordinate(y, where);
    const Border border = wrap_of(border_type_);
    const graph::Expr read =
        graph::call(contents.function(border),
                    {channel_index(contents.channels), graph::wrap(column.node(), contents.columns, border),
                     graph::wrap(row.node(), contents.rows, border)});
    Pixel pixel = PixelAccess::make(Expr(read), contents.channels);
    if (border_type_ == BORDER_CONSTANT) {
        pixel = select(api::is_inside(column, contents.columns) && api::is_inside(row, contents.rows), pixel,
                       border_value_);
    }
    return PixelAccess::loaded(pixel, contents.depth);
}

Func Image::func(SourceLocation where) const {
    const Var x("x"), y("y"), c("c");
    const Pixel pixel = (*this)(x, y, where);
    std::vector<graph::Expr> coordinates = {Expr(x).node(), Expr(y).node()};
    if (pixel.channels() > 1) coordinates.push_back(Expr(c).node());
    const graph::FunctionPtr function = api::new_function("image");
    api::define(function, coordinates, {Expr(pixel[c]).node()}, api::Contraction::Off, where);
    return Func(function);
}

}  // namespace mh
