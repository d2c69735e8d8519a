// What Func::define_external takes.
#pragma once

#include <functional>

#include "minihalide/source.hpp"

namespace mh {

/// A Func, Buffer or ImageParam that outside code reads, and what one point needs of it, in terms of that point's Vars.
struct ExternalInput {
    detail::Source source;
    Region needs;
};

/// Fills all of each output. Every Buffer has the coordinates of its Func, any strides, and is valid during the call
/// only; a Tuple takes one per element. It may be called many times, from several threads at once, and may throw.
using ExternalCode = std::function<void(const std::vector<Buffer<>>& inputs, const std::vector<Buffer<>>& outputs)>;

/// An argument of define_extern, which is not supported.
struct ExternFuncArgument {
    ExternFuncArgument() = default;
    template <typename T>
    ExternFuncArgument(const T&) {}
};

}  // namespace mh
