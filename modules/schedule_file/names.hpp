// The names by which a file knows functions and loops. None depends on what else the process has made.
#pragma once

#include "minihalide/schedule_view.hpp"

namespace mh::schedule_file {

/// Without each `$` and the digits after it.
std::string plain_name(const std::string& name);

struct FunctionName {
    /// What functions of one name share; and "name@N" for the Nth of them, or "@N" for the Nth without a name.
    std::string shared, numbered;
    /// `shared` tells it from the pipeline's other functions.
    bool is_distinct = false;

    bool matches(const std::string& name) const { return name == shared || name == numbered; }
    const std::string& shortest() const { return is_distinct ? shared : numbered; }
};
std::vector<FunctionName> function_names(const std::vector<ScheduleView>& functions);
/// "layer/name", where the layer is the last of these functions.
inline std::string name_in_layer(const std::vector<FunctionName>& functions, const std::string& name) {
    return functions.back().shared + "/" + name;
}

/// Whether the library named this loop.
bool is_made_up(const std::string& loop);
/// "_0" for a first dimension whose Var has no name, "r0.x" for the first RVar of update 0, and so on; else the name.
std::string name_in_file(const ScheduleView& function, const std::string& variable);
/// The reverse.
std::string name_in_function(const ScheduleView& function, const std::string& name);

/// "a, b, c", cut short after `most` names.
std::string join(const std::vector<std::string>& names, size_t most = SIZE_MAX);

}  // namespace mh::schedule_file
