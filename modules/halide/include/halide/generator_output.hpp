// The outputs of a Generator. Each is a Func.
#pragma once

#include "halide/generator_port.hpp"

namespace mh {

namespace detail {

class MH_API FuncOutput : public Func, public Port {
public:
    static constexpr bool kIsInput = false;

    /// Makes it a Func that has been defined elsewhere. Throws if it has a definition already.
    FuncOutput& operator=(const Func& func);
    FuncOutput& operator=(const FuncOutput& other) { return *this = static_cast<const Func&>(other); }

    void set_option(const std::string& suffix, const std::string& text) override;
    void open_port(std::vector<PipelineArgument>& arguments) override;
    void close_port(std::vector<Func>& outputs) override;

protected:
    FuncOutput(const std::string& name, const Signature& of_type, const Signature& declared);
};

/// The constructors of the outputs whose C++ type says T and Dims.
template <typename T, int Dims>
class DeclaredOutput : public FuncOutput {
public:
    explicit DeclaredOutput(const std::string& name, int dimensions = AnyDims)
        : DeclaredOutput(name, std::vector<Type>(), dimensions) {}
    DeclaredOutput(const std::string& name, Type type, int dimensions = AnyDims)
        : DeclaredOutput(name, std::vector<Type>{type}, dimensions) {}
    DeclaredOutput(const std::string& name, std::initializer_list<Type> types, int dimensions = AnyDims)
        : DeclaredOutput(name, std::vector<Type>(types), dimensions) {}
    DeclaredOutput(const std::string& name, const std::vector<Type>& types, int dimensions = AnyDims)
        : FuncOutput(name, Signature::of<T, Dims>(), {types, dimensions}) {}
    using FuncOutput::operator=;
};

}  // namespace detail

/// A Func of no dimensions.
template <typename T>
class GeneratorOutput : public detail::DeclaredOutput<T, 0> {
public:
    using detail::DeclaredOutput<T, 0>::DeclaredOutput;
    using detail::FuncOutput::operator=;
};

/// A Func. Types and a rank that are declared are checked, and those left open follow from the definition.
template <>
class GeneratorOutput<Func> : public detail::DeclaredOutput<void, AnyDims> {
public:
    using DeclaredOutput::DeclaredOutput;
    using FuncOutput::operator=;
};

/// The same, with the shape of the buffer that it is stored in.
template <typename T, int Dims>
class GeneratorOutput<Buffer<T, Dims>> : public detail::DeclaredOutput<T, Dims> {
public:
    using detail::DeclaredOutput<T, Dims>::DeclaredOutput;
    using detail::FuncOutput::operator=;
    /// Defines it as a copy of a Buffer.
    template <typename U, int Rank>
    GeneratorOutput& operator=(const Buffer<U, Rank>& buffer) {
        detail::FuncOutput::operator=(Func(buffer));
        return *this;
    }

    /// As for an ImageParam.
    auto dim(int d, SourceLocation where = SourceLocation::here()) const { return shape().dim(d, where); }
    Expr width() const { return shape().width(); }
    Expr height() const { return shape().height(); }
    Expr channels() const { return shape().channels(); }
    Expr left() const { return shape().left(); }
    Expr right() const { return shape().right(); }
    Expr top() const { return shape().top(); }
    Expr bottom() const { return shape().bottom(); }
    int host_alignment() const { return shape().host_alignment(); }
    auto set_host_alignment(int bytes) { return shape().set_host_alignment(bytes); }

private:
    auto shape() const { return this->output_buffers().front(); }
};

/// Several outputs of one kind. An open size comes from "name.size" or from resize().
template <typename T>
class GeneratorOutput<T[]> : public detail::PortArray<GeneratorOutput<T>, 0> {
public:
    using detail::PortArray<GeneratorOutput<T>, 0>::PortArray;
};
template <typename T, size_t Size>
class GeneratorOutput<T[Size]> : public detail::PortArray<GeneratorOutput<T>, Size> {
public:
    using detail::PortArray<GeneratorOutput<T>, Size>::PortArray;
};

}  // namespace mh
