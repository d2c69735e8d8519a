// A kernel's body, traced for one combination of depths and channel counts, and the binding of calls to it.
#pragma once

#include "api/recent_calls.hpp"
#include "api/trace.hpp"
#include "driver/program.hpp"
#include "minihalide/dynamic_kernel.hpp"

namespace mh::aot {
struct Entry;
}

namespace mh::api {

/// The slots of an image's buffer: its address, and the fields of its three dimensions.
constexpr int kImageSlotCount = graph::field_offset(3, graph::Field::Min);

/// Writes them. With its parent the buffer is all of that, in coordinates that put the view's first pixel at (0, 0).
void write_image(const ImageView& view, int element_shift, bool with_parent, int64_t* slots, SourceLocation where);
/// An array whose address is at a slot.
inline driver::Resident resident_of(const ImageView& view, int slot = 0) {
    return {slot, view.memory, view.queue, view.storage};
}
/// Its size and type, for messages.
[[gnu::cold]] std::string describe(const ImageShape& shape);

/// The image that a view is a window on. Throws if its margins are no image's.
ImageShape whole_shape(const ImageView& view, SourceLocation where);

/// It never changes once made, so any number of threads may use it.
class TracedKernel {
public:
    /// `scalars` has an entry per argument, null for an image. The arguments are already known to be of those kinds.
    /// Without a scheduler, the schedule is automatic. A windowed one serves the calls in windows, and no others.
    TracedKernel(KernelBody& body, const KernelScheduler* scheduler, const std::vector<graph::ParameterPtr>& scalars,
                 const Argument* const* arguments, bool is_windowed, SourceLocation definition, SourceLocation where);

    /// Whether the images among these arguments have the depths and channel counts that it was traced for, and
    /// if they are windows, their images' sizes.
    bool matches(const Argument* const* arguments, bool is_windowed) const {
        for (const Input& input : inputs_) {
            const ImageShape& shape = arguments[input.argument]->view.shape;
            if (shape.depth != input.depth || shape.channels != input.channels) return false;
            if (is_windowed && !(whole_shape(arguments[input.argument]->view, {}) == input.whole)) return false;
        }
        return is_windowed == is_windowed_;
    }

    /// Checks and runs a call, and leaves in `record`, which must not be set, what `repeat` needs.
    void call(const runtime::Target& target, const Argument* const* arguments, Destination* const* results,
              int result_count, RecentCall& record, SourceLocation where) const;
    /// Runs a call of any arguments if it is enough like a recorded one. It allocates nothing but missing outputs.
    bool repeat(RecentCall& record, const Argument* const* arguments, int argument_count, Destination* const* results,
                int result_count, SourceLocation where) const;
    /// Checks a call's arguments, and leaves in `slots` all but the outputs'.
    std::vector<ImageShape> result_shapes(const Argument* const* arguments, std::vector<int64_t>& slots,
                                          SourceLocation where) const;
    /// The variant for these arguments and dense results.
    std::shared_ptr<const driver::Executable> executable(const runtime::Target& target,
                                                         const Argument* const* arguments, SourceLocation where) const;
    /// See DynamicKernel.
    std::vector<ImageView> windows_read(const runtime::Target& target, const Argument* const* arguments,
                                        const std::vector<ImageView>& results, SourceLocation where) const;
    void call_in_windows(const runtime::Target& target, const Argument* const* arguments,
                         const std::vector<ImageView>& results, SourceLocation where) const;
    void cancel() const { program_->cancel(); }
    int compile_count() const { return program_->compile_count(); }

private:
    friend struct aot::Entry;
    /// An image's buffer. The slots of an input are followed by those of its own width and height.
    struct ImageSlots {
        int first_slot, depth, channels, element_shift;
    };
    struct Input : ImageSlots {
        /// Its place in a call, and among the pipeline's arguments.
        int argument, parameter_index;
        /// Only for a window.
        ImageShape whole = {};
        /// See pointwise_arguments.
        bool is_pointwise = false;
    };
    /// A scalar argument, or else (with no argument) a Param or a Buffer that the body captured.
    struct Value {
        int first_slot, argument;
        const graph::Parameter* parameter;
    };
    class Builder;

    /// Writes every slot but the outputs', and the host expressions' words. Throws if a requirement is broken.
    void bind_inputs(const Argument* const* arguments, int64_t* slots, int64_t* words, SourceLocation where) const;
    /// The same, once the images' slots are written.
    void bind_values(const Argument* const* arguments, int64_t* slots, int64_t* words, SourceLocation where) const;
    /// Every slot of a call in windows.
    std::vector<int64_t> bind_windows(const Argument* const* arguments, const std::vector<ImageView>& results,
                                      SourceLocation where) const;
    /// Those among the inputs, the outputs being still to add.
    driver::Residents input_residents(const runtime::Target& target, const Argument* const* arguments) const;
    void check_result_count(int count, SourceLocation where) const;
    ImageShape result_shape(size_t result, const int64_t* words) const;
    /// Gives the images of a pointwise kernel the shape that runs fastest, and tells whether they have one size.
    bool reshape(const Argument* const* arguments, Destination* const* results, int64_t* slots) const;
    bool has_same_captures(const int64_t* slots, SourceLocation where) const;
    [[noreturn]] void fail_requirement(const Requirement& requirement, const int64_t* slots) const;

    std::vector<Input> inputs_;
    std::vector<Value> scalars_, captured_;
    std::vector<ImageSlots> outputs_;
    std::vector<Requirement> requirements_;
    int slot_count_ = graph::kFirstArgumentSlot;
    int argument_count_;
    bool is_windowed_;
    bool is_pointwise_ = false;
    /// Each output's width and height, then each requirement's condition.
    std::vector<graph::Expr> host_formulas_;
    std::unique_ptr<driver::HostExpressions> host_expressions_;
    std::unique_ptr<driver::Program> program_;
};

}  // namespace mh::api
