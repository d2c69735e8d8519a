// Resize and Upsample. The places and the weights along each axis are worked out while planning.
#include <algorithm>
#include <cmath>

#include "separable.hpp"

namespace mh::dnn {
namespace {

// Past this, a float no longer tells neighbouring places apart.
constexpr int kLongest = 1 << 24;
// Places that repeat their pattern within so many results are a formula, which gives dense vectors.
constexpr int kLongestPeriod = 8;
constexpr int kMostWrittenOut = 4;

struct Stretch {
    int axis = 0, input = 0, output = 0;
    float scale = 1;
    /// The region of interest.
    float begin = 0, end = 1;
    /// Where each result lies in the input.
    std::vector<float> places;
};

bool is_old(const Operation& operation) { return operation.node.opset < 11 || operation.node.op == "Upsample"; }

std::string mapping_of(const Operation& operation) {
    return operation.word("coordinate_transformation_mode", is_old(operation) ? "asymmetric" : "half_pixel");
}

/// Empty if the input is left out.
std::vector<double> settings(const Operation& operation, size_t input, const char* name, size_t count) {
    if (!operation.has(input) || operation[input].size() == 0) return {};
    if (operation[input].size() != static_cast<int64_t>(count))
        fail("'", name, "' has the shape ", operation[input].shape(), ", but needs ", count, " numbers");
    return reals_of(operation[input]);
}

int length_of(double length) {
    if (!(length >= 0 && length <= kLongest)) fail("a resized extent must be from 0 to ", kLongest, ", not ", length);
    return static_cast<int>(length);
}

void set_sizes(std::vector<Stretch>& stretches, const std::vector<double>& sizes, const std::string& policy) {
    std::vector<float> scales;
    for (size_t i = 0; i < sizes.size(); ++i) {
        Stretch& stretch = stretches[i];
        stretch.output = length_of(sizes[i]);
        if (stretch.input > 0) stretch.scale = static_cast<float>(stretch.output) / static_cast<float>(stretch.input);
        if (stretch.input == 0 && stretch.output > 0) fail("axis ", stretch.axis, " has no element to resize");
        scales.push_back(stretch.scale);
    }
    if (policy == "stretch") return;
    const auto [least, greatest] = std::minmax_element(scales.begin(), scales.end());
    for (Stretch& stretch : stretches) {
        stretch.scale = policy == "not_larger" ? *least : *greatest;
        stretch.output = length_of(std::round(stretch.scale * static_cast<float>(stretch.input)));
    }
}

std::vector<Stretch> stretches_of(const Operation& operation) {
    const Tensor& input = operation[0];
    const Order last_first = row_major(input.rank());
    std::vector<Stretch> stretches;
    for (const int64_t axis : operation.integers("axes", {last_first.rbegin(), last_first.rend()})) {
        Stretch stretch;
        stretch.axis = axis_of(axis, input.rank());
        stretch.input = input.extent(stretch.axis);
        for (const Stretch& other : stretches) {
            if (other.axis == stretch.axis) fail("'axes' names axis ", other.axis, " twice");
        }
        stretches.push_back(stretch);
    }
    const size_t count = stretches.size();
    const std::vector<double> scales = settings(operation, is_old(operation) ? 1 : 2, "scales", count);
    const std::vector<double> sizes = settings(operation, 3, "sizes", count);
    if (scales.empty() == sizes.empty()) fail("it needs either 'scales' or 'sizes'");
    if (scales.empty()) set_sizes(stretches, sizes, operation.word("keep_aspect_ratio_policy", "stretch"));
    for (size_t i = 0; i < scales.size(); ++i) {
        if (!(scales[i] > 0)) fail("'scales' must be positive, not ", scales);
        stretches[i].scale = static_cast<float>(scales[i]);
        stretches[i].output = length_of(stretches[i].scale * static_cast<float>(stretches[i].input));
    }
    if (mapping_of(operation) != "tf_crop_and_resize") return stretches;
    const std::vector<double> region = settings(operation, 1, "roi", 2 * count);
    for (size_t i = 0; i < region.size(); ++i) {
        if (!(std::abs(region[i]) <= kLongest)) fail("'roi' is out of range: ", region);
        (i < count ? stretches[i].begin : stretches[i - count].end) = static_cast<float>(region[i]);
    }
    return stretches;
}

// In float32, as other engines have it, since a rounding decides which element is the nearest.
float place_of(const Stretch& stretch, const std::string& mapping, float at) {
    const auto input = static_cast<float>(stretch.input), output = static_cast<float>(stretch.output);
    if (mapping == "asymmetric") return at / stretch.scale;
    if (mapping == "tf_half_pixel_for_nn") return (at + 0.5F) / stretch.scale;
    if (mapping == "align_corners") return output > 1 ? at * (input - 1) / (output - 1) : 0;
    if (mapping == "tf_crop_and_resize") {
        if (output <= 1) return 0.5F * (stretch.begin + stretch.end) * (input - 1);
        return stretch.begin * (input - 1) + at * (stretch.end - stretch.begin) * (input - 1) / (output - 1);
    }
    if (mapping == "pytorch_half_pixel" && output <= 1) return 0;
    const float offset = mapping == "half_pixel_symmetric" ? input / 2 * (1 - output / (stretch.scale * input)) : 0;
    return offset + (at + 0.5F) / stretch.scale - 0.5F;
}

/// A line of whole numbers: a formula if they rise evenly, and else a new table.
Line line_of(const std::vector<double>& numbers, Tensors& tables) {
    const int count = static_cast<int>(numbers.size());
    for (int period = 1; period <= kLongestPeriod && period < count; ++period) {
        const double rise = numbers[period] - numbers[0];
        for (int phase = 0; phase < period && std::abs(rise) * count < kMostElements; ++phase) {
            int same = 0;
            while (same < count && numbers[same] == numbers[0] + std::floor((same * rise + phase) / period)) ++same;
            if (same < count) continue;
            return [=, first = static_cast<int>(numbers[0])](const Expr& at) {
                return (at * static_cast<int>(rise) + phase) / period + first;
            };
        }
    }
    const auto table = std::make_shared<std::vector<int>>(numbers.begin(), numbers.end());
    tables.push_back(constant({Int(32), {count}, {table, table->data()}}));
    return [tensor = tables.back()](const Expr& at) { return tensor({at}); };
}

/// What is further out is not used, and might not fit in an int32.
float near_input(const Stretch& stretch, float place) {
    return std::clamp(place, -1.0F, static_cast<float>(stretch.input));
}

Pass nearest_pass(const Operation& operation, const Stretch& stretch, Tensors& tables) {
    const char* const old_rounding = stretch.scale < 1 ? "ceil" : "floor";
    const std::string rounding =
        operation.word("nearest_mode", is_old(operation) ? old_rounding : "round_prefer_floor");
    std::vector<double> nearest;
    for (const float exact : stretch.places) {
        const double place = near_input(stretch, exact);
        nearest.push_back(rounding == "floor"               ? std::floor(place)
                          : rounding == "ceil"              ? std::ceil(place)
                          : rounding == "round_prefer_ceil" ? std::floor(place + 0.5)
                                                            : std::ceil(place - 0.5));
    }
    return {stretch.axis, 1,
            [last = stretch.input - 1, source = line_of(nearest, tables)](const Expr& at, const Line& line) {
                return line(clamp(source(at), 0, last));
            }};
}

/// The weight at a distance: a triangle for a radius of 1, and else Keys' cubic with this slope at 1.
double weight_at(double distance, int radius, double slope) {
    if (distance >= radius) return 0;
    if (radius == 1) return 1 - distance;
    if (distance > 1) return slope * (distance - 1) * (distance - 2) * (distance - 2);
    return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
}

Pass weighted_pass(const Operation& operation, const Stretch& stretch, Type type, Tensors& tables) {
    const int radius = operation.word("mode") == "cubic" ? 2 : 1;
    const double slope = operation.real("cubic_coeff_a", -0.75F);
    const bool drops_outside = operation.integer("exclude_outside", 0) != 0;
    const double narrowing = operation.integer("antialias", 0) != 0 ? std::min(stretch.scale, 1.0F) : 1;
    const int reach = length_of(std::ceil(radius / narrowing)), taps = 2 * reach;
    std::vector<double> firsts, weights(size_of({taps, stretch.output}));
    for (int at = 0; at < stretch.output; ++at) {
        const double place = near_input(stretch, stretch.places[at]);
        firsts.push_back(std::floor(place) + 1 - reach);
        double total = 0;
        for (int tap = 0; tap < taps; ++tap) {
            const double source = firsts.back() + tap;
            if (drops_outside && (source < 0 || source >= stretch.input)) continue;
            total += weights[tap * stretch.output + at] =
                weight_at(std::abs(source - place) * narrowing, radius, slope);
        }
        for (int tap = 0; tap < taps && total != 0; ++tap) weights[tap * stretch.output + at] /= total;
    }
    const Line first = line_of(firsts, tables);
    tables.push_back(constant(type, {taps, stretch.output}, weights));
    return {stretch.axis, taps, [=, last = stretch.input - 1, table = tables.back()](const Expr& at, const Line& line) {
                const Line tap = [&](const Expr& i) { return table({i, at}) * line(clamp(first(at) + i, 0, last)); };
                return folded(Fold::Sum, taps, tap, taps <= kMostWrittenOut ? taps : 1);
            }};
}

/// A formula, so that it can be computed straight into a concatenation or a sum.
Tensor picked(const Tensor& input, const Shape& shape, const Separable& filter) {
    Tensors inputs = filter.tables;
    inputs.push_back(input);
    return formula(input.type(), shape, input.order(), inputs, [=](const Index& index) {
        Index source = index;
        for (const Pass& pass : filter.passes)
            source[pass.axis] = pass.at(index[pass.axis], [](const Expr& i) { return i; });
        return input(source);
    });
}

Tensor interpolated(const Tensor& input, const Shape& shape, Type weights, Separable filter) {
    const Type type = input.type();
    if (type.is_bool()) fail("bool can only be resized in the mode 'nearest'");
    filter.kind = "resize";
    filter.keeps_rows = true;
    filter.start = [=](const Expr& element) { return cast(weights, element); };
    filter.finish = [=](const Expr& sum, const Index&) {
        return type.is_float() ? sum : saturating_cast(type, round(sum));
    };
    return filtered(input, shape, filter);
}

/// With one value wherever the place along this axis is outside the input.
Tensor extrapolated(const Tensor& resized, const Stretch& stretch, float value) {
    std::vector<double> is_outside;
    for (const float place : stretch.places)
        is_outside.push_back(place < 0 || place > static_cast<float>(stretch.input - 1) ? 1 : 0);
    if (std::count(is_outside.begin(), is_outside.end(), 1) == 0) return resized;
    Shape shape(resized.rank() - stretch.axis, 1);
    shape[0] = stretch.output;
    const Tensors inputs = {resized, constant(Float(32), shape, is_outside), constant(resized.type(), {}, {value})};
    return pointwise(resized.type(), inputs, [](const std::vector<Expr>& x) { return select(x[1] != 0, x[2], x[0]); });
}

Tensors resize(const Operation& operation) {
    const Tensor& input = operation[0];
    std::vector<Stretch> stretches = stretches_of(operation);
    Shape shape = input.shape();
    for (const Stretch& stretch : stretches) shape[stretch.axis] = stretch.output;
    if (size_of(shape) == 0) return {constant({input.type(), shape, nullptr})};
    const std::string mapping = mapping_of(operation);
    const bool is_nearest = operation.word("mode", "nearest") == "nearest";
    const Type weights = input.type().bits() < 32 || input.type() == Float(32) ? Float(32) : Float(64);
    Separable filter;
    for (Stretch& stretch : stretches) {
        if (stretch.scale == 1 && stretch.begin == 0 && stretch.end == 1) continue;
        for (int at = 0; at < stretch.output; ++at)
            stretch.places.push_back(place_of(stretch, mapping, static_cast<float>(at)));
        filter.passes.push_back(is_nearest ? nearest_pass(operation, stretch, filter.tables)
                                           : weighted_pass(operation, stretch, weights, filter.tables));
    }
    if (filter.passes.empty()) return {input};
    Tensor result =
        is_nearest ? picked(stored(input), shape, filter) : interpolated(stored(input), shape, weights, filter);
    if (mapping != "tf_crop_and_resize") return {result};
    for (const Stretch& stretch : stretches)
        result = extrapolated(result, stretch, operation.real("extrapolation_value", 0));
    return {result};
}

}  // namespace

Operators resize_operators() {
    return {
        {"Resize", resize, Operator::Plain,
         "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic "
         "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|"
         "tf_half_pixel_for_nn|tf_crop_and_resize keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
         "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
         0b1110},
        {"Upsample", resize, Operator::Plain, "mode=nearest|linear|bilinear", 0b10},
    };
}

}  // namespace mh::dnn
