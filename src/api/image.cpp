// Reading Images: borders, regions of interest, and the way to and from Funcs.
#include "api/definition.hpp"
#include "api/image_contents.hpp"
#include "api/pixel_access.hpp"
#include "api/procedure_flow.hpp"
#include "api/trace.hpp"
#include "graph/build.hpp"
#include "minihalide/func.hpp"
#include "minihalide/var.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using api::channel_index;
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
    return api::isolated_image(contents.buffer, contents.channels, contents.depth, contents.size);
}

graph::Range buffer_range(const graph::ParameterPtr& buffer, api::ImageDimension d) {
    return {graph::field(buffer, d, graph::Field::Min), graph::field(buffer, d, graph::Field::Extent)};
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

void store(const api::ImageRead& place, const Expr& channel, const Pixel& value, SourceLocation where) {
    api::Flow* flow = api::Flow::current();
    if (!flow || !flow->as_procedure()) {
        fail(where, "an Image can be stored to only in a Kernel's body, outside per_pixel and traced(). Return the ",
             "value, or loop over the pixels with MH_FOR.");
    }
    flow->check();
    if (place.cell->trace != api::Trace::current()) {
        fail(where, "this stores to an Image from outside the Kernel's body. Store to a copy that is made inside it.");
    }
    const ImageContents& contents = *place.cell->contents;
    const int channels = channel.defined() ? 1 : contents.channels;
    if (value.channels() != 1 && value.channels() != channels) {
        fail(where, "a Pixel of ", value.channels(), " channels is stored where there is room for ", channels,
             ". Pick channels with p[i] first.");
    }
    graph::Expr index = channel.defined() ? checked_coordinate(channel, where).node() : nullptr;
    if (index && index->op != Op::Const) index = graph::wrap(index, api::range_of(contents.channels), Border::Clamp);
    flow->as_procedure()->store(place, index, PixelAccess::stored(saturate_cast(contents.depth, value, where)), where);
}

}  // namespace

namespace api {

graph::Expr channel_index(int channels) { return channels == 1 ? Expr(0).node() : PixelAccess::channel_variable(); }

void require_outside_procedure(SourceLocation where) {
    if (!ProcedureFlow::open_procedure()) return;
    fail(where,
         "an Image is made inside an MH_IF, MH_WHILE or MH_FOR, but would be computed only once. Make it before ",
         "the outermost of them, or after it.");
}

Pixel ImageRead::from(ImageContents& contents) const {
    const graph::Expr element = contents.element(border_type, channel_index(contents.channels), x, y);
    return with_border(PixelAccess::make(Expr(element), contents.channels), contents);
}

Pixel ImageRead::with_border(const Pixel& element, const ImageContents& contents) const {
    if (border_type != BORDER_CONSTANT) return element;
    return select(is_inside(x, contents.columns) && is_inside(y, contents.rows), element, border_value);
}

graph::Expr ImageContents::element(int border_type, const graph::Expr& channel, const Expr& x, const Expr& y) {
    const Border border = wrap_of(border_type);
    return graph::call(function(border),
                       {channel, graph::wrap(x.node(), columns, border), graph::wrap(y.node(), rows, border)});
}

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
    return *image.cell_->contents;
}

Image ImageContents::to_image(ImageContents contents) {
    Image image;
    image.cell_ =
        std::make_shared<ImageCell>(ImageCell{std::make_shared<ImageContents>(std::move(contents)), Trace::current()});
    return image;
}

Image argument_image(const graph::ParameterPtr& buffer, int channels, int depth, const Size& size) {
    const auto parent_range = [&](ImageDimension d, const Expr& own_extent) {
        graph::Range range = buffer_range(buffer, d);
        Trace::current()->parents.emplace_back(range, own_extent.node());
        return range;
    };
    return ImageContents::to_image(
        {size, channels, depth, parent_range(kX, size.width), parent_range(kY, size.height), true, buffer});
}

Image isolated_image(const graph::ParameterPtr& buffer, int channels, int depth, const Size& size) {
    return ImageContents::to_image({size, channels, depth, range_of(size.width), range_of(size.height), false, buffer});
}

graph::FunctionPtr window_function(const Image& image, const graph::ParameterPtr& buffer, SourceLocation where) {
    ImageContents& contents = ImageContents::of(image, where);
    const graph::FunctionPtr whole = contents.function(Border::Clamp);
    const auto read = [&](const Expr& x, const Expr& y) {
        const graph::Expr element = graph::call(whole, {channel_index(contents.channels), x.node(), y.node()});
        return PixelAccess::make(Expr(element), contents.channels);
    };
    return define_pixels(buffer->name, buffer_range(buffer, kX), buffer_range(buffer, kY), read, where).function;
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

Image::Image(const Image& other)
    : cell_(other.cell_), border_type_(other.border_type_), border_value_(other.border_value_) {
    if (!cell_ || api::ProcedureFlow::open_procedure()) return;
    cell_ = std::make_shared<api::ImageCell>(api::ImageCell{cell_->contents, api::Trace::current()});
}

Image Image::zeros(const Size& size, int depth, int channels, SourceLocation where) {
    if (channels < 1) fail(where, "an Image needs at least one channel, but ", channels, " were asked for.");
    const Pixel zero = PixelAccess::make(make_zero(PixelAccess::stored_type(depth, where)), channels);
    return per_pixel(
        size, [&](const Expr&, const Expr&) { return PixelAccess::loaded(zero, depth); }, where);
}

Image Image::uninitialized(const Size& size, int depth, int channels, SourceLocation where) {
    Image image = zeros(size, depth, channels, where);
    ImageContents::of(image, where).functions[0]->stages[0].is_undefined = true;
    return image;
}

Size Image::size() const { return ImageContents::of(*this, api::ScopedLocation::current()).size; }
int Image::channels() const { return ImageContents::of(*this, api::ScopedLocation::current()).channels; }
int Image::depth() const { return ImageContents::of(*this, api::ScopedLocation::current()).depth; }

Image Image::border(int type, const Scalar& value, SourceLocation where) const {
    ImageContents& contents = ImageContents::of(*this, where);
    Image result;
    result.cell_ = cell_;
    result.border_type_ = type & ~BORDER_ISOLATED;
    if (result.border_type_ < BORDER_CONSTANT || result.border_type_ > BORDER_REFLECT_101) {
        fail(where, type, " is not a border type. Use BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP ",
             "or BORDER_REFLECT_101, with or without BORDER_ISOLATED.");
    }
    result.border_value_ =
        PixelAccess::stored(saturate_cast(contents.depth, value.for_channels(contents.channels, where), where));
    if ((type & BORDER_ISOLATED) != 0 && contents.has_parent) {
        api::require_outside_procedure(where);
        if (!contents.isolated) contents.isolated = without_parent(*this, where).cell_->contents;
        result.cell_ = std::make_shared<api::ImageCell>(api::ImageCell{contents.isolated, api::Trace::current()});
    }
    return result;
}

Pixel Image::operator()(const Expr& x, const Expr& y, SourceLocation where) const {
    ImageContents& contents = ImageContents::of(*this, where);
    const api::ImageRead read{cell_, border_type_, border_value_, checked_coordinate(x, where),
                              checked_coordinate(y, where)};
    api::ProcedureFlow* procedure = api::ProcedureFlow::open_procedure();
    return PixelAccess::assignable(
        PixelAccess::loaded(procedure ? procedure->read(read) : read.from(contents), contents.depth),
        [read](const Expr& channel, const Pixel& value, SourceLocation at) { store(read, channel, value, at); });
}

Func Image::func(SourceLocation where) const {
    api::require_outside_procedure(where);
    const Var x("x"), y("y"), c("c");
    const Pixel pixel = (*this)(x, y, where);
    std::vector<graph::Expr> coordinates = {Expr(x).node(), Expr(y).node()};
    if (pixel.channels() > 1) coordinates.push_back(Expr(c).node());
    const graph::FunctionPtr function = api::new_function("image");
    api::define(function, coordinates, {Expr(pixel[c]).node()}, api::Contraction::Off, where);
    return Func(function);
}

}  // namespace mh
