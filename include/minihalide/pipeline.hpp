// Running Funcs.
#pragma once

#include "minihalide/buffer.hpp"
#include "minihalide/handlers.hpp"
#include "minihalide/target.hpp"

namespace mh {

class Callable;
class Func;
struct PipelineArgument;

namespace api {
class CompiledPipeline;
}

namespace driver {
class Executable;
}

namespace detail {

class Realizable;

/// A piece of an error's message: text, or a value that is known at the call.
struct MessagePart {
    template <typename T>
    MessagePart(const T& part) {
        if constexpr (std::is_convertible_v<const T&, std::string>) {
            text = part;
        } else {
            value = Expr(part);
        }
    }

    std::string text;
    Expr value;
};

}  // namespace detail

/// The Buffers of one run: one for each element of each output, in order.
class MH_API Realization {
public:
    explicit Realization(std::vector<Buffer<>> buffers) : buffers_(std::move(buffers)) {}
    Realization(std::initializer_list<Buffer<>> buffers) : buffers_(buffers) {}
    template <typename T, int Dims, typename... Rest>
    explicit Realization(const Buffer<T, Dims>& first, const Rest&... rest) : buffers_{first, rest...} {}

    /// How many Buffers it has.
    size_t size() const { return buffers_.size(); }
    /// One of them. Throws if there is none at that index.
    const Buffer<>& operator[](size_t index) const;
    Buffer<>& operator[](size_t index) { return const_cast<Buffer<>&>(std::as_const(*this)[index]); }
    /// Gives 0: a run is over when it returns.
    int device_sync(void* /*context*/ = nullptr) const { return 0; }
    /// The only one. Throws if there are several, or if its type or rank is another.
    template <typename T, int Dims>
    operator Buffer<T, Dims>() const {
        return {only(), SourceLocation()};
    }

private:
    const Buffer<>& only() const;

    std::vector<Buffer<>> buffers_;
};

/// Where a run writes: a Buffer, a braced list of them, a Realization or a RawBuffer*. It is never named by users.
class RealizationArg {
public:
    RealizationArg(const detail::BufferBase& buffer) : single_(&buffer) {}
    RealizationArg(const Realization& buffers) : several_(&buffers) {}
    template <typename... Rest>
    RealizationArg(const detail::BufferBase& first, const detail::BufferBase& second, const Rest&... rest)
        : listed_{&first, &second, &rest...} {}
    template <typename Raw, typename = std::enable_if_t<std::is_same_v<Raw, RawBuffer>>>
    RealizationArg(const Raw* buffer) : wrapped_(buffer ? Buffer<>(*buffer) : Buffer<>()) {}

    size_t size() const { return several_ ? several_->size() : listed_.empty() ? 1 : listed_.size(); }
    const detail::BufferBase& operator[](size_t index) const {
        if (several_) return (*several_)[index];
        return single_ ? *single_ : listed_.empty() ? wrapped_ : *listed_[index];
    }

private:
    const detail::BufferBase* single_ = nullptr;
    const Realization* several_ = nullptr;
    std::vector<const detail::BufferBase*> listed_;
    Buffer<> wrapped_;
};

/// A JITUserContext* that, unlike a bare pointer, the sizes {0} do not convert to. It is never named by users.
struct ContextArg {
    template <typename Pointer, typename = std::enable_if_t<std::is_convertible_v<Pointer, JITUserContext*>>>
    ContextArg(Pointer context) : pointer(context) {}

    JITUserContext* pointer;
};

/// One or more Funcs that are computed together. Copies share the compiled code, and may run from many threads.
class MH_API Pipeline {
public:
    /// An undefined Pipeline.
    Pipeline() = default;
    Pipeline(const Func& output);
    Pipeline(const std::vector<Func>& outputs, SourceLocation where = SourceLocation::here());

    /// Whether it was given outputs.
    bool defined() const { return state_ != nullptr; }
    /// The Funcs that it computes.
    std::vector<Func> outputs() const;
    /// One of all the Funcs that it uses, in an order in which each follows those that it calls.
    Func get_func(size_t index, SourceLocation where = SourceLocation::here()) const;

    /// Computes every output over [0, size) in each dimension, into new Buffers.
    Realization realize(const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const {
        return realize(nullptr, sizes, target, where);
    }
    Realization realize(ContextArg context, const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const;
    /// Computes each output over the coordinates of the caller's Buffers, which may have any layout.
    void realize(const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const {
        realize(nullptr, outputs, target, where);
    }
    void realize(ContextArg context, const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const;

    /// Gives each ImageParam without a Buffer a new one, which covers what such a run would read of it.
    void infer_input_bounds(const std::vector<int32_t>& sizes, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        infer_input_bounds(nullptr, sizes, target, where);
    }
    void infer_input_bounds(ContextArg context, const std::vector<int32_t>& sizes, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const;
    void infer_input_bounds(const RealizationArg& outputs, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        infer_input_bounds(nullptr, outputs, target, where);
    }
    void infer_input_bounds(ContextArg context, const RealizationArg& outputs, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const;

    /// Makes every call check a condition on Params and shapes first. The message is made of text and such values.
    template <typename... Parts>
    void add_requirement(const Operand& condition, const Parts&... message) {
        require(condition, {detail::MessagePart(message)...});
    }
    void add_requirement(const Operand& condition, const std::vector<Expr>& message) {
        require(condition, std::vector<detail::MessagePart>(message.begin(), message.end()));
    }
    /// The handlers of calls whose context has none.
    JITHandlers& jit_handlers() const;

    /// Compiles now for dense outputs, so that a bad schedule is reported here and the first run is quick.
    void compile_jit(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;
    /// The same, giving a function of these inputs and then the outputs. It needs <minihalide/callable.hpp>.
    Callable compile_to_callable(const std::vector<PipelineArgument>& inputs, const Target& target = Target(),
                                 SourceLocation where = SourceLocation::here()) const;
    /// Write a C file, and its header, for `int name(inputs..., outputs...)`. They are in the library minihalide::aot.
    /// The name defaults to that of the first output.
    void compile_to_c(const std::string& path, const std::vector<PipelineArgument>& inputs,
                      const std::string& name = "", const Target& target = Target(),
                      SourceLocation where = SourceLocation::here()) const;
    void compile_to_header(const std::string& path, const std::vector<PipelineArgument>& inputs,
                           const std::string& name = "", const Target& target = Target(),
                           SourceLocation where = SourceLocation::here()) const;
    /// Its ImageParams and then its Params, each sorted by name.
    std::vector<PipelineArgument> infer_arguments(SourceLocation where = SourceLocation::here()) const;
    /// From any thread: makes the running calls of `realize` leave their MH_ loops, and throw.
    void cancel() const;
    /// Drops the compiled code. No change of a schedule or a constraint needs this.
    void invalidate_cache();
    /// The schedule, the loop nest, lane widths, slow paths and the compile time, for dense outputs.
    std::string explain(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;
    /// Writes that to stderr.
    void print_loop_nest(SourceLocation where = SourceLocation::here()) const;

    /// The compiler's own form of what explain describes.
    std::shared_ptr<const driver::Executable> executable(const Target& target, SourceLocation where) const;

    /// Has every Func without directives scheduled automatically, around those that have some.
    Pipeline& auto_schedule();

private:
    friend class Func;
    friend class detail::Realizable;
    struct State;
    explicit Pipeline(std::vector<std::shared_ptr<graph::Function>> outputs);
    State& state(SourceLocation where) const;
    std::shared_ptr<const api::CompiledPipeline> compiled_for(const Target& target, SourceLocation where) const;
    void require(const Operand& condition, std::vector<detail::MessagePart> message);

    std::shared_ptr<State> state_;
};

}  // namespace mh
