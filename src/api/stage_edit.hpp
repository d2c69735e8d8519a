// Applying a directive to one stage, all or nothing.
#pragma once

#include "api/definition.hpp"
#include "minihalide/stage.hpp"
#include "schedule/directives.hpp"

namespace mh::detail {

/// Undoes what was done to the stage's schedule while it lived, unless it is kept.
class StageBase::Edit {
public:
    Edit(const StageBase& edited, SourceLocation where) : stage{*edited.function_, edited.index_, where, edited.path_} {
        api::require_defined(stage.function, "scheduled", where);
        before_ = stage.get().schedule;
    }
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;
    ~Edit() {
        if (!is_kept_) stage.get().schedule = std::move(before_);
    }

    void keep() {
        is_kept_ = true;
        ++stage.function.revision;
    }

    const schedule::StageRef stage;

private:
    graph::StageSchedule before_;
    bool is_kept_ = false;
};

}  // namespace mh::detail
