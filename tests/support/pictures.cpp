#include "support/pictures.hpp"

#include <deque>

#include "support/as_c.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

class Arguments {
public:
    explicit Arguments(const Call& call) {
        for (const Picture& input : call.inputs) values_.emplace_back(input.view());
        values_.insert(values_.end(), call.scalars.begin(), call.scalars.end());
        for (const Argument& value : values_) pointers_.push_back(&value);
    }
    Arguments(const Arguments&) = delete;
    Arguments& operator=(const Arguments&) = delete;

    const Argument* const* data() const { return pointers_.data(); }
    const std::vector<Argument>& values() const { return values_; }
    int size() const { return static_cast<int>(pointers_.size()); }

private:
    std::vector<Argument> values_;
    std::vector<const Argument*> pointers_;
};

struct FixedDestination final : Destination {
    explicit FixedDestination(const Picture& picture) { view = picture.view(); }
    bool replace(const ImageShape& /*shape*/, SourceLocation /*where*/) override { return false; }
};

}  // namespace

ImageView Picture::view() const {
    const Shape& shape = array.shape();
    const int64_t bytes = array.type().bytes();
    const int64_t pixel_step = shape[0].stride * bytes;
    const int64_t row_step = shape[1].stride * bytes;
    return {static_cast<const char*>(array.data()) + left * pixel_step + top * row_step,
            {shape[0].extent - left - right, shape[1].extent - top - bottom, shape[2].extent, depth_of(array.type())},
            shape[2].stride * bytes,
            pixel_step,
            row_step,
            left,
            top,
            right,
            bottom};
}

std::vector<size_t> Picture::elements() const {
    const int width = array.shape()[0].extent, height = array.shape()[1].extent;
    std::vector<size_t> numbers;
    for (int i = 0; i < static_cast<int>(array.size()); ++i) {
        const int x = i % width, y = i / width % height;
        if (x >= left && x < width - right && y >= top && y < height - bottom) numbers.push_back(i);
    }
    return numbers;
}

std::string Picture::text() const {
    const bool has_margins = left + top + right + bottom > 0;
    return concat(array.type(), " ", show(array.shape()),
                  has_margins ? concat(" less the margins ", left, ", ", top, ", ", right, ", ", bottom) : "", "\n");
}

Shape interleaved(int width, int height, int channels, int padding) {
    return {{0, width, channels}, {0, height, width * channels + padding}, {0, channels, 1}};
}

Call Call::fresh() const {
    Call call = *this;
    if (in_place) call.outputs[0] = inputs[0];
    for (Picture& output : call.outputs) output.array = output.array.blank();
    if (in_place) {
        for (size_t i = 0; i < inputs[0].array.size(); ++i) call.outputs[0].array.set(i, inputs[0].array.get(i));
        call.inputs[0] = call.outputs[0];
    }
    return call;
}

std::vector<GuardedArray> Call::results() const {
    std::vector<GuardedArray> arrays;
    arrays.reserve(outputs.size());
    for (const Picture& output : outputs) arrays.push_back(output.array);
    return arrays;
}

std::vector<GuardedArray> Call::run(const DynamicKernel& kernel, const std::string& target) const {
    const Call call = fresh();
    std::deque<FixedDestination> destinations;
    std::vector<Destination*> pointers;
    pointers.reserve(outputs.size());
    for (const Picture& output : call.outputs) pointers.push_back(&destinations.emplace_back(output));
    const Arguments arguments(call);
    if (is_c(target)) {
        std::vector<ImageView> views(outputs.size());
        for (size_t i = 0; i < views.size(); ++i) views[i] = destinations[i].view;
        run_as_c(c_call(kernel, arguments.values(), views), target);
        return call.results();
    }
    kernel.on(Target(target))
        .call(arguments.data(), arguments.size(), pointers.data(), static_cast<int>(pointers.size()));
    return call.results();
}

std::string Call::explain(const DynamicKernel& kernel, const std::string& target) const {
    const Arguments arguments(*this);
    return kernel.on(Target(target)).explain(arguments.data(), arguments.size());
}

std::string Call::text() const {
    std::string lines;
    for (const Picture& input : inputs) lines += "input: " + input.text();
    for (const Argument& scalar : scalars)
        lines += scalar.kind == Argument::Kind::Real ? concat("scalar: ", scalar.real, "\n")
                                                     : concat("scalar: ", scalar.integer, "\n");
    for (const Picture& output : outputs) lines += "output: " + output.text();
    return lines + (in_place ? "in place\n" : "");
}

}  // namespace mh::test
