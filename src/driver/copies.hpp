// Temporary copies of a call's buffers, for outputs that are too small and inputs that an output overwrites.
#pragma once

#include "driver/buffer_view.hpp"
#include "driver/residents.hpp"
#include "runtime/call.hpp"
#include "runtime/scratch.hpp"
#include "support/bits.hpp"

namespace mh::driver {

struct BufferArgument {
    const graph::Parameter* parameter;
    /// Its place among the pipeline's arguments.
    int index;
    int first_slot;
    bool is_output;
    bool channels_first;
    Placement::Use use;

    BufferView view(const int64_t* slots) const { return {*parameter, slots + first_slot}; }
    const std::string& name() const { return parameter->name; }
};

inline runtime::Call& call_of(const int64_t* slots) { return *bit_cast<runtime::Call*>(slots[graph::kCallSlot]); }

[[noreturn]] void fail_out_of_memory(SourceLocation where);

/// Points an output at dense temporary memory that also holds `needed`, with its dimensions in the same order.
void enlarge(const BufferArgument& output, const Region& needed, int64_t* slots, runtime::Task& memory,
             SourceLocation where);
/// Copies what was asked for out of an enlarged output.
void copy_wanted_part(const BufferArgument& output, const int64_t* slots, const int64_t* caller_slots);

/// Points an input at a copy of the part that is read. The copy keeps the shape and the strides, which the pipeline
/// can see and the variant depends on; the pages of the rest are never touched.
void snapshot(const BufferArgument& input, const Region& read, int64_t* slots, runtime::Task& memory,
              SourceLocation where);
/// The same for all of an input that is on the device. The result holds the copy.
runtime::Queue::Memory snapshot_on_device(const BufferArgument& input, int64_t* slots, SourceLocation where);

}  // namespace mh::driver
