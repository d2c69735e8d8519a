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

    /// Requires of every call that its value lies within limits, which may depend on other Params. An undefined Expr
    /// stands for no limit.
    void set_range(const Expr& min, const Expr& max, SourceLocation where = SourceLocation::here()) {
        set_min_value(min, where);
        set_max_value(max, where);
    }
    void set_min_value(const Expr& min, SourceLocation where = SourceLocation::here()) { set_limit(true, min, where); }
    void set_max_value(const Expr& max, SourceLocation where = SourceLocation::here()) { set_limit(false, max, where); }
    Expr min_value() const;
    Expr max_value() const;
    /// Ignored: schedules never depend on values.
    template <typename U>
    void set_estimate(const U& /*value*/) {}

    /// The compiler's own form.
    const std::shared_ptr<graph::Parameter>& parameter() const;

protected:
    ParamBase(Type type, const std::string& name, SourceLocation where);
    void read(Type type, void* value, SourceLocation where) const;
    void write(Type type, const void* value, SourceLocation where);
    void require(Type wanted, SourceLocation where) const;

private:
    void set_limit(bool is_lowest, const Expr& limit, SourceLocation where);

    Expr value_;
};

}  // namespace detail

/// A scalar that can change between runs without compiling again. It starts at 0, and copies share it.
template <typename T = void>
class Param : public detail::ParamBase {
    template <typename U>
    using IfValue =
        std::enable_if_t<!std::is_void_v<T> &&
                         (std::is_arithmetic_v<U> || std::is_same_v<U, T> ||
                          (std::is_pointer_v<T> && std::is_convertible_v<U, T> && !std::is_same_v<U, const char*>))>;

public:
    /// What its C++ type says of its value.
    static constexpr bool has_static_type = !std::is_void_v<T>;
    static constexpr Type static_type() { return type_of<T>(); }

    Param() : Param(std::string()) {}
    explicit Param(const std::string& name) : ParamBase(type_of<T>(), name, {}) {}
    template <typename U, typename = IfValue<U>>
    explicit Param(U value, SourceLocation where = SourceLocation::here()) : Param(std::string(), value, where) {}
    template <typename U, typename = IfValue<U>>
    Param(const std::string& name, U value, SourceLocation where = SourceLocation::here()) : Param(name) {
        set(value, where);
    }
    /// The same with a range.
    template <typename U, typename = IfValue<U>>
    Param(U value, const Expr& min, const Expr& max) : Param(std::string(), value, min, max) {}
    template <typename U, typename = IfValue<U>>
    Param(const std::string& name, U value, const Expr& min, const Expr& max) : Param(name, value, SourceLocation()) {
        set_range(min, max, {});
    }
    /// A Param<> whose type is chosen at run time.
    explicit Param(Type type, const std::string& name = {}, SourceLocation where = SourceLocation::here())
        : ParamBase(type, name, where) {
        static_assert(std::is_void_v<T>, "only Param<> takes its type as an argument");
    }
    /// Forgets the static type, or regains it. Throws if it is another.
    template <typename U, typename = std::enable_if_t<std::is_void_v<T> != std::is_void_v<U>>>
    Param(const Param<U>& other, SourceLocation where = SourceLocation::here()) : ParamBase(other) {
        if constexpr (has_static_type) require(type_of<T>(), where);
    }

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
        if constexpr (std::is_null_pointer_v<U> || (has_static_type && !std::is_arithmetic_v<T>)) {
            const auto converted = static_cast<std::conditional_t<has_static_type, T, void*>>(value);
            write(type_of<decltype(converted)>(), &converted, where);
        } else if constexpr (std::is_enum_v<U>) {
            set(static_cast<std::underlying_type_t<U>>(value), where);
        } else {
            write(type_of<U>(), &value, where);
        }
    }
};

}  // namespace mh
