#include "memory.hpp"

#if !defined(_WIN32)
#include <sys/mman.h>
#endif

#include <new>

#include "fail.hpp"

namespace mh::dnn {

std::shared_ptr<void> allocate(uint64_t bytes) {
#if !defined(_WIN32)
    // A large block is a mapping of its own, so that the system gets it back as soon as the weight is dropped, as
    // Windows' heap does by itself. Huge pages halve the time of a repeated load, but in a virtual machine that has
    // been idle they quadruple it.
    if (constexpr size_t kLarge = 64 << 10; bytes >= kLarge) {
        void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED) fail("there is no memory for its ", bytes, " bytes.");
#ifdef MADV_POPULATE_WRITE
        madvise(block, bytes, MADV_POPULATE_WRITE);
#endif
        return {block, [bytes](void* mapping) { munmap(mapping, bytes); }};
    }
#endif
    constexpr size_t kLine = 64;
    void* block = operator new((bytes / kLine + 1) * kLine, std::align_val_t(kLine), std::nothrow);
    if (!block) fail("there is no memory for its ", bytes, " bytes.");
    return {block, [](void* start) { operator delete(start, std::align_val_t(kLine)); }};
}

}  // namespace mh::dnn
