// Pipelines that take their inputs as arguments.
#pragma once

#include <functional>

#include "minihalide/image_param.hpp"
#include "minihalide/param.hpp"
#include "minihalide/pipeline.hpp"

namespace mh {

/// One place in the signature of a Callable. A Pipeline's input is matched to it by identity, or else by name.
struct MH_API PipelineArgument {
    enum Kind { InputScalar, InputBuffer, OutputBuffer };

    PipelineArgument() = default;
    PipelineArgument(std::string name, Kind kind, Type type, int dimensions)
        : name(std::move(name)), kind(kind), type(type), dimensions(dimensions) {}
    PipelineArgument(const detail::ParamBase& scalar) : PipelineArgument(scalar.parameter()) {}
    PipelineArgument(const OutputImageParam& image) : PipelineArgument(image.parameter()) {}
    PipelineArgument(const detail::BufferBase& buffer)
        : PipelineArgument(buffer.name(), InputBuffer, buffer.type(), buffer.dimensions()) {}
    /// From the compiler's own form.
    explicit PipelineArgument(std::shared_ptr<graph::Parameter> source);

    /// Its kind.
    bool is_buffer() const { return kind != InputScalar; }
    bool is_scalar() const { return kind == InputScalar; }
    bool is_input() const { return kind != OutputBuffer; }
    bool is_output() const { return kind == OutputBuffer; }

    std::string name;
    Kind kind = InputScalar;
    Type type;
    int dimensions = 0;
    std::shared_ptr<graph::Parameter> parameter;
};

namespace detail {

/// An argument of one call of a Callable. A buffer's type is empty, and its rank AnyDims, where they are not known.
struct CallArgument {
    template <typename T>
    static constexpr bool is_raw_buffer = std::is_convertible_v<T, const RawBuffer*>;

    /// What the C++ type T says of it.
    template <typename T>
    static CallArgument of_type() {
        if constexpr (std::is_base_of_v<BufferBase, T>) {
            if constexpr (T::has_static_halide_type) return {true, T::static_halide_type(), T::static_dimensions()};
            return {true, Type(), T::static_dimensions()};
        } else if constexpr (is_raw_buffer<T>) {
            return {true, Type(), AnyDims};
        } else {
            return {false, type_of<T>(), 0};
        }
    }

    template <typename T>
    static CallArgument of(const T& value) {
        CallArgument argument = of_type<T>();
        if constexpr (std::is_base_of_v<BufferBase, T>) {
            argument.address = value.defined() ? value.raw_buffer() : nullptr;
        } else if constexpr (is_raw_buffer<T>) {
            argument.address = value;
        } else {
            argument.address = &value;
        }
        return argument;
    }

    bool is_buffer;
    Type type;
    int dimensions;
    /// The RawBuffer, or the scalar.
    const void* address = nullptr;
};

}  // namespace detail

/// A Pipeline as it was when compiled. It holds no inputs, so many threads may call it with different ones.
class MH_API Callable {
    template <typename T>
    static constexpr bool is_context = std::is_pointer_v<T>&& std::is_convertible_v<T, JITUserContext*>;

public:
    /// An undefined Callable.
    Callable() = default;
    /// Whether it was compiled from a Pipeline.
    bool defined() const { return state_ != nullptr; }

    /// Takes a JITUserContext* if wanted, the inputs, each of exactly its type, and then the outputs. Gives 0, or -1
    /// after a custom_error handler has taken an error. If any buffer has no memory, nothing runs, and each such
    /// buffer is given the shape that a run would need.
    template <typename First, typename... Rest>
    int operator()(const First& first, const Rest&... rest) const {
        if constexpr (is_context<First>) {
            return call(first, {detail::CallArgument::of(rest)...});
        } else {
            return call(nullptr, {detail::CallArgument::of(first), detail::CallArgument::of(rest)...});
        }
    }

    /// The same call, from the address of a JITUserContext*, those of scalars, and RawBuffers.
    int call_argv_fast(size_t count, const void* const* addresses) const;

    /// The same call as a std::function, whose types are checked now.
    template <typename First, typename... Rest>
    std::function<int(First, Rest...)> make_std_function() const {
        using detail::CallArgument;
        if constexpr (is_context<First>) {
            check_types({CallArgument::of_type<std::decay_t<Rest>>()...});
        } else {
            check_types({CallArgument::of_type<std::decay_t<First>>(), CallArgument::of_type<std::decay_t<Rest>>()...});
        }
        return *this;
    }

private:
    friend class Pipeline;
    struct State;
    const State& state() const;
    int call(JITUserContext* context, std::vector<detail::CallArgument> arguments) const;
    void check_types(const std::vector<detail::CallArgument>& arguments) const;

    std::shared_ptr<const State> state_;
};

}  // namespace mh
