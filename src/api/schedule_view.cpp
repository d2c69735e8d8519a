#include "minihalide/schedule_view.hpp"

#include <algorithm>
#include <unordered_map>

#include "api/definition.hpp"
#include "driver/compile.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "schedule/directives.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

ScheduleView::Place view_of(const graph::Level& level) {
    static_assert(int(ScheduleView::Place::At) == int(graph::Level::At));
    const graph::FunctionPtr host = level.function.lock();
    return {static_cast<ScheduleView::Place::Kind>(level.kind), host ? host->name : "", level.loop};
}

ScheduleView::Loop::Role role_of(const graph::DeviceUse& use) {
    if (use.role == graph::DeviceUse::Block) return ScheduleView::Loop::GpuBlock;
    return use.role == graph::DeviceUse::Thread ? ScheduleView::Loop::GpuThread : ScheduleView::Loop::NoRole;
}

ScheduleView::Definition view_of(const graph::Function& function, const graph::Stage& stage) {
    static_assert(int(ScheduleView::Step::Rename) == int(graph::Transform::Rename) &&
                  int(ScheduleView::Loop::Unrolled) == int(graph::LoopKind::Unrolled));
    ScheduleView::Definition view;
    for (const graph::Loop& loop : schedule::first_loops(function, stage)) {
        view.variables.push_back(loop.name);
        view.reduction_count += loop.is_reduction ? 1 : 0;
    }
    for (const graph::Transform& step : stage.schedule.transforms) {
        const int64_t factor = step.factor ? graph::as_integer(step.factor).value_or(0) : 0;
        view.steps.push_back({static_cast<ScheduleView::Step::Kind>(step.kind), step.whole, step.outer, step.inner,
                              static_cast<int>(factor), step.least_points});
    }
    for (const graph::Loop& loop : stage.schedule.loops)
        view.loops.push_back({loop.name, static_cast<ScheduleView::Loop::Kind>(loop.kind), role_of(loop.device)});
    return view;
}

std::vector<std::string> other_directives(const graph::Function& function) {
    std::vector<std::string> names;
    const auto note = [&](bool has_it, const char* name) {
        if (has_it && std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
    };
    note(!function.schedule.bounds.empty(), "bound");
    note(function.schedule.is_async, "async");
    note(function.schedule.hoist.kind != graph::Level::Default, "hoist_storage");
    note(function.schedule.has_ring_buffer, "ring_buffer");
    for (const graph::Stage& stage : function.stages) {
        note(!stage.specializations.empty(), "specialize");
        note(!stage.schedule.prefetches.empty(), "prefetch");
        note(stage.schedule.with.kind == graph::Level::At && function.stages.size() > 1, "compute_with");
        note(stage.schedule.races == graph::Races::IfAssociative, "atomic");
        note(stage.schedule.races == graph::Races::Allowed, "allow_race_conditions");
        const bool is_offloaded = stage.schedule.device.role == graph::DeviceUse::Offload;
        note(stage.schedule.device.role != graph::DeviceUse::None, is_offloaded ? "hexagon" : "gpu_single_thread");
        for (const graph::Loop& loop : stage.schedule.loops) {
            note(loop.device.role == graph::DeviceUse::Lane, "gpu_lanes");
            note(loop.device.role == graph::DeviceUse::Offload, "hexagon");
        }
    }
    return names;
}

size_t row_dimension(const graph::Function& function) { return function.domain.empty() ? 1 : 2; }

bool reads_by_rows(const graph::Function& caller, const graph::Node& call) {
    const size_t own = row_dimension(caller), read = row_dimension(*call.function);
    if (own >= caller.args.size() || read >= call.args.size()) return false;
    bool follows = false;
    for (const graph::Node* node : graph::post_order({call.args[read]})) {
        const bool is_pure_variable = node->op == Op::Var && !node->domain;
        if (node->op == Op::Call || node->op == Op::Read || node->op == Op::Local ||
            (is_pure_variable && node->name != caller.args[own]))
            return false;
        follows |= is_pure_variable;
    }
    return follows;
}

ScheduleView view_of(const graph::Function& function) {
    ScheduleView view;
    view.name = function.name;
    view.dimensions = function.args;
    for (const graph::FunctionPtr& callee : graph::callees_of(function)) view.callees.push_back(callee->name);
    view.row_callees = view.callees;
    for (const graph::Node* node : graph::post_order(graph::expressions_of(function))) {
        if (!node->function) continue;
        const auto listed = std::find(view.row_callees.begin(), view.row_callees.end(), node->function->name);
        if (listed != view.row_callees.end() && !reads_by_rows(function, *node)) view.row_callees.erase(listed);
    }
    if (!function.domain.empty())
        view.channels = static_cast<int>(graph::as_integer(function.domain[0].extent).value_or(1));
    for (const graph::Stage& stage : function.stages) view.definitions.push_back(view_of(function, stage));
    view.compute = view_of(function.schedule.compute);
    view.store = view_of(function.schedule.store);
    view.with = view_of(function.schedule.with);
    view.storage_order = function.schedule.storage_order;
    view.other_directives = other_directives(function);
    return view;
}

std::vector<ScheduleView> views_of(const driver::Executable& executable) {
    std::vector<ScheduleView> views;
    for (const graph::Function& function : executable.scheduled_functions()) views.push_back(view_of(function));
    return views;
}

// The schedule is the same on every CPU target, and this one makes no machine code.
constexpr const char* kQuickestTarget = "interpreter";

}  // namespace

std::vector<Func> functions_of(const Pipeline& pipeline, SourceLocation where) {
    std::vector<graph::FunctionPtr> roots;
    for (const Func& output : pipeline.outputs()) {
        api::require_defined(*output.function(), "scheduled", where);
        roots.push_back(output.function());
    }
    std::vector<Func> funcs;
    for (const graph::FunctionPtr& function : graph::functions_in_order(roots)) funcs.emplace_back(function);
    return funcs;
}

ScheduleView schedule_of(const Func& func) { return view_of(*func.function()); }

std::vector<ScheduleView> compiled_schedule(const Pipeline& pipeline, SourceLocation where) {
    std::vector<ScheduleView> views = views_of(*pipeline.executable(Target(kQuickestTarget), where));
    // The compiler sees only the specialization that the present inputs pick.
    std::unordered_map<std::string, std::vector<std::string>> others;
    for (const Func& func : functions_of(pipeline, where)) others[func.name()] = other_directives(*func.function());
    for (ScheduleView& view : views) view.other_directives = others[view.name];
    return views;
}

std::vector<ScheduleView> compiled_schedule(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
                                            SourceLocation where) {
    std::vector<const Argument*> all;
    all.reserve(arguments.size());
    for (const Argument& argument : arguments) all.push_back(&argument);
    const int count = static_cast<int>(all.size());
    // A device has a schedule of its own, and the oracle has none.
    const std::vector<ScheduleView> views = views_of(*kernel.executable(all.data(), count, where));
    return views.empty() ? views_of(*kernel.on(Target(kQuickestTarget)).executable(all.data(), count, where)) : views;
}

void clear_schedule(const Func& func) { schedule::clear_directives(*func.function()); }

void edit_schedules(const std::vector<Func>& funcs, const std::function<void()>& edit) {
    std::vector<graph::Function> before;
    before.reserve(funcs.size());
    for (const Func& func : funcs) before.push_back(*func.function());
    try {
        edit();
    } catch (...) {
        for (size_t i = 0; i < funcs.size(); ++i) {
            graph::Function& function = *funcs[i].function();
            before[i].revision = function.revision + 1;
            before[i].is_frozen = function.is_frozen;
            function = std::move(before[i]);
        }
        throw;
    }
}

void split_among_threads(const Func& func, int definition, const VarOrRVar& whole, const VarOrRVar& outer,
                         const VarOrRVar& inner, int least_factor, int64_t least_points) {
    if (least_points < 1 || least_points > graph::kMaxCoordinate) {
        fail(whole.where, "cannot split '", whole.name(), "' into pieces of ", least_points,
             " points. Use a number from 1 to ", graph::kMaxCoordinate, ".");
    }
    Stage stage = definition == 0 ? Stage(func) : func.update(definition - 1, whole.where);
    stage.split(whole, outer, inner, least_factor);
    func.function()->stages[definition].schedule.transforms.back().least_points = least_points;
}

KernelScheduler::~KernelScheduler() = default;

}  // namespace mh
