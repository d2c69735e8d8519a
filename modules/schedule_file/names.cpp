#include "names.hpp"

#include <map>

namespace mh::schedule_file {
namespace {

constexpr const char* kDigits = "0123456789";

/// A Func that the user calls "f1" is named "f1$0", so this is never theirs.
bool is_unnamed(const std::string& function) {
    return function.size() > 1 && function[0] == 'f' && function.find_first_not_of(kDigits, 1) == std::string::npos;
}

struct Alias {
    std::string in_file, variable;
};

std::vector<Alias> aliases_of(const ScheduleView& function) {
    std::vector<Alias> aliases;
    for (size_t d = 0; d < function.dimensions.size(); ++d) {
        if (is_made_up(function.dimensions[d])) aliases.push_back({"_" + std::to_string(d), function.dimensions[d]});
    }
    for (size_t i = 1; i < function.definitions.size(); ++i) {
        const ScheduleView::Definition& update = function.definitions[i];
        for (int d = 0; d < update.reduction_count; ++d) {
            const std::string axis = d < 4 ? std::string(1, "xyzw"[d]) : std::to_string(d);
            aliases.push_back({"r" + std::to_string(i - 1) + "." + axis, update.variables[d]});
        }
    }
    return aliases;
}

}  // namespace

std::string plain_name(const std::string& name) {
    std::string plain;
    for (size_t i = 0; i < name.size();) {
        if (name[i] == '$') {
            i = name.find_first_not_of(kDigits, i + 1);
        } else {
            plain += name[i++];
        }
    }
    return plain;
}

std::vector<FunctionName> function_names(const std::vector<ScheduleView>& functions) {
    std::vector<FunctionName> names;
    std::map<std::string, int> counts, totals;
    for (const ScheduleView& function : functions) {
        const std::string shared = plain_name(function.name), stem = is_unnamed(function.name) ? "" : shared;
        names.push_back({shared, stem + "@" + std::to_string(++counts[stem]), !stem.empty()});
        ++totals[shared];
    }
    for (FunctionName& name : names) name.is_distinct = name.is_distinct && totals[name.shared] == 1;
    return names;
}

bool is_made_up(const std::string& loop) { return loop.find('$') != std::string::npos; }

std::string name_in_file(const ScheduleView& function, const std::string& variable) {
    for (const Alias& alias : aliases_of(function)) {
        if (alias.variable == variable) return alias.in_file;
    }
    return variable;
}

std::string name_in_function(const ScheduleView& function, const std::string& name) {
    for (const Alias& alias : aliases_of(function)) {
        if (alias.in_file == name) return alias.variable;
    }
    return name;
}

std::string join(const std::vector<std::string>& names, size_t most) {
    std::string text;
    for (size_t i = 0; i < names.size() && i <= most; ++i) text += (i == 0 ? "" : ", ") + (i < most ? names[i] : "...");
    return text;
}

}  // namespace mh::schedule_file
