#include "api/slots.hpp"

#include <cstring>

#include "support/bits.hpp"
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

void read_shape(const int64_t* slots, const RawBuffer& buffer) {
    for (int d = 0; d < buffer.dimensions; ++d) {
        const auto field = [&](graph::Field which) {
            return static_cast<int32_t>(slots[graph::field_offset(d, which)]);
        };
        buffer.dim[d] = {field(graph::Field::Min), field(graph::Field::Extent), field(graph::Field::Stride)};
    }
}

int64_t word_at(const void* value, Type type) {
    int64_t word = 0;
    std::memcpy(&word, value, type.bytes());
    return extend(word, type.bits(), type.is_int());
}

void write_slots(const graph::Parameter& parameter, int64_t* slots, SourceLocation where) {
    if (!parameter.is_buffer) {
        slots[0] = parameter.word;
        return;
    }
    if (!parameter.buffer)
        fail_call(where, "the ImageParam '", parameter.name, "' has no Buffer. Give it one with set().");
    const RawBuffer& buffer = parameter.buffer->raw;
    if (buffer.dimensions != parameter.dimensions) {
        fail_call(where, "'", parameter.name, "' is read in ", parameter.dimensions, " dimensions, but now has ",
                  buffer.dimensions, ". Use sliced(), which leaves the original as it is.");
    }
    write_slots(buffer, slots);
}

}  // namespace mh::api
