// Scalars that are given at run time.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

namespace detail {

/// What every Param<T> is made of.
class MH_API ParamBase {
public:
    /// Its name.
    const std::string& name() const;
    /// The type of its value.
    Type type() const { return value_.type(); }
    /// Its value in a formula.
    operator const Expr&() const { return value_; }
    /// The compiler's own form.
    const std::shared_ptr<graph::Parameter>& parameter() const;

protected:
    ParamBase(Type type, const std::string& name, SourceLocation where);
    void read(Type type, void* value, SourceLocation where) const;
    void write(Type type, const void* value, SourceLocation where);

private:
    Expr value_;
};

}  // namespace detail

/// A scalar that can change between runs without compiling again. It starts at 0, and copies share it.
template <typename T = void>
class Param : public detail::ParamBase {
    template <typename U>
    using IfNumber = std::enable_if_t<std::is_arithmetic_v<U> && !std::is_void_v<T>>;

public:
    Param() : Param(std::string()) {}
    explicit Param(const std::string& name) : ParamBase(type_of<T>(), name, {}) {}
    template <typename U, typename = IfNumber<U>>
    explicit Param(U value, SourceLocation where = SourceLocation::here()) : Param(std::string(), value, where) {}
    template <typename U, typename = IfNumber<U>>
    Param(const std::string& name, U value, SourceLocation where = SourceLocation::here()) : Param(name) {
        set(value, where);
    }
    /// A Param<> whose type is chosen at run time.
    explicit Param(Type type, const std::string& name = {}, SourceLocation where = SourceLocation::here())
        : ParamBase(type, name, where) {
        static_assert(std::is_void_v<T>, "only Param<> takes its type as an argument");
    }
    /// Forgets the static type.
    template <typename U, typename = std::enable_if_t<std::is_void_v<T> && !std::is_void_v<U>>>
    Param(const Param<U>& other) : ParamBase(other) {}

    /// Its present value. U must be its type.
    template <typename U = T>
    U get(SourceLocation where = SourceLocation::here()) const {
        U value;
        read(type_of<U>(), &value, where);
        return value;
    }

    /// Sets the value for later runs. An integer Param throws unless it can hold the value exactly.
    template <typename U>
    void set(U value, SourceLocation where = SourceLocation::here()) {
        write(type_of<U>(), &value, where);
    }
};

}  // namespace mh
