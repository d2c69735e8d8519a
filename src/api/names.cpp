#include "api/names.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "runtime/short_lock.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

bool looks_made_up(const std::string& name) {
    const size_t stem = name.find_last_not_of("0123456789");
    const bool ends_in_digit = stem + 1 != name.size();
    return ends_in_digit && stem != std::string::npos && (stem == 0 || name[stem] == '$');
}

}  // namespace

std::string fresh_name(const char* prefix) {
    static std::atomic<int64_t> count{0};
    return concat(prefix, count++);
}

std::string unique_name(const std::string& wanted) {
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
    // Never destroyed, since Funcs may be made while the process exits.
    static auto& counts = *new std::unordered_map<std::string, int64_t>;
    const int64_t earlier = counts[wanted]++;
    return earlier == 0 && !looks_made_up(wanted) ? wanted : concat(wanted, "$", earlier);
}

}  // namespace mh::api
