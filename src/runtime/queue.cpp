#include "runtime/queue.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mh::runtime {
namespace {

// Another library may make a queue for each thread, and never says when it is done with one.
constexpr size_t kMostAdopted = 8;
constexpr size_t kMostSpares = 64;
constexpr int64_t kMostSpareBytes = int64_t{1} << 30;

// They outlive every static object that may use them.
struct Registry {
    std::mutex mutex;
    std::vector<std::shared_ptr<Queue>> own, adopted;
};

Registry& registry() {
    static auto* const queues = new Registry();
    if (cl::find_api() && !cl::is_usable()) {
        fail_call({}, "OpenCL cannot be used in a process that was forked after using it. Start the process anew.");
    }
    return *queues;
}

}  // namespace

std::shared_ptr<Queue> Queue::of_device(int index) {
    Registry& queues = registry();
    const std::lock_guard<std::mutex> lock(queues.mutex);
    queues.own.resize(device_count());
    if (queues.own[index]) return queues.own[index];
    const cl::Api& api = cl::api();
    const cl::Handle id = device_at(index).id;
    cl::Code code = 0;
    const cl::Handle context = api.CreateContext(nullptr, 1, &id, nullptr, nullptr, &code);
    cl::check(code, "make a context");
    const cl::Handle queue = api.CreateCommandQueue(context, id, 0, &code);
    api.ReleaseContext(context);
    cl::check(code, "make a queue");
    queues.own[index] = std::make_shared<Queue>(queue);
    api.ReleaseCommandQueue(queue);
    return queues.own[index];
}

std::shared_ptr<Queue> Queue::adopt(cl::Handle queue) {
    Registry& queues = registry();
    const std::lock_guard<std::mutex> lock(queues.mutex);
    for (const auto* list : {&queues.own, &queues.adopted}) {
        for (const std::shared_ptr<Queue>& known : *list) {
            if (known && known->handle() == queue) return known;
        }
    }
    if (queues.adopted.size() == kMostAdopted) queues.adopted.erase(queues.adopted.begin());
    return queues.adopted.emplace_back(std::make_shared<Queue>(queue));
}

void Queue::finish_all_when_thread_ends() {
    struct Finisher {
        ~Finisher() {
            if (!cl::is_usable()) return;
            std::unique_lock<std::mutex> lock(registry().mutex);
            std::vector<std::shared_ptr<Queue>> queues = registry().own;
            queues.insert(queues.end(), registry().adopted.begin(), registry().adopted.end());
            lock.unlock();
            for (const std::shared_ptr<Queue>& queue : queues) {
                if (queue) cl::api().Finish(queue->handle());
            }
        }
    };
    thread_local const Finisher finisher;
}

Queue::Queue(cl::Handle queue) : queue_(queue) {
    const cl::Api& api = cl::api();
    cl::Handle id = nullptr;
    uint64_t properties = 0;
    cl::check(api.GetCommandQueueInfo(queue, cl::kQueueContext, sizeof context_, &context_, nullptr), "use a queue");
    api.GetCommandQueueInfo(queue, cl::kQueueDevice, sizeof id, &id, nullptr);
    api.GetCommandQueueInfo(queue, cl::kQueueProperties, sizeof properties, &properties, nullptr);
    if ((properties & cl::kQueueOutOfOrder) != 0)
        fail_call({}, "this OpenCL queue runs out of order. Use one that does not.");
    device_ = index_of_device(id);
    api.RetainCommandQueue(queue);
}

Queue::~Queue() {
    if (!cl::is_usable()) return;
    release_spares(0);
    cl::api().ReleaseCommandQueue(queue_);
}

Queue::Memory Queue::allocate(int64_t bytes) {
    const Device& device = device_at(device_);
    if (bytes < 0 || bytes > device.largest_allocation) {
        fail_call({}, "the device is out of memory: ", bytes, " bytes are needed at once, and '", device.name,
                  "' gives at most ", device.largest_allocation, ". Use smaller images, or a CPU target.");
    }
    Spare spare{nullptr, std::max<int64_t>(bytes, 1)};
    std::unique_lock<std::mutex> lock(mutex_);
    const auto fits = [&](const Spare& other) { return other.bytes >= bytes && other.bytes <= bytes + bytes / 4 + 1; };
    if (const auto found = std::find_if(spares_.rbegin(), spares_.rend(), fits); found != spares_.rend()) {
        spare = *found;
        spares_.erase(found.base() - 1);
    } else {
        // A driver may only find that it is full when the memory is first used, so room is made before.
        if (bytes > device.memory_bytes / 8) release_spares(0);
        cl::Code code = 0;
        spare.memory = cl::api().CreateBuffer(context_, cl::kMemReadWrite, spare.bytes, nullptr, &code);
        if (code != 0) release_spares(0);
        if (code != 0) spare.memory = cl::api().CreateBuffer(context_, cl::kMemReadWrite, spare.bytes, nullptr, &code);
        cl::check(code, "allocate memory");
    }
    lock.unlock();
    return {spare.memory, [queue = shared_from_this(), spare](void*) { queue->keep(spare); }};
}

void Queue::keep(Spare spare) {
    if (!cl::is_usable()) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    spares_.push_back(spare);
    release_spares(std::min(kMostSpareBytes, device_at(device_).memory_bytes / 8));
}

void Queue::release_spares(int64_t kept_bytes) {
    size_t kept = 0;
    while (kept < std::min(spares_.size(), kMostSpares) && (kept_bytes -= spares_.rbegin()[kept].bytes) >= 0) ++kept;
    for (; spares_.size() > kept; spares_.erase(spares_.begin())) cl::api().ReleaseMemObject(spares_[0].memory);
}

void Queue::write(cl::Handle memory, int64_t offset, int64_t bytes, const void* from) {
    if (bytes == 0) return;
    cl::check(cl::api().EnqueueWriteBuffer(queue_, memory, 1, offset, bytes, from, 0, nullptr, nullptr),
              "copy to the device");
}

void Queue::read(cl::Handle memory, int64_t offset, int64_t bytes, void* to) {
    if (bytes == 0) return;
    cl::check(cl::api().EnqueueReadBuffer(queue_, memory, 1, offset, bytes, to, 0, nullptr, nullptr),
              "copy from the device");
}

void Queue::copy(cl::Handle from, int64_t from_offset, cl::Handle to, int64_t to_offset, int64_t bytes) {
    if (bytes == 0) return;
    cl::check(cl::api().EnqueueCopyBuffer(queue_, from, to, from_offset, to_offset, bytes, 0, nullptr, nullptr),
              "copy on the device");
}

std::shared_ptr<void> Queue::map(cl::Handle memory) {
    size_t bytes = 0;
    cl::Code code = cl::api().GetMemObjectInfo(memory, cl::kMemSize, sizeof bytes, &bytes, nullptr);
    cl::check(code, "use some memory");
    void* address =
        cl::api().EnqueueMapBuffer(queue_, memory, 1, cl::kMapReadAndWrite, 0, bytes, 0, nullptr, nullptr, &code);
    cl::check(code, "map memory to the host");
    return {address, [queue = shared_from_this(), memory](void* mapped) {
                cl::api().EnqueueUnmapMemObject(queue->queue_, memory, mapped, 0, nullptr, nullptr);
            }};
}

void Queue::finish() { cl::check(cl::api().Finish(queue_), "finish its work"); }

int64_t DeviceCall::address_of(cl::Handle memory) {
    const auto place = std::find(memories.begin(), memories.end(), memory) - memories.begin();
    if (place == static_cast<ptrdiff_t>(memories.size())) memories.push_back(memory);
    return kTag | place << kOffsetBits;
}

}  // namespace mh::runtime
