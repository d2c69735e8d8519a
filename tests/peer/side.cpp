// The source of both modules. It is one translation unit because Halide's header is slow to compile.
#include "bench/side.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "every_example.hpp"
#include "peer/random_pipeline.hpp"
#include "peer/random_values.hpp"

namespace peer {
namespace {

/// Halide's errors do not derive from std::exception.
template <typename Work>
auto guarded(Work work) {
    return [work](auto&&... arguments) {
        try {
            return work(arguments...);
        } catch (const Halide::Error& error) {
            throw std::runtime_error(error.what());
        }
    };
}

template <typename T>
void append(const Halide::Buffer<>& buffer, const T* first, int dimension, Output& output) {
    if (dimension >= 0) {
        const int64_t extent = buffer.dim(dimension).extent(), stride = buffer.dim(dimension).stride();
        for (int64_t i = 0; i < extent; ++i) append(buffer, first + i * stride, dimension - 1, output);
    } else if constexpr (std::is_floating_point_v<T>) {
        output.floats.push_back(*first);
    } else {
        output.integers.push_back(static_cast<int64_t>(+*first));
    }
}

template <typename... Types>
void append_as_one_of(const Halide::Buffer<>& buffer, Output& output) {
    const auto attempt = [&](auto zero) {
        using T = decltype(zero);
        if (buffer.type() != Halide::type_of<T>()) return false;
        append(buffer, static_cast<const T*>(buffer.data()), buffer.dimensions() - 1, output);
        return true;
    };
    if (!(attempt(Types()) || ...)) throw std::runtime_error("cannot compare outputs of type " + output.shape);
}

Job job_of(const examples::Instance& instance, const std::vector<Output>& labels) {
    Job job{guarded(instance.compile), guarded(instance.run)};
    job.outputs = [=] {
        std::vector<Output> outputs = labels;
        for (size_t i = 0; i < outputs.size(); ++i) {
            const Halide::Buffer<>& buffer = instance.outputs[i];
            outputs[i].shape = name_of(buffer.type());
            for (int d = 0; d < buffer.dimensions(); ++d) outputs[i].shape += text(" ", buffer.dim(d).extent());
            append_as_one_of<bool, uint8_t, uint16_t, uint32_t, uint64_t, int8_t, int16_t, int32_t, int64_t, float,
                             double>(buffer, outputs[i]);
        }
        return outputs;
    };
#ifndef PEER_IS_HALIDE
    job.explain = guarded(
        [=] { return instance.pipeline.defined() ? instance.pipeline.explain() : "It has only a Callable.\n"; });
#endif
    return job;
}

Job example(const std::string& name) {
    for (const examples::Example& example : examples::all()) {
        if (example.name != name) continue;
        const examples::Instance instance = example.make();
        std::vector<Output> labels;
        for (size_t i = 0; i < instance.outputs.size(); ++i) {
            labels.push_back({text("output ", i), "", {}, {}, example.tolerance});
        }
        return job_of(instance, labels);
    }
    throw std::runtime_error("there is no example '" + name + "'");
}

Job random_program(uint64_t seed, std::string& listing) {
    Draft draft(seed, listing);
    Halide::Func output = seed % 2 ? RandomValues(draft).output() : RandomPipeline(draft).output();
    const std::vector<int> sizes = {draft.between(64, 90), draft.between(32, 40)};
    std::vector<Halide::Buffer<>> buffers;
    for (const Halide::Type& type : output.types()) buffers.emplace_back(type, sizes);
    return job_of(examples::realizing(output, buffers), draft.labels);
}

}  // namespace
}  // namespace peer

const peer::Side* peer_side() {
    static const peer::Side side = [] {
        peer::Side result{{}, peer::guarded(peer::example), peer::guarded(peer::random_program)};
        for (const examples::Example& example : examples::all()) {
            if (example.halide_accepts) result.examples.push_back(example.name);
        }
        std::sort(result.examples.begin(), result.examples.end());
        return result;
    }();
    return &side;
}
