#include "runtime/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace mh::runtime {

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void* map_pages(size_t bytes) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
}

bool protect_pages(void* start, size_t bytes, Access access) {
    const int flags = access == Access::None ? PROT_NONE : access == Access::Read ? PROT_READ : PROT_READ | PROT_EXEC;
    return mprotect(start, bytes, flags) == 0;
}

void unmap_pages(void* start, size_t bytes) { munmap(start, bytes); }

}  // namespace mh::runtime
