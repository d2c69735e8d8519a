// The steps of the search for a schedule.
#pragma once

#include "plan.hpp"

namespace mh::schedule_file {

struct Move {
    /// In words, with the names of a schedule file. It tells a move from all others.
    std::string description;
    std::function<void(Plan&)> apply;
};

/// The moves that lead away from a plan, the likeliest gains first. Some may change nothing.
std::vector<Move> moves_from(const Plans& plans, const Plan& plan);

}  // namespace mh::schedule_file
