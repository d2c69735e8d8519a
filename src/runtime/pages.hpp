// Memory from the operating system. All that differs between systems about it, code pages included, is in pages.cpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mh::runtime {

enum class Access : uint8_t { None, Read, ReadExecute };

size_t page_size();
/// Zeroed pages that can be read and written, or null.
void* map_pages(size_t bytes);
/// Whether the system allowed the change.
[[nodiscard]] bool protect_pages(void* start, size_t bytes, Access access);
void unmap_pages(void* start, size_t bytes);

/// From the heap, or null. `bytes` is a multiple of `alignment`.
void* allocate_aligned(size_t alignment, size_t bytes);
void free_aligned(void* block);

/// Pages that hold a copy of `code`, ready to run on any thread. Null if memory is short, or if such pages are refused.
void* map_code(const void* code, size_t bytes, bool& is_refused);

}  // namespace mh::runtime
