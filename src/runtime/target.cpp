#include "runtime/target.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "runtime/cpu.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"

namespace mh::runtime {
namespace {

struct BackendName {
    const char* name;
    Backend backend;
};
constexpr BackendName kBackends[] = {{"avx512", Backend::Avx512}, {"avx2", Backend::Avx2},
                                     {"sse4", Backend::Sse4},     {"neon", Backend::Neon},
                                     {"opencl", Backend::OpenCl}, {"interpreter", Backend::Interpreter},
                                     {"oracle", Backend::Oracle}};

struct Modifier {
    const char* name;
    Feature feature;
    bool turns_on;
};
constexpr Modifier kModifiers[] = {{"no_vbmi", kVbmi, false},
                                   {"no_vnni", kVnni, false},
                                   {"no_dot_product", kDotProduct, false},
                                   {"exact_fma", kExactFma, true},
                                   {"few_registers", kFewRegisters, true},
                                   {"no_optional_rules", kNoOptionalRules, true},
                                   {"poison_scratch", kPoisonScratch, true},
                                   {"listing", kListing, true}};

/// The row of a table that is called `word`. `problem` starts the error's message.
template <typename Row, size_t Count>
const Row& look_up(const Row (&rows)[Count], std::string_view word, const char* problem, const char* source) {
    for (const Row& row : rows) {
        if (word == row.name) return row;
    }
    std::string names;
    for (const Row& row : rows) names += concat(names.empty() ? "" : ", ", row.name);
    fail({}, problem, " '", std::string(word), "'", source, ". Use one of: ", names, ".");
}

Target parse(std::string_view text, const char* source) {
    const auto next_word = [&text] {
        const std::string_view word = text.substr(0, text.find('-'));
        text.remove_prefix(word.size());
        return word;
    };
    const std::string_view first = next_word();
    const size_t colon = first.rfind("opencl:", 0) == 0 ? first.find(':') : first.size();
    const BackendName& chosen = look_up(kBackends, first.substr(0, colon), "unknown target", source);
    const Target best = best_target();
    if (chosen.backend == Backend::Neon ? best.backend != Backend::Neon
                                        : chosen.backend > best.backend && chosen.backend != Backend::OpenCl) {
        fail({}, "this CPU cannot run the target '", chosen.name, "'", source, ". Its best is '", name_of(best), "'.");
    }

    Target target{chosen.backend, chosen.backend == best.backend ? best.features : 0};
    if (colon < first.size()) target.device = static_cast<int8_t>(choose_device(std::string(first.substr(colon + 1))));
    if (chosen.backend == Backend::OpenCl && target.device < 0) choose_device("");
    while (!text.empty()) {
        text.remove_prefix(1);
        const Modifier& modifier = look_up(kModifiers, next_word(), "unknown target modifier", source);
        target.features = modifier.turns_on ? target.features | modifier.feature : target.features & ~modifier.feature;
    }
    return target;
}

}  // namespace

Target parse_target(const std::string& name) { return parse(name, ""); }

Target default_target() {
    const char* name = std::getenv("MH_TARGET");
    return name && *name ? parse(name, " in MH_TARGET") : best_target();
}

Target host_target(const Target& target) {
    if (target.backend != Backend::OpenCl) return target;
    return {best_target().backend, best_target().features | (target.features & ~kOnlyAsScheduled)};
}

std::string name_of(const Target& target) {
    const auto is_chosen = [&](const BackendName& row) { return row.backend == target.backend; };
    std::string name = std::find_if(std::begin(kBackends), std::end(kBackends), is_chosen)->name;
    if (target.device >= 0) name += concat(":", target.device);
    for (const Modifier& modifier : kModifiers) {
        const bool applies =
            modifier.turns_on || target.backend == (modifier.feature == kDotProduct ? Backend::Neon : Backend::Avx512);
        if (applies && target.has(modifier.feature) == modifier.turns_on) name += concat("-", modifier.name);
    }
    return name;
}

}  // namespace mh::runtime
