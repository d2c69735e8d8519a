#include "minihalide/exclusive.hpp"

#include "runtime/short_lock.hpp"

namespace mh::detail {

void run_exclusively(const std::function<void()>& work) {
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
    work();
}

}  // namespace mh::detail
