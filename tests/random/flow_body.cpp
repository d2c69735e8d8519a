// The body of a random Kernel with control flow: per_pixel stages and procedures, which can also run as plain C++.
#include "random/flow_steps.hpp"
#include "random/kernel_body.hpp"
#include "support/error.hpp"
#include "support/operations.hpp"

namespace mh::test {
namespace {

Formula integer(int value) { return number(Int(32), value); }

std::string name_of(size_t image) { return concat("image", image); }

/// One channel of one pixel.
struct Place {
    size_t image;
    Type type;
    Formula x, y;
    /// Negative for all of them.
    int channel;

    std::string text() const {
        return concat(name_of(image), "(", x.text, ", ", y.text, ")", channel < 0 ? "" : concat("[", channel, "]"));
    }
    Pixel pixel(const Tracing& tracing) const {
        if (channel < 0) return tracing.images[image](x.trace(tracing), y.trace(tracing));
        return tracing.images[image](x.trace(tracing), y.trace(tracing))[channel];
    }
};

Formula read_of(const Place& place) {
    return {place.type, place.text(), [=](const Tracing& tracing) { return Expr(place.pixel(tracing)); },
            [=](const Running& running) {
                return running.images[place.image].read(place.x.run(running), place.y.run(running),
                                                        std::max(place.channel, 0));
            }};
}

/// The value has the place's type, or both are integers. Only an int32 is added.
Step store_of(const Place& place, const Formula& value, bool adds = false) {
    const Formula total = adds ? apply("add", {read_of(place), value}) : value;
    return {concat(place.text(), adds ? " += " : " = ", value.text, ";\n"),
            [=](Tracing& tracing) {
                if (adds) {
                    place.pixel(tracing) += value.trace(tracing);
                } else {
                    place.pixel(tracing) = value.trace(tracing);
                }
            },
            [=](Running& running) {
                int64_t word = total.run(running);
                if (total.type != place.type)
                    word = word_from_wide(place.type, saturated(place.type, wide_of(total.type, word)));
                const int64_t x = place.x.run(running), y = place.y.run(running);
                Grid& grid = running.images[place.image];
                for (int channel = 0; channel < grid.channels; ++channel) {
                    if (place.channel < 0 || place.channel == channel) grid.store(x, y, channel, word);
                }
                return Exit::None;
            }};
}

/// What the loops in hand may do with an Image.
struct Rule {
    enum Use : uint8_t { Read, ReadAndStore, Accumulate };

    Use use = Read;
    /// A bit for each dimension in which every access is at the loop's own coordinate.
    unsigned own = 0;
    const char* operation = nullptr;
};

/// The Images so far, without their pixels, and what is done with them.
struct Scene {
    Choices& choices;
    const MakeScalar& make_scalar;
    std::vector<Grid> shapes;
    Formula size[2];
};

/// Makes the statements that run at one (x, y).
class Site {
public:
    explicit Site(const Scene& scene)
        : rules(scene.shapes.size()),
          steps(
              scene.choices, [this] { return read(); }, scene.make_scalar,
              1 + scene.shapes[0].width * scene.shapes[0].height / 600),
          scene_(scene),
          choices_(scene.choices) {}

    Step store() {
        std::vector<int> weights;
        for (const Rule& rule : rules) weights.push_back(rule.use == Rule::Read ? 0 : 1);
        if (std::count(weights.begin(), weights.end(), 1) == 0) return steps.declaration();
        const int image = choices_.weighted(weights);
        Place place = random_place(image, !choices_.percent(30));
        const Rule& rule = rules[place.image];
        if (rule.use == Rule::Accumulate) {
            const Formula value = steps.formulas.make(place.type, choices_.below(2));
            if (place.type == Int(32) && rule.operation == std::string_view("add")) return store_of(place, value, true);
            return store_of(place, apply(rule.operation, {read_of(place), value}));
        }
        const bool can_saturate = !place.type.is_float() && !place.type.is_bool();
        const Formula value = choices_.one_of<Formula>({
            {4, [&] { return steps.formulas.make(place.type, choices_.below(3)); }},
            {6, [&] { return steps.formulas.combined(read_of(random_place(place.image, false))); }},
            {2, [&] { return steps.formulas.combined(read_of(place)); }},
            {can_saturate ? 1 : 0, [&] { return steps.formulas.make(Int(32), 1); }},
        });
        if (choices_.percent(30)) place.channel = -1;
        return store_of(place, value);
    }

    Formula at[2] = {integer(0), integer(0)};
    std::vector<Rule> rules;
    StepGenerator steps;

private:
    Place random_place(size_t image, bool is_here) {
        const Choices::Scope scope(choices_, 'a');
        const Grid& shape = scene_.shapes[image];
        const bool is_table = shape.width != scene_.shapes[0].width && shape.height == 1;
        Formula coordinates[2];
        for (int d = 0; d < 2; ++d) {
            coordinates[d] = is_table && d == 0                     ? steps.formulas.index(shape.width)
                             : is_table                             ? integer(0)
                             : is_here || rules[image].own >> d & 1 ? at[d]
                                                                    : steps.formulas.near(at[d]);
        }
        return {image, shape.type, coordinates[0], coordinates[1],
                shape.channels == 1 ? -1 : choices_.below(shape.channels)};
    }

    Formula read() {
        std::vector<int> weights;
        for (const Rule& rule : rules) weights.push_back(rule.use == Rule::Accumulate ? 0 : 2);
        weights.back() *= 3;
        const size_t image = choices_.weighted(weights);
        return read_of(random_place(image, !choices_.percent(60)));
    }

    const Scene& scene_;
    Choices& choices_;
};

/// Loops over the pixels, around stores to the Images from `first_target` on.
class ProcedureGenerator {
public:
    ProcedureGenerator(const Scene& scene, size_t first_target)
        : scene_(scene), choices_(scene.choices), first_target_(first_target), site_(scene) {}

    Step generate() {
        std::vector<Step> steps;
        choices_.repeat('L', 0, choices_.percent(35) ? 3 : 0, [&] { steps.push_back(site_.steps.declaration()); });
        choices_.repeat('N', 1, 3, [&] { steps.push_back(nest()); });
        // Into the last image, which is the likeliest to be used.
        const size_t image = scene_.shapes.size() - 1;
        const Type type = scene_.shapes[image].type;
        for (size_t place = 0; place < variables().size(); ++place) {
            if (variables()[place].size > 0) continue;
            const Formula value = convert(variable_at(place, variables()[place].type), type);
            steps.push_back(store_of({image, type, integer(static_cast<int>(place)), integer(0), -1}, value));
        }
        return block_of(steps);
    }

private:
    std::vector<FlowVariable>& variables() { return site_.steps.variables; }

    const char* random_operation() { return choices_.among<const char*>({"add", "add", "min", "max"}); }
    static bool accumulates_exactly(Type type) { return !type.is_float() && !type.is_bool(); }

    Step nest() {
        parallel_ = choices_.percent(40) ? choices_.among({2, 2, 1, 3}) : 0;
        const int outer = choices_.percent(30) ? 0 : 1;
        order_ = {outer, 1 - outer};
        if (choices_.percent(8)) order_.pop_back();
        site_.at[0] = site_.at[1] = integer(0);
        // Serial loops often keep to their own row or column too, which lets the compiler reorder them.
        const unsigned own = parallel_ | choices_.among({0, 0, 1, 2, 3});
        for (size_t image = first_target_; image < scene_.shapes.size(); ++image) {
            const Grid& shape = scene_.shapes[image];
            const bool is_whole = shape.width == scene_.shapes[0].width && shape.height == scene_.shapes[0].height;
            const int use = choices_.weighted({is_whole || parallel_ == 0 ? 12 : 0, 1,
                                               !accumulates_exactly(shape.type) ? 0
                                               : is_whole                       ? 2
                                                                                : 12});
            site_.rules[image] = use == 0   ? Rule{Rule::ReadAndStore, own, nullptr}
                                 : use == 1 ? Rule{}
                                            : Rule{Rule::Accumulate, 0, random_operation()};
        }
        return loop(0);
    }

    Step loop(size_t level) {
        const int d = order_[level];
        const bool is_parallel = (parallel_ >> d & 1) != 0;
        const std::vector<FlowVariable> outer = variables();
        for (FlowVariable& variable : variables()) {
            if (!is_parallel || variable.use != FlowVariable::Free) continue;
            const bool accumulates = variable.size == 0 && accumulates_exactly(variable.type) && choices_.percent(70);
            variable.use = accumulates ? FlowVariable::Accumulated : FlowVariable::ReadOnly;
            if (accumulates) variable.operation = random_operation();
        }
        // Beyond the edge, a read would be of another iteration's pixel.
        const int before = choices_.among({0, 0, 0, 1, is_parallel ? 2 : -2});
        const int after = choices_.among({0, 0, 0, -1, is_parallel ? 0 : 2});
        const Formula end = after == 0 ? scene_.size[d] : apply("add", {scene_.size[d], integer(after)});
        const Formula counter = variable_at(outer.size(), Int(32));
        variables().push_back({Int(32), FlowVariable::ReadOnly});
        site_.at[d] = choices_.percent(15)
                          ? apply("subtract", {apply("subtract", {scene_.size[d], integer(1)}), counter})
                          : counter;
        const Step body = block_of(level + 1 < order_.size() ? around_loop(level + 1) : innermost(is_parallel));
        variables() = outer;
        return counted_loop(outer.size(), integer(before), end, body, is_parallel);
    }

    std::vector<Step> around_loop(size_t level) {
        std::vector<Step> steps;
        choices_.repeat('L', 0, choices_.percent(30) ? 2 : 0, [&] { steps.push_back(site_.steps.declaration()); });
        steps.push_back(loop(level));
        site_.at[order_[level]] = integer(0);
        if (choices_.percent(10)) steps.push_back(site_.store());
        return steps;
    }

    std::vector<Step> innermost(bool is_parallel) {
        site_.steps.store = [this] { return site_.store(); };
        std::vector<Step> steps;
        if (choices_.percent(70)) steps = site_.steps.loop_steps(choices_.weighted({2, 4, 3, 1}), !is_parallel);
        const Choices::Scope scope(choices_, 's');
        steps.push_back(site_.store());
        return steps;
    }

    const Scene& scene_;
    Choices& choices_;
    size_t first_target_;
    Site site_;
    /// Dimensions, the outermost first, and a bit for each that is parallel.
    std::vector<int> order_;
    unsigned parallel_ = 0;
};

class BodyGenerator {
public:
    BodyGenerator(Choices& choices, const std::vector<KnownImage>& inputs, const MakeScalar& make_scalar)
        : choices_(choices), scene_{choices, make_scalar, {}, {}} {
        for (const auto& [name, image, width, height] : inputs) {
            steps_.push_back({concat("Image ", name_of(scene_.shapes.size()), " = ", name, ";\n"), nullptr, nullptr});
            scene_.shapes.push_back({image.element_type(), width, height, image.channels(), BORDER_DEFAULT, {}});
            tracing_.images.push_back(image);
            choose_border();
        }
        scene_.size[0] = given({inputs[0].image.cols(), "cols"}, inputs[0].width);
        scene_.size[1] = given({inputs[0].image.rows(), "rows"}, inputs[0].height);
    }

    RandomBody generate(bool like_first_input) {
        const std::vector<Grid> inputs = scene_.shapes;
        std::vector<size_t> results;
        choices_.repeat('F', 1, 3, [&] {
            const size_t first = scene_.shapes.size();
            choices_.percent(45) ? add_procedure() : add_stage(random_shape());
            if (!choices_.percent(30)) results.clear();
            for (size_t image = first; image < scene_.shapes.size(); ++image) results.push_back(image);
        });
        if (like_first_input) {
            const Choices::Scope scope(choices_, 'G');
            add_stage(inputs[0]);
            results.insert(results.begin(), scene_.shapes.size() - 1);
        }

        RandomBody body;
        for (const Step& step : steps_) body.text += step.text;
        for (const size_t image : results) {
            const Grid& shape = scene_.shapes[image];
            body.text += (body.results.empty() ? "return " : ", ") + name_of(image);
            body.results.push_back({name_of(image), tracing_.images[image], shape.width, shape.height});
        }
        body.text += ";\n";
        body.plain = [steps = steps_, shapes = scene_.shapes, results](const std::vector<Words>& pixels) {
            Running running{{}, shapes, {}};
            for (size_t i = 0; i < shapes.size(); ++i) {
                Grid& grid = running.images[i];
                grid.words =
                    i < pixels.size() ? pixels[i] : Words(size_t{1} * grid.width * grid.height * grid.channels);
            }
            for (const Step& step : steps) {
                if (step.run) step.run(running);
            }
            std::vector<Words> outputs;
            for (const size_t image : results) outputs.push_back(running.images[image].words);
            return outputs;
        };
        return body;
    }

private:
    Grid random_shape() {
        const Type type = choices_.percent(70) ? random_type(choices_) : Int(32);
        const Grid& first = scene_.shapes[0];
        return {type, first.width, first.height, choices_.among({1, 1, 1, 1, 1, 2, 3}), BORDER_DEFAULT, {}};
    }

    void choose_border() {
        const int border = choices_.among(
            {BORDER_REFLECT_101, BORDER_REFLECT_101, BORDER_REPLICATE, BORDER_CONSTANT, BORDER_REFLECT, BORDER_WRAP});
        scene_.shapes.back().border = border;
        tracing_.images.back() = tracing_.images.back().border(border | BORDER_ISOLATED);
        const std::string name = name_of(scene_.shapes.size() - 1);
        if (border != BORDER_DEFAULT) steps_.back().text += concat(name, " = ", name, ".border(", border, ");\n");
    }

    void add_stage(const Grid& shape) {
        Site site(scene_);
        site.steps.variables.assign(2, {Int(32), FlowVariable::ReadOnly});
        for (int d = 0; d < 2; ++d) site.at[d] = variable_at(d, Int(32));
        const FlowValue value = site.steps.value(shape.type, shape.channels);
        const size_t image = scene_.shapes.size();
        const Image traced_image = per_pixel(tracing_.images[0].size(), [&](const Expr& x, const Expr& y) {
            tracing_.variables.push_back({x, nullptr, nullptr});
            tracing_.variables.push_back({y, nullptr, nullptr});
            return value.trace(tracing_);
        });
        tracing_.variables.clear();
        const auto run = [=](Running& running) {
            for (int y = 0; y < shape.height; ++y) {
                for (int x = 0; x < shape.width; ++x) {
                    running.variables = {{x}, {y}};
                    const Words pixel = value.run(running);
                    for (int c = 0; c < shape.channels; ++c) running.images[image].store(x, y, c, pixel[c]);
                }
            }
            running.variables.clear();
            return Exit::None;
        };
        add_image(shape, traced_image, concat("per_pixel(size, [&](Expr v0, Expr v1) ", value.text, ")"), run);
    }

    void add_image(const Grid& shape, const Image& image, const std::string& text, std::function<Exit(Running&)> run) {
        steps_.push_back(
            {concat("Image ", name_of(scene_.shapes.size()), " = ", text, ";\n"), nullptr, std::move(run)});
        scene_.shapes.push_back(shape);
        tracing_.images.push_back(image);
        choose_border();
    }

    void add_copy(size_t source) {
        const size_t image = scene_.shapes.size();
        add_image(Grid(scene_.shapes[source]), Image(tracing_.images[source]), name_of(source), [=](Running& running) {
            running.images[image].words = running.images[source].words;
            return Exit::None;
        });
    }

    void add_procedure() {
        const size_t first = scene_.shapes.size();
        choices_.repeat('T', 1, choices_.percent(35) ? 3 : 1, [&] {
            if (choices_.percent(25)) return add_copy(choices_.below(static_cast<int>(first)));
            Grid shape = random_shape();
            Size size = tracing_.images[0].size();
            if (const int bins = choices_.percent(20) ? choices_.between(1, 20) : 0; bins > 0 && bins != shape.width) {
                size = Size(shape.width = bins, shape.height = 1);
            }
            add_image(shape, Image::zeros(size, depth_of(shape.type), shape.channels),
                      concat("zeros({", shape.width, ", ", shape.height, "}, ", shape.type, ", ", shape.channels, ")"),
                      nullptr);
        });
        steps_.push_back(ProcedureGenerator(scene_, first).generate());
        steps_.back().trace(tracing_);
    }

    Choices& choices_;
    Scene scene_;
    Tracing tracing_;
    /// They have been traced already.
    std::vector<Step> steps_;
};

}  // namespace

RandomBody random_flow_body(Choices& choices, std::vector<KnownImage> inputs, const MakeScalar& make_scalar,
                            bool like_first_input) {
    return BodyGenerator(choices, inputs, make_scalar).generate(like_first_input);
}

}  // namespace mh::test
