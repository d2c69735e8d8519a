// Memory on an OpenCL device, alone or as the second copy of a Buffer's.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "minihalide/array.hpp"
#include "minihalide/target.hpp"

namespace mh {

namespace runtime {
class Queue;
}

/// Bytes on a device, for bindings that have arrays of their own. Copies share them.
class MH_API DeviceMemory {
public:
    /// None.
    DeviceMemory() = default;
    /// New bytes of any value, on an OpenCL target's device. Throws for another target.
    DeviceMemory(const Target& target, int64_t bytes, SourceLocation where = SourceLocation::here());
    /// The same on a queue.
    DeviceMemory(std::shared_ptr<runtime::Queue> queue, int64_t bytes);
    /// Someone else's, which must outlive it.
    explicit DeviceMemory(const DevicePlace& place);

    /// New bytes on the same device.
    DeviceMemory beside(int64_t bytes) const { return {queue_, bytes}; }
    /// Its memory is null if there is none.
    const DevicePlace& place() const { return place_; }
    /// Its device's place in opencl_devices().
    int device() const;
    /// These copy its first bytes, and wait for that and for all earlier work.
    void write(const void* from, int64_t bytes) const;
    void read(void* to, int64_t bytes) const;
    /// Waits for all the work on its queue.
    void finish() const;

private:
    std::shared_ptr<runtime::Queue> queue_;
    std::shared_ptr<void> owned_;
    DevicePlace place_;
};

namespace detail {

/// The memory of a Buffer and of its crops and slices: on the host, and perhaps on a device too.
struct MH_API Storage : std::enable_shared_from_this<Storage> {
    enum Flag : uint32_t {
        kHostDirty = 1,
        kDeviceDirty = 2,
        /// The user has copied it to the device, and neither side has been written since.
        kCopied = 4,
        /// The user has asked for the device, and so knows to copy results back.
        kAsked = 8,
        /// The user has its address, and may read and write without our seeing it.
        kExposed = 16,
        /// Some bytes among its elements are not its own.
        kHasGaps = 32,
    };

    Storage() = default;
    ~Storage();
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    /// Whether any of these flags is set.
    bool has(uint32_t some) const { return (flags.load(std::memory_order_acquire) & some) != 0; }
    /// Sets some flags and clears others.
    void change(uint32_t set, uint32_t cleared);
    /// Whether the device's copy may be used.
    bool is_on_device() const { return has(kDeviceDirty | kCopied); }
    /// Makes the host's copy the newest, and then sets `marks`: kHostDirty for a write, and perhaps kExposed.
    void use_on_host(uint32_t marks) {
        if ((flags.load(std::memory_order_acquire) & (marks | kDeviceDirty)) != marks) bring_to_host(marks);
    }
    void bring_to_host(uint32_t marks);
    /// Gives it memory on a queue if it has none there. With `copies`, that then has the newest data.
    DevicePlace bring_to_device(const std::shared_ptr<runtime::Queue>& queue, bool copies);
    /// What it has on a device now.
    DeviceMemory device_memory();
    /// Changes that, once the host has the newest data.
    void set_device_memory(DeviceMemory memory);

    std::atomic<uint32_t> flags{0};
    uint8_t* begin = nullptr;
    int64_t bytes = 0;
    /// What to free; null where the memory is the user's.
    void* allocation = nullptr;
    /// What else keeps the memory alive, such as a binding's array.
    std::shared_ptr<void> owner;

private:
    void copy_back();

    std::mutex mutex_;
    DeviceMemory device_;
};

}  // namespace detail
}  // namespace mh
