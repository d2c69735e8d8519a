// Memory straight from the operating system.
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

}  // namespace mh::runtime
