#include "planner.hpp"

namespace mh::dnn {

Launch::Launch(const Layer& layer, const Pipeline& pipeline, View place)
    : pipeline(pipeline), inputs(layer.reads), output(std::move(place)) {
    for (const int axis : layer.order)
        dimensions.emplace_back(0, layer.shape[axis], static_cast<int>(output.strides[axis]));
}

void Launch::compile(const Target& target) {
    if (!compiles) return;
    std::vector<PipelineArgument> arguments;
    arguments.reserve(inputs.size());
    for (const auto& storage : inputs) arguments.emplace_back(storage->parameter);
    *code = pipeline.compile_to_callable(arguments, target, {});
}

void Launch::run(const std::function<std::pair<const Buffer<>*, int64_t>(const Storage&)>& memory_of) const {
    JITUserContext* const context = nullptr;
    std::vector<RawBuffer> buffers(inputs.size() + 1);
    std::vector<RawDimension> lengths(inputs.size());
    std::vector<const void*> arguments{&context};
    arguments.reserve(buffers.size() + 1);
    for (size_t i = 0; i < buffers.size(); ++i) {
        const bool is_input = i < inputs.size();
        const Storage& storage = is_input ? *inputs[i] : *output.storage;
        const auto [memory, offset] = memory_of(storage);
        // A copy of its description still knows where the Buffer is on a device.
        RawBuffer& buffer = buffers[i] = *memory->raw_buffer();
        buffer.host += offset + (is_input ? 0 : output.offset * storage.type.bytes());
        // With no address, an empty one would ask for its bounds.
        if (!buffer.host) buffer.host = reinterpret_cast<uint8_t*>(&buffer);
        buffer.type = storage.type;
        buffer.dimensions = is_input ? 1 : static_cast<int>(dimensions.size());
        buffer.dim = is_input ? &(lengths[i] = {0, static_cast<int>(storage.elements), 1})
                              : const_cast<RawDimension*>(dimensions.data());
        arguments.push_back(&buffer);
    }
    code->call_argv_fast(arguments.size(), arguments.data());
}

}  // namespace mh::dnn
