#include "driver/compile.hpp"

#include <chrono>
#include <optional>

#include "autoschedule/device.hpp"
#include "driver/device_code.hpp"
#include "driver/explain.hpp"
#include "driver/phases.hpp"
#include "graph/collect.hpp"
#include "interp/tape.hpp"
#include "ir/import.hpp"
#include "support/error.hpp"

namespace mh::driver {
namespace {

class CompiledVariant final : public Executable {
public:
    CompiledVariant(const graph::Pipeline& pipeline, Variant variant)
        : pipeline_(pipeline), variant_(std::move(variant)) {
        const auto start = std::chrono::steady_clock::now();
        with_stack_for(depth_ = depth_of(pipeline), [&] { build(); });
        seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    bool fits(const int64_t* slots) const override {
        int64_t result = 0;
        fits_.evaluate(slots, &result);
        return result != 0;
    }

    std::vector<std::vector<Span>> required_regions(const int64_t* slots) const override {
        std::vector<int64_t> words(regions_.size());
        regions_.evaluate(slots, words.data());
        if (words[0] == 0) {
            fail_call(
                {}, "A coordinate overflows: with these arguments the pipeline would reach beyond ",
                graph::kMaxCoordinate,
                " in some dimension.\nCheck the offsets, scales and extents that are passed, or clamp the coordinate "
                "earlier.");
        }
        std::vector<std::vector<Span>> regions;
        const int64_t* next = &words[1];
        for (const std::string& what : bounded_) {
            if (next[0] < next[2] || next[1] > next[3]) {
                fail({}, what, " is bounded to [", next[2], ", ", next[3], "], but is needed over [", next[0], ", ",
                     next[1], "].\nWiden its bound(), or ask for a smaller output.");
            }
            next += 4;
        }
        for (const size_t dimensions : dimensions_) {
            regions.emplace_back();
            for (size_t d = 0; d < dimensions; ++d, next += 2) regions.back().push_back({next[0], next[1]});
        }
        return regions;
    }

    bool checks(int slot) const override { return fits_.reads(slot) || regions_.reads(slot); }

    bool can_run_in_place(int input, int output) const override {
        return std::count(in_place_pairs_.begin(), in_place_pairs_.end(), std::pair(input, output)) > 0;
    }

    int run(const int64_t* slots) const override { return host_ ? host_->run(slots) : device_->run(slots); }

    // Compiling again takes milliseconds, and spares every kernel from keeping its history.
    std::string explain() const override {
        const bool listing = variant_.target.has(runtime::kListing);
        std::string text;
        with_stack_for(depth_,
                       [&] { text = describe(*run_phases(pipeline_, variant_, true), variant_, seconds_, listing); });
        return text;
    }

    std::vector<graph::Function> scheduled_functions() const override {
        std::vector<graph::Function> functions;
        with_stack_for(depth_, [&] {
            const auto compilation = run_phases(pipeline_, variant_, false);
            const ir::Pipeline& scheduled = compilation->pipeline;
            for (const graph::FunctionPtr& original : graph::functions_in_order(pipeline_))
                functions.push_back(scheduled.functions[scheduled.index_of(original.get())].source);
        });
        return functions;
    }

private:
    void build() {
        const std::shared_ptr<Compilation> compilation = run_phases(pipeline_, variant_, false);
        const lower::Lowered& lowered = compilation->lowered;
        fits_ = interp::Tape({lowered.in_range & lowered.fits});
        std::vector<ir::Expr> bounds{lowered.in_range};
        for (const auto& [function, dimension, needed, bound] : lowered.bounds) {
            bounded_.push_back(concat("Dimension ", dimension, " of '", function, "'"));
            bounds.insert(bounds.end(), {needed.lo, needed.hi, bound.lo, bound.hi});
        }
        for (const ir::Box& box : lowered.required) {
            dimensions_.push_back(box.size());
            for (const ir::Interval& interval : box) bounds.insert(bounds.end(), {interval.lo, interval.hi});
        }
        regions_ = interp::Tape(bounds);
        in_place_pairs_ = lowered.in_place_pairs;
        if (compilation->pipeline.is_on_device) {
            device_ = std::make_unique<DeviceCode>(compilation, variant_, depth_);
        } else {
            host_.emplace(compilation->host.code, std::move(compilation->lowered.nest), compilation, variant_.target,
                          depth_);
        }
    }

    const graph::Pipeline pipeline_;
    const Variant variant_;
    int depth_ = 0;
    double seconds_ = 0;
    interp::Tape fits_, regions_;
    std::vector<std::string> bounded_;
    std::vector<size_t> dimensions_;
    std::vector<std::pair<int, int>> in_place_pairs_;
    std::optional<HostCode> host_;
    std::unique_ptr<DeviceCode> device_;
};

}  // namespace

runtime::Target resolve_target(const graph::Pipeline& pipeline, runtime::Target target) {
    if (target.has(runtime::kOnlyAsScheduled) && !autoschedule::has_device_directives(pipeline))
        target = runtime::host_target(target);
    if (target.backend == runtime::Backend::OpenCl && target.device < 0)
        target.device = static_cast<int8_t>(runtime::choose_device(""));
    return target;
}

std::unique_ptr<Executable> compile(const graph::Pipeline& pipeline, const Variant& variant) {
    Variant chosen = variant;
    chosen.target = resolve_target(pipeline, variant.target);
    return std::make_unique<CompiledVariant>(pipeline, chosen);
}

struct HostExpressions::State {
    interp::Tape tape;
};

HostExpressions::HostExpressions(const std::vector<graph::Expr>& expressions,
                                 const std::vector<graph::ParameterPtr>& arguments)
    : state_(std::make_unique<State>()) {
    int depth = 0;
    for (const graph::Expr& e : expressions) depth = std::max(depth, e->depth);
    with_stack_for(depth, [&] {
        ir::Builder builder;
        state_->tape = interp::Tape(ir::import_expressions(expressions, ir::Arguments(builder, arguments, {})));
    });
}

HostExpressions::~HostExpressions() = default;

void HostExpressions::evaluate(const int64_t* slots, int64_t* words) const { state_->tape.evaluate(slots, words); }

bool HostExpressions::reads(int slot) const { return state_->tape.reads(slot); }

}  // namespace mh::driver
