// What the examples in this folder share. They use Halide's API alone, so each builds against minihalide and Halide.
// An example is a header with a namespace of its own, which registers itself:
//     inline const bool kAdded = add({"blur", [] { return instance(noise<uint8_t>({1920, 1080})); }});
#pragma once

#include <Halide.h>

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace examples {

/// A pipeline that is defined and scheduled, with its inputs and outputs allocated.
struct Instance {
    /// Compiles it. Called once, before run.
    std::function<void()> compile;
    /// Fills the outputs.
    std::function<void()> run;
    std::vector<Halide::Buffer<>> outputs;
    /// For explain(). Undefined where the example has only a Callable.
    Halide::Pipeline pipeline;
#ifdef MINIHALIDE
    /// For compiling ahead of time where it has only a Callable: the Generator, and the arguments of its call.
    std::shared_ptr<mh::detail::GeneratorBase> generator = {};
    std::function<std::vector<mh::detail::CallArgument>()> arguments = {};
#endif
};

struct Example {
    /// One word.
    std::string name;
    /// Builds it afresh, at a realistic size and on the same inputs every time.
    std::function<Instance()> make;
    /// How far an element may be from Halide's.
    double tolerance = 0;
    /// False where current Halide rejects it.
    bool halide_accepts = true;
};

/// Every example whose header is included.
inline std::vector<Example>& all() {
    static std::vector<Example> examples;
    return examples;
}

/// Registers an example. The result is there to initialise a variable.
inline bool add(Example example) {
    all().push_back(std::move(example));
    return true;
}

/// The Instance that realizes a pipeline, whose parameters are set, into those buffers.
inline Instance realizing(Halide::Pipeline pipeline, const std::vector<Halide::Buffer<>>& outputs) {
    Halide::Realization buffers{std::vector<Halide::Buffer<>>(outputs)};
    return {[=]() mutable { pipeline.compile_jit(); }, [=]() mutable { pipeline.realize(buffers); }, outputs, pipeline};
}

/// A dense buffer of repeatable random values: floats in [0, 1), or integers of at most `bits` bits.
template <typename T>
Halide::Buffer<T> noise(const std::vector<int>& sizes, uint64_t seed = 1, int bits = 32) {
    Halide::Buffer<T> buffer(sizes);
    T* const end = buffer.data() + buffer.number_of_elements();
    for (T* element = buffer.data(); element != end; ++element) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        *element = std::is_floating_point_v<T> ? T(double(seed >> 40) / (1 << 24)) : T(seed >> (64 - bits));
    }
    return buffer;
}

}  // namespace examples
