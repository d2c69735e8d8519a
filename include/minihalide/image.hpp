// Images: functions that know their size, their channel count and their border rule.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "minihalide/scalar.hpp"

namespace mh {

class Func;
namespace api {
struct ImageCell;
struct ImageContents;
}  // namespace api

/// What a read outside an Image gives. These equal OpenCV's constants, which may be passed in their place.
enum BorderTypes : int {
    BORDER_CONSTANT = 0,     // 000|abcd|000
    BORDER_REPLICATE = 1,    // aaa|abcd|ddd
    BORDER_REFLECT = 2,      // cba|abcd|dcb
    BORDER_WRAP = 3,         // bcd|abcd|abc
    BORDER_REFLECT_101 = 4,  // dcb|abcd|cba
    BORDER_DEFAULT = BORDER_REFLECT_101,
    BORDER_ISOLATED = 16,  // added to one of those: a region of interest does not see its parent
};

/// The size of an Image: integers that depend on a Kernel's arguments alone.
struct Size {
    Expr width, height;

    Size(Expr columns, Expr rows) : width(std::move(columns)), height(std::move(rows)) {}
    /// From a cv::Size.
    template <typename T, typename = decltype(Expr(T::width), Expr(T::height))>
    Size(const T& size) : width(size.width), height(size.height) {}
};

/// An image that is described, not stored: a Kernel's argument, or something computed from such arguments.
class MH_API Image {
public:
    /// No image, such as an absent mask.
    Image();
    /// `func(x, y)`, or `func(x, y, c)` for so many channels, over that size.
    Image(const Func& func, const Size& size, int channels = 1, SourceLocation where = SourceLocation::here());
    /// All zero, to store to.
    static Image zeros(const Size& size, int depth, int channels = 1, SourceLocation where = SourceLocation::here());
    /// The same, but a pixel that nothing stores to may hold anything, as in a new cv::Mat. That saves a pass.
    static Image uninitialized(const Size& size, int depth, int channels = 1,
                               SourceLocation where = SourceLocation::here());
    /// A copy does not see later stores to the original, unless it is made inside an MH_ block of the Kernel's body.
    Image(const Image& other);
    Image(Image&&) = default;
    Image& operator=(const Image& other) { return *this = Image(other); }
    Image& operator=(Image&&) = default;
    ~Image() = default;

    /// False for `Image()`, of which nothing else may be asked.
    bool defined() const { return cell_ != nullptr; }
    /// The width and the height. They are known only when the Kernel is called.
    Size size() const;
    /// The width.
    Expr cols() const { return size().width; }
    /// The height.
    Expr rows() const { return size().height; }
    /// The number of channels.
    int channels() const;
    /// OpenCV's code for how a channel is stored, such as CV_8U.
    int depth() const;
    /// The type of the Pixels that are read from it.
    Type element_type() const { return type_of_depth(depth()); }

    /// The same pixels under another rule than BORDER_REFLECT_101; `value` is BORDER_CONSTANT's, and is saturated.
    Image border(int type, const Scalar& value = 0, SourceLocation where = SourceLocation::here()) const;
    /// The pixel at any integer coordinates. Assigning to it stores, with saturation, or does nothing outside the
    /// image.
    Pixel operator()(const Expr& x, const Expr& y, SourceLocation where = SourceLocation::here()) const;
    /// A new Func that reads this image under its border rule: over (x, y) for one channel, else over (x, y, c).
    Func func(SourceLocation where = SourceLocation::here()) const;

private:
    friend struct api::ImageContents;

    std::shared_ptr<api::ImageCell> cell_;
    int border_type_ = BORDER_DEFAULT;
    Pixel border_value_;
};

/// Refers to anything callable as `Pixel(Expr x, Expr y)`, without owning it.
class PixelFormula {
public:
    template <typename F>
    PixelFormula(const F& formula)
        : formula_(&formula), call_([](const void* erased, const Expr& x, const Expr& y) -> Pixel {
              return (*static_cast<const F*>(erased))(x, y);
          }) {}

    Pixel operator()(const Expr& x, const Expr& y) const { return call_(formula_, x, y); }

private:
    const void* formula_;
    Pixel (*call_)(const void*, const Expr&, const Expr&);
};

/// The image whose pixel at (x, y) is `formula(x, y)`, of that Pixel's type and channels. The formula is called once.
MH_API Image per_pixel(const Size& size, PixelFormula formula, SourceLocation where = SourceLocation::here());
/// The same at `like`'s size; but if that is a region of interest, the result has a parent too, given by the formula.
MH_API Image per_pixel_with_parent(const Image& like, PixelFormula formula,
                                   SourceLocation where = SourceLocation::here());

/// A piece of an error message: text, or a value that is printed as it is at the failing call.
struct MessagePart {
    std::string text;
    Expr value;

    MessagePart(const char* words) : text(words) {}
    MessagePart(std::string words) : text(std::move(words)) {}
    template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Expr>, int> = 0>
    MessagePart(const T& number) : value(number) {}
};

/// Makes each call of the Kernel throw, before anything is written, unless a condition on its arguments holds.
MH_API void require(const Expr& condition, const std::vector<MessagePart>& message,
                    SourceLocation where = SourceLocation::here());
/// Requires equal sizes, after which reading both at one place needs no border. `operation` is named in the error.
MH_API void require_same_size(const Image& a, const Image& b, const char* operation = "the kernel",
                              SourceLocation where = SourceLocation::here());
/// Requires equal sizes, depths and channel counts.
MH_API void require_same_shape(const Image& a, const Image& b, const char* operation = "the kernel",
                               SourceLocation where = SourceLocation::here());

}  // namespace mh
