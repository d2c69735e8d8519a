#include "driver/explain.hpp"

#include <cmath>

#include "graph/print.hpp"
#include "ir/print.hpp"
#include "support/error.hpp"

namespace mh::driver {
namespace {

std::string describe_level(const char* verb, const graph::Level& level) {
    const graph::FunctionPtr host = level.function.lock();
    if (level.kind == graph::Level::At && host) return concat(".", verb, "_at(", host->name, ", ", level.loop, ")");
    return level.kind == graph::Level::Root ? concat(".", verb, "_root()") : "";
}

std::string describe_loops(const graph::StageSchedule& schedule) {
    std::string text, order;
    for (const graph::Transform& step : schedule.transforms) {
        if (step.kind == graph::Transform::Fuse)
            text += concat(".fuse(", step.inner, ", ", step.outer, ", ", step.whole, ")");
        if (step.kind == graph::Transform::Rename) text += concat(".rename(", step.whole, ", ", step.outer, ")");
        if (step.kind != graph::Transform::Split) continue;
        text += concat(".split(", step.whole, ", ", step.outer, ", ", step.inner, ", ", graph::to_string(step.factor),
                       step.least_points > 0 ? " or more)" : ")");
    }
    for (const graph::Loop& loop : schedule.loops) order += (order.empty() ? "" : ", ") + loop.name;
    if (schedule.has_directives && schedule.loops.size() > 1) text += concat(".reorder(", order, ")");
    for (const graph::Loop& loop : schedule.loops) {
        constexpr const char* kVerbs[] = {"", ".parallel(", ".vectorize(", ".unroll("};
        if (loop.kind != graph::LoopKind::Serial) text += concat(kVerbs[static_cast<int>(loop.kind)], loop.name, ")");
    }
    return text;
}

std::string describe_schedule(const ir::Function& function) {
    const graph::Function& source = function.source;
    if (function.inlined) return concat("  ", source.name, ".compute_inline()\n");
    std::string text = concat("  ", source.name, describe_level("compute", source.schedule.compute),
                              describe_level("store", source.schedule.store));
    if (const graph::FunctionPtr leader = source.schedule.with.function.lock())
        text += concat(".compute_with(", leader->name, ", ", source.schedule.with.loop, ")");
    for (size_t i = 0; i < source.schedule.storage_order.size(); ++i) {
        text += concat(i == 0 ? ".reorder_storage(" : ", ", source.args[source.schedule.storage_order[i]],
                       i + 1 == source.args.size() ? ")" : "");
    }
    for (size_t s = 0; s < source.stages.size(); ++s) {
        text += concat(s == 0 ? "" : concat("  ", source.name, ".update(", s - 1, ")"),
                       describe_loops(source.stages[s].schedule), "\n");
    }
    return text;
}

}  // namespace

std::string describe(const Compilation& compilation, const Variant& variant, double seconds, bool in_full) {
    std::string text =
        concat("Target ", runtime::name_of(variant.target), ", compiled in ", std::round(seconds * 1e5) / 100, " ms");
    if (!compilation.code.bytes.empty()) text += concat(" to ", compilation.code.bytes.size(), " bytes");
    text += "\nSchedule:\n";
    for (const ir::Function& function : compilation.pipeline.functions) text += describe_schedule(function);
    text += "Loop nest:\n" + to_string(compilation.lowered.nest, in_full);
    if (compilation.code.bytes.empty()) return text;
    text += "Vector loops:\n" + (compilation.report.empty() ? "  none\n" : compilation.report);
    text += concat("Vector spills in innermost loops: ", compilation.code.inner_spills, "\n");
    return in_full ? text + "Assembly:\n" + compilation.code.listing : text;
}

}  // namespace mh::driver
