// Funcs that take the place of another Func or of a buffer in its consumers.
#pragma once

#include "minihalide/func.hpp"

namespace mh::api {

/// The Func that copies `source` for these consumers, or for all if there are none. It is made when first asked for.
Func wrapper_of(const detail::Source& source, const std::vector<Func>& consumers, SourceLocation where);

}  // namespace mh::api
