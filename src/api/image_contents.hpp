// The inside of an Image: a function over (channel, x, y) with a domain.
#pragma once

#include <array>

#include "graph/function.hpp"
#include "minihalide/image.hpp"

namespace mh::api {

/// The dimensions of an image's function and of its buffer.
enum ImageDimension : uint8_t { kChannel, kX, kY };

struct ImageContents {
    Size size;
    int channels, depth;
    /// Where there are pixels, in x and in y. With a parent that is more than the size.
    graph::Range columns, rows;
    bool has_parent;
    /// For a kernel's argument, its buffer; null for an image that is computed.
    graph::ParameterPtr buffer = nullptr;
    /// A computed image has one function. An argument has one for each Border that it is read under, since the
    /// compiler may stage it beside an apron, and an apron serves one Border.
    std::array<graph::FunctionPtr, 4> functions = {};
    /// The same pixels without the parent, once they have been asked for.
    std::shared_ptr<ImageContents> isolated = nullptr;

    /// What to call for reads under a Border.
    const graph::FunctionPtr& function(Border border);
    /// The Call of one channel, with the coordinates brought inside as a border type does.
    graph::Expr element(int border_type, const graph::Expr& channel, const Expr& x, const Expr& y);

    /// Throws if the Image is undefined.
    static ImageContents& of(const Image& image, SourceLocation where);
    static Image to_image(ImageContents contents);
};

class Trace;

/// What an Image holds at present, which a store replaces. An Image shares this with the results of its border().
struct ImageCell {
    std::shared_ptr<ImageContents> contents;
    /// The run of a Kernel's body that made it, or null.
    const Trace* trace;
};

/// One pixel of an Image, under a border rule.
struct ImageRead {
    std::shared_ptr<ImageCell> cell;
    int border_type;
    Pixel border_value;
    Expr x, y;

    /// What some contents store for it.
    Pixel from(ImageContents& contents) const;
    /// The same, given their `element`.
    Pixel with_border(const Pixel& element, const ImageContents& contents) const;
};

/// The channel's coordinate in a formula for all of so many channels.
graph::Expr channel_index(int channels);

/// Throws inside an MH_ block of a Kernel's body, where a new Image could not follow the stores.
void require_outside_procedure(SourceLocation where);

/// A kernel's argument, in the current trace. Its buffer describes the whole parent, around a region of that size.
Image argument_image(const graph::ParameterPtr& buffer, int channels, int depth, const Size& size);

/// An argument that has no parent, whatever part of it the buffer describes.
Image isolated_image(const graph::ParameterPtr& buffer, int channels, int depth, const Size& size);

/// A new function of the image's pixels over the coordinates of a buffer, which must lie inside the image.
graph::FunctionPtr window_function(const Image& image, const graph::ParameterPtr& buffer, SourceLocation where);

/// A function of the image's pixels that can be a pipeline's output: over its size, and new if `must_be_new`.
graph::FunctionPtr output_function(const Image& image, bool must_be_new, SourceLocation where);

/// The range from zero.
graph::Range range_of(const Expr& extent);

/// Whether a coordinate lies in a range, in the form that per_pixel drops where it is known to hold.
Expr is_inside(const Expr& coordinate, const graph::Range& range);

/// A formula as a function over (channel, x, y), which gives what an image of that depth stores.
struct DefinedPixels {
    graph::FunctionPtr function;
    int channels, depth;
};
DefinedPixels define_pixels(const std::string& name, const graph::Range& columns, const graph::Range& rows,
                            PixelFormula formula, SourceLocation where);

}  // namespace mh::api
