// Running a Generator as an example.
#pragma once

#include <memory>

#include "example.hpp"

namespace examples {

/// A new Generator for this machine.
template <typename T>
std::shared_ptr<T> new_generator() {
    return Halide::GeneratorContext(Halide::get_jit_target_from_environment()).create<T>();
}

/// The Instance that compiles a Generator, and calls it with those inputs and then that output.
template <typename T, typename Output, typename... Inputs>
Instance calling(std::shared_ptr<T> generator, Output output, Inputs... inputs) {
    const auto callable = std::make_shared<Halide::Callable>();
    Instance instance{[=] { *callable = generator->compile_to_callable(); },
                      [=]() mutable { (*callable)(inputs..., output); },
                      {output},
                      {}};
#ifdef MINIHALIDE
    using mh::detail::CallArgument;
    instance.generator = generator;
    instance.arguments = [=] { return std::vector{CallArgument::of(inputs)..., CallArgument::of(output)}; };
#endif
    return instance;
}

}  // namespace examples
