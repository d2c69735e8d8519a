#include "released.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace mh::python {
namespace {

unsigned long main_thread = 0;
struct sigaction outer_action;
std::atomic<std::atomic<int64_t>*> watched_stop{nullptr};
// The handler may run on any thread, so the call waits for it before its flag goes away.
std::atomic<int> running_handlers{0};

void on_interrupt(int signal) {
    outer_action.sa_handler(signal);
    ++running_handlers;
    if (std::atomic<int64_t>* stop = watched_stop.load()) *stop = 1;
    --running_handlers;
}

void after_fork() {
    main_thread = PyThread_get_thread_ident();
    running_handlers = 0;
    if (watched_stop.exchange(nullptr)) sigaction(SIGINT, &outer_action, nullptr);
}

}  // namespace

void InterruptWatcher::started(std::atomic<int64_t>& stop) noexcept {
    if (PyThread_get_thread_ident() != main_thread) return;
    sigaction(SIGINT, nullptr, &outer_action);
    const bool is_handled = outer_action.sa_handler != SIG_IGN && outer_action.sa_handler != SIG_DFL;
    if (!is_handled || (outer_action.sa_flags & SA_SIGINFO) != 0) return;
    struct sigaction action = outer_action;
    action.sa_handler = on_interrupt;
    watched_stop = &stop;
    is_armed_ = sigaction(SIGINT, &action, nullptr) == 0;
}

void InterruptWatcher::finished() noexcept {
    if (!std::exchange(is_armed_, false)) return;
    sigaction(SIGINT, &outer_action, nullptr);
    watched_stop = nullptr;
    while (running_handlers != 0) std::this_thread::yield();
}

void note_main_thread() {
    main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
    pthread_atfork(nullptr, nullptr, after_fork);
}

}  // namespace mh::python
