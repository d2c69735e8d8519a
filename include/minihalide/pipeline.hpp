// Running Funcs.
#pragma once

#include "minihalide/buffer.hpp"
#include "minihalide/target.hpp"

namespace mh {

class Func;
namespace driver {
class Executable;
}

/// The Buffers of one run: one for each element of each output, in order.
class MH_API Realization {
public:
    explicit Realization(std::vector<Buffer<>> buffers) : buffers_(std::move(buffers)) {}
    Realization(std::initializer_list<Buffer<>> buffers) : buffers_(buffers) {}

    /// How many Buffers it has.
    size_t size() const { return buffers_.size(); }
    /// One of them. Throws if there is none at that index.
    const Buffer<>& operator[](size_t index) const;
    /// The only one. Throws if there are several, or if its type or rank is another.
    template <typename T, int Dims>
    operator Buffer<T, Dims>() const {
        return {only(), SourceLocation()};
    }

private:
    const Buffer<>& only() const;

    std::vector<Buffer<>> buffers_;
};

/// Where a run writes: a Buffer, a braced list of them, or a Realization. It is never named by users.
class RealizationArg {
public:
    RealizationArg(const detail::BufferBase& buffer) : single_(&buffer) {}
    RealizationArg(const Realization& buffers) : several_(&buffers) {}
    template <typename... Rest>
    RealizationArg(const detail::BufferBase& first, const detail::BufferBase& second, const Rest&... rest)
        : listed_{&first, &second, &rest...} {}

    size_t size() const { return single_ ? 1 : several_ ? several_->size() : listed_.size(); }
    const detail::BufferBase& operator[](size_t index) const {
        if (several_) return (*several_)[index];
        return single_ ? *single_ : *listed_[index];
    }

private:
    const detail::BufferBase* single_ = nullptr;
    const Realization* several_ = nullptr;
    std::vector<const detail::BufferBase*> listed_;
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

    /// Computes every output over [0, size) in each dimension, into new Buffers.
    Realization realize(const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const;
    /// Computes each output over the coordinates of the caller's Buffers, which may have any layout.
    void realize(const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const;

    /// Compiles now for dense outputs, so that a bad schedule is reported here and the first run is quick.
    void compile_jit(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;
    /// The schedule, the loop nest, lane widths, slow paths and the compile time, for dense outputs.
    std::string explain(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;

    /// The compiler's own form of what explain describes.
    std::shared_ptr<const driver::Executable> executable(const Target& target, SourceLocation where) const;

    /// Has every Func without directives scheduled automatically, around those that have some.
    Pipeline& auto_schedule();

private:
    friend class Func;
    struct State;
    explicit Pipeline(std::vector<std::shared_ptr<graph::Function>> outputs);
    State& state(SourceLocation where) const;

    std::shared_ptr<State> state_;
};

}  // namespace mh
