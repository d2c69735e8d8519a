#include "runtime/scratch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/pages.hpp"
#include "support/bits.hpp"

namespace mh::runtime {

/// Lies kAlignment bytes before the memory that it describes, in a task's list of live blocks or in a free list.
struct ScratchBlock {
    ScratchBlock* next;
    ScratchBlock* previous;
    char* storage;
    int64_t bytes;
    int size_class;
    bool guarded;
};

namespace {

constexpr int64_t kAlignment = 64;
constexpr int kSmallestLog2 = 10, kLargestLog2 = 39;
constexpr int kClassCount = 4 * (kLargestLog2 - kSmallestLog2) + 1;
// Large as a float of either width, and far from both 0 and 255 as a byte.
constexpr char kGarbage = 0x7B;

// Four classes to each power of two: at most a fifth of a block is waste.
int size_class_of(int64_t bytes) {
    if (bytes <= int64_t{1} << kSmallestLog2) return 0;
    const int log2 = floor_log2(bytes - 1);
    return 4 * (log2 - kSmallestLog2) + static_cast<int>((bytes - 1) >> (log2 - 2)) - 3;
}

int64_t capacity_of(int size_class) { return int64_t{4 + size_class % 4} << (kSmallestLog2 - 2 + size_class / 4); }

char* data_of(ScratchBlock* block) { return reinterpret_cast<char*>(block) + kAlignment; }

/// Guarded storage is read-only slack, writable pages, read-only slack, and a page that faults.
struct GuardedLayout {
    explicit GuardedLayout(int size_class)
        : page(static_cast<int64_t>(page_size())),
          slack(round_up(kScratchSlack, page)),
          writable_end(slack + round_up(kAlignment + capacity_of(size_class), page)),
          total(writable_end + slack + page) {}
    int64_t page, slack, writable_end, total;
};

char* new_storage(int size_class, bool guarded) {
    if (!guarded) return static_cast<char*>(allocate_aligned(kAlignment, capacity_of(size_class) + 2 * kScratchSlack));
    const GuardedLayout layout(size_class);
    auto* storage = static_cast<char*>(map_pages(layout.total));
    if (!storage) return nullptr;
    if (protect_pages(storage, layout.slack, Access::Read) &&
        protect_pages(storage + layout.writable_end, layout.slack, Access::Read) &&
        protect_pages(storage + layout.total - layout.page, layout.page, Access::None)) {
        return storage;
    }
    unmap_pages(storage, layout.total);
    return nullptr;
}

void delete_storage(const ScratchBlock* block) {
    if (block->guarded) {
        unmap_pages(block->storage, GuardedLayout(block->size_class).total);
    } else {
        free_aligned(block->storage);
    }
}

/// Places a block of garbage as close to the end of the writable pages as its alignment allows.
[[gnu::cold]] char* poisoned_data(char* storage, int size_class, int64_t bytes) {
    char* data = storage + GuardedLayout(size_class).writable_end - round_up(bytes, kAlignment);
    std::memset(data - kAlignment, kGarbage, kAlignment + round_up(bytes, kAlignment));
    return data;
}

/// Catches the stray writes that are too near the block for a guard page to see.
[[gnu::cold]] void check_margins(ScratchBlock* block) {
    const auto is_garbage = [](char byte) { return byte == kGarbage; };
    char* data = data_of(block);
    if (std::all_of(reinterpret_cast<char*>(block + 1), data, is_garbage) &&
        std::all_of(data + block->bytes, data + round_up(block->bytes, kAlignment), is_garbage)) {
        return;
    }
    std::fputs("minihalide: internal error: a write outside a scratch block\n", stderr);
    std::abort();
}

/// One thread's freed blocks. It has no destructor, so a kernel may still run while its thread or the process exits.
struct FreeLists {
    ScratchBlock* heads[2][kClassCount];
    int64_t retained;
    bool closed;

    ScratchBlock* pop(bool guarded, int size_class) {
        ScratchBlock* block = heads[guarded][size_class];
        if (!block) return nullptr;
        heads[guarded][size_class] = block->next;
        retained -= capacity_of(size_class);
        return block;
    }

    void push(ScratchBlock* block) {
        const int64_t capacity = capacity_of(block->size_class);
        if (closed || capacity > kMaxRetainedScratch) return delete_storage(block);
        if (retained + capacity > kMaxRetainedScratch) shrink_to(kMaxRetainedScratch - capacity);
        block->next = heads[block->guarded][block->size_class];
        heads[block->guarded][block->size_class] = block;
        retained += capacity;
    }

    void shrink_to(int64_t bytes) {
        for (int size_class = kClassCount - 1; size_class >= 0; --size_class) {
            for (const bool guarded : {true, false}) {
                while (retained > bytes && heads[guarded][size_class]) delete_storage(pop(guarded, size_class));
            }
        }
    }
};

thread_local FreeLists free_lists;

[[gnu::cold]] char* fresh_storage(int size_class, bool guarded) {
    struct Closer {
        ~Closer() {
            free_lists.shrink_to(0);
            free_lists.closed = true;
        }
    };
    char* storage = new_storage(size_class, guarded);
    if (!storage) {
        free_lists.shrink_to(0);
        storage = new_storage(size_class, guarded);
    }
    // Registering a destructor takes a little memory, without which glibc ends the process.
    if (storage && !free_lists.closed) {
        thread_local const Closer closer;
    }
    return storage;
}

}  // namespace

void* allocate_scratch(Task* task, int64_t bytes) {
    if (bytes < 0 || bytes > int64_t{1} << kLargestLog2) return nullptr;
    const int size_class = size_class_of(bytes);
    const ScratchBlock* reused = free_lists.pop(task->poison, size_class);
    char* storage = reused ? reused->storage : fresh_storage(size_class, task->poison);
    if (!storage) return nullptr;

    char* data = task->poison ? poisoned_data(storage, size_class, bytes) : storage + kScratchSlack;
    auto* block = new (data - kAlignment) ScratchBlock{task->live, nullptr, storage, bytes, size_class, task->poison};
    if (task->live) task->live->previous = block;
    task->live = block;
    return data;
}

void free_scratch(Task* task, void* block) {
    if (!block) return;
    auto* header = reinterpret_cast<ScratchBlock*>(static_cast<char*>(block) - kAlignment);
    if (task->poison) check_margins(header);
    (header->previous ? header->previous->next : task->live) = header->next;
    if (header->next) header->next->previous = header->previous;
    free_lists.push(header);
}

void Task::free_live_blocks() {
    while (live) free_scratch(this, data_of(live));
}

int run_body(Body body, const int64_t* slots, bool poison_scratch) {
    Task task(poison_scratch);
    return body(&task, slots, 0);
}

int64_t retained_scratch() { return free_lists.retained; }

}  // namespace mh::runtime
