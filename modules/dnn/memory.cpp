#include "memory.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "fail.hpp"

namespace mh::dnn {

// A large block is a mapping of its own, so that the system gets it back as soon as the weight is dropped.
// Huge pages halve the time of a repeated load, but in a virtual machine that has been idle they quadruple it.
std::shared_ptr<void> allocate(uint64_t bytes) {
    constexpr size_t kLine = 64, kLarge = 64 << 10;
    if (bytes < kLarge) {
        void* block = std::aligned_alloc(kLine, (bytes / kLine + 1) * kLine);
        if (!block) fail("there is no memory for its ", bytes, " bytes.");
        return {block, std::free};
    }
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) fail("there is no memory for its ", bytes, " bytes.");
#ifdef MADV_POPULATE_WRITE
    madvise(block, bytes, MADV_POPULATE_WRITE);
#endif
    return {block, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

}  // namespace mh::dnn
