// The values of formulas without variables.
#pragma once

#include "halide/namespace.hpp"

namespace Halide {

/// Compiles and runs a formula, whose type must be T.
template <typename T>
T evaluate(JITUserContext* context, const Expr& value, SourceLocation where = SourceLocation::here()) {
    return Func(value, where).realize(context, std::vector<int>(), Target(), where)[0].template as<T>(where)();
}
template <typename T>
T evaluate(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return evaluate<T>(nullptr, value, where);
}

/// The same for a Tuple, storing each element through a pointer to its type.
template <typename... T>
void evaluate(JITUserContext* context, const Tuple& values, T*... results) {
    if (values.size() != sizeof...(T)) {
        throw CompileError("this Tuple has " + std::to_string(values.size()) + " elements. Give one pointer for each.");
    }
    const Func f;
    f() = values;
    const Realization buffers = f.realize(context);
    size_t next = 0;
    ((*results = buffers[next++].template as<T>()()), ...);
}
template <typename... T>
void evaluate(const Tuple& values, T*... results) {
    evaluate(nullptr, values, results...);
}

/// The same again: the CPU stands in for the GPU.
template <typename T>
T evaluate_may_gpu(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return evaluate<T>(value, where);
}
template <typename... T>
void evaluate_may_gpu(const Tuple& values, T*... results) {
    evaluate(values, results...);
}

}  // namespace Halide
