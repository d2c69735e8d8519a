// One call of a pipeline, and the outside code that it may call in turn.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>

namespace mh::runtime {

struct DeviceCall;

/// What the threads of one call share.
struct Call {
    explicit Call(void* context) : context(context) {}

    /// Keeps the first reason, and makes the call end with kStopped.
    void stop(std::exception_ptr reason);

    /// Generated code reads this, at the start of the struct.
    std::atomic<int64_t> stopped{0};
    void* context;
    std::exception_ptr failure;
    /// Set if any of its addresses is on a device.
    DeviceCall* device = nullptr;
};

struct Callback {
    std::string name;
    /// Gives a word of the node's type. It may be called from several threads at once, and may throw.
    std::function<int64_t(const int64_t* words, void* context)> run;
    /// It is print or require, whose words are its values and then a condition.
    bool is_report = false;
};

/// Runs a callback for generated code. If it throws, this stops the call and gives 0.
int64_t run_callback(const Callback* callback, const int64_t* words, Call* call);

}  // namespace mh::runtime
