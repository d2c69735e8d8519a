// What a user can ask of a Buffer's copy on a device.
#include "minihalide/raw_buffer.hpp"
#include "runtime/queue.hpp"
#include "runtime/target.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using detail::Storage;

/// Null for a target that is no OpenCL device. Without a number, one that the Buffer is on already will do.
std::shared_ptr<runtime::Queue> queue_for(const Target& target, Storage* storage = nullptr) {
    const runtime::Target resolved = target.resolved();
    if (resolved.backend != runtime::Backend::OpenCl) return nullptr;
    if (resolved.device >= 0) return runtime::Queue::of_device(resolved.device);
    void* const present = storage ? storage->device_memory().place().queue : nullptr;
    return present ? runtime::Queue::adopt(present) : runtime::Queue::of_device(runtime::choose_device(""));
}

void note_device(RawBuffer& raw, uint32_t flags) {
    raw.storage()->change(Storage::kAsked | flags, 0);
    raw.device = reinterpret_cast<uintptr_t>(raw.storage());
    raw.device_interface = DeviceInterface::opencl();
}

int send(RawBuffer& raw, const Target& target, bool copies) {
    Storage* storage = raw.storage();
    const std::shared_ptr<runtime::Queue> queue = storage && raw.host ? queue_for(target, storage) : nullptr;
    if (queue) {
        // It may have been written through a pointer since the last copy.
        if (copies) storage->change(0, Storage::kCopied);
        storage->bring_to_device(queue, copies);
        note_device(raw, copies ? Storage::kCopied : 0U);
    }
    if (copies) raw.set_host_dirty(false);
    return 0;
}

int send_through(RawBuffer* raw, const DeviceInterface* device, bool copies) {
    return send(*raw, detail::DeviceChoice(device).target, copies);
}

int copy_back(void* /*context*/, RawBuffer* raw) {
    raw->storage() ? raw->storage()->use_on_host(0) : raw->set_device_dirty(false);
    return 0;
}

int release(void* context, RawBuffer* raw) {
    copy_back(context, raw);
    if (raw->storage()) raw->storage()->set_device_memory({});
    raw->device = 0;
    raw->device_interface = nullptr;
    return 0;
}

int wait_for(void* /*context*/, RawBuffer* raw) {
    if (raw->storage()) raw->storage()->device_memory().finish();
    return 0;
}

}  // namespace

DeviceMemory::DeviceMemory(const Target& target, int64_t bytes, SourceLocation where) {
    std::shared_ptr<runtime::Queue> queue = queue_for(target);
    if (!queue) fail(where, "the target '", target.to_string(), "' is not a device. Use \"opencl\" or \"opencl:N\".");
    *this = DeviceMemory(std::move(queue), bytes);
}

const DeviceInterface* DeviceInterface::opencl() {
    static constexpr DeviceInterface kOperations{
        [](void*, RawBuffer* raw, const DeviceInterface* device) { return send_through(raw, device, false); },
        release,
        wait_for,
        [](void*, const DeviceInterface*) {},
        copy_back,
        [](void*, RawBuffer* raw, const DeviceInterface* device) { return send_through(raw, device, true); }};
    return &kOperations;
}

void RawBuffer::set_flag(Flag flag, bool value) {
    Storage* shared = storage();
    if (!shared) {
        flags = value ? flags | flag : flags & ~uint64_t{flag};
    } else if (!value) {
        shared->change(0, flag);
    } else if (flag == HostDirty && !shared->has(Storage::kExposed)) {
        // Nobody can have written to the host's copy unseen, so the device's results still count.
        shared->use_on_host(flag);
    } else {
        shared->change(flag, Storage::kHostDirty | Storage::kDeviceDirty | Storage::kCopied);
    }
}

namespace detail {

DeviceChoice::DeviceChoice() : DeviceChoice(DeviceAPI::Default_GPU) {
    if (!get_jit_target_from_environment({}).has_gpu_feature()) target.set_feature(Target::OpenCL);
}

DeviceChoice::DeviceChoice(DeviceAPI device, const Target& given) : target(given) {
    if (device != DeviceAPI::Default_GPU) target.set_feature(Target::OpenCL, device == DeviceAPI::OpenCL);
}

DeviceChoice::DeviceChoice(const DeviceInterface* device) {
    target.set_feature(Target::OpenCL, device == DeviceInterface::opencl());
}

int BufferBase::send_to(const DeviceChoice& device, bool copies) {
    if (!raw().host && queue_for(device.target)) allocate({});
    return send(contents().raw, device.target, copies);
}

bool BufferBase::has_device_allocation() const {
    // A handle that was copied from another Buffer may have outlived that.
    if (raw().device != 0 && raw().device != reinterpret_cast<uintptr_t>(raw().padding)) return true;
    return device_place().memory != nullptr;
}

DevicePlace BufferBase::device_place() const { return storage().device_memory().place(); }

void BufferBase::device_wrap(const DevicePlace& place, SourceLocation where) {
    if (!place.memory || !place.queue || place.offset < 0)
        fail(where, "device_wrap needs a cl_mem, its cl_command_queue, and an offset that is not negative.");
    const DeviceMemory memory(place);
    int64_t bytes = 0;
    runtime::cl::api().GetMemObjectInfo(place.memory, runtime::cl::kMemSize, sizeof bytes, &bytes, nullptr);
    if (!raw().host) allocate(where);
    if (storage().has(Storage::kHasGaps) || storage().bytes != static_cast<int64_t>(size_in_bytes()) ||
        storage().bytes > bytes - place.offset) {
        fail(where, "'", name(), "' cannot lie in these ", bytes - place.offset,
             " bytes of device memory. It must fit, and be no part of a larger array.");
    }
    storage().set_device_memory(memory);
    note_device(contents().raw, Storage::kDeviceDirty);
}

int BufferBase::copy_to_host(void* context) { return copy_back(context, raw_buffer()); }
int BufferBase::device_free(void* context) { return release(context, raw_buffer()); }
int BufferBase::device_sync(void* context) const { return wait_for(context, raw_buffer()); }

}  // namespace detail
}  // namespace mh
