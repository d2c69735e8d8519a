#include "runtime/pages.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#if defined(_WIN32)
#include <malloc.h>
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif
#if defined(__APPLE__)
#include <TargetConditionals.h>
#include <libkern/OSCacheControl.h>
#include <pthread.h>
#if TARGET_OS_OSX && defined(__aarch64__)
#define MH_APPLE_SILICON
#endif
#endif

namespace mh::runtime {

#if defined(_WIN32)

size_t page_size() {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void* map_pages(size_t bytes) { return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

bool protect_pages(void* start, size_t bytes, Access access) {
    DWORD flags = access == Access::None ? PAGE_NOACCESS : access == Access::Read ? PAGE_READONLY : PAGE_EXECUTE_READ;
    return VirtualProtect(start, bytes, flags, &flags) != 0;
}

void unmap_pages(void* start, size_t /*bytes*/) { VirtualFree(start, 0, MEM_RELEASE); }

void* allocate_aligned(size_t alignment, size_t bytes) { return _aligned_malloc(bytes, alignment); }

void free_aligned(void* block) { _aligned_free(block); }

#else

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

void* allocate_aligned(size_t alignment, size_t bytes) { return std::aligned_alloc(alignment, bytes); }

void free_aligned(void* block) { std::free(block); }

#endif

#if defined(MH_APPLE_SILICON)

// Each thread sees pages of this kind as either writable or executable, and switches for itself.
void* map_code(const void* code, size_t bytes, bool& is_refused) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
    is_refused = start == MAP_FAILED && errno != ENOMEM;
    if (start == MAP_FAILED) return nullptr;
    pthread_jit_write_protect_np(0);
    std::memcpy(start, code, bytes);
    pthread_jit_write_protect_np(1);
    sys_icache_invalidate(start, bytes);
    return start;
}

#else

void* map_code(const void* code, size_t bytes, bool& is_refused) {
    auto* start = static_cast<char*>(map_pages(bytes));
    if (start) std::memcpy(start, code, bytes);
    is_refused = start && !protect_pages(start, bytes, Access::ReadExecute);
    if (is_refused) unmap_pages(start, bytes);
    if (!start || is_refused) return nullptr;
#if defined(_WIN32)
    FlushInstructionCache(GetCurrentProcess(), start, bytes);
#else
    // Arm's instruction caches do not follow stores. This reaches those of every core.
    __builtin___clear_cache(start, start + bytes);
#endif
    return start;
}

#endif

}  // namespace mh::runtime
