// What a Generator's inputs and outputs have in common, and arrays of them.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "halide/generator_member.hpp"
#include "minihalide/callable.hpp"
#include "minihalide/language.hpp"

namespace mh::detail {

/// One argument of Generator::apply. It is never named by users.
struct Binding {
    template <typename T>
    Binding(const T& given) {
        if constexpr (std::is_arithmetic_v<T>) {
            value = make_const(type_of<T>(), given);
            is_number = true;
        } else if constexpr (std::is_base_of_v<ImageParam, T>) {
            image = given;
        } else if constexpr (std::is_base_of_v<BufferBase, T>) {
            buffer = given;
        } else if constexpr (std::is_convertible_v<const T&, Expr>) {
            value = given;
        } else if constexpr (std::is_convertible_v<const T&, Func>) {
            func = given;
        } else {
            elements.emplace(given.begin(), given.end());
        }
    }

    Expr value;
    bool is_number = false;
    ImageParam image;
    Buffer<> buffer;
    std::optional<Func> func;
    std::optional<std::vector<Binding>> elements;
};

/// The element types and the rank that an input or output was declared with. Either may be left open.
struct MH_API Signature {
    Signature(Type type, int dimensions = AnyDims) : types{type}, dimensions(dimensions) {}
    Signature(std::vector<Type> types = {}, int dimensions = AnyDims)
        : types(std::move(types)), dimensions(dimensions) {}

    /// What the C++ type Buffer<T, Dims> says.
    template <typename T, int Dims>
    static Signature of() {
        if constexpr (std::is_void_v<T>) {
            return {std::vector<Type>(), Dims};
        } else {
            return {type_of<std::remove_const_t<T>>(), Dims};
        }
    }
    bool is_complete() const { return !types.empty() && dimensions != AnyDims; }

    std::vector<Type> types;
    int dimensions;
};

/// An input or an output, or an array of either. Its Generator calls each step once, in this order.
class MH_API Port : public GeneratorMember {
public:
    /// Whether the caller gives it, rather than receives it.
    bool is_input_port() const { return is_input_; }
    /// Makes an input stand for a value of the enclosing pipeline.
    virtual void bind_port(const Binding& binding);
    /// Makes it ready for generate(), and appends what a caller must then pass.
    virtual void open_port(std::vector<PipelineArgument>& arguments) = 0;
    /// Checks what generate() made of an output, and appends it.
    virtual void close_port(std::vector<Func>& outputs);
    /// Takes "name.type" or "name.dim".
    void set_option(const std::string& suffix, const std::string& text) override;

protected:
    Port(bool is_input, const std::string& name)
        : GeneratorMember(is_input ? "input" : "output", name), is_input_(is_input) {}

    const Signature& signature() const { return signature_; }
    /// Fills in what was left open. Throws if it contradicts the rest.
    void narrow_signature(const Signature& given);
    /// Throws unless both the types and the rank are known.
    void require_complete_signature() const;
    /// Called once both are.
    virtual void on_complete_signature() {}

private:
    bool is_input_;
    Signature signature_;
};

/// An array of inputs or outputs, whatever their kind.
class MH_API PortArrayBase : public Port {
public:
    /// How many elements it has. Throws if that is still open.
    size_t size() const;
    /// Sets the size of an array that was declared without one.
    void resize(size_t size);

    void bind_port(const Binding& binding) override;
    void open_port(std::vector<PipelineArgument>& arguments) override;
    void close_port(std::vector<Func>& outputs) override;
    /// Takes "name.size", and passes other options on to each element.
    void set_option(const std::string& suffix, const std::string& text) override;

protected:
    using Port::Port;
    size_t checked_index(size_t index) const;

private:
    virtual Port& add_element(const std::string& name) = 0;

    bool has_size_ = false;
    std::vector<Port*> ports_;
    std::vector<std::pair<std::string, std::string>> options_;
};

/// Input<T[]>, Output<T[N]> and so on. The elements are named "name_0", "name_1", ...
template <typename Element, size_t Size>
class PortArray : public PortArrayBase {
public:
    /// The arguments after the name are those of each element.
    template <typename... Rest>
    explicit PortArray(const std::string& name, const Rest&... rest)
        : PortArrayBase(Element::kIsInput, name),
          emplace_([this, rest...](const std::string& element) { elements_.emplace_back(element, rest...); }) {
        if (Size > 0) resize(Size);
    }
    PortArray(const std::string& name, std::initializer_list<Type> types, int dimensions = AnyDims)
        : PortArray(name, std::vector<Type>(types), dimensions) {}
    template <typename... Rest>
    PortArray(size_t size, const std::string& name, const Rest&... rest) : PortArray(name, rest...) {
        resize(size);
    }

    /// One element. Throws if there is none at that index.
    Element& operator[](size_t index) { return elements_[checked_index(index)]; }
    const Element& operator[](size_t index) const { return elements_[checked_index(index)]; }
    Element& at(size_t index) { return (*this)[index]; }
    const Element& at(size_t index) const { return (*this)[index]; }
    /// The elements in order.
    auto begin() { return elements_.begin(); }
    auto end() { return elements_.end(); }
    auto begin() const { return elements_.begin(); }
    auto end() const { return elements_.end(); }

private:
    Port& add_element(const std::string& name) override {
        emplace_(name);
        return elements_.back();
    }

    // A deque never moves its elements.
    std::deque<Element> elements_;
    std::function<void(const std::string&)> emplace_;
};

}  // namespace mh::detail
