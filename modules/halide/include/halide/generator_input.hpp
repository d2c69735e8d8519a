// The inputs of a Generator. Each is the thing that it stands for, so all that takes one of those takes it.
#pragma once

#include "halide/generator_port.hpp"

namespace mh {

namespace detail {

class MH_API ScalarInput : public Port {
public:
    static constexpr bool kIsInput = true;

    /// Its name and the type of its value.
    const std::string& name() const { return member_name(); }
    Type type() const;
    /// Its value in a formula.
    operator const Expr&() const;
    /// A hint for Halide's autoschedulers, which changes nothing.
    template <typename T>
    void set_estimate(const T& /*value*/) {}

    void bind_port(const Binding& binding) override;
    void open_port(std::vector<PipelineArgument>& arguments) override;

protected:
    ScalarInput(const std::string& name, const Signature& declared);
    Param<>& param() { return *param_; }

private:
    void on_complete_signature() override;

    std::optional<Param<>> param_;
    Expr value_;
};

class MH_API BufferInput : public ImageParam, public Port {
public:
    static constexpr bool kIsInput = true;

    void bind_port(const Binding& binding) override;
    void open_port(std::vector<PipelineArgument>& arguments) override;

protected:
    BufferInput(const std::string& name, const Signature& of_type, const Signature& declared);

private:
    void on_complete_signature() override;

    bool is_bound_ = false;
};

class MH_API FuncInput : public Func, public Port {
public:
    static constexpr bool kIsInput = true;

    void bind_port(const Binding& binding) override;
    void open_port(std::vector<PipelineArgument>& arguments) override;

protected:
    FuncInput(const std::string& name, const Signature& declared);
};

}  // namespace detail

/// A scalar that is given at run time, as a Param is. It may have a default value, and a range.
template <typename T>
class GeneratorInput : public detail::ScalarInput {
public:
    explicit GeneratorInput(const std::string& name) : ScalarInput(name, type_of<T>()) {}
    GeneratorInput(const std::string& name, T value) : GeneratorInput(name) { param().set(value); }
    GeneratorInput(const std::string& name, T value, T least, T greatest) : GeneratorInput(name, value) {
        param().set_range(Expr(least), Expr(greatest));
    }
};

/// A scalar whose type comes from the constructor, from "name.type" or from apply().
template <>
class GeneratorInput<Expr> : public detail::ScalarInput {
public:
    explicit GeneratorInput(const std::string& name) : ScalarInput(name, {}) {}
    GeneratorInput(const std::string& name, Type type) : ScalarInput(name, type) {}
};

/// An ImageParam. What its C++ type leaves open comes from the constructor, "name.type" and "name.dim", or apply().
template <typename T, int Dims>
class GeneratorInput<Buffer<T, Dims>> : public detail::BufferInput {
public:
    explicit GeneratorInput(const std::string& name, int dimensions = AnyDims)
        : BufferInput(name, detail::Signature::of<T, Dims>(), {std::vector<Type>(), dimensions}) {}
    GeneratorInput(const std::string& name, Type type, int dimensions = AnyDims)
        : BufferInput(name, detail::Signature::of<T, Dims>(), {type, dimensions}) {}
};

/// The Func that apply() was given, or else one that reads a buffer argument.
template <>
class GeneratorInput<Func> : public detail::FuncInput {
public:
    explicit GeneratorInput(const std::string& name, int dimensions = AnyDims)
        : FuncInput(name, {std::vector<Type>(), dimensions}) {}
    GeneratorInput(const std::string& name, Type type, int dimensions = AnyDims)
        : FuncInput(name, {type, dimensions}) {}
};

/// Several inputs of one kind. An open size comes from "name.size" or from apply().
template <typename T>
class GeneratorInput<T[]> : public detail::PortArray<GeneratorInput<T>, 0> {
public:
    using detail::PortArray<GeneratorInput<T>, 0>::PortArray;
};
template <typename T, size_t Size>
class GeneratorInput<T[Size]> : public detail::PortArray<GeneratorInput<T>, Size> {
public:
    using detail::PortArray<GeneratorInput<T>, Size>::PortArray;
};

}  // namespace mh
