// Writing what Params, Buffers and ImageParams hold into the slots of a call.
#pragma once

#include "graph/function.hpp"
#include "minihalide/raw_buffer.hpp"

namespace mh::api {

/// Writes an array's address and shape, starting at its first slot.
void write_slots(const RawBuffer& buffer, int64_t* slots);

/// The reverse, for the shape alone.
void read_shape(const int64_t* slots, const RawBuffer& buffer);

/// The word of a scalar in memory.
int64_t word_at(const void* value, Type type);

/// Writes a Param's present value, or the present array of a Buffer or an ImageParam, starting at its first slot.
/// Throws if an ImageParam has none.
void write_slots(const graph::Parameter& parameter, int64_t* slots, SourceLocation where);

}  // namespace mh::api
