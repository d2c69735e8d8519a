#include "api/slots.hpp"

#include "support/error.hpp"

namespace mh::api {

void write_slots(const RawBuffer& buffer, int64_t* slots) {
    slots[0] = reinterpret_cast<intptr_t>(buffer.host);
    for (int d = 0; d < buffer.dimensions; ++d) {
        slots[graph::field_offset(d, graph::Field::Min)] = buffer.dim[d].min;
        slots[graph::field_offset(d, graph::Field::Extent)] = buffer.dim[d].extent;
        slots[graph::field_offset(d, graph::Field::Stride)] = buffer.dim[d].stride;
    }
}

void write_slots(const graph::Parameter& parameter, int64_t* slots, SourceLocation where) {
    if (!parameter.is_buffer) {
        slots[0] = parameter.word;
        return;
    }
    if (!parameter.buffer) fail(where, "the ImageParam '", parameter.name, "' has no Buffer. Give it one with set().");
    const RawBuffer& buffer = parameter.buffer->raw;
    if (buffer.dimensions != parameter.dimensions) {
        fail(where, "'", parameter.name, "' is read in ", parameter.dimensions, " dimensions, but now has ",
             buffer.dimensions, ". Use sliced(), which leaves the original as it is.");
    }
    write_slots(buffer, slots);
}

}  // namespace mh::api
