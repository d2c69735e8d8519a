// Writing what Params, Buffers and ImageParams hold into the slots of a call.
#pragma once

#include "driver/residents.hpp"
#include "graph/function.hpp"
#include "minihalide/raw_buffer.hpp"

namespace mh::api {

/// Writes an array's address and shape, starting at its first slot.
void write_slots(const RawBuffer& buffer, int64_t* slots);

/// Lists the array at a slot, unless a call on that target can use it as it is.
inline void note_resident(const driver::Resident& array, const runtime::Target& target, driver::Residents& residents) {
    const bool may_move = target.backend == runtime::Backend::OpenCl;
    if (array.memory || (array.storage && (may_move || array.storage->is_on_device()))) residents.push_back(array);
}

/// Null for a scalar, and for an ImageParam with no Buffer.
inline detail::Storage* storage_of(const graph::Parameter& parameter) {
    return parameter.buffer ? parameter.buffer->raw.storage() : nullptr;
}

/// The reverse, for the shape alone.
void read_shape(const int64_t* slots, const RawBuffer& buffer);

/// The word of a scalar in memory.
int64_t word_at(const void* value, Type type);

/// Writes a Param's present value, or the present array of a Buffer or an ImageParam, starting at its first slot.
/// Throws if an ImageParam has none.
void write_slots(const graph::Parameter& parameter, int64_t* slots, SourceLocation where);

}  // namespace mh::api
