// An OpenCL queue, with the memory that its work uses.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/devices.hpp"

namespace mh::runtime {

/// Its commands run in order. Every method may be called from many threads at once, and throws what OpenCL reports.
class Queue : public std::enable_shared_from_this<Queue> {
public:
    /// Our own queue on a device.
    static std::shared_ptr<Queue> of_device(int index);
    /// Another library's cl_command_queue.
    static std::shared_ptr<Queue> adopt(cl::Handle queue);

    /// Makes this thread wait for all queues when it ends or calls `exit`. A driver that is still at work when the
    /// process destroys its statics may crash, as PoCL does.
    static void finish_all_when_thread_ends();

    /// It keeps a reference of its own.
    explicit Queue(cl::Handle queue);
    ~Queue();
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;

    cl::Handle handle() const { return queue_; }
    cl::Handle context() const { return context_; }
    int device() const { return device_; }

    /// Holds a cl_mem. It may be dropped as soon as the work that uses it is queued, and is then used again.
    using Memory = std::shared_ptr<void>;
    Memory allocate(int64_t bytes);

    /// These two wait for the transfer.
    void write(cl::Handle memory, int64_t offset, int64_t bytes, const void* from);
    void read(cl::Handle memory, int64_t offset, int64_t bytes, void* to);
    void copy(cl::Handle from, int64_t from_offset, cl::Handle to, int64_t to_offset, int64_t bytes);
    /// The whole of it at a host address, until the result is dropped.
    std::shared_ptr<void> map(cl::Handle memory);
    /// Waits for all that is queued.
    void finish();

private:
    struct Spare {
        cl::Handle memory;
        int64_t bytes;
    };

    void keep(Spare spare);
    void release_spares(int64_t kept_bytes);

    cl::Handle queue_, context_ = nullptr;
    int device_ = 0;
    std::mutex mutex_;
    /// Oldest first.
    std::vector<Spare> spares_;
};

/// The device memory of one call. In its slots, an address there is a tag, a place in this list, and an offset.
struct DeviceCall {
    static constexpr int kOffsetBits = 40;
    static constexpr int64_t kTag = int64_t{1} << 59;

    static bool is_on_device(int64_t address) { return (address & kTag) != 0; }
    static size_t place_of(int64_t address) { return (address & ~kTag) >> kOffsetBits; }
    static int64_t offset_of(int64_t address) { return address & ((int64_t{1} << kOffsetBits) - 1); }

    /// The address of the start of a cl_mem. The same one always has the same address, so overlaps show.
    int64_t address_of(cl::Handle memory);

    std::shared_ptr<Queue> queue;
    std::vector<cl::Handle> memories;
};

}  // namespace mh::runtime
