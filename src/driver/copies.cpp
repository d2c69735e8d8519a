#include "driver/copies.hpp"

#include "support/error.hpp"

namespace mh::driver {
namespace {

using graph::Field;
using graph::field_offset;
using runtime::DeviceCall;

int64_t allocate(runtime::Task& memory, int64_t bytes, SourceLocation where) {
    const void* block = runtime::allocate_scratch(&memory, bytes);
    if (!block) fail_out_of_memory(where);
    return bit_cast<int64_t>(block);
}

/// A buffer as it is now, at an address of the host's.
class OnHost {
public:
    OnHost(const BufferArgument& buffer, const int64_t* slots)
        : fields_(slots + buffer.first_slot, slots + buffer.first_slot + graph::slot_count(*buffer.parameter)),
          view_{*buffer.parameter, fields_.data()} {
        const DeviceCall* device = call_of(slots).device;
        if (!device || !DeviceCall::is_on_device(fields_[0])) return;
        mapped_ = device->queue->map(device->memories[DeviceCall::place_of(fields_[0])]);
        fields_[0] = bit_cast<int64_t>(mapped_.get()) + DeviceCall::offset_of(fields_[0]);
    }

    const BufferView& view() const { return view_; }

private:
    std::vector<int64_t> fields_;
    BufferView view_;
    std::shared_ptr<void> mapped_;
};

}  // namespace

void fail_out_of_memory(SourceLocation where) {
    fail_call(where, "out of memory for an intermediate result. Use smaller images, or compute it in tiles.");
}

void enlarge(const BufferArgument& output, const Region& needed, int64_t* slots, runtime::Task& memory,
             SourceLocation where) {
    const OnHost original(output, slots);
    const BufferView view = output.view(slots);
    const auto order = dimensions_by_stride(view);
    int64_t* fields = slots + output.first_slot;
    int64_t bytes = view.element_bytes();
    for (int i = 0; i < view.dimensions(); ++i) {
        const int d = order[i];
        const Span span{std::min(view.span(d).min, needed[d].min), std::max(view.span(d).max, needed[d].max)};
        fields[field_offset(d, Field::Min)] = span.min;
        fields[field_offset(d, Field::Extent)] = span.max - span.min + 1;
        fields[field_offset(d, Field::Stride)] = bytes / view.element_bytes();
        if (__builtin_mul_overflow(bytes, view.extent(d), &bytes)) fail_out_of_memory(where);
    }
    fields[0] = allocate(memory, bytes, where);
    if (output.use == Placement::Use::Update) copy_region(original.view(), view, original.view().region());
}

void copy_wanted_part(const BufferArgument& output, const int64_t* slots, const int64_t* caller_slots) {
    const OnHost wanted(output, caller_slots);
    copy_region(output.view(slots), wanted.view(), wanted.view().region());
}

void snapshot(const BufferArgument& input, const Region& read, int64_t* slots, runtime::Task& memory,
              SourceLocation where) {
    const OnHost original(input, slots);
    const AddressRange range = checked_addresses(original.view(), where);
    slots[input.first_slot] += allocate(memory, range.end - range.begin, where) - range.begin;
    copy_region(original.view(), input.view(slots), read);
}

runtime::Queue::Memory snapshot_on_device(const BufferArgument& input, int64_t* slots, SourceLocation where) {
    DeviceCall& device = *call_of(slots).device;
    const AddressRange range = checked_addresses(input.view(slots), where);
    runtime::Queue::Memory copy = device.queue->allocate(range.end - range.begin);
    device.queue->copy(device.memories[DeviceCall::place_of(range.begin)], DeviceCall::offset_of(range.begin),
                       copy.get(), 0, range.end - range.begin);
    slots[input.first_slot] += device.address_of(copy.get()) - range.begin;
    return copy;
}

}  // namespace mh::driver
