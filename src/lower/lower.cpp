#include "lower/lower.hpp"

#include "ir/index.hpp"
#include "lower/apron.hpp"
#include "lower/cases.hpp"
#include "lower/contract.hpp"
#include "lower/panels.hpp"
#include "lower/procedure.hpp"
#include "lower/regions.hpp"
#include "lower/stage_builder.hpp"
#include "lower/streams.hpp"
#include "lower/window.hpp"
#include "support/error.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Box;
using ir::Expr;
using ir::Stmt;

// Buffers of a constant size go on the stack, up to these many bytes each and at once.
constexpr int64_t kLargestOnStack = 16384, kLargestOnStackOnce = 64, kMostOnStack = 65536;
constexpr int64_t kMostInThread = 4096;

bool contains(const std::vector<Site>& sites, const Site& site) {
    return std::find(sites.begin(), sites.end(), site) != sites.end();
}

class Lowering {
public:
    Lowering(const ir::Pipeline& pipeline, const ir::Arguments& arguments, const Options& options)
        : context_{pipeline, arguments,        plan_placement(pipeline), std::vector<Layout>(pipeline.owners.size()),
                   {},       options.in_place, options.optional_rules},
          pipeline_(pipeline),
          plan_(context_.plan),
          builder_(arguments.builder()),
          options_(options),
          windows_(pipeline.functions.size()) {}

    Lowered run() {
        const ir::Arguments& arguments = context_.arguments;
        for (int argument = 0; argument < arguments.size(); ++argument) {
            buffers_.push_back({arguments[argument].name, false});
            if (!arguments[argument].is_buffer) continue;
            context_.layouts[argument] = argument_layout(arguments, argument);
            const ir::Interval offsets = offsets_of(arguments, argument);
            std::tie(buffers_.back().first, buffers_.back().last) = std::pair(offsets.lo, offsets.hi);
        }
        for (size_t f = 0; f < plan_.functions.size(); ++f) {
            const ir::Function& function = pipeline_.functions[f];
            const size_t count = function.source.types.size();
            const bool is_whole = function.output >= 0 || contains(plan_.functions[f].computed, {});
            for (size_t i = 0; i < count; ++i)
                buffers_.push_back({count > 1 ? concat(function.source.name, ".", i) : function.source.name,
                                    function.output < 0, is_whole});
        }
        buffers_.push_back({"", false, false});  // the state of sliding windows

        Lowered lowered = derive_contract(pipeline_, plan_, arguments);
        Demand demand(pipeline_, plan_);
        demand_outputs(demand, pipeline_, arguments);
        lowered.nest.body = level({}, plan_.root_residents, demand, [] { return Block(); });
        lowered.nest.buffers = std::move(buffers_);
        if (options_.optional_rules && !pipeline_.is_on_device) {
            separate_cases(lowered.nest.body);
            if (!options_.in_place) bypass_caches(lowered.nest, pipeline_, plan_, arguments, options_.cache_bytes);
            prefetch_streams(lowered.nest, options_.cache_bytes);
            prefetch_panels(lowered.nest);
        }
        return lowered;
    }

private:
    // A function that is computed at the level being built.
    struct Job {
        int function;
        Region region;
        Expr missing;
        Block frees;
    };
    struct Followed {
        Box box;
        Expr has_share;
    };
    struct OpenWindow {
        Window* window = nullptr;
        size_t loops_outside = 0;
    };

    // The last function computed at `site` whose loops hold `f`; past all of them if the site's own stage does.
    int outermost_at(int f, const Site& site) const {
        if (f == site.function) return INT32_MAX;
        int last = -1;
        for (const Site& at : plan_.functions[f].computed)
            last = std::max(last, at == site ? f : at.function < 0 ? -1 : outermost_at(at.function, site));
        return last;
    }

    Block level(const Site& site, const std::vector<int>& residents, Demand& demand,
                const std::function<Block()>& rest) {
        Block bookkeeping;
        std::vector<Job> jobs;
        std::vector<std::unique_ptr<Window>> windows;
        std::vector<std::pair<int, OpenWindow>> shadowed;
        Box needed;
        for (int f = demand.next(needed); f >= residents.back(); f = demand.next(needed)) {
            if (!is_inside(plan_, f, site)) continue;
            const FunctionPlan& plan = plan_.functions[f];
            const bool computed = contains(plan.computed, site), stored = contains(plan.stored, site);
            Expr missing = builder_.boolean(true);
            // A follower's share is cut from a region that is bounded already.
            if (!plan.follows || site.function != pipeline_.functions[f].leader) needed = demand.bounded(f, needed);
            if (plan.follows && stored) followed_[f] = {needed, {}};
            if (plan.follows) missing = computed ? followed_[f].has_share : builder_.boolean(false);
            if (computed && !stored && !plan.follows) missing = slide(f, needed, bookkeeping);
            const Region region = demand.region_of(f, needed);
            if (stored && !computed && !plan.follows) {
                windows.push_back(std::make_unique<Window>(pipeline_.functions[f], region.stored, region.stages[0],
                                                           static_cast<int>(pipeline_.owners.size()),
                                                           options_.wide_offsets));
                shadowed.emplace_back(f,
                                      std::exchange(windows_[f], {windows.back().get(), context_.open_loops.size()}));
            }
            if (computed || (stored && plan.follows)) jobs.push_back({f, region, missing, {}});
            if (f > residents.back()) demand.add_function(f, region);
        }

        const int64_t stack_before = stack_bytes_;
        Block body = run_jobs(site, jobs);
        append(body, rest());
        for (Job& job : jobs) append(body, std::move(job.frees));
        stack_bytes_ = stack_before;

        Block block = std::move(bookkeeping);
        for (const auto& window : windows) append(block, std::move(window->prologue));
        append(block, std::move(body));
        for (const auto& window : windows) append(block, std::move(window->epilogue));
        for (const auto& [f, outer] : shadowed) windows_[f] = outer;
        return block;
    }

    // The jobs are listed from consumers to producers. Scratch is freed as soon as its last reader is done.
    Block run_jobs(const Site& site, std::vector<Job>& jobs) {
        Block block;
        std::multimap<int, Job*> waiting;
        for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
            const FunctionPlan& plan = plan_.functions[job->function];
            if (contains(plan.stored, site) && !pipeline_.functions[job->function].is_procedure())
                allocate(*job, block);
            if (!is_const(job->missing, 0)) {
                Block body = produce(job->function, job->region);
                const bool slides = !contains(plan.stored, site);
                for (Stmt& stmt : body) stmt.is_brief |= slides && stmt.kind == Stmt::Serial;
                append_if(block, job->missing, std::move(body));
                if (slides && !is_const(job->missing) && !block.empty()) block.back().is_brief = true;
            }
            const Expr token = append_token(block, builder_);
            std::vector<int> ready = plan.followers;
            ready.push_back(job->function);
            for (Expr target : pipeline_.functions[job->function].stages[0].reads) {
                if (pipeline_.functions[job->function].is_procedure()) ready.push_back(pipeline_.owners[target->value]);
            }
            for (const int f : ready) {
                const ir::Function& function = pipeline_.functions[f];
                for (size_t i = 0; i < function.ranges.size(); ++i)
                    context_.layouts[function.first_buffer + i].token = token;
            }

            int last_reader = -1;
            for (const Site& consumer : plan.consumers)
                last_reader = std::max(last_reader, outermost_at(consumer.function, site));
            waiting.emplace(last_reader, &*job);
            for (; !waiting.empty() && waiting.begin()->first <= job->function; waiting.erase(waiting.begin())) {
                append(block, std::exchange(waiting.begin()->second->frees, {}));
            }
        }
        return block;
    }

    // How many bytes of a constant size a function may have without an allocation.
    int64_t room_for(int f) const {
        if (pipeline_.is_on_device)
            return context_.share == Stmt::Nobody   ? 0
                   : context_.share == Stmt::Blocks ? options_.cache_bytes - context_.local_bytes
                                                    : kMostInThread - stack_bytes_;
        // What is made once per call may as well have the slack of scratch, which a table needs to be held in
        // registers.
        const bool is_once = contains(plan_.functions[f].stored, {});
        return std::min(is_once ? kLargestOnStackOnce : kLargestOnStack, kMostOnStack - stack_bytes_);
    }

    // On a device each stage is a statement of its own, so that it can go there or stay on the host as a whole.
    Block as_unit(Block block) const {
        if (!pipeline_.is_on_device || context_.share != Stmt::Nobody || block.empty()) return block;
        Stmt unit(Stmt::If, {}, builder_.boolean(true));
        unit.body = std::move(block);
        return {std::move(unit)};
    }

    void allocate(Job& job, Block& block) {
        const ir::Function& function = pipeline_.functions[job.function];
        if (function.output >= 0) {
            const std::vector<graph::ParameterPtr>& buffers = pipeline_.source.outputs[function.output].buffers;
            for (size_t i = 0; i < buffers.size(); ++i)
                context_.layouts[function.first_buffer + i] =
                    context_.layouts[context_.arguments.index_of(*buffers[i])];
            std::vector<Expr>& strides = context_.layouts[function.first_buffer].strides;
            if (function.is_stacked) strides[0] = function.domain[2].extent() * strides[2];
            return;
        }
        int bytes = 0;
        for (const Type type : function.stored_types) bytes += type.bytes();
        const int64_t room = room_for(job.function);
        Shape shape = constant_shape(function, job.region.stored, room / bytes, builder_);
        const bool on_stack = shape.elements && room >= bytes;
        if (!on_stack && context_.share != Stmt::Nobody) throw DoesNotFit{job.function};
        if (on_stack)
            (context_.share == Stmt::Blocks ? context_.local_bytes : stack_bytes_) += shape.elements->value * bytes;
        if (!on_stack) shape = padded_shape(function, job.region.stored, job.region.stages[0], -1);
        for (size_t i = 0; i < function.stored_types.size(); ++i) {
            const int buffer = function.first_buffer + static_cast<int>(i);
            const Expr size = shape.elements * function.stored_types[i].bytes();
            Layout& layout = context_.layouts[buffer] = shape.layout;
            if (on_stack) {
                layout.base =
                    block
                        .emplace_back(Stmt::Reserve,
                                      address_variable(builder_, buffers_[buffer].name + " on the stack"), size)
                        .variable;
                buffers_[buffer].has_slack = false;
            } else {
                layout.base = append_allocation(block, buffers_[buffer].name, size, options_.wide_offsets);
                job.frees.emplace_back(Stmt::Free, Expr(), layout.base);
            }
        }
    }

    Expr slide(int f, Box& needed, Block& block) {
        Window& window = *windows_[f].window;
        if (!window.is_laid_out()) lay_out(window, f, needed);
        return window.advance(block, needed, context_.layouts);
    }

    // The window slides along the dimension that the innermost loop moves, if its slices are independent.
    void lay_out(Window& window, int f, const Box& needed) {
        const ir::Function& function = pipeline_.functions[f];
        int sliding = -1;
        for (size_t i = context_.open_loops.size(); sliding < 0 && i-- > windows_[f].loops_outside;) {
            ir::Dependence moves(context_.open_loops[i]);
            for (size_t d = 0; d < needed.size(); ++d) {
                const bool pure = std::all_of(function.stages.begin(), function.stages.end(),
                                              [&](const ir::Stage& stage) { return function.is_pure(stage, d); });
                const bool has_apron = plan_.functions[f].apron && d == kApronDimension;
                if (pure && !has_apron && (moves(needed[d].lo) || moves(needed[d].hi))) sliding = static_cast<int>(d);
            }
        }
        // A function with several sites may be needed over other boxes at the others.
        const bool several = sites_in_nest(f) > 1;
        std::vector<int> others;
        for (int d = 0; d < static_cast<int>(needed.size()); ++d) {
            const bool may_move = needed[d].lo->variables != 0 || needed[d].hi->variables != 0;
            if (d != sliding && (several || may_move)) others.push_back(d);
        }
        const bool is_always_new = sliding >= 0 && !several && needed[sliding].is_point() && options_.optional_rules &&
                                   ir::Linear(needed[sliding].lo).weight_of(context_.open_loops.back()) != 0;
        window.lay_out(sliding, std::move(others), sliding < 0 ? 1 : tallest_stencil(f, sliding), !is_always_new);
    }

    int sites_in_nest(int f) const {
        int count = 0;
        for (const Site& site : plan_.functions[f].computed)
            count += site.function < 0 ? 1 : sites_in_nest(site.function);
        return std::min(count, 2);
    }

    int64_t tallest_stencil(int f, int dimension) const {
        int64_t tallest = 1;
        for (const Site& consumer : plan_.functions[f].consumers) {
            for (const bounds::Access& access :
                 plan_.functions[consumer.function].stages[consumer.stage].footprint.accesses) {
                if (pipeline_.owners[access.buffer] != f) continue;
                for (const bounds::Reach& reach : access.dimensions[dimension])
                    tallest = std::max(tallest, reach.high - reach.low + 1);
            }
        }
        return std::min<int64_t>(tallest, 64);
    }

    // A follower keeps pace with its leader: it computes the same fraction of its own region, whatever their sizes.
    Box share(int follower, const Box& whole, const Box& part) {
        const ir::Function& function = pipeline_.functions[follower];
        const std::vector<std::string>& leading = pipeline_.functions[function.leader].source.args;
        Box box = followed_[follower].box;
        Expr any = builder_.boolean(true);
        for (size_t d = 0; d < box.size(); ++d) {
            const size_t i = std::find(leading.begin(), leading.end(), function.source.args[d]) - leading.begin();
            if (i == leading.size() || (part[i].lo == whole[i].lo && part[i].hi == whole[i].hi)) continue;
            const ir::Interval own = box[d];
            const auto scaled = [&](Expr index) {
                return own.lo + (own.extent() == whole[i].extent()
                                     ? index - whole[i].lo
                                     : ((index - whole[i].lo) * own.extent() + whole[i].extent() - 1) /
                                           max(whole[i].extent(), 1));
            };
            const Expr first = scaled(part[i].lo), last = scaled(part[i].hi + 1) - 1;
            any = any & at_most(first, last);
            box[d] = {min(first, last), last};
        }
        followed_[follower].has_share = any;
        return box;
    }

    // Whether a function with an apron has a plain loop over its rows outermost, and nothing is placed outside that.
    bool goes_row_by_row(int f) const {
        const graph::Function& source = pipeline_.functions[f].source;
        const FunctionPlan& plan = plan_.functions[f];
        const graph::StageSchedule& schedule = source.stages[0].schedule;
        const std::string& row = source.args.back();
        const bool is_whole = std::none_of(
            schedule.transforms.begin(), schedule.transforms.end(),
            [&](const graph::Transform& step) { return step.whole == row || step.outer == row || step.inner == row; });
        return is_whole && schedule.loops.back().name == row && schedule.loops.back().kind == graph::LoopKind::Serial &&
               plan.followers.empty() && (plan.stages[0].residents.empty() || plan.stages[0].residents[0].empty());
    }

    Block produce(int f, const Region& region) {
        if (pipeline_.functions[f].is_procedure())
            return as_unit(lower_procedure(context_, pipeline_.functions[f].stages[0]));
        Block block;
        // One loop then serves both the rows and their aprons.
        if (plan_.functions[f].apron && !region.needed.back().is_point() && goes_row_by_row(f)) {
            const ir::Interval rows = region.needed.back();
            const Expr y = builder_.variable(
                ir::kIndex,
                intersection(ir::counter_range(rows.lo, rows.hi + 1), pipeline_.functions[f].variables.back()->range),
                concat(pipeline_.functions[f].source.name, ".", pipeline_.functions[f].source.args.back()));
            Region row = region;
            row.needed.back() = row.stages[0].back() = {y, y};
            context_.open_loops.push_back(y);
            append_loop(block, Stmt::Serial, y, rows.lo, rows.hi + 1, produce(f, row));
            context_.open_loops.pop_back();
            return block;
        }
        for (int s = 0; s < static_cast<int>(region.stages.size()); ++s) {
            const auto at_level = [&](int depth, const Position& position, const std::function<Block()>& rest) {
                Demand demand(pipeline_, plan_);
                demand.add_stage(f, s, position.pure, position.reduction);
                for (const int follower : plan_.functions[f].followers) {
                    if (plan_.functions[follower].computed[0].depth >= depth)
                        demand.add(pipeline_.functions[follower].first_buffer,
                                   share(follower, region.stages[s], position.pure));
                }
                return level({f, s, depth}, plan_.functions[f].stages[s].residents[depth], demand, rest);
            };
            append(block, as_unit(StageBuilder(context_, f, s, region.stages[s], at_level).build()));
        }
        if (plan_.functions[f].apron) append(block, fill_apron(context_, f, region));
        return block;
    }

    Context context_;
    const ir::Pipeline& pipeline_;
    const Plan& plan_;
    ir::Builder& builder_;
    const Options& options_;
    std::vector<ir::BufferInfo> buffers_;
    std::vector<OpenWindow> windows_;
    std::map<int, Followed> followed_;
    int64_t stack_bytes_ = 0;
};

}  // namespace

Lowered lower(const ir::Pipeline& pipeline, const ir::Arguments& arguments, const Options& options) {
    return Lowering(pipeline, arguments, options).run();
}

}  // namespace mh::lower
