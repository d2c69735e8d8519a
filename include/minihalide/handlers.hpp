// Where the errors and the printed text of a call go.
#pragma once

namespace mh {

struct JITUserContext;

/// Functions that stand in for the defaults; each may be null.
struct JITHandlers {
    /// Takes what `print` would write to stderr. It may be called from several threads at once.
    void (*custom_print)(JITUserContext* context, const char* text) = nullptr;
    /// Takes the message of a RuntimeError, which is then not thrown.
    void (*custom_error)(JITUserContext* context, const char* message) = nullptr;
};

/// One call's own handlers, which come before the Pipeline's. They are given it, so a subclass can carry their state.
struct JITUserContext {
    JITHandlers handlers;
};

}  // namespace mh
