// From a call's arguments to the slots of a traced kernel. This runs on every call.
#include <algorithm>
#include <cmath>

#include "api/image_contents.hpp"
#include "api/slots.hpp"
#include "api/traced_kernel.hpp"
#include "runtime/task.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Field;
using graph::field_offset;

// Short rows are joined up to this many pixels: enough to hide the cost of starting a row, and few enough to leave rows
// for the threads and to keep those of an intermediate image in the first cache.
constexpr int64_t kLongestJoinedRow = 4096;

// How many rows of continuous images to make into one. It divides their height.
int64_t rows_to_join(int64_t width, int64_t height) {
    if (width * height <= kLongestJoinedRow) return height;
    int64_t joined = 1;
    while (height % (2 * joined) == 0 && 2 * joined * width <= kLongestJoinedRow) joined *= 2;
    if (4 * joined * width > kLongestJoinedRow) return joined;
    // An odd height may have no small divisor. A row that is too long is better than many that are too short.
    int64_t longer = height;
    for (int64_t divisor = 2; divisor * divisor <= height; ++divisor) {
        if (height % divisor != 0) continue;
        for (const int64_t rows : {divisor, height / divisor}) {
            if (2 * rows * width > kLongestJoinedRow) longer = std::min(longer, rows);
        }
    }
    const int threads = runtime::thread_count();
    const bool starves_threads = threads > 1 && height / longer < 2 * threads && width * height > 1 << 17;
    return longer * width > graph::kMaxCoordinate || (starves_threads && joined * width >= 256) ? joined : longer;
}

[[gnu::cold]] std::string describe_array(const ImageView& view) {
    if (view.wrong_rank >= 0) return concat("an array of ", view.wrong_rank, " dimension(s)");
    return view.data ? describe(view.shape) : "empty";
}

// Whether the pixels go on from the end of one row to the start of the next.
bool is_continuous(const ImageView& view) {
    return view.shape.height == 1 || view.row_step == view.pixel_step * view.shape.width;
}

// Whether they differ only in their addresses, with the first on the host.
bool is_alike(const ImageView& a, const ImageView& b, bool with_parent) {
    return a.data && !a.memory && !(a.storage && a.storage->is_on_device()) && a.shape == b.shape &&
           a.row_step == b.row_step && a.pixel_step == b.pixel_step && a.channel_step == b.channel_step &&
           a.wrong_rank == b.wrong_rank &&
           (!with_parent || (a.left == b.left && a.top == b.top && a.right == b.right && a.bottom == b.bottom));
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

std::string describe(const ImageShape& shape) {
    return concat(shape.width, "x", shape.height, " ", depth_name(shape.depth), "C", shape.channels);
}

void write_image(const ImageView& view, int element_shift, bool with_parent, int64_t* slots, SourceLocation where) {
    // With one channel, whatever step the array reports is never taken.
    const int64_t channel_step = view.shape.channels == 1 ? int64_t{1} << element_shift : view.channel_step;
    if (((channel_step | view.pixel_step | view.row_step) & ((1 << element_shift) - 1)) != 0) {
        fail(where, "the steps of a ", describe_array(view),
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

void TracedKernel::bind_inputs(const Argument* const* arguments, int64_t* slots, int64_t* words,
                               SourceLocation where) const {
    for (const Input& input : inputs_) {
        const ImageView& view = arguments[input.argument]->view;
        int64_t* own = slots + input.first_slot;
        write_image(view, input.element_shift, true, own, where);
        own[kImageSlotCount] = view.shape.width;
        own[kImageSlotCount + 1] = view.shape.height;
    }
    bind_values(arguments, slots, words, where);
}

void TracedKernel::bind_values(const Argument* const* arguments, int64_t* slots, int64_t* words,
                               SourceLocation where) const {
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

[[gnu::cold]] void TracedKernel::fail_requirement(const Requirement& requirement, const int64_t* slots) const {
    const std::vector<graph::Expr> values = requirement.values();
    std::vector<int64_t> words(values.size());
    driver::HostExpressions(values, program_->pipeline().arguments).evaluate(slots, words.data());
    requirement.fail(words.data());
}

driver::Residents TracedKernel::input_residents(const runtime::Target& target, const Argument* const* arguments) const {
    driver::Residents residents;
    for (const Input& input : inputs_)
        note_resident(resident_of(arguments[input.argument]->view, input.first_slot), target, residents);
    for (const Value& value : captured_)
        note_resident({value.first_slot, nullptr, nullptr, storage_of(*value.parameter)}, target, residents);
    return residents;
}

void TracedKernel::check_result_count(int count, SourceLocation where) const {
    if (count != static_cast<int>(outputs_.size())) {
        fail(where, "the kernel has ", outputs_.size(), " result(s), but was given ", count, " output(s).");
    }
}

ImageShape TracedKernel::result_shape(size_t result, const int64_t* words) const {
    return {static_cast<int>(words[2 * result]), static_cast<int>(words[2 * result + 1]), outputs_[result].channels,
            outputs_[result].depth};
}

bool TracedKernel::reshape(const Argument* const* arguments, Destination* const* results, int64_t* slots) const {
    const int64_t width = results[0]->view.shape.width, height = results[0]->view.shape.height;
    bool have_one_size = true, are_continuous = true;
    const auto for_each_image = [&](const auto& visit) {
        for (const Input& input : inputs_) {
            if (input.is_pointwise) visit(arguments[input.argument]->view, slots + input.first_slot, true);
        }
        for (size_t i = 0; i < outputs_.size(); ++i) visit(results[i]->view, slots + outputs_[i].first_slot, false);
    };
    for_each_image([&](const ImageView& view, int64_t*, bool) {
        have_one_size &= view.shape.width == width && view.shape.height == height;
        are_continuous &= is_continuous(view);
    });
    if (!have_one_size) return false;

    int64_t new_width = width, new_height = height;
    if (are_continuous) {
        // A long row is cut up, as a column is joined.
        if (height == 1 && width > 4 * kLongestJoinedRow) std::swap(new_width, new_height);
        const int64_t joined = rows_to_join(new_width, new_height);
        new_width *= joined;
        new_height /= joined;
    }
    for_each_image([&](const ImageView& view, int64_t* own, bool is_input) {
        own[0] = bit_cast<int64_t>(view.data);
        own[field_offset(kX, Field::Min)] = own[field_offset(kY, Field::Min)] = 0;
        own[field_offset(kX, Field::Extent)] = new_width;
        own[field_offset(kY, Field::Extent)] = new_height;
        if (are_continuous) own[field_offset(kY, Field::Stride)] = own[field_offset(kX, Field::Stride)] * new_width;
        if (!is_input) return;
        own[kImageSlotCount] = new_width;
        own[kImageSlotCount + 1] = new_height;
    });
    return true;
}

void TracedKernel::call(const runtime::Target& target, const Argument* const* arguments, Destination* const* results,
                        int result_count, RecentCall& record, SourceLocation where) const {
    check_result_count(result_count, where);
    record.slots.resize(slot_count_ + 2 * outputs_.size() + requirements_.size());
    int64_t *slots = record.slots.data(), *words = slots + slot_count_;
    bind_inputs(arguments, slots, words, where);
    for (size_t i = 0; i < outputs_.size(); ++i) {
        const ImageShape shape = result_shape(i, words);
        Destination& result = *results[i];
        if (!(result.view.shape == shape) && !result.replace(shape, where)) {
            fail(where, "result ", i + 1, " is ", describe(shape), ", but its output is ", describe_array(result.view),
                 " and cannot be reallocated. Pass an array of that size and type, or a variable that can take one.");
        }
        write_image(result.view, outputs_[i].element_shift, false, slots + outputs_[i].first_slot, where);
    }
    record.kernel = this;
    record.ignores_parents = is_pointwise_ && reshape(arguments, results, slots);
    record.arrays.resize(inputs_.size() + outputs_.size());
    record.is_checked.resize(scalars_.size());
    RecentCall::Array* array = record.arrays.data();
    const auto note = [&](const ImageView& view, const ImageSlots& image) {
        *array++ = {view, slots[image.first_slot] - bit_cast<int64_t>(view.data)};
    };
    for (const Input& input : inputs_) note(arguments[input.argument]->view, input);
    for (size_t i = 0; i < outputs_.size(); ++i) note(results[i]->view, outputs_[i]);

    driver::Residents residents = input_residents(target, arguments);
    for (size_t i = 0; i < outputs_.size(); ++i)
        note_resident(resident_of(results[i]->view, outputs_[i].first_slot), target, residents);
    program_->run(target, slots, where, nullptr, residents, &record.checked);
    for (size_t i = 0; i < scalars_.size() && record.checked.is_set(); ++i) {
        const int slot = scalars_[i].first_slot;
        record.is_checked[i] = host_expressions_->reads(slot) || record.checked.executable().checks(slot);
    }
}

bool TracedKernel::has_same_captures(const int64_t* slots, SourceLocation where) const {
    int64_t now[field_offset(graph::kMaxDimensions, Field::Min)];
    for (const Value& value : captured_) {
        write_slots(*value.parameter, now, where);
        if (detail::Storage* storage = storage_of(*value.parameter)) storage->use_on_host(0);
        if (!std::equal(now, now + graph::slot_count(*value.parameter), slots + value.first_slot)) return false;
    }
    return true;
}

bool TracedKernel::repeat(RecentCall& record, const Argument* const* arguments, int argument_count,
                          Destination* const* results, int result_count, SourceLocation where) const {
    if (argument_count != argument_count_ || result_count != static_cast<int>(outputs_.size())) return false;
    int64_t* slots = record.slots.data();
    const RecentCall::Array* array = record.arrays.data();
    for (const Input& input : inputs_) {
        const Argument& argument = *arguments[input.argument];
        const bool with_parent = !(record.ignores_parents && input.is_pointwise);
        if (argument.kind != Argument::Kind::Image || !is_alike(argument.view, array->view, with_parent)) return false;
        slots[input.first_slot] = bit_cast<int64_t>(argument.view.data) + array++->address_offset;
    }
    const uint8_t* is_checked = record.is_checked.data();
    for (const Value& scalar : scalars_) {
        const Argument& argument = *arguments[scalar.argument];
        if (argument.kind == Argument::Kind::Image) return false;
        const int64_t word = scalar_word(argument, scalar.parameter->type, scalar.argument, where);
        if (*is_checked++ && word != slots[scalar.first_slot]) return false;
        slots[scalar.first_slot] = word;
    }
    if (!captured_.empty() && !has_same_captures(slots, where)) return false;
    for (const ImageSlots& output : outputs_) {
        Destination& result = **results++;
        if (!(result.view.shape == array->view.shape) && !result.replace(array->view.shape, where)) return false;
        if (!is_alike(result.view, array++->view, false)) return false;
        slots[output.first_slot] = bit_cast<int64_t>(result.view.data);
    }
    return program_->repeat(record.checked, slots, where);
}

[[gnu::cold]] std::vector<ImageShape> TracedKernel::result_shapes(const Argument* const* arguments,
                                                                  std::vector<int64_t>& slots,
                                                                  SourceLocation where) const {
    slots.resize(slot_count_);
    std::vector<int64_t> words(2 * outputs_.size() + requirements_.size());
    bind_inputs(arguments, slots.data(), words.data(), where);
    std::vector<ImageShape> shapes(outputs_.size());
    for (size_t i = 0; i < outputs_.size(); ++i) shapes[i] = result_shape(i, words.data());
    return shapes;
}

[[gnu::cold]] std::shared_ptr<const driver::Executable> TracedKernel::executable(const runtime::Target& target,
                                                                                 const Argument* const* arguments,
                                                                                 SourceLocation where) const {
    std::vector<int64_t> slots;
    const std::vector<ImageShape> shapes = result_shapes(arguments, slots, where);
    for (size_t i = 0; i < outputs_.size(); ++i) {
        ImageView dense;
        dense.shape = shapes[i];
        dense.channel_step = int64_t{1} << outputs_[i].element_shift;
        dense.pixel_step = dense.channel_step * dense.shape.channels;
        dense.row_step = dense.pixel_step * dense.shape.width;
        write_image(dense, outputs_[i].element_shift, false, &slots[outputs_[i].first_slot], where);
    }
    return program_->variant_for(target, slots.data());
}

}  // namespace mh::api
