// The `context` of a call, which callbacks are given.
#pragma once

#include <string>

#include "minihalide/error.hpp"
#include "minihalide/handlers.hpp"

namespace mh::api {

class CallContext {
public:
    /// `user` may be null.
    CallContext(JITUserContext* user, const JITHandlers& of_pipeline);
    CallContext(const CallContext&) = delete;
    CallContext& operator=(const CallContext&) = delete;

    /// Gives 0 if the action succeeds, and -1 if a custom_error handler takes its RuntimeError.
    template <typename Action>
    int guard(const Action& action) {
        try {
            action();
            return 0;
        } catch (const RuntimeError& error) {
            if (!own_.handlers.custom_error) throw;
            own_.handlers.custom_error(user_, error.what());
            return -1;
        }
    }

    /// What the handlers are given.
    JITUserContext* user() const { return user_; }
    const JITHandlers& handlers() const { return own_.handlers; }

private:
    JITUserContext own_;
    JITUserContext* user_;
};

/// Hands text to the call's custom_print handler. Without one, or with a null context, it goes to stderr.
void print_message(void* context, const std::string& text);

}  // namespace mh::api
