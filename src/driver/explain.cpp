#include "driver/explain.hpp"

#include <cmath>

#include "graph/print.hpp"
#include "ir/print.hpp"
#include "runtime/devices.hpp"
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
        constexpr const char* kRoles[] = {"", ".gpu_blocks(", ".gpu_threads(", ".gpu_lanes(", ".hexagon("};
        const char* verb =
            loop.device.role != graph::DeviceUse::None ? kRoles[loop.device.role] : kVerbs[static_cast<int>(loop.kind)];
        if (*verb) text += concat(verb, loop.name, ")");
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

std::string describe_steps(const Compilation& compilation, const std::vector<backend::opencl::Step>& steps) {
    using backend::opencl::Step;
    std::string text;
    for (const Step& step : steps) {
        text += describe_steps(compilation, step.body);
        if (step.kind == Step::OnHost) text += concat("  ", step.name, ": on the host, since ", step.reason, "\n");
        if (step.kind != Step::Launch) continue;
        const backend::opencl::Kernel& kernel = compilation.steps.kernels[step.slot];
        text += concat("  ", step.name, ": launch of k", step.slot, ", ", kernel.threads, " thread(s) to a block, ",
                       kernel.local_bytes, " bytes of local memory\n");
    }
    return text;
}

std::string describe_device(const Compilation& compilation, const Variant& variant, bool in_full) {
    std::string text = concat("Steps on '", runtime::device_at(variant.target.device).name, "':\n",
                              describe_steps(compilation, compilation.steps.body));
    for (const int f : compilation.moved_out)
        text += concat("  ", compilation.pipeline.functions[f].source.name,
                       " is computed whole: its part of a block has no small bound, or it is read outside the block\n");
    return in_full ? text + "Source:\n" + compilation.steps.source() : text;
}

}  // namespace

std::string describe(const Compilation& compilation, const Variant& variant, double seconds, bool in_full) {
    std::string text =
        concat("Target ", runtime::name_of(variant.target), ", compiled in ", std::round(seconds * 1e5) / 100, " ms");
    if (!compilation.host.code.bytes.empty()) text += concat(" to ", compilation.host.code.bytes.size(), " bytes");
    text += "\nSchedule:\n";
    for (const ir::Function& function : compilation.pipeline.functions) text += describe_schedule(function);
    text += "Loop nest:\n" + to_string(compilation.lowered.nest, in_full);
    if (compilation.pipeline.is_on_device) return text + describe_device(compilation, variant, in_full);
    if (compilation.host.code.bytes.empty()) return text;
    text += "Vector loops:\n" + (compilation.host.report.empty() ? "  none\n" : compilation.host.report);
    text += concat("Vector spills in innermost loops: ", compilation.host.code.inner_spills, "\n");
    return in_full ? text + "Assembly:\n" + compilation.host.code.listing : text;
}

}  // namespace mh::driver
