#include "runtime/system.hpp"

#if defined(_WIN32)
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#endif

namespace mh::runtime {

#if defined(_WIN32)

int process_id() { return static_cast<int>(GetCurrentProcessId()); }

void after_fork(void (* /*handler*/)()) {}

void without_signals(const std::function<void()>& start) { start(); }

// The flag keeps the working folder out of the search.
void* open_library(const char* name) { return LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); }

void* find_function(void* library, const char* name) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

#else

int process_id() { return getpid(); }

void after_fork(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void without_signals(const std::function<void()>& start) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    start();
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void* open_library(const char* name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }

void* find_function(void* library, const char* name) { return dlsym(library, name); }

#endif

}  // namespace mh::runtime
