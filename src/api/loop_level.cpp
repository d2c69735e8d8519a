#include "minihalide/loop_level.hpp"

#include "api/stage_edit.hpp"
#include "minihalide/func.hpp"
#include "support/error.hpp"

namespace mh {

using graph::Level;

/// A level that is At no loop has not been set.
struct LoopLevel::State {
    /// A schedule's copy of the level.
    struct Use {
        std::weak_ptr<graph::Function> function;
        Level graph::FunctionSchedule::*member;
    };

    Level level{Level::At, {}, {}, {}};
    std::string function_name;
    bool is_rvar = false;
    bool is_locked = false;
    std::vector<Use> uses;

    void copy_to(Level& copy, SourceLocation where) const {
        copy = level;
        copy.where = where;
        copy.handle = this;
    }
};

LoopLevel::LoopLevel() : state_(std::make_shared<State>()) {}

LoopLevel::LoopLevel(const Func& func, const VarOrRVar& loop, int stage_index) : LoopLevel() {
    state_->level = {Level::At, func.function(), loop.name(), loop.where, stage_index};
    state_->function_name = func.name();
    state_->is_rvar = loop.is_rvar;
}

LoopLevel LoopLevel::inlined() {
    LoopLevel result;
    result.state_->level.kind = Level::Inline;
    return result;
}

LoopLevel LoopLevel::root() {
    LoopLevel result;
    result.state_->level.kind = Level::Root;
    return result;
}

void LoopLevel::set(const LoopLevel& other, SourceLocation where) {
    if (locked()) fail(where, "this LoopLevel is locked, so it cannot be set. Set it before lock().");
    state_->level = other.state_->level;
    state_->function_name = other.state_->function_name;
    state_->is_rvar = other.state_->is_rvar;
    for (const State::Use& use : state_->uses) {
        const graph::FunctionPtr function = use.function.lock();
        if (!function || (function->schedule.*use.member).handle != state_.get()) continue;
        state_->copy_to(function->schedule.*use.member, where);
        ++function->revision;
    }
}

LoopLevel& LoopLevel::lock() {
    state_->is_locked = true;
    return *this;
}

const LoopLevel::State& LoopLevel::inspected() const {
    if (!locked()) fail({}, "a LoopLevel cannot be inspected while it may still be set. Call lock() on it first.");
    return *state_;
}

bool LoopLevel::locked() const { return state_->is_locked; }
bool LoopLevel::defined() const { return inspected().level.kind != Level::At || !state_->level.loop.empty(); }
bool LoopLevel::is_inlined() const { return inspected().level.kind == Level::Inline; }
bool LoopLevel::is_root() const { return inspected().level.kind == Level::Root; }
std::string LoopLevel::func() const { return inspected().function_name; }
int LoopLevel::stage_index() const { return inspected().level.stage; }

VarOrRVar LoopLevel::var() const {
    if (inspected().level.loop.empty()) fail({}, "this LoopLevel is in no loop. Ask is_root() and is_inlined() first.");
    return {state_->level.loop, state_->is_rvar};
}

std::string LoopLevel::to_string() const {
    if (!defined()) return "undefined";
    return is_root() ? "root" : is_inlined() ? "inlined" : func() + "." + state_->level.loop;
}

bool LoopLevel::operator==(const LoopLevel& other) const {
    const Level &a = state_->level, &b = other.state_->level;
    return a.kind == b.kind && state_->function_name == other.state_->function_name && a.loop == b.loop &&
           a.stage == b.stage;
}

namespace detail {

void StageBase::place(Place place, const LoopLevel& level, SourceLocation where) {
    using Schedule = graph::FunctionSchedule;
    static constexpr Level Schedule::*kMembers[] = {&Schedule::compute, &Schedule::store, &Schedule::hoist,
                                                    &Schedule::with};
    LoopLevel::State& state = *level.state_;
    if (place == Place::With) {
        Edit edit(*this, where);
        if (state.level.kind != Level::At || state.level.function.lock() == function_) {
            fail(where, "compute_with needs a loop of another Func than '", function_->name,
                 "'. Its own definitions always run one after the other.");
        }
        state.copy_to(edit.stage.get().schedule.with, where);
        edit.keep();
        // Sharing a loop of one iteration changes nothing.
        if (state.level.loop == graph::kOutermost) return;
    }
    const auto member = kMembers[static_cast<int>(place)];
    state.copy_to(function_->schedule.*member, where);
    state.uses.push_back({function_, member});
    ++function_->revision;
}

void StageBase::place_with(const StageBase& other, const VarOrRVar& loop) {
    place(Place::With, LoopLevel(Func(other.function_), loop, other.index_), loop.where);
}

}  // namespace detail
}  // namespace mh
