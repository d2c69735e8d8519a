#include "driver/residents.hpp"

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::driver {

using detail::Storage;
using runtime::DeviceCall;
using runtime::Queue;

static_assert(DeviceCall::kTag == ImageView::kOnDevice);

bool keeps_contents(const graph::Function& function) {
    const graph::Stage& first = function.stages[0];
    return function.domain.empty() && (first.is_undefined || first.predicate || first.external);
}

runtime::cl::Handle Resident::present_queue() const {
    if (memory) return queue;
    return storage && storage->is_on_device() ? storage->device_memory().place().queue : nullptr;
}

// A Buffer can move to the others' queue, so it has the last say.
Placement::Placement(runtime::Target& target, const Residents& residents, SourceLocation where) : where_(where) {
    if (target.backend != runtime::Backend::OpenCl) return;
    for (const Resident& resident : residents) {
        const runtime::cl::Handle handle = resident.memory || !call_.queue ? resident.present_queue() : nullptr;
        if (!handle) continue;
        std::shared_ptr<Queue> queue = Queue::adopt(handle);
        if (target.device < 0 || target.device == queue->device()) {
            call_.queue = std::move(queue);
            if (resident.memory) break;
        } else if (resident.memory) {
            fail_call(where, "the target is opencl:", int{target.device}, ", but an array is on device ",
                      queue->device(), ". Copy it over, or use the target \"opencl\", which follows the arrays.");
        }
    }
    if (!call_.queue) call_.queue = Queue::of_device(target.device < 0 ? runtime::choose_device("") : target.device);
    target.device = static_cast<int8_t>(call_.queue->device());
}

void Placement::place(const Resident& resident, const graph::Parameter& parameter, Use use, int64_t* slots) {
    const BufferView view{parameter, slots + resident.slot};
    resident.memory ? place_memory(resident, view, slots[resident.slot])
                    : place_storage(*resident.storage, view, use, slots[resident.slot]);
}

void Placement::place_memory(const Resident& resident, const BufferView& view, int64_t& address) {
    const bool is_on_our_queue = call_.queue && call_.queue->handle() == resident.queue;
    const std::shared_ptr<Queue> queue = is_on_our_queue ? call_.queue : Queue::adopt(resident.queue);
    const AddressRange range = checked_addresses(view, where_);
    const runtime::cl::Api& api = runtime::cl::api();
    int64_t bytes = 0;
    runtime::cl::Handle context = nullptr;
    runtime::cl::check(api.GetMemObjectInfo(resident.memory, runtime::cl::kMemSize, sizeof bytes, &bytes, nullptr),
                       "use an array's memory");
    api.GetMemObjectInfo(resident.memory, runtime::cl::kMemContext, sizeof context, &context, nullptr);
    if (context != queue->context() || (call_.queue && context != call_.queue->context())) {
        fail_call(where_, "'", view.parameter.name,
                  "' is in another OpenCL context than its queue or the other arrays. Copy it through the host.");
    }
    if (!range.empty() && (range.begin < DeviceCall::kTag || range.end > DeviceCall::kTag + bytes)) {
        fail_call(where_, "'", view.parameter.name, "' does not lie within its ", bytes,
                  " bytes of device memory. Check its offset and its steps.");
    }
    int64_t start = call_.address_of(resident.memory);
    if (!call_.queue) {
        if (mapped_.size() < call_.memories.size()) mapped_.push_back(queue->map(resident.memory));
        start = bit_cast<int64_t>(mapped_[DeviceCall::place_of(start)].get());
    } else if (!is_on_our_queue) {
        // Nothing orders the work of two queues.
        queue->finish();
        has_other_queues_ = true;
    }
    address += start - DeviceCall::kTag;
}

void Placement::place_storage(Storage& storage, const BufferView& view, Use use, int64_t& address) {
    const AddressRange range = checked_addresses(view, where_);
    const auto begin = bit_cast<int64_t>(storage.begin);
    if (range.empty() || range.begin < begin || range.end > begin + storage.bytes) return;
    int64_t bytes = view.element_bytes();
    for (int d = 0; d < view.dimensions(); ++d) bytes *= view.extent(d);
    const bool writes = use != Use::Read, replaces_all = use == Use::Write && bytes == storage.bytes;
    const bool is_wanted =
        storage.has(Storage::kAsked | Storage::kDeviceDirty) || (replaces_all && !storage.has(Storage::kExposed));
    if (!call_.queue || !is_wanted || (writes && storage.has(Storage::kHasGaps)))
        return storage.use_on_host(writes ? Storage::kHostDirty : 0U);

    const DevicePlace place = storage.bring_to_device(call_.queue, !replaces_all);
    address += call_.address_of(place.memory) + place.offset - begin;
    if (!writes) return;
    // Another thread may be about to write another part, and must not copy the host's data over this one.
    storage.change(replaces_all ? 0U : Storage::kDeviceDirty, Storage::kCopied);
    written_.push_back(&storage);
}

void Placement::finish() {
    for (Storage* storage : written_) storage->change(Storage::kDeviceDirty, Storage::kHostDirty);
    if (has_other_queues_) call_.queue->finish();
}

}  // namespace mh::driver
