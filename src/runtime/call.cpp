#include "runtime/call.hpp"

namespace mh::runtime {

void Call::stop(std::exception_ptr reason) {
    if (stopped.exchange(1) == 0) failure = std::move(reason);
}

int64_t run_callback(const Callback* callback, const int64_t* words, Call* call) {
    try {
        return callback->run(words, call->context);
    } catch (...) {
        call->stop(std::current_exception());
        return 0;
    }
}

}  // namespace mh::runtime
