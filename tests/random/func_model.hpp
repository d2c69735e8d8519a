// What the generator knows of the Funcs that it has made: enough to size their inputs and to schedule them legally.
#pragma once

#include <map>

#include "random/indices.hpp"

namespace mh::test {

struct Access {
    /// A place in the list of functions: an earlier one, or the function itself for its update's own reads and stores.
    int function;
    std::vector<Index> indices;
};

struct StageModel {
    std::vector<Access> accesses;
    /// The range of each reduction variable, by name.
    std::map<std::string, Interval> reduction;
    bool has_constant_reduction = true;

    double reduction_size() const;
};

/// A Func, or an input, which has no stages.
struct FunctionModel {
    std::string name;
    int dimensions = 0;
    std::vector<Type> types;
    Func func;
    ImageParam input;
    std::vector<StageModel> stages;
    /// It calls its producers through Funcs that the generator cannot schedule.
    bool is_opaque = false;
    /// Its definitions, then its directives.
    std::string text;
};

/// A box for each of some functions.
using Regions = std::map<int, Box>;

/// All that computing the `wanted` regions touches, of each function that is needed at all.
Regions regions_for(const std::vector<FunctionModel>& functions, Regions wanted);

struct ProgramModel {
    /// Producers first.
    std::vector<FunctionModel> functions;
    Regions outputs;
};

/// Random definitions, with no schedule.
ProgramModel random_definitions(Choices& choices);

/// Applies legal directives, keeping repeated work and code size in bounds. Gives whether to schedule the rest
/// automatically.
bool apply_random_schedule(Choices& choices, ProgramModel& program, const Regions& regions);

}  // namespace mh::test
