// Calls that compute one window of each result, from one window of each argument.
#include "api/image_contents.hpp"
#include "api/slots.hpp"
#include "api/traced_kernel.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Field;
using graph::field_offset;

std::string describe_window(const ImageView& view) {
    return concat(view.shape.width, "x", view.shape.height, " at (", view.left, ", ", view.top, ")");
}

/// Bounds may be loose, but no read leaves the image.
void narrow_to(driver::Span read, int whole, int& before, int& extent, int& after) {
    before = static_cast<int>(std::clamp<int64_t>(read.min, 0, whole - 1));
    after = whole - 1 - static_cast<int>(std::clamp<int64_t>(read.max, before, whole - 1));
    extent = whole - before - after;
}

}  // namespace

ImageShape whole_shape(const ImageView& view, SourceLocation where) {
    const auto whole = [&](int64_t before, int64_t extent, int64_t after) {
        if (before < 0 || extent < 1 || after < 0 || before + extent + after > graph::kMaxCoordinate) {
            fail(where, "a window of ", extent, " pixels with margins of ", before, " and ", after,
                 " is not part of an image, whose sides are from 1 to ", graph::kMaxCoordinate, ".");
        }
        return static_cast<int>(before + extent + after);
    };
    return {whole(view.left, view.shape.width, view.right), whole(view.top, view.shape.height, view.bottom),
            view.shape.channels, view.shape.depth};
}

std::vector<int64_t> TracedKernel::bind_windows(const Argument* const* arguments, const std::vector<ImageView>& results,
                                                SourceLocation where) const {
    check_result_count(static_cast<int>(results.size()), where);
    std::vector<int64_t> slots(slot_count_), words(2 * outputs_.size() + requirements_.size());
    const auto write_window = [&](const ImageView& view, const ImageSlots& image) {
        int64_t* own = &slots[image.first_slot];
        write_image(view, image.element_shift, false, own, where);
        own[field_offset(kX, Field::Min)] = view.left;
        own[field_offset(kY, Field::Min)] = view.top;
    };
    for (const Input& input : inputs_) write_window(arguments[input.argument]->view, input);
    bind_values(arguments, slots.data(), words.data(), where);
    for (size_t i = 0; i < results.size(); ++i) {
        write_window(results[i], outputs_[i]);
        const ImageShape whole = whole_shape(results[i], where), shape = result_shape(i, words.data());
        if (whole == shape) continue;
        fail(where, "result ", i + 1, " is ", describe(shape), ", but its output is a window on ", describe(whole),
             ".");
    }
    return slots;
}

std::vector<ImageView> TracedKernel::windows_read(const runtime::Target& target, const Argument* const* arguments,
                                                  const std::vector<ImageView>& results, SourceLocation where) const {
    const std::vector<int64_t> slots = bind_windows(arguments, results, where);
    const auto regions = program_->variant_for(target, slots.data())->required_regions(slots.data());
    std::vector<ImageView> windows(argument_count_);
    for (const Input& input : inputs_) {
        ImageView& window = windows[input.argument];
        window.shape = input.whole;
        const std::vector<driver::Span>& read = regions[input.parameter_index];
        const driver::Span first{0, 0};
        narrow_to(read.empty() ? first : read[kX], window.shape.width, window.left, window.shape.width, window.right);
        narrow_to(read.empty() ? first : read[kY], window.shape.height, window.top, window.shape.height, window.bottom);
    }
    return windows;
}

void TracedKernel::call_in_windows(const runtime::Target& target, const Argument* const* arguments,
                                   const std::vector<ImageView>& results, SourceLocation where) const {
    const std::vector<ImageView> windows = windows_read(target, arguments, results, where);
    for (const Input& input : inputs_) {
        const ImageView &held = arguments[input.argument]->view, &read = windows[input.argument];
        if (held.left <= read.left && held.top <= read.top && held.right <= read.right && held.bottom <= read.bottom) {
            continue;
        }
        fail(where, "argument ", input.argument + 1, " is read over ", describe_window(read), ", but its window is ",
             describe_window(held), ". Pass at least what windows_read gives.");
    }
    driver::Residents residents = input_residents(target, arguments);
    for (size_t i = 0; i < results.size(); ++i)
        note_resident(resident_of(results[i], outputs_[i].first_slot), target, residents);
    program_->run(target, bind_windows(arguments, results, where).data(), where, nullptr, residents);
}

}  // namespace mh::api
