// Errors of the module.
#pragma once

#include <sstream>
#include <vector>

#include "minihalide/error.hpp"

namespace mh::dnn {

template <typename T>
std::ostream& operator<<(std::ostream& stream, const std::vector<T>& list) {
    stream << '[';
    for (size_t i = 0; i < list.size(); ++i) stream << (i > 0 ? ", " : "") << list[i];
    return stream << ']';
}

/// The parts, printed one after the other.
template <typename... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream stream;
    (stream << ... << parts);
    return stream.str();
}

/// Throws an Error. The callers further up add the node, the model and the user's line to it.
template <typename... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
    throw Error(text(parts...));
}

}  // namespace mh::dnn
