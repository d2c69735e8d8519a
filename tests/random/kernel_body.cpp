#include "random/kernel_body.hpp"

#include "minihalide/pixel_math.hpp"
#include "random/indices.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

/// The formula that a Pixel has for all of its channels.
Expr formula_of(const Pixel& pixel) {
    Expr formula;
    pixel.map([&](const Expr& each) { return formula = each; });
    return formula;
}

/// 0, 1, 2 and so on, one per channel.
Pixel channel_numbers(int channels) {
    std::vector<Pixel> numbers;
    numbers.reserve(channels);
    for (int channel = 0; channel < channels; ++channel) numbers.emplace_back(channel);
    return Pixel(numbers);
}

constexpr std::pair<int, const char*> kBorders[] = {{BORDER_REFLECT_101, "REFLECT_101"},
                                                    {BORDER_REPLICATE, "REPLICATE"},
                                                    {BORDER_CONSTANT, "CONSTANT"},
                                                    {BORDER_REFLECT, "REFLECT"},
                                                    {BORDER_WRAP, "WRAP"}};

/// Makes the formula of one per_pixel stage.
class PixelGenerator {
public:
    PixelGenerator(Choices& choices, const std::vector<KnownImage>& images, const MakeScalar& make_scalar,
                   const Expr& x, const Expr& y)
        : choices_(choices),
          images_(images),
          make_scalar_(make_scalar),
          variables_{fixed_index({x, "x"}, {}), fixed_index({y, "y"}, {})} {}

    Pixel make(Type type, int channels, std::string& text) {
        const bool is_symmetric = !choices_.percent(30);
        symmetric_channels_ = is_symmetric ? channels : 0;
        Leaves leaves{[this] { return read(random_place()); }, [this] { return taps(); },
                      [this] { return coordinate(); }, make_scalar_};
        if (choices_.percent(10)) leaves.read_beside = [this](const Value& offset, int) { return read_beside(offset); };
        ValueGenerator generator(choices_, leaves);
        const int depth = choices_.weighted({25, 40, 25, 10});
        std::vector<Value> values;
        for (int channel = 0; channel < (is_symmetric ? 1 : channels); ++channel) {
            // Pixel arithmetic is mostly done in these two types, and saturated at the end.
            const Type working = choices_.among<Type>({type, Int(32), Int(32), Float(32)});
            const Value value = choices_.percent(8) ? side_by_side(generator, working) : generator.make(working, depth);
            values.push_back(working == type ? value
                                             : Value{saturate_cast(type, value.expr),
                                                     concat("saturate_cast<", type, ">(", value.text, ")")});
        }
        text += is_symmetric ? concat(values[0].text, " for c < ", channels) : "Pixel{" + joined(values) + "}";
        if (is_symmetric) return channel_numbers(channels).map([&](const Expr&) { return values[0].expr; });
        const std::vector<Expr> exprs = exprs_of(values);
        return Pixel(std::vector<Pixel>(exprs.begin(), exprs.end()));
    }

private:
    struct Place {
        const KnownImage* source;
        std::vector<Index> at;
        /// Undefined for the channel that is being computed.
        Value channel;
        /// An index into kBorders, or -1 for the source's own rule.
        int border = -1;
    };

    /// Pieces of a row, each with a formula of its own that starts again at column 0. Some pieces are empty.
    Value side_by_side(ValueGenerator& generator, Type type) {
        const Index x = variables_[0];
        std::vector<Value> starts, pieces = {generator.make(type, 0)};
        int start = 0;
        choices_.repeat('s', 1, 8, [&] {
            start += choices_.percent(20) ? choices_.around_zero(2) : choices_.below(50);
            starts.push_back(int_argument(choices_, start, 50, make_scalar_));
            variables_[0] = fixed_index(infix(x.value, "-", operator-, starts.back()), {});
            pieces.push_back(generator.make(type, 0));
        });
        variables_[0] = x;
        Value result = pieces.back();
        for (size_t i = starts.size(); i-- > 0;) {
            const Value test = infix(x.value, "<", operator<, starts[i]);
            result = {select(test.expr, pieces[i].expr, result.expr),
                      "select(" + joined({test, pieces[i], result}) + ")"};
        }
        return result;
    }

    /// A coordinate of a resized or a warped image. Data may move it a little.
    Index warped(int d, const KnownImage& source) {
        const Choices::Scope scope(choices_, 'w');
        const int scale = choices_.among({16, 12, 3, 8, 21, 32, 45, 80, 190, -16, -7, -50});
        const int slope = choices_.among({0, 0, 0, 1, -2, 11, -40});
        const int start = (scale < 0 ? 16 * (d == 0 ? source.width : source.height) : 0) + choices_.around_zero(60);
        const auto term = [&](int variable, int factor) {
            return infix(variables_[variable].value, "*", operator*, int_argument(choices_, factor, 50, make_scalar_));
        };
        Value sum = infix(term(d, scale), "+", operator+, int_constant(start));
        if (slope != 0) sum = infix(sum, "+", operator+, term(1 - d, slope));
        const int jitter = choices_.among({7, 31, 255});
        if (nesting_ < 2 && choices_.percent(40))
            sum = infix(sum, "+", operator+, infix(data(), "&", operator&, int_constant(jitter)));
        return fixed_index(infix(sum, ">>", operator>>, int_constant(4)), {});
    }

    Value coordinate() {
        if (symmetric_channels_ > 1 && choices_.percent(50))
            return {formula_of(channel_numbers(symmetric_channels_)), "c"};
        return choices_.among(variables_).value;
    }

    Value data() {
        ++nesting_;
        const Value value = read(random_place());
        --nesting_;
        return {cast<int>(value.expr), "i32(" + value.text + ")"};
    }

    Place random_place() {
        const Choices::Scope scope(choices_, 'a');
        const int count = static_cast<int>(images_.size());
        Place place{&images_[count - 1 - (choices_.percent(30) ? choices_.below(count) : 0)], {}, {}};
        const bool is_pointwise = !choices_.percent(45);
        const bool is_wild = !is_pointwise && choices_.percent(50);
        const bool is_warped = !is_pointwise && choices_.percent(30);
        if (!is_pointwise && choices_.percent(10)) place.border = choices_.below(std::size(kBorders));
        for (int d = 0; d < 2; ++d) {
            if (is_warped && choices_.percent(d == 0 ? 90 : 60)) {
                // Reads at one place share their tests for the border.
                if (!last_warped_[d] || choices_.percent(60)) last_warped_[d] = warped(d, *place.source);
                place.at.push_back(*last_warped_[d]);
                continue;
            }
            IndexParts parts{{variables_[d], variables_[1 - d]}, {}, nullptr, is_wild, make_scalar_};
            if (nesting_ == 0) parts.data = [this] { return data(); };
            place.at.push_back(is_pointwise ? variables_[d] : random_index(choices_, parts));
        }
        const int channels = place.source->image.channels();
        // A coordinate is one value, so it cannot differ between channels.
        const bool can_match = channels == symmetric_channels_ && nesting_ == 0;
        if (channels == 1 || (can_match && !choices_.percent(8))) return place;
        place.channel = nesting_ == 0 && choices_.percent(4) ? data() : int_constant(choices_.below(channels));
        return place;
    }

    Value read(const Place& place) const {
        const KnownImage& source = *place.source;
        const Image image = place.border < 0 ? source.image : source.image.border(kBorders[place.border].first);
        const Pixel pixel = image(place.at[0].value.expr, place.at[1].value.expr);
        const std::string border = place.border < 0 ? "" : concat(".border(", kBorders[place.border].second, ")");
        const std::string text = concat(source.name, border, "(", joined({place.at[0].value, place.at[1].value}), ")");
        if (place.channel.expr.defined())
            return {pixel[place.channel.expr], concat(text, "[", place.channel.text, "]")};
        return {formula_of(pixel), pixel.channels() > 1 ? text + "[c]" : text};
    }

    Value read_beside(const Value& offset) {
        Place place = random_place();
        Index& moved = place.at[choices_.below(2)];
        moved = sum(moved, fixed_index(offset, {}));
        return read(place);
    }

    /// A row, a column or a square of neighbours, or else the channels of one pixel.
    std::vector<Value> taps() {
        const Place centre = random_place();
        const int channels = centre.source->image.channels();
        std::vector<Value> values;
        if (centre.channel.expr.defined() && choices_.percent(60)) {
            for (int channel = 0; channel < channels; ++channel) {
                values.push_back(read({centre.source, centre.at, int_constant(channel), centre.border}));
            }
            return values;
        }
        const int form = choices_.weighted({4, 4, 2});
        const int count = form == 2 ? choices_.between(2, 3) : choices_.among({2, 3, 3, 3, 5, 5, 7});
        const int spacing = choices_.percent(15) ? choices_.between(2, 20) : 1;
        const int columns = form == 1 ? 1 : count;
        const int rows = form == 0 ? 1 : count;
        for (int tap = 0; tap < rows * columns; ++tap) {
            const Index x = shifted(centre.at[0], (tap % columns - (columns - 1) / 2) * spacing);
            const Index y = shifted(centre.at[1], (tap / columns - (rows - 1) / 2) * spacing);
            values.push_back(read({centre.source, {x, y}, centre.channel, centre.border}));
        }
        return values;
    }

    Choices& choices_;
    const std::vector<KnownImage>& images_;
    const MakeScalar& make_scalar_;
    std::vector<Index> variables_;
    /// Zero where each channel has a formula of its own.
    int symmetric_channels_ = 0;
    /// How many coordinates the value that is being made lies within.
    int nesting_ = 0;
    std::optional<Index> last_warped_[2];
};

class BodyGenerator {
public:
    BodyGenerator(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar)
        : choices_(choices), images_(std::move(inputs)), make_scalar_(make_scalar) {}

    RandomBody generate(bool like_first_input) {
        const KnownImage first = images_[0];
        for (KnownImage& input : images_) {
            const Choices::Scope scope(choices_, 'n');
            if (&input != images_.data() && input.width == first.width && input.height == first.height &&
                choices_.percent(70)) {
                require_same_size(first.image, input.image);
                text_ += concat("require_same_size(", first.name, ", ", input.name, ");\n");
            }
            choose_border(input);
        }
        choices_.repeat('F', 0, choices_.percent(40) ? 6 : 2, [&] {
            choices_.one_of<void>({{12, [&] { add_any_stage(); }}, {1, [&] { add_reduction(); }}});
            choose_border(images_.back());
        });
        {
            const Choices::Scope scope(choices_, 'G');
            if (like_first_input) {
                add_stage(first, first.image.size(), first.name + ".size()", first.image.element_type(),
                          first.image.channels());
            } else {
                add_any_stage();
                if (choices_.percent(10)) add_planes();
            }
        }

        std::vector<KnownImage> results = {images_.back()};
        std::string names = images_.back().name;
        choices_.repeat('O', 0, choices_.percent(25) ? 2 : 0, [&] {
            const KnownImage extra = choices_.among(images_);
            results.push_back(extra);
            names += ", " + extra.name;
        });
        return {results, text_ + "return " + names + ";\n", nullptr};
    }

private:
    void choose_border(KnownImage& known) {
        const Choices::Scope scope(choices_, 'b');
        const auto [mode, name] = kBorders[choices_.weighted({4, 3, 2, 1, 1})];
        const bool is_isolated = choices_.percent(15);
        if (mode == BORDER_DEFAULT && !is_isolated) return;
        const Value value =
            mode == BORDER_CONSTANT ? int_argument(choices_, choices_.below(100), 30, make_scalar_) : int_constant(0);
        const bool varies = mode == BORDER_CONSTANT && choices_.percent(30);
        const Pixel outside = varies ? channel_numbers(known.image.channels()) + value.expr : Pixel(value.expr);
        known.image = known.image.border(mode | (is_isolated ? BORDER_ISOLATED : 0), outside);
        text_ += concat(known.name, " = ", known.name, ".border(", name, is_isolated ? " | ISOLATED" : "", ", ",
                        value.text, varies ? " + c" : "", ");\n");
    }

    std::string next_name() const { return concat("s", images_.size()); }

    void add_any_stage() {
        const KnownImage like = choices_.percent(15) ? choices_.among(images_) : images_.back();
        const Type type = choices_.percent(50) ? random_type(choices_) : like.image.element_type();
        const int channels = choices_.percent(25) ? choices_.between(1, 4) : like.image.channels();
        const int width = like.width;
        const int height = like.height;
        const Expr w = like.image.cols();
        const Expr h = like.image.rows();
        const auto add = [&](int columns, int rows, const std::optional<Size>& size, const char* text) {
            add_stage({like.name, like.image, columns, rows}, size, like.name + text, type, channels);
        };
        choices_.one_of<void>({
            {30, [&] { add(width, height, Size(w, h), ".size()"); }},
            {6, [&] { add(width, height, std::nullopt, " with its parent"); }},
            {3, [&] { add((width + 1) / 2, (height + 1) / 2, Size((w + 1) / 2, (h + 1) / 2), ".size() halved"); }},
            {width * height < 1000 ? 3 : 0, [&] { add(2 * width, 2 * height, Size(2 * w, 2 * h), ".size() doubled"); }},
            {1, [&] { add(height, width, Size(h, w), ".size() transposed"); }},
            {2, [&] { add(width + 5, height + 2, Size(w + 5, h + 2), ".size() + {5, 2}"); }},
            {width > 2 && height > 1 ? 4 : 0,
             [&] { add(width - 2, height - 1, Size(w - 2, h - 1), ".size() - {2, 1}"); }},
            {1, [&] { add(7, 3, Size(7, 3), ".size() replaced by {7, 3}"); }},
        });
    }

    /// Without a size, the stage has that of `like`, and a parent where that has one.
    void add_stage(const KnownImage& like, const std::optional<Size>& size, const std::string& size_text, Type type,
                   int channels) {
        text_ += concat("Image ", next_name(), " = per_pixel(", size_text, ", ");
        const auto formula = [&](const Expr& x, const Expr& y) {
            return PixelGenerator(choices_, images_, make_scalar_, x, y).make(type, channels, text_);
        };
        const Image image = size ? per_pixel(*size, formula) : per_pixel_with_parent(like.image, formula);
        text_ += ");\n";
        images_.push_back({next_name(), image, like.width, like.height});
    }

    /// The channels of the last image, one below the other.
    void add_planes() {
        const KnownImage source = images_.back();
        const int channels = source.image.channels();
        const Expr rows = source.image.rows();
        const auto formula = [&](const Expr& x, const Expr& y) { return source.image(x, y % rows)[y / rows]; };
        text_ += concat("Image ", next_name(), " = the planes of ", source.name, ", one below the other;\n");
        images_.push_back({next_name(), per_pixel({source.image.cols(), channels * rows}, formula), source.width,
                           channels * source.height});
    }

    /// Crosses to a Func with an update, and back.
    void add_reduction() {
        const KnownImage source = images_.back();
        const int channels = source.image.channels();
        const Value width = int_argument(choices_, choices_.between(1, 5), 40, make_scalar_);
        const int height = choices_.between(1, 3);
        const RDom r(-1, width.expr, -1, height);
        const Var x;
        const Var y;
        std::vector<Expr> here = {x, y};
        if (channels > 1) here.push_back(Var());
        std::vector<Expr> there = here;
        there[0] = x + r.x;
        there[1] = y + r.y;
        const Type type = source.image.element_type().is_float() ? source.image.element_type() : Int(32);
        const Func sum;
        sum(here) += cast(type, source.image.func()(there));
        text_ += concat("Image ", next_name(), " = the sum of ", source.name, ".func() over RDom(-1, ", width.text,
                        ", -1, ", height, ");\n");
        images_.push_back({next_name(), Image(sum, source.image.size(), channels), source.width, source.height});
    }

    Choices& choices_;
    std::vector<KnownImage> images_;
    const MakeScalar& make_scalar_;
    std::string text_;
};

}  // namespace

RandomBody random_body(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar,
                       bool like_first_input) {
    return BodyGenerator(choices, std::move(inputs), make_scalar).generate(like_first_input);
}

}  // namespace mh::test
