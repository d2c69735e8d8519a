// The values that a Generator is given before it generates.
#pragma once

#include <limits>
#include <map>

#include "halide/generator_member.hpp"
#include "minihalide/language.hpp"

namespace mh {

namespace detail {

/// Each reads the whole text, and returns what it should have been if it cannot, or else null.
MH_API const char* parse_option(const std::string& text, bool& value);
MH_API const char* parse_option(const std::string& text, int64_t& value);
MH_API const char* parse_option(const std::string& text, uint64_t& value);
MH_API const char* parse_option(const std::string& text, double& value);
MH_API const char* parse_option(const std::string& text, std::string& value);
MH_API const char* parse_option(const std::string& text, Type& value);
MH_API const char* parse_option(const std::string& text, Target& value);
MH_API const char* parse_option(const std::string& text, LoopLevel& value);

/// A GeneratorParam, whatever its type.
class MH_API ParamMember : public GeneratorMember {
public:
    /// Its name.
    const std::string& name() const { return member_name(); }
    /// Sets it from text. Throws if that is not one of its values.
    virtual void set_from_string(const std::string& text) = 0;

protected:
    explicit ParamMember(const std::string& name) : GeneratorMember("GeneratorParam", name) {}

    template <typename T>
    T parsed(const std::string& text) const {
        T value{};
        if (const char* expected = parse_option(text, value)) reject_text(text, expected);
        return value;
    }
    [[noreturn]] void reject_text(const std::string& text, const std::string& expected) const;
    [[noreturn]] void reject_number(double value, double least, double greatest) const;

private:
    void set_option(const std::string& suffix, const std::string& text) override;
};

template <typename T>
class StoredParam : public ParamMember {
public:
    StoredParam(const std::string& name, const T& value) : ParamMember(name), value_(value) {}

    /// Its present value.
    T value() const { return value_; }
    operator T() const { return value_; }
    /// Changes it. Throws once generate() has begun.
    void set(const T& value) {
        require_changeable();
        value_ = value;
    }

private:
    T value_;
};

/// A string, a Type or a Target.
template <typename T>
class PlainParam : public StoredParam<T> {
public:
    using StoredParam<T>::StoredParam;
    void set_from_string(const std::string& text) override { this->set(this->template parsed<T>(text)); }
};

template <typename T>
class NumberParam : public StoredParam<T> {
    using Limits = std::numeric_limits<T>;
    using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    using Wide =
        std::conditional_t<std::is_same_v<T, bool>, bool, std::conditional_t<Limits::is_integer, Integer, double>>;

public:
    NumberParam(const std::string& name, T value, T least = Limits::lowest(), T greatest = Limits::max())
        : StoredParam<T>(name, value), least_(least), greatest_(greatest) {
        checked(value);
    }

    /// A constant of its type.
    operator Expr() const { return make_const(type_of<T>(), this->value()); }
    /// Changes it. Throws outside its range, and once generate() has begun.
    void set(T value) { StoredParam<T>::set(checked(value)); }
    void set_from_string(const std::string& text) override { set(checked(this->template parsed<Wide>(text))); }

private:
    T checked(Wide value) const {
        // Rounded first, so that the text "0.1" lies inside a range that ends at 0.1f.
        if constexpr (!Limits::is_integer) value = static_cast<T>(value);
        if (!(least_ <= value && value <= greatest_)) this->reject_number(value, least_, greatest_);
        return static_cast<T>(value);
    }

    T least_, greatest_;
};

template <typename T>
class EnumParam : public StoredParam<T> {
public:
    EnumParam(const std::string& name, T value, std::map<std::string, T> choices)
        : StoredParam<T>(name, value), choices_(std::move(choices)) {}

    void set_from_string(const std::string& text) override {
        std::string names;
        for (const auto& [name, value] : choices_) {
            if (name == text) return this->set(value);
            names += (names.empty() ? "one of " : ", ") + name;
        }
        this->reject_text(text, names);
    }

private:
    std::map<std::string, T> choices_;
};

class LoopLevelParam : public ParamMember {
public:
    LoopLevelParam(const std::string& name, const LoopLevel& value) : ParamMember(name) { set(value); }

    /// A LoopLevel that follows later calls of set().
    LoopLevel value() const { return level_; }
    operator LoopLevel() const { return level_; }
    /// Changes it, even for the directives that have already used it.
    void set(const LoopLevel& value) { level_.set(value); }
    void set_from_string(const std::string& text) override { set(parsed<LoopLevel>(text)); }

private:
    LoopLevel level_;
};

template <typename T>
using ParamFor = std::conditional_t<
    std::is_arithmetic_v<T>, NumberParam<T>,
    std::conditional_t<std::is_enum_v<T>, EnumParam<T>,
                       std::conditional_t<std::is_same_v<T, LoopLevel>, LoopLevelParam, PlainParam<T>>>>;

}  // namespace detail

/// A named constant of a Generator: a number, bool, enum, std::string, Type, Target or LoopLevel.
template <typename T>
class GeneratorParam : public detail::ParamFor<T> {
    using Base = detail::ParamFor<T>;

public:
    /// With its default value; a number may have a range, and an enum needs a name for each choice.
    GeneratorParam(const std::string& name, const T& value) : Base(name, value) {}
    GeneratorParam(const std::string& name, const T& value, const T& least, const T& greatest)
        : Base(name, value, least, greatest) {}
    GeneratorParam(const std::string& name, const T& value, const std::map<std::string, T>& choices)
        : Base(name, value, choices) {}
};

// In an operation a GeneratorParam is its plain C++ value, so the result is an Expr only if the other side is one.
#define MH_PARAM_OPERATION(name, formula)                                        \
    template <typename A, typename B>                                            \
    auto name(const GeneratorParam<A>& first, const B& b) {                      \
        const A a = first.value();                                               \
        return formula;                                                          \
    }                                                                            \
    template <typename A, typename B>                                            \
    auto name(const A& a, const GeneratorParam<B>& second) {                     \
        const B b = second.value();                                              \
        return formula;                                                          \
    }                                                                            \
    template <typename A, typename B>                                            \
    auto name(const GeneratorParam<A>& first, const GeneratorParam<B>& second) { \
        return name(first.value(), second);                                      \
    }

namespace detail {
template <bool IsMin, typename A, typename B>
auto extreme(const A& a, const B& b) {
    if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B>) {
        return (a < b) == IsMin ? a : b;
    } else {
        return IsMin ? mh::min(a, b) : mh::max(a, b);
    }
}
}  // namespace detail

MH_PARAM_OPERATION(operator+, (a + b))
MH_PARAM_OPERATION(operator-, (a - b))
MH_PARAM_OPERATION(operator*, (a * b))
MH_PARAM_OPERATION(operator/, (a / b))
MH_PARAM_OPERATION(operator%, (a % b))
MH_PARAM_OPERATION(operator==, (a == b))
MH_PARAM_OPERATION(operator!=, (a != b))
MH_PARAM_OPERATION(operator<, (a < b))
MH_PARAM_OPERATION(operator<=, (a <= b))
MH_PARAM_OPERATION(operator>, (a > b))
MH_PARAM_OPERATION(operator>=, (a >= b))
MH_PARAM_OPERATION(operator&&, (a && b))
MH_PARAM_OPERATION(operator||, (a || b))
MH_PARAM_OPERATION(min, detail::extreme<true>(a, b))
MH_PARAM_OPERATION(max, detail::extreme<false>(a, b))
#undef MH_PARAM_OPERATION

template <typename T>
auto operator!(const GeneratorParam<T>& a) -> decltype(!a.value()) {
    return !a.value();
}
template <typename T>
auto operator-(const GeneratorParam<T>& a) -> decltype(-a.value()) {
    return -a.value();
}

}  // namespace mh
