// The arrays of a call that are on a device, or may be left there.
#pragma once

#include "driver/buffer_view.hpp"
#include "minihalide/device_memory.hpp"
#include "runtime/queue.hpp"

namespace mh::driver {

/// Whether some of an output keeps what its buffer holds.
bool keeps_contents(const graph::Function& function);

/// One of a pipeline's buffers. Either it is in `memory`, and its slot has DeviceCall::kTag and an offset; or its slot
/// has an address in `storage`.
struct Resident {
    int slot;
    runtime::cl::Handle memory, queue;
    detail::Storage* storage;

    /// The queue that has its newest data, or null if the host has.
    runtime::cl::Handle present_queue() const;
};
using Residents = std::vector<Resident>;

/// Puts a call's residents where its code will look for them, and changes their slots to match.
class Placement {
public:
    /// For an OpenCL target it chooses the queue, and fills in the target's device.
    Placement(runtime::Target& target, const Residents& residents, SourceLocation where);

    enum class Use : uint8_t { Read, Write, Update };
    void place(const Resident& resident, const graph::Parameter& parameter, Use use, int64_t* slots);
    /// Null if the call runs on the host.
    runtime::DeviceCall* call() { return call_.queue ? &call_ : nullptr; }
    /// Notes what a call that has succeeded wrote.
    void finish();

private:
    void place_memory(const Resident& resident, const BufferView& view, int64_t& address);
    void place_storage(detail::Storage& storage, const BufferView& view, Use use, int64_t& address);

    SourceLocation where_;
    runtime::DeviceCall call_;
    /// For a call on the host: where each of the memories in `call_` is.
    std::vector<std::shared_ptr<void>> mapped_;
    std::vector<detail::Storage*> written_;
    bool has_other_queues_ = false;
};

}  // namespace mh::driver
