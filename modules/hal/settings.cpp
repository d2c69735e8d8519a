#include "minihalide/hal/settings.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "minihalide/target.hpp"
#include "policy.hpp"

namespace mh::hal {

int64_t least_area[kHookCount];
Settings current_settings;

namespace {

std::atomic<int64_t> tallies[kHookCount][2];

#define MH_QUOTED(...) #__VA_ARGS__
#define MH_EXPANDED_AND_QUOTED(...) MH_QUOTED(__VA_ARGS__)
constexpr std::string_view kHookNames = MH_EXPANDED_AND_QUOTED(MH_HAL_HOOKS);

// Removes the first item from a list with commas.
std::string take_item(std::string_view& list) {
    const size_t start = std::min(list.find_first_not_of(' '), list.size());
    const size_t end = std::min(list.find(','), list.size());
    std::string item(list.substr(start, end - start));
    list.remove_prefix(std::min(end + 1, list.size()));
    return item;
}

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

Settings from_environment() {
    Settings chosen;
    chosen.is_on = true;
    for (std::string_view words = variable("MH_HAL"); !words.empty();) {
        const std::string word = take_item(words);
        if (word == "off") {
            chosen.is_on = false;
        } else if (word == "eager") {
            chosen.is_eager = true;
        } else if (word == "rounding") {
            chosen.allows_rounding = true;
        } else {
            throw Error("MH_HAL has the word '" + word + "', but takes only off, eager and rounding.");
        }
    }
    chosen.counts_calls = !variable("MH_HAL_COUNTS").empty() && variable("MH_HAL_COUNTS") != "0";
    return chosen;
}

Machine machine_of(const Target& target) {
#if defined(__x86_64__)
    // A Target does not tell whether bytes can be permuted.
    __builtin_cpu_init();
    if (target.has_feature(Target::AVX512_Skylake) && __builtin_cpu_supports("avx512vbmi")) return Machine::Avx512;
#endif
    return target.has_feature(Target::AVX2) ? Machine::Avx2 : Machine::Other;
}

bool start() noexcept {
    try {
        machine = machine_of(get_jit_target_from_environment({}));
        configure(from_environment());
        if (current_settings.counts_calls) std::atexit([] { std::fputs(describe_counts().c_str(), stderr); });
    } catch (const std::exception& error) {
        std::fprintf(stderr, "minihalide's HAL is off: %s\n", error.what());
        configure({});
    }
    return true;
}

[[maybe_unused]] const bool has_started = start();

}  // namespace

Settings settings() { return current_settings; }

void configure(const Settings& wanted) {
    current_settings = wanted;
    for (int hook = 0; hook < kHookCount; ++hook) {
        const int64_t least = !wanted.is_on ? kNever : wanted.is_eager ? 0 : least_winning_area(Hook{hook});
        least_area[hook] = wanted.counts_calls ? 0 : least;
    }
}

void tally(Hook hook, bool is_served) {
    tallies[static_cast<int>(hook)][is_served].fetch_add(1, std::memory_order_relaxed);
}

Count count(Hook hook) { return {tallies[static_cast<int>(hook)][1], tallies[static_cast<int>(hook)][0]}; }

std::string describe_counts() {
    std::string text = "minihalide's HAL              served     declined\n";
    std::string_view names = kHookNames;
    for (int hook = 0; hook < kHookCount; ++hook) {
        const std::string name = take_item(names);
        const Count calls = count(Hook{hook});
        if (calls.served + calls.declined == 0) continue;
        char line[80];
        std::snprintf(line, sizeof line, "%-23s %12lld %12lld\n", name.c_str(), static_cast<long long>(calls.served),
                      static_cast<long long>(calls.declined));
        text += line;
    }
    return text;
}

}  // namespace mh::hal
