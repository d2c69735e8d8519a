#include "driver/phases.hpp"

#include "autoschedule/autoschedule.hpp"
#include "autoschedule/device.hpp"
#include "bounds/domains.hpp"
#include "graph/build.hpp"
#include "ir/import.hpp"
#include "lower/placement.hpp"
#include "runtime/cpu.hpp"
#include "runtime/deep_stack.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "vir/generate.hpp"

namespace mh::driver {

namespace {

bool has_optional_rules(const Variant& variant) { return !variant.target.has(runtime::kNoOptionalRules); }

std::vector<autoschedule::Freedom> import(ir::Pipeline& pipeline, const ir::Arguments& arguments,
                                          const Variant& variant) {
    auto freedoms = pipeline.source.auto_schedule ? autoschedule::choose_stored(pipeline, variant.known_slots)
                                                  : std::vector<autoschedule::Freedom>();
    if (has_optional_rules(variant) && !pipeline.is_on_device) {
        autoschedule::inline_single_vectors(pipeline);
        autoschedule::hoist_paddings(pipeline);
    }
    ir::mark_inlined(pipeline);
    ir::import_definitions(pipeline, arguments, has_optional_rules(variant), runtime::parts_products(variant.target));
    if (has_optional_rules(variant)) bounds::drop_unreachable_borders(pipeline);
    return freedoms;
}

void compile_for_host(Compilation& result, const Variant& variant, bool wants_report) {
    const ir::Arguments arguments(result.builder, result.pipeline.source.arguments, variant.known_slots);
    autoschedule::choose_loops(result.pipeline, arguments, import(result.pipeline, arguments, variant),
                               variant.target.backend == runtime::Backend::Neon);
    lower::overlap_async(result.pipeline);
    // Arm's cores stream whole lines by themselves, which a prefetch of the output would prevent.
    const int64_t cache_bytes = variant.target.backend == runtime::Backend::Neon ? -1
                                : variant.target.has(runtime::kPoisonScratch)    ? 0
                                                                                 : runtime::largest_cache_bytes();
    result.lowered = lower::lower(result.pipeline, arguments,
                                  {variant.wide_offsets, variant.in_place, has_optional_rules(variant), cache_bytes});
    result.host = machine_code_for(result.lowered.nest, variant, wants_report);
}

void compile_for_device(Compilation& result, const Variant& variant, const runtime::Device* assumed) {
    const runtime::Device& device = assumed ? *assumed : runtime::device_at(variant.target.device);
    ir::Pipeline& pipeline = result.pipeline;
    const ir::Arguments arguments(result.builder, pipeline.source.arguments, variant.known_slots);
    pipeline.is_on_device = true;
    const std::vector<bool> is_directed = autoschedule::keep_device_directives(pipeline, result.moved_out);
    import(pipeline, arguments, variant);
    autoschedule::choose_grids(pipeline, arguments, is_directed, result.moved_out, device.most_threads);
    if (const int f = autoschedule::find_stranded(pipeline); f >= 0) throw lower::DoesNotFit{f};
    // A quarter is left for the trees of reductions, and for the driver.
    const int64_t local_bytes = std::min<int64_t>(device.local_bytes, 1 << 16) / 4 * 3;
    result.lowered = lower::lower(pipeline, arguments,
                                  {variant.wide_offsets, variant.in_place, has_optional_rules(variant), local_bytes});
    result.steps = backend::opencl::cut_into_steps(result.lowered.nest, arguments,
                                                   {device.most_threads, device.parameter_bytes, variant.wide_offsets});
    for (const backend::opencl::Kernel& kernel : result.steps.kernels) {
        if (kernel.local_bytes > device.local_bytes)
            fail({}, "this pipeline needs ", kernel.local_bytes, " bytes of local memory, and '", device.name, "' has ",
                 device.local_bytes, ". Run with a smaller MH_OPENCL_THREADS, or use another target.");
        if (kernel.uses_doubles && !device.has_doubles)
            fail({}, "this pipeline computes with doubles, which '", device.name,
                 "' lacks. Use floats, or another target.");
    }
}

}  // namespace

std::unique_ptr<Compilation> run_phases(const graph::Pipeline& source, const Variant& variant, bool wants_report,
                                        const runtime::Device* assumed) {
    for (std::vector<int> moved_out;;) {
        auto result = std::make_unique<Compilation>(source);
        result->moved_out = moved_out;
        try {
            variant.target.backend == runtime::Backend::OpenCl ? compile_for_device(*result, variant, assumed)
                                                               : compile_for_host(*result, variant, wants_report);
            return result;
        } catch (const lower::DoesNotFit& misfit) {
            MH_ASSERT(std::count(moved_out.begin(), moved_out.end(), misfit.function) == 0);
            moved_out.push_back(misfit.function);
        }
    }
}

Generated machine_code_for(const ir::LoopNest& nest, const Variant& variant, bool wants_report) {
    const runtime::Target target = runtime::host_target(variant.target);
    if (target.backend == runtime::Backend::Interpreter) return {};
    vir::Module module;
    vir::Builder instructions(module);
    const std::unique_ptr<vir::Isa> isa = backend::isa_for(instructions, target);
    vir::generate(nest, {variant.wide_offsets, has_optional_rules(variant), wants_report}, module, instructions, *isa);
    return {backend::assemble(module, target, wants_report && target.has(runtime::kListing)), std::move(module.report)};
}

void with_stack_for(int depth, const std::function<void()>& work) {
    // The most that any phase takes for one level, with room for a sanitizer; and more for each that may be a function
    // computed inside another. Only what is touched is ever backed.
    const size_t bytes = size_t{4096} * (depth + 3 * std::min<size_t>(depth, kMostNesting));
    require_depth_within_limit(depth, {});
    within_memory({}, [&] { runtime::run_with_stack(depth <= 128 ? 0 : bytes, work); });
}

int depth_of(const graph::Pipeline& pipeline) {
    int depth = 0;
    for (const graph::Output& output : pipeline.outputs) depth = std::max(depth, graph::depth_of(*output.function));
    return depth;
}

}  // namespace mh::driver
