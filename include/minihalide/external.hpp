// What Func::define_external takes.
#pragma once

#include "minihalide/source.hpp"

namespace mh {

/// A Func, Buffer or ImageParam that outside code reads, and what one point needs of it, in terms of that point's Vars.
struct ExternalInput {
    detail::Source source;
    Region needs;
};

/// Fills all of each output. Every Buffer has the coordinates of its Func, any strides, and is valid during the call
/// only; a Tuple takes one per element. It may be called many times, from several threads at once, and may throw.
/// It is not a std::function, whose header would add a fifth to the time of compiling this library's.
class ExternalCode {
public:
    using Buffers = std::vector<Buffer<>>;

    /// No code, as is a null pointer or an empty std::function.
    ExternalCode() = default;
    /// Anything callable as `void(const Buffers& inputs, const Buffers& outputs)`. Copies of this share it.
    template <typename F, typename = std::enable_if_t<!std::is_same_v<F, ExternalCode>>>
    ExternalCode(F code) {
        if constexpr (std::is_constructible_v<bool, F> && !std::is_empty_v<F>) {
            if (!code) return;
        }
        code_ = std::make_shared<F>(std::move(code));
        call_ = [](void* erased, const Buffers& inputs, const Buffers& outputs) {
            (*static_cast<F*>(erased))(inputs, outputs);
        };
    }

    explicit operator bool() const { return code_ != nullptr; }
    void operator()(const Buffers& inputs, const Buffers& outputs) const { call_(code_.get(), inputs, outputs); }

private:
    std::shared_ptr<void> code_;
    void (*call_)(void*, const Buffers&, const Buffers&) = nullptr;
};

/// An argument of define_extern, which is not supported.
struct ExternFuncArgument {
    ExternFuncArgument() = default;
    template <typename T>
    ExternFuncArgument(const T&) {}
};

}  // namespace mh
