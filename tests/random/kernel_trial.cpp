// Gives a random Kernel its arguments and its destinations.
#include <utility>

#include "random/kernel_body.hpp"
#include "random/trial.hpp"
#include "support/as_c.hpp"
#include "support/error.hpp"
#include "support/pictures.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

Shape random_shape(Choices& choices, int width, int height, int channels) {
    if (choices.percent(15)) return with_layout(dense({width, height, channels}), random_layout(choices, 3));
    const int padding = choices.percent(40) ? choices.between(1, 9) : 0;
    return interleaved(width, height, channels, padding);
}

Picture random_input(Choices& choices, int width, int height, int channels, uint64_t seed) {
    const Type type = choices.percent(65) ? random_type(choices) : UInt(8);
    int margins[4] = {};
    // Generated C takes buffers, which have no parents.
    if (choices.percent(20) && !is_c(targets()[0])) {
        for (int& margin : margins) margin = choices.below(4);
    }
    const auto [left, top, right, bottom] = margins;
    const Shape shape = random_shape(choices, left + width + right, top + height + bottom, channels);
    return {GuardedArray::random(type, shape, seed, random_guard(choices)), left, top, right, bottom};
}

/// The scalar parameters that follow the images. A body takes as many as it likes, and gets constants after that.
const std::vector<Type>& scalar_types() {
    static const std::vector<Type> types = [] {
        std::vector<Type> list = all_types();
        list.insert(list.end(), {Int(32), Int(32), Int(32), Float(32)});
        return list;
    }();
    return types;
}

/// What the body and the calls share.
struct Plan {
    decltype(&random_body) make_body = nullptr;
    std::vector<Picture> inputs;
    bool in_place = false;
    /// Set only for the first trace, which decides the rest of this. Later ones replay `drawn`.
    Choices* choices = nullptr;
    ChoiceTree drawn;
    Words scalars = Words(scalar_types().size());
    std::vector<ImageShape> results;
    std::string text;
    decltype(RandomBody::plain) plain;
};

/// Ends the first call once the body is known, so that nothing is compiled or run outside a child process.
struct Planned {};

class Body final : public KernelBody {
public:
    explicit Body(std::shared_ptr<Plan> plan) : plan_(std::move(plan)), parameters_(plan_->inputs.size()) {
        for (Type type : scalar_types()) parameters_.push_back(Param<>(type));
    }

    std::vector<Expr> parameters() const override { return parameters_; }

    std::vector<Image> trace(const std::vector<Image>& images) override {
        Choices* const first = std::exchange(plan_->choices, nullptr);
        Choices replay(plan_->drawn);
        const RandomBody body = generate(first ? *first : replay, images);
        std::vector<Image> results;
        for (const auto& [name, image, width, height] : body.results) {
            results.push_back(image);
            if (first) plan_->results.push_back({width, height, image.channels(), image.depth()});
        }
        if (!first) return results;
        plan_->drawn = first->recorded();
        plan_->text = body.text;
        plan_->plain = body.plain;
        throw Planned();
    }

private:
    RandomBody generate(Choices& choices, const std::vector<Image>& images) {
        std::vector<KnownImage> inputs;
        for (const Picture& input : plan_->inputs) {
            const ImageShape shape = input.view().shape;
            inputs.push_back({concat("in", inputs.size()), images[inputs.size()], shape.width, shape.height});
        }
        std::vector<bool> is_taken(scalar_types().size());
        const MakeScalar make_scalar = [&](Type type, int64_t word) {
            for (size_t i = 0; i < is_taken.size(); ++i) {
                if (is_taken[i] || scalar_types()[i] != type) continue;
                is_taken[i] = true;
                plan_->scalars[i] = word;
                return parameters_[inputs.size() + i];
            }
            return constant(type, word);
        };
        const Choices::Scope scope(choices, 'K');
        return plan_->make_body(choices, inputs, make_scalar, plan_->in_place);
    }

    std::shared_ptr<Plan> plan_;
    std::vector<Expr> parameters_;
};

Call call_of(const Plan& plan, std::vector<Picture> outputs) {
    Call call{plan.inputs, std::move(outputs), {}, plan.in_place};
    for (size_t i = 0; i < plan.scalars.size(); ++i) {
        const Type type = scalar_types()[i];
        const int64_t word = plan.scalars[i];
        call.scalars.push_back(type.is_float() ? Argument(real_of(type, word))
                               : type.is_int() ? Argument(word)
                                               : Argument(static_cast<uint64_t>(word)));
    }
    return call;
}

std::vector<GuardedArray> run_plain(const Plan& plan, Call call) {
    std::vector<Words> pixels;
    for (const Picture& input : call.inputs) {
        pixels.emplace_back();
        for (const size_t element : input.elements()) pixels.back().push_back(input.array.get(element));
    }
    pixels = plan.plain(pixels);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
        const int64_t* word = pixels[i].data();
        for (const size_t element : call.outputs[i].elements()) call.outputs[i].array.set(element, *word++);
    }
    return call.results();
}

Trial trial_of(Choices& choices, decltype(&random_body) make_body, int percent_tall) {
    Trial trial;
    trial.threads = random_thread_count(choices);
    const auto plan = std::make_shared<Plan>();
    plan->make_body = make_body;
    plan->in_place = choices.percent(20);
    const int seed = choices.below(1000);
    const int channels = choices.among({1, 1, 1, 2, 3, 3, 3, 4});
    const int width = random_width(choices);
    // A few are large enough to be shared among threads.
    const int height =
        choices.percent(percent_tall) ? choices.between(100, 300) : random_height(choices, width * channels);
    choices.repeat('I', 1, choices.percent(30) ? 3 : 1, [&] {
        const bool differs = !plan->inputs.empty() && choices.percent(25);
        const int own_width = differs ? choices.between(1, 20) : width;
        const int own_channels = differs ? choices.between(1, 4) : channels;
        plan->inputs.push_back(random_input(choices, own_width, height, own_channels, seed + plan->inputs.size()));
        trial.text += concat("// input in", plan->inputs.size() - 1, ": ", plan->inputs.back().text());
    });

    const DynamicKernel kernel(std::make_unique<Body>(plan));
    trial.explain = [=](const std::string& target) { return call_of(*plan, {}).explain(kernel, target); };
    plan->choices = &choices;
    try {
        trial.explain("oracle");
        MH_UNREACHABLE();
    } catch (const Planned&) {
        trial.text += plan->text;
    }

    std::vector<Picture> outputs;
    for (const ImageShape& shape : plan->results) {
        const Choices::Scope scope(choices, 'o');
        if (plan->in_place && outputs.empty()) {
            outputs.push_back(plan->inputs[0]);
            trial.text += "// output: over in0\n";
            continue;
        }
        const Shape layout = random_shape(choices, shape.width, shape.height, shape.channels);
        outputs.push_back({{type_of_depth(shape.depth), layout, random_guard(choices)}});
        trial.text += "// output: " + outputs.back().text();
    }
    trial.run = [=, call = call_of(*plan, outputs)](const std::string& target) {
        return target == "plain" ? run_plain(*plan, call.fresh()) : call.run(kernel, target);
    };
    trial.has_plain_form = plan->plain != nullptr;
    return trial;
}

}  // namespace

std::optional<Trial> random_kernel_trial(Choices& choices) { return trial_of(choices, random_body, 3); }

std::optional<Trial> random_flow_trial(Choices& choices) { return trial_of(choices, random_flow_body, 6); }

}  // namespace mh::test
