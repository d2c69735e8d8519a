// Keeping a Buffer's two copies in step.
#include <cstdlib>

#include "minihalide/device_memory.hpp"
#include "runtime/queue.hpp"
#include "support/error.hpp"

namespace mh {

DeviceMemory::DeviceMemory(std::shared_ptr<runtime::Queue> queue, int64_t bytes) : queue_(std::move(queue)) {
    if (!queue_) fail_call({}, "this DeviceMemory is on no device. Make it from an OpenCL target first.");
    owned_ = queue_->allocate(bytes);
    place_ = {owned_.get(), queue_->handle()};
}

DeviceMemory::DeviceMemory(const DevicePlace& place) : queue_(runtime::Queue::adopt(place.queue)), place_(place) {}

int DeviceMemory::device() const { return queue_ ? queue_->device() : -1; }

void DeviceMemory::write(const void* from, int64_t bytes) const {
    if (queue_) runtime::Queue::adopt(place_.queue)->write(place_.memory, place_.offset, bytes, from);
}

void DeviceMemory::read(void* to, int64_t bytes) const {
    if (queue_) runtime::Queue::adopt(place_.queue)->read(place_.memory, place_.offset, bytes, to);
}

void DeviceMemory::finish() const {
    if (queue_) runtime::Queue::adopt(place_.queue)->finish();
}

namespace detail {

Storage::~Storage() { std::free(allocation); }

void Storage::change(uint32_t set, uint32_t cleared) {
    for (uint32_t old = flags; !flags.compare_exchange_weak(old, (old & ~cleared) | set);) {
    }
}

void Storage::copy_back() {
    if (has(kDeviceDirty)) device_.read(begin, bytes);
    change(0, kDeviceDirty);
}

void Storage::bring_to_host(uint32_t marks) {
    const std::lock_guard<std::mutex> lock(mutex_);
    copy_back();
    change(marks, (marks & kHostDirty) != 0 ? kCopied : 0U);
}

DevicePlace Storage::bring_to_device(const std::shared_ptr<runtime::Queue>& queue, bool copies) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (device_.place().queue != queue->handle()) {
        copy_back();
        change(0, kCopied);
        device_ = DeviceMemory(queue, bytes);
    }
    if (copies && !is_on_device()) {
        device_.write(begin, bytes);
        change(0, kHostDirty);
    }
    return device_.place();
}

DeviceMemory Storage::device_memory() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return device_;
}

void Storage::set_device_memory(DeviceMemory memory) {
    const std::lock_guard<std::mutex> lock(mutex_);
    copy_back();
    change(0, kCopied | kAsked);
    device_ = std::move(memory);
}

}  // namespace detail
}  // namespace mh
