// The `context` of a call, which callbacks are given.
#pragma once

#include <string>

namespace mh::api {

/// Hands text to the call's custom_print handler. Without one, or with a null context, it goes to stderr.
void print_message(void* context, const std::string& text);

}  // namespace mh::api
