// Whatever a definition can read at coordinates.
#pragma once

#include "minihalide/image_param.hpp"

namespace mh::detail {

/// A Func, an ImageParam or a Buffer, or anything that converts to one. It is never named by users.
struct MH_API Source {
    Source(const Func& func);
    Source(const ImageParam& image);
    Source(const BufferBase& array);
    template <typename T,
              typename As = std::conditional_t<std::is_convertible_v<const T&, ImageParam>, ImageParam, Func>,
              typename = std::enable_if_t<std::is_convertible_v<const T&, As> && !std::is_base_of_v<BufferBase, T>>>
    Source(const T& other) : Source(converted<As>(other)) {}

    /// One of the two is set.
    std::shared_ptr<graph::Function> function;
    std::shared_ptr<graph::Parameter> buffer;

private:
    template <typename As>
    static const As& converted(const As& value) {
        return value;
    }
};

}  // namespace mh::detail
