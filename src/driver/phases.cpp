#include "driver/phases.hpp"

#include "autoschedule/autoschedule.hpp"
#include "backend/x86/isa.hpp"
#include "bounds/domains.hpp"
#include "graph/build.hpp"
#include "ir/import.hpp"
#include "lower/placement.hpp"
#include "runtime/cpu.hpp"
#include "runtime/deep_stack.hpp"
#include "support/error.hpp"
#include "vir/generate.hpp"

namespace mh::driver {

Compilation::Compilation(const graph::Pipeline& source, const Variant& variant, bool wants_report, bool wants_listing)
    : pipeline(source) {
    const bool optional_rules = !variant.target.has(runtime::kNoOptionalRules);
    const ir::Arguments arguments(builder, source.arguments, variant.known_slots);

    const auto freedoms = source.auto_schedule ? autoschedule::choose_stored(pipeline, variant.known_slots)
                                               : std::vector<autoschedule::Freedom>();
    if (optional_rules) autoschedule::inline_single_vectors(pipeline);
    ir::mark_inlined(pipeline);
    ir::import_definitions(pipeline, arguments, optional_rules);
    if (optional_rules) bounds::drop_unreachable_borders(pipeline);
    autoschedule::choose_loops(pipeline, arguments, freedoms);
    lower::overlap_async(pipeline);
    const int64_t cache_bytes = variant.target.has(runtime::kPoisonScratch) ? 0 : runtime::largest_cache_bytes();
    lowered = lower::lower(pipeline, arguments, {variant.wide_offsets, variant.in_place, optional_rules, cache_bytes});
    if (variant.target.backend == runtime::Backend::Interpreter) return;

    vir::Module module;
    vir::Builder instructions(module);
    backend::x86::Isa isa(instructions, variant.target);
    vir::generate(lowered.nest, {variant.wide_offsets, optional_rules, wants_report}, module, instructions, isa);
    code = backend::x86::assemble(module, variant.target, wants_listing);
    report = std::move(module.report);
}

void with_stack_for(int depth, const std::function<void()>& work) {
    constexpr int kDeepest = 250000;
    // The most that any phase takes for one level, with room for a sanitizer. Only what is touched is ever backed.
    constexpr size_t kBytesPerLevel = 4096;
    if (depth > kDeepest)
        fail({}, "The pipeline's expressions are nested ", depth, " deep, and the limit is ", kDeepest,
             ". Use an RDom for long sums.");
    runtime::run_with_stack(depth <= 128 ? 0 : depth * kBytesPerLevel, work);
}

int depth_of(const graph::Pipeline& pipeline) {
    int depth = 0;
    for (const graph::Output& output : pipeline.outputs) depth = std::max(depth, graph::depth_of(*output.function));
    return depth;
}

}  // namespace mh::driver
