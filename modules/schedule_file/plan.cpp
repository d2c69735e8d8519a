#include "plan.hpp"

#include <algorithm>

namespace mh::schedule_file {
namespace {

using Definition = ScheduleView::Definition;
using Loop = ScheduleView::Loop;
using Place = ScheduleView::Place;
using Step = ScheduleView::Step;

template <typename T>
bool contains(const std::vector<T>& list, const T& item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

size_t row_dimension(const ScheduleView& function) { return function.channels > 0 ? 2 : 1; }
const std::string& row_loop(const ScheduleView& function) { return function.dimensions[row_dimension(function)]; }

/// The loop just around the row loop, which is where rings are kept; empty if there is none.
std::string strip_loop(const ScheduleView& function) {
    const std::vector<Loop>& loops = function.definitions[0].loops;
    for (size_t i = 0; i + 1 < loops.size(); ++i) {
        if (loops[i].name == row_loop(function)) return loops[i + 1].name;
    }
    return {};
}

Shape shape_of(const ScheduleView& function) {
    Shape shape;
    for (const Step& step : function.definitions[0].steps) {
        shape.is_flat |= step.kind == Step::Fuse;
        if (step.kind != Step::Split || step.whole != row_loop(function) || step.outer != strip_loop(function))
            continue;
        shape.strip_height = step.factor;
        shape.strip_points = step.least_points;
    }
    return shape;
}

Definition loops_for(const ScheduleView& function, const Shape& shape, bool is_root) {
    const std::vector<std::string>& names = function.dimensions;
    const size_t row = row_dimension(function);
    const std::string &x = names[row - 1], &y = names[row];
    Definition definition{names};
    std::vector<Loop> inside, around;
    const auto cut = [&](const std::string& loop, int size, int64_t points, Loop::Kind kind) {
        definition.steps.push_back({Step::Split, loop, loop + "$pieces", loop, size, points});
        around.insert(around.begin(), {loop + "$pieces", kind});
    };
    const auto split_off = [&](const std::string& loop, int count, const char* suffix) {
        definition.steps.push_back({Step::Split, loop, loop, loop + suffix, count});
        return loop + suffix;
    };

    if (is_root) cut(y, shape.strip_height, shape.strip_points, Loop::Parallel);
    if (is_root && shape.column_width > 0) cut(x, shape.column_width, 0, Loop::Serial);
    if (shape.is_flat) {
        definition.steps.push_back({Step::Fuse, x, x, names[0]});
    } else if (function.channels > 0) {
        inside.push_back({names[0], Loop::Unrolled});
    }
    if (shape.unroll_x > 1) inside.push_back({split_off(x, shape.unroll_x, "$copies"), Loop::Unrolled});
    if (shape.unroll_y > 1) inside.push_back({split_off(y, shape.unroll_y, "$copies"), Loop::Unrolled});
    inside.push_back({x, Loop::Vectorized});
    if (shape.rows > shape.unroll_y) inside.push_back({split_off(y, shape.rows / shape.unroll_y, "$rows")});

    definition.loops = std::move(inside);
    definition.loops.push_back({y});
    definition.loops.insert(definition.loops.end(), around.begin(), around.end());
    for (size_t d = row + 1; d < names.size(); ++d) definition.loops.push_back({names[d]});
    return definition;
}

Definition without_directives(const ScheduleView& function) {
    Definition definition{function.dimensions};
    for (const std::string& name : function.dimensions) definition.loops.push_back({name});
    return definition;
}

bool is_stored_at_root(Level level) { return level == Level::Whole || level == Level::Following; }

}  // namespace

Plans::Plans(std::vector<ScheduleView> functions) : functions_(std::move(functions)), callers_(functions_.size()) {
    const int count = static_cast<int>(functions_.size());
    for (int f = 0; f < count; ++f) {
        for (const std::string& callee : functions_[f].callees) {
            callers_[index_of(callee)].push_back({f, contains(functions_[f].row_callees, callee)});
        }
    }
    for (int f = 0; f < count; ++f) initial_.push_back(present_choice(f));
    const std::vector<Position> nearest = positions(initial_);
    for (int f = 0; f < count; ++f) {
        if (nearest[f].level == Level::Rows && nearest[f].host != index_of(functions_[f].compute.function))
            initial_[f].level = Level::RootRows;
    }
}

int Plans::index_of(const std::string& name) const {
    const auto is_it = [&](const ScheduleView& function) { return function.name == name; };
    return static_cast<int>(std::find_if(functions_.begin(), functions_.end(), is_it) - functions_.begin());
}

bool Plans::is_in_row_loop(const Place& place) const {
    if (place.kind != Place::At) return false;
    const int host = index_of(place.function);
    return can_reshape(host) && place.loop == row_loop(functions_[host]);
}

Choice Plans::present_choice(int f) const {
    const ScheduleView& function = functions_[f];
    Choice choice{Level::Inline, can_reshape(f) ? shape_of(function) : Shape()};
    if (is_in_row_loop(function.with)) {
        choice.level = Level::Following;
    } else if (is_in_row_loop(function.compute)) {
        choice.level = Level::Rows;
    } else if (function.compute.kind == Place::Root || function.compute.kind == Place::At || callers_[f].empty()) {
        choice.level = Level::Whole;
    }
    return choice;
}

// Updates, procedures, and what is placed in a loop of which plans know nothing, keep their loops.
bool Plans::can_reshape(int f) const {
    const ScheduleView& function = functions_[f];
    return function.definitions.size() == 1 && function.dimensions.size() > row_dimension(function) &&
           (function.compute.kind != Place::At || is_in_row_loop(function.compute));
}

// A function with bounds, such as a procedure's target, is computed over all of them wherever it is placed.
bool Plans::can_move(int f) const {
    if (callers_[f].empty() || contains<std::string>(functions_[f].other_directives, "bound")) return false;
    return can_reshape(f) || is_in_row_loop(functions_[f].compute);
}

void Plans::find_readers(int f, std::vector<Position>& positions) const {
    Position& position = positions[f];
    for (const auto& [caller, is_by_rows] : callers_[f]) {
        const Position& above = positions[caller];
        const bool is_inlined = above.level == Level::Inline;
        position.is_read_by_rows &= is_by_rows && (!is_inlined || above.is_read_by_rows);
        for (const int reader : is_inlined ? above.readers : std::vector{caller}) {
            if (!contains(position.readers, reader)) position.readers.push_back(reader);
        }
    }
}

void Plans::find_host(int f, std::vector<Position>& positions) const {
    Position& position = positions[f];
    const auto encloses = [&](int host, int inner) {
        while (inner >= 0 && inner != host) inner = positions[inner].host;
        return inner == host;
    };
    int host = position.readers[0];
    for (const int reader : position.readers) {
        while (host >= 0 && !encloses(host, reader)) host = positions[host].host;
    }
    // A ring is of use only if every loop between it and its readers goes down the rows.
    const auto has_rows = [&](int reader) { return can_reshape(reader); };
    if (host < 0 || !(position.is_read_by_rows || is_in_row_loop(functions_[f].compute)) ||
        !std::all_of(position.readers.begin(), position.readers.end(), has_rows)) {
        position.level = Level::Whole;
        return;
    }
    const auto is_by_strips = [&](int inner) {
        while (inner >= 0 && positions[inner].level != Level::Strips) inner = positions[inner].host;
        return inner >= 0;
    };
    position.root = positions[host].root;
    // What is computed for a whole strip comes before the root's first row.
    if (std::any_of(position.readers.begin(), position.readers.end(), is_by_strips) &&
        (host == position.root || position.level == Level::RootRows))
        position.level = Level::Strips;
    position.host = position.level == Level::Rows ? host : position.root;
}

std::vector<Position> Plans::positions(const Plan& plan) const {
    std::vector<Position> positions(plan.size());
    for (int f = 0; f < static_cast<int>(plan.size()); ++f) {
        Position& position = positions[f];
        position.level = plan[f].level;
        if (position.level == Level::Following) position.host = index_of(functions_[f].with.function);
        position.root = position.host < 0 ? f : position.host;
    }
    for (int f = static_cast<int>(plan.size()) - 1; f >= 0; --f) {
        find_readers(f, positions);
        if (plan[f].level != Level::Inline && !is_stored_at_root(plan[f].level)) find_host(f, positions);
    }
    return positions;
}

std::vector<ScheduleView> Plans::schedule(const Plan& plan) const {
    const std::vector<Position> found = positions(plan);
    std::vector<ScheduleView> functions = functions_;
    for (int f = 0; f < static_cast<int>(plan.size()); ++f) {
        const Level level = found[f].level, before = initial_[f].level;
        const bool changes_role = (level == Level::Whole) != (before == Level::Whole) ||
                                  (level == Level::Inline) != (before == Level::Inline);
        if (!can_reshape(f) || !(plan[f].is_reshaped || changes_role)) continue;
        ScheduleView& function = functions[f];
        const Shape& shape = plan[f].shape;
        function.definitions = {level == Level::Inline ? without_directives(function)
                                                       : loops_for(function, shape, level == Level::Whole)};
        const bool has_planes = level != Level::Inline && function.channels > 1 && !shape.is_flat && can_move(f);
        function.storage_order = has_planes ? std::vector{1, 0, 2} : std::vector<int>();
    }
    for (int f = 0; f < static_cast<int>(plan.size()); ++f) {
        ScheduleView& function = functions[f];
        const auto& [level, host, root, readers, is_read_by_rows] = found[f];
        if (initial_[f].level == Level::Following && level != Level::Following) function.with = {};
        if (!can_move(f)) continue;
        function.compute = {is_stored_at_root(level) ? Place::Root : Place::Default};
        function.store = {};
        if (level == Level::Inline || is_stored_at_root(level)) continue;
        const std::string strips = strip_loop(functions[root]);
        const Place per_strip = strips.empty() ? Place{Place::Root} : Place{Place::At, functions[root].name, strips};
        function.compute =
            level == Level::Strips ? per_strip : Place{Place::At, functions[host].name, row_loop(functions[host])};
        if (level != Level::Strips && !strips.empty()) function.store = per_strip;
    }
    return functions;
}

}  // namespace mh::schedule_file
