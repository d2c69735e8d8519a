#include "api/call_context.hpp"

#include <cstdio>

namespace mh::api {

CallContext::CallContext(JITUserContext* user, const JITHandlers& of_pipeline)
    : own_{of_pipeline}, user_(user ? user : &own_) {
    if (user_->handlers.custom_print) own_.handlers.custom_print = user_->handlers.custom_print;
    if (user_->handlers.custom_error) own_.handlers.custom_error = user_->handlers.custom_error;
}

void print_message(void* context, const std::string& text) {
    const auto* call = static_cast<const CallContext*>(context);
    if (call && call->handlers().custom_print) return call->handlers().custom_print(call->user(), text.c_str());
    std::fputs(text.c_str(), stderr);
}

}  // namespace mh::api
