// From a call's arguments to the slots of a traced kernel. This runs on every call.
#include <cmath>

#include "api/image_contents.hpp"
#include "api/slots.hpp"
#include "api/traced_kernel.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Field;
using graph::field_offset;

constexpr int kImageSlotCount = field_offset(kY, Field::Stride) + 1;

// On the stack, unless a kernel has very many arguments.
class Words {
public:
    explicit Words(size_t count) : heap_(count > kStackCount ? new int64_t[count] : nullptr) {}
    int64_t* data() { return heap_ ? heap_.get() : stack_; }

private:
    static constexpr size_t kStackCount = 256;
    std::unique_ptr<int64_t[]> heap_;
    int64_t stack_[kStackCount];
};

std::string describe(const ImageShape& shape) {
    return concat(shape.width, "x", shape.height, " ", depth_name(shape.depth), "C", shape.channels);
}

std::string describe(const ImageView& view) {
    if (view.wrong_rank >= 0) return concat("an array of ", view.wrong_rank, " dimension(s)");
    return view.data ? describe(view.shape) : "empty";
}

// The buffer is the whole parent, in coordinates that put the view's own first pixel at (0, 0).
void write_image(const ImageView& view, int element_shift, bool with_parent, int64_t* slots, SourceLocation where) {
    // With one channel, whatever step the array reports is never taken.
    const int64_t channel_step = view.shape.channels == 1 ? int64_t{1} << element_shift : view.channel_step;
    if (((channel_step | view.pixel_step | view.row_step) & ((1 << element_shift) - 1)) != 0) {
        fail(where, "the steps of a ", describe(view),
             " image are not multiples of its element's size. Copy it first.");
    }
    const auto write = [&](ImageDimension d, int64_t before, int64_t extent, int64_t after, int64_t step) {
        if (!with_parent) before = after = 0;
        slots[0] -= before * step;
        slots[field_offset(d, Field::Min)] = -before;
        slots[field_offset(d, Field::Extent)] = before + extent + after;
        slots[field_offset(d, Field::Stride)] = step >> element_shift;
    };
    slots[0] = bit_cast<int64_t>(view.data);
    write(kChannel, 0, view.shape.channels, 0, channel_step);
    write(kX, view.left, view.shape.width, view.right, view.pixel_step);
    write(kY, view.top, view.shape.height, view.bottom, view.row_step);
}

double to_double(const Argument& argument) {
    switch (argument.kind) {
        case Argument::Kind::Real: return argument.real;
        case Argument::Kind::Unsigned: return static_cast<double>(static_cast<uint64_t>(argument.integer));
        default: return static_cast<double>(argument.integer);
    }
}

// A float parameter takes any number, rounded; an integer one only what it holds exactly.
int64_t scalar_word(const Argument& argument, Type type, int index, SourceLocation where) {
    const double real = to_double(argument);
    if (type == Float(64)) return bit_cast<int64_t>(real);
    if (type == Float(32)) return bit_cast<uint32_t>(static_cast<float>(real));

    const bool is_real = argument.kind == Argument::Kind::Real;
    if (!is_real || (real == std::trunc(real) && real >= -0x1p63 && real < 0x1p64)) {
        const int64_t word = !is_real   ? argument.integer
                             : real < 0 ? static_cast<int64_t>(real)
                                        : static_cast<int64_t>(static_cast<uint64_t>(real));
        const bool keeps_sign = (real < 0) == (type.is_int() && word < 0);
        if (keeps_sign && extend(word, type.bits(), type.is_int()) == word) return word;
    }
    fail(where, "argument ", index + 1, " is ", real, ", which a Param of type ", type,
         " cannot hold. Round or limit it, or change the Param's type.");
}

}  // namespace

void TracedKernel::bind_inputs(const Argument* const* arguments, int64_t* slots, int64_t* words,
                               SourceLocation where) const {
    for (const Input& input : inputs_) {
        const ImageView& view = arguments[input.argument]->view;
        int64_t* own = slots + input.first_slot;
        write_image(view, input.element_shift, true, own, where);
        own[kImageSlotCount] = view.shape.width;
        own[kImageSlotCount + 1] = view.shape.height;
    }
    for (const Value& scalar : scalars_) {
        slots[scalar.first_slot] =
            scalar_word(*arguments[scalar.argument], scalar.parameter->type, scalar.argument, where);
    }
    for (const Value& value : captured_) write_slots(*value.parameter, slots + value.first_slot, where);

    host_expressions_->evaluate(slots, words);
    const int64_t* holds = words + 2 * outputs_.size();
    for (const Requirement& requirement : requirements_) {
        if (*holds++ == 0) fail_requirement(requirement, slots);
    }
}

void TracedKernel::fail_requirement(const Requirement& requirement, const int64_t* slots) const {
    const std::vector<graph::Expr> values = requirement.values();
    std::vector<int64_t> words(values.size());
    driver::HostExpressions(values, program_->pipeline().arguments).evaluate(slots, words.data());
    requirement.fail(words.data());
}

ImageShape TracedKernel::result_shape(size_t result, const int64_t* words) const {
    return {static_cast<int>(words[2 * result]), static_cast<int>(words[2 * result + 1]), outputs_[result].channels,
            outputs_[result].depth};
}

void TracedKernel::call(const runtime::Target& target, const Argument* const* arguments, Destination* const* results,
                        int result_count, SourceLocation where) const {
    if (result_count != static_cast<int>(outputs_.size())) {
        fail(where, "the kernel has ", outputs_.size(), " result(s), but was given ", result_count, " output(s).");
    }
    Words memory(slot_count_ + 2 * outputs_.size() + requirements_.size());
    int64_t *slots = memory.data(), *words = slots + slot_count_;
    bind_inputs(arguments, slots, words, where);
    for (size_t i = 0; i < outputs_.size(); ++i) {
        const ImageShape shape = result_shape(i, words);
        Destination& result = *results[i];
        if (!(result.view.shape == shape) && !result.replace(shape, where)) {
            fail(where, "result ", i + 1, " is ", describe(shape), ", but its output is ", describe(result.view),
                 " and cannot be reallocated. Pass an array of that size and type, or a variable that can take one.");
        }
        write_image(result.view, outputs_[i].element_shift, false, slots + outputs_[i].first_slot, where);
    }
    program_->run(target, slots, where);
}

std::shared_ptr<const driver::Executable> TracedKernel::executable(const runtime::Target& target,
                                                                   const Argument* const* arguments,
                                                                   SourceLocation where) const {
    std::vector<int64_t> slots(slot_count_), words(2 * outputs_.size() + requirements_.size());
    bind_inputs(arguments, slots.data(), words.data(), where);
    for (size_t i = 0; i < outputs_.size(); ++i) {
        ImageView dense;
        dense.shape = result_shape(i, words.data());
        dense.channel_step = int64_t{1} << outputs_[i].element_shift;
        dense.pixel_step = dense.channel_step * dense.shape.channels;
        dense.row_step = dense.pixel_step * dense.shape.width;
        write_image(dense, outputs_[i].element_shift, false, &slots[outputs_[i].first_slot], where);
    }
    return program_->variant_for(target, slots.data());
}

}  // namespace mh::api
