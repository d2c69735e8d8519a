// GridSample, which reads an image at places that another tensor gives.
#include "fold.hpp"

namespace mh::dnn {
namespace {

enum class Padding : uint8_t { Zeros, Border, Reflection };

struct Sampling {
    /// 1 for the nearest element, 2 for linear and 4 for cubic.
    int taps = 2;
    Padding padding = Padding::Zeros;
    bool aligns_corners = false;
};

/// An element along one axis.
struct Tap {
    Expr coordinate, weight, is_inside;
};

/// The edges are the middles of the outer elements if the corners are aligned, and else their outer sides.
Expr reflected(const Expr& place, int extent, bool aligns_corners) {
    const float edge = aligns_corners ? 0.0F : -0.5F;
    const int length = aligns_corners ? extent - 1 : extent;
    if (length == 0) return make_zero(place.type());
    return length - abs((place - edge) % (2 * length) - length) + edge;
}

Expr weight_of(int taps, int tap, const Expr& fraction) {
    constexpr float kSlope = -0.75F;
    if (taps == 2) return tap == 0 ? 1 - fraction : fraction;
    const Expr distance = abs(fraction + (1 - tap));
    if (tap == 0 || tap == 3) return kSlope * (distance - 1) * (distance - 2) * (distance - 2);
    return ((kSlope + 2) * distance - (kSlope + 3)) * distance * distance + 1;
}

/// `position` is from -1 to 1 inside the image.
std::vector<Tap> taps_at(const Sampling& how, const Expr& position, int extent) {
    Expr place = how.aligns_corners ? (position + 1) / 2 * (extent - 1) : ((position + 1) * extent - 1) / 2;
    if (how.taps == 1) place = round(strict_float(place));
    const Expr whole = floor(place), fraction = place - whole;
    std::vector<Tap> taps;
    for (int tap = 0; tap < how.taps; ++tap) {
        Expr at = whole + (how.taps == 4 ? tap - 1 : tap);
        if (how.padding == Padding::Reflection) at = reflected(at, extent, how.aligns_corners);
        taps.push_back({clamp(saturating_cast<int>(at), 0, extent - 1),
                        how.taps == 1 ? Expr() : weight_of(how.taps, tap, fraction),
                        how.padding == Padding::Zeros ? at >= 0 && at < extent : const_true()});
    }
    return taps;
}

/// Interpolates along the axes from `axis` on. Those before it are settled in `index`.
Expr sample(const Tensor& image, const std::vector<std::vector<Tap>>& taps, int axis, const Index& index) {
    if (axis == image.rank()) return image(index);
    Expr total;
    for (const Tap& tap : taps[axis - 2]) {
        Expr value = sample(image, taps, axis + 1, with(index, axis, tap.coordinate));
        value = select(tap.is_inside, value, make_zero(value.type()));
        if (tap.weight.defined()) value = tap.weight * value;
        total = total.defined() ? total + value : value;
    }
    return total;
}

Tensors grid_sample(const Operation& operation) {
    constexpr int kMostSpatialAxes = 4;
    const Tensor &image = stored(operation[0]), &grid = stored(operation[1]);
    const int rank = image.rank();
    if (rank < 3 || rank > 2 + kMostSpatialAxes) fail("the image must have 3 to 6 axes, not ", image.shape());
    if (!grid.type().is_float() || grid.rank() != rank || grid.extent(0) != image.extent(0) ||
        grid.extent(-1) != rank - 2)
        fail("a grid of ", grid.type(), " and the shape ", grid.shape(), " does not fit an image of ", image.shape());
    Shape shape = {image.extent(0), image.extent(1)};
    shape.insert(shape.end(), grid.shape().begin() + 1, grid.shape().end() - 1);
    if (image.size() == 0 && size_of(shape) > 0) fail("the image of ", image.shape(), " has no element to read");
    const std::string mode = operation.word("mode"), padding = operation.word("padding_mode", "zeros");
    const Sampling how = {mode == "nearest"                      ? 1
                          : mode == "cubic" || mode == "bicubic" ? 4
                                                                 : 2,
                          padding == "zeros"    ? Padding::Zeros
                          : padding == "border" ? Padding::Border
                                                : Padding::Reflection,
                          operation.integer("align_corners", 0) != 0};
    return {stored(formula(image.type(), shape, image.order(), {image, grid}, [=](const Index& index) {
        std::vector<std::vector<Tap>> taps;
        for (int axis = 2; axis < rank; ++axis) {
            Index point = index;
            point.erase(point.begin() + 1);
            point.emplace_back(rank - 1 - axis);
            taps.push_back(taps_at(how, working(grid(point)), image.extent(axis)));
        }
        return cast(image.type(), sample(image, taps, 2, index));
    }))};
}

}  // namespace

Operators sampling_operators() {
    return {{"GridSample", grid_sample, Operator::Plain,
             "align_corners mode=nearest|linear|cubic|bilinear|bicubic padding_mode=zeros|border|reflection"}};
}

}  // namespace mh::dnn
