// What else the runtime needs of the operating system, beside memory.
#pragma once

#include <functional>

namespace mh::runtime {

int process_id();

/// Has `handler` run in the child of every later fork, on a system that forks.
void after_fork(void (*handler)());

/// Runs `start`, which must not throw. Threads that it starts leave the application's signals to the application's.
void without_signals(const std::function<void()>& start);

/// A shared library that stays loaded, or null.
void* open_library(const char* name);
/// Null if the library has no such function.
void* find_function(void* library, const char* name);

}  // namespace mh::runtime
