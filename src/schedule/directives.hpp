// The directives that shape one stage's loops, with their legality errors.
#pragma once

#include "graph/function.hpp"

namespace mh::schedule {

/// The stage that a directive edits, and the user's line that asked for it.
struct StageRef {
    graph::Function& function;
    int stage;
    SourceLocation where;
    /// The way down through nested specializations.
    std::vector<int> path = {};

    graph::Stage& get() const;
    /// Its name in quotes.
    std::string title() const;
};

/// Whether a coordinate is the pure variable of that dimension.
inline bool is_own_variable(const graph::Function& function, size_t d, const graph::Expr& coordinate) {
    return coordinate->op == Op::Var && !coordinate->domain && coordinate->name == function.args[d];
}
/// The names of the dimensions that a stage leaves pure.
std::vector<std::string> pure_variables(const graph::Function& function, const graph::Stage& stage);
/// The loops of a stage before any directive, innermost first.
std::vector<graph::Loop> first_loops(const graph::Function& function, const graph::Stage& stage);

/// The place of a loop, innermost first. Throws if there is none; `directive` completes "cannot ...".
int find_loop(const StageRef& stage, const std::string& name, const char* directive);
/// The same for a dimension.
int find_dimension(const graph::Function& function, const std::string& name, const char* directive,
                   SourceLocation where);

void split(const StageRef& stage, const std::string& whole, const std::string& outer, const std::string& inner,
           const graph::Expr& factor, TailStrategy tail = TailStrategy::Auto);
/// The fused loop takes the place of `inner`.
void fuse(const StageRef& stage, const std::string& inner, const std::string& outer, const std::string& fused);
void rename(const StageRef& stage, const std::string& from, const std::string& to);
/// Innermost first; loops that are not named keep their places.
void reorder(const StageRef& stage, const std::vector<std::string>& loops);
void set_kind(const StageRef& stage, const std::string& loop, graph::LoopKind kind);
/// Blocks become parallel, and threads and lanes serial.
void set_device(const StageRef& stage, const std::string& loop, graph::DeviceUse use);
void permit_races(const StageRef& stage, graph::Races races, bool is_atomic);

/// All but its bounds.
void clear_directives(graph::Function& function);

/// `stem`, with a number after it if the stage has a loop of that name.
std::string unused_name(const StageRef& stage, const std::string& stem);

/// Innermost first; dimensions that are not named keep their places.
void reorder_storage(graph::Function& function, const std::vector<std::string>& dimensions, SourceLocation where);

}  // namespace mh::schedule
