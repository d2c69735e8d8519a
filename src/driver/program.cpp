#include "driver/program.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <typeinfo>

#include "autoschedule/device.hpp"
#include "driver/checked_call.hpp"
#include "driver/copies.hpp"
#include "driver/oracle_executable.hpp"
#include "driver/running_calls.hpp"
#include "driver/variant_cache.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "ir/stmt.hpp"
#include "runtime/scratch.hpp"
#include "runtime/short_lock.hpp"
#include "schedule/directives.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::driver {
namespace {

using graph::Field;
using graph::field_offset;
using runtime::DeviceCall;
using FixedSlots = std::vector<std::pair<int, int64_t>>;

/// What one pass over the buffers of a call finds.
struct Survey {
    VariantKey key;
    /// The first buffer that has elements but no address.
    const BufferArgument* unallocated = nullptr;
    bool has_empty_output = false;
    /// False proves that no output shares memory with another buffer.
    bool may_alias = false;
};

/// The first dimension in which a buffer lacks some of a region, or -1.
int missing_dimension(const BufferView& buffer, const Region& needed) {
    if (is_empty(needed)) return -1;
    for (int d = 0; d < static_cast<int>(needed.size()); ++d) {
        if (needed[d].min < buffer.span(d).min || needed[d].max > buffer.span(d).max) return d;
    }
    return -1;
}

[[noreturn]] void fail_too_small(const BufferView& input, int d, Span needed, SourceLocation where) {
    const Span held = input.span(d);
    fail_call(where, "'", input.parameter.name, "' is read from ", needed.min, " to ", needed.max, " in dimension ", d,
              ", but ", held.max < held.min ? "is empty" : concat("holds only ", held.min, " to ", held.max),
              ". Pass a larger buffer, ask for a smaller output, or read it through a boundary condition.");
}

/// Whatever is found wrong while a pipeline runs, by a callback or by the oracle, is a RuntimeError.
int run_variant(const Executable& executable, const int64_t* slots, SourceLocation where) {
    try {
        const int status = executable.run(slots);
        // A loop that is stopped may just end, and leave the status alone.
        if (call_of(slots).stopped == 0) return status;
        if (call_of(slots).failure) std::rethrow_exception(call_of(slots).failure);
        fail_call(where, "this call was cancelled, so its results may be partly written.");
    } catch (const Error& error) {
        if (typeid(error) == typeid(CompileError) || typeid(error) == typeid(Error)) fail_call({}, error.what());
        throw;
    }
}

/// Whether a definition reads a buffer's mins, extents or strides.
bool uses_shape_of(const graph::Pipeline& pipeline, const graph::Parameter& buffer) {
    const auto is_its = [&](const graph::Node& node) {
        return node.op == Op::Field && node.parameter.get() == &buffer;
    };
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        for (const graph::Stage& stage : function->stages) {
            if (graph::find_node(graph::expressions_of(stage), is_its)) return true;
        }
    }
    return false;
}

/// Functions that share loops may be placed in one that is left out, so the rest of those is scheduled automatically.
graph::Pipeline with_outputs(graph::Pipeline pipeline, std::vector<graph::Output> outputs) {
    const std::vector<graph::FunctionPtr> all = graph::functions_in_order(pipeline);
    const auto follows = [](const graph::FunctionPtr& function) {
        return function->schedule.with.kind == graph::Level::At;
    };
    pipeline.outputs = std::move(outputs);
    if (std::none_of(all.begin(), all.end(), follows)) return pipeline;
    pipeline = graph::snapshot(pipeline);
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline))
        schedule::clear_directives(*function);
    pipeline.auto_schedule = true;
    return pipeline;
}

}  // namespace

struct Program::State {
    [[gnu::cold]] State(graph::Pipeline, FixedSlots);

    void run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context, DeviceCall* device,
             CheckedCall* checked);
    [[gnu::noinline]] void place_and_run(runtime::Target target, int64_t* slots, SourceLocation where, void* context,
                                         const Residents& residents);
    runtime::Target actual_target(const runtime::Target& target);
    Survey survey(const runtime::Target& target, const int64_t* slots, SourceLocation where) const;
    void execute(const Executable& executable, const VariantKey& key, const int64_t* slots, SourceLocation where) {
        const int status = run_variant(executable, slots, where);
        if (status != runtime::kOk) recover(status, key, slots, where);
    }
    [[gnu::cold]] void recover(int status, const VariantKey& key, const int64_t* slots, SourceLocation where);
    void remember(const VariantCache::Lease& executable, const VariantKey& key, const int64_t* slots,
                  CheckedCall& checked) const;
    [[gnu::cold]] void run_nonempty_outputs(const runtime::Target& target, int64_t* slots, SourceLocation where);
    [[gnu::cold]] void run_with_copies(VariantKey& key, const int64_t* caller_slots, SourceLocation where,
                                       CheckedCall* checked);
    [[gnu::cold]] void require_separate_outputs(const int64_t* slots, SourceLocation where) const;
    [[gnu::cold]] void make_fit(VariantKey& key, int64_t* slots, runtime::Task& memory, SourceLocation where);
    [[gnu::cold]] bool protect_inputs(const Executable& executable, int64_t* slots, runtime::Task& memory,
                                      std::vector<runtime::Queue::Memory>& device_copies, SourceLocation where) const;

    graph::Pipeline pipeline;
    FixedSlots fixed_slots;
    std::vector<int> first_slots;
    int slot_count = graph::kFirstArgumentSlot;
    /// The outputs come first.
    std::vector<BufferArgument> buffers;
    VariantCache cache;
    /// For calls with empty outputs: programs that compute the others, by the list of their functions.
    std::map<std::vector<const graph::Function*>, std::unique_ptr<Program>> parts;
    std::mutex parts_mutex;
    RunningCalls running{pipeline};
    /// -1 until a call needs to know.
    std::atomic<int> has_device_directives{-1};
};

Program::State::State(graph::Pipeline source, FixedSlots fixed)
    : pipeline(std::move(source)), fixed_slots(std::move(fixed)), cache([this](const VariantKey& key) {
          const Variant variant = key.variant(fixed_slots);
          return variant.target.backend == runtime::Backend::Oracle ? oracle_executable(pipeline)
                                                                    : compile(pipeline, variant);
      }) {
    for (const graph::ParameterPtr& argument : pipeline.arguments) {
        if (argument->is_buffer) {
            MH_ASSERT(argument->dimensions <= graph::kMaxDimensions);
            const auto stores_it = [&](const graph::Output& output) {
                return std::find(output.buffers.begin(), output.buffers.end(), argument) != output.buffers.end();
            };
            const auto is_first_extent = [&](const auto& slot) {
                return slot.first == slot_count + field_offset(0, Field::Extent);
            };
            const auto output = std::find_if(pipeline.outputs.begin(), pipeline.outputs.end(), stores_it);
            const bool is_output = output != pipeline.outputs.end();
            using Use = Placement::Use;
            const Use use = !is_output ? Use::Read : keeps_contents(*output->function) ? Use::Update : Use::Write;
            const bool channels_first =
                argument->dimensions >= 3 && std::any_of(fixed_slots.begin(), fixed_slots.end(), is_first_extent);
            buffers.insert(
                is_output ? buffers.begin() : buffers.end(),
                {argument.get(), static_cast<int>(first_slots.size()), slot_count, is_output, channels_first, use});
        }
        first_slots.push_back(slot_count);
        slot_count += graph::slot_count(*argument);
    }
}

Survey Program::State::survey(const runtime::Target& target, const int64_t* slots, SourceLocation where) const {
    Survey result{VariantKey(target)};
    // Past this many outputs, the last range grows to cover the others.
    constexpr int kMaxRanges = 4;
    AddressRange written[kMaxRanges];
    int ranges = 0;
    for (const BufferArgument& buffer : buffers) {
        const BufferView view = buffer.view(slots);
        const AddressRange range = checked_addresses(view, where);
        result.key.add_layout(view, buffer.first_slot, buffer.channels_first);
        // There can be no second attempt with wide offsets once an output has been updated.
        if (range.end - range.begin > INT32_MAX - ir::kOffsetMargin || buffer.use == Placement::Use::Update)
            result.key.set_wide_offsets();
        if (range.empty()) {
            result.has_empty_output |= buffer.is_output;
            continue;
        }
        if (view.address() == 0 && !result.unallocated) result.unallocated = &buffer;
        for (int i = 0; i < ranges; ++i) result.may_alias |= range.meets(written[i]);
        if (!buffer.is_output) continue;
        if (!has_distinct_elements(view)) {
            fail_call(
                where, "the strides of the output '", buffer.name(),
                "' may put several elements in the same memory. Each stride must step over all the smaller ones.");
        }
        AddressRange& last = written[kMaxRanges - 1];
        if (ranges < kMaxRanges) {
            written[ranges++] = range;
        } else {
            last = {std::min(last.begin, range.begin), std::max(last.end, range.end)};
        }
    }
    return result;
}

void Program::State::recover(int status, const VariantKey& key, const int64_t* slots, SourceLocation where) {
    if (status == runtime::kNeedsWideOffsets && !key.wide_offsets()) {
        VariantKey wide = key;
        wide.set_wide_offsets();
        status = run_variant(*cache.get(wide), slots, where);
    }
    if (status == runtime::kOutOfMemory) fail_out_of_memory(where);
    MH_ASSERT(status == runtime::kOk);
}

void Program::State::remember(const VariantCache::Lease& executable, const VariantKey& key, const int64_t* slots,
                              CheckedCall& checked) const {
    if (!executable.keep()) return;
    checked.start(key);
    for (const BufferArgument& buffer : buffers) checked.add(buffer.view(slots), buffer.first_slot, buffer.is_output);
    checked.finish(*executable);
}

void Program::State::run_nonempty_outputs(const runtime::Target& target, int64_t* slots, SourceLocation where) {
    std::vector<graph::Output> wanted;
    std::vector<const graph::Function*> functions;
    for (const graph::Output& output : pipeline.outputs) {
        const auto is_empty_part = [&](const BufferArgument& buffer) {
            return buffer.parameter == output.buffers[0].get() && is_empty(buffer.view(slots).region());
        };
        if (std::any_of(buffers.begin(), buffers.end(), is_empty_part)) continue;
        wanted.push_back(output);
        functions.push_back(output.function.get());
    }
    if (wanted.empty()) return;
    MH_ASSERT(wanted.size() < pipeline.outputs.size());
    std::optional<runtime::ShortLock> lock(parts_mutex);
    std::unique_ptr<Program>& part = parts[functions];
    if (!part) part = std::make_unique<Program>(with_outputs(pipeline, std::move(wanted)), fixed_slots);
    lock.reset();
    part->state_->run(target, slots, where, call_of(slots).context, call_of(slots).device, nullptr);
}

void Program::State::require_separate_outputs(const int64_t* slots, SourceLocation where) const {
    for (size_t i = 1; i < buffers.size() && buffers[i].is_output; ++i) {
        for (size_t j = 0; j < i; ++j) {
            const BufferView a = buffers[i].view(slots), b = buffers[j].view(slots);
            if (may_overlap(a, a.region(), b, b.region())) {
                fail_call(where, "the outputs '", a.parameter.name, "' and '", b.parameter.name,
                          "' overlap in memory. Give each its own buffer.");
            }
        }
    }
}

/// Enlarges the outputs of which more is computed than they hold, and throws for an input that is too small.
void Program::State::make_fit(VariantKey& key, int64_t* slots, runtime::Task& memory, SourceLocation where) {
    // An enlarged output can need more of the outputs that it reads, but no chain is longer than their number.
    for (size_t round = 0;; ++round) {
        const VariantCache::Lease executable = cache.get(key);
        if (executable->fits(slots)) return;
        const std::vector<Region> regions = executable->required_regions(slots);
        const BufferArgument* enlarged = nullptr;
        for (const BufferArgument& buffer : buffers) {
            const Region& needed = regions[buffer.index];
            const int d = missing_dimension(buffer.view(slots), needed);
            if (d < 0) continue;
            if (!buffer.is_output) fail_too_small(buffer.view(slots), d, needed[d], where);
            if (uses_shape_of(pipeline, *buffer.parameter)) {
                fail_call(where, "more of the output '", buffer.name(), "' is computed than its buffer holds, and the ",
                          "pipeline depends on that buffer's size. Pass a larger one, or make the output a copy of "
                          "that function.");
            }
            enlarge(buffer, needed, slots, memory, where);
            enlarged = &buffer;
        }
        MH_ASSERT(enlarged);
        if (round > pipeline.outputs.size()) {
            fail_call(where, "the region computed of the output '", enlarged->name(),
                      "' grows with its buffer, so none can hold it. Make the output a copy of that function.");
        }
        for (const auto& [slot, value] : fixed_slots) {
            if (slots[slot] == value) continue;
            fail_call(where, "more of the output '", enlarged->name(),
                      "' is computed than its buffer holds, and its constraints allow no larger one. Loosen them, or "
                      "make the output a copy of that function.");
        }
        key = survey(key.target(), slots, where).key;
    }
}

/// Copies each input that an output would overwrite too early, and tells whether any other is overwritten in place.
bool Program::State::protect_inputs(const Executable& executable, int64_t* slots, runtime::Task& memory,
                                    std::vector<runtime::Queue::Memory>& device_copies, SourceLocation where) const {
    const bool is_on_device = call_of(slots).device != nullptr;
    std::vector<Region> regions;
    bool in_place = false;
    for (const BufferArgument& input : buffers) {
        if (input.is_output) continue;
        const BufferView read = input.view(slots);
        // A device works on copies of the host's arrays anyway.
        if (is_on_device && !DeviceCall::is_on_device(read.address())) continue;
        for (const BufferArgument& output : buffers) {
            if (!output.is_output) break;
            const BufferView written = output.view(slots);
            if (!checked_addresses(read, where).meets(checked_addresses(written, where))) continue;
            if (!is_on_device && is_same_memory(read, written) &&
                executable.can_run_in_place(input.index, output.index)) {
                in_place = true;
                break;
            }
            if (regions.empty()) regions = executable.required_regions(slots);
            Region& part = regions[input.index];
            if (static_cast<int>(part.size()) < read.dimensions()) break;  // never read
            // Nothing checks a region that is inside its buffer by construction, and its bounds may be loose.
            for (int d = 0; d < read.dimensions(); ++d) {
                part[d] = {std::max(part[d].min, read.span(d).min), std::min(part[d].max, read.span(d).max)};
            }
            if (!may_overlap(read, part, written, written.region())) continue;
            is_on_device ? device_copies.push_back(snapshot_on_device(input, slots, where))
                         : snapshot(input, part, slots, memory, where);
            break;
        }
    }
    return in_place;
}

void Program::State::run_with_copies(VariantKey& key, const int64_t* caller_slots, SourceLocation where,
                                     CheckedCall* checked) {
    require_separate_outputs(caller_slots, where);
    std::vector<int64_t> own_slots(caller_slots, caller_slots + slot_count);
    int64_t* slots = own_slots.data();
    runtime::Task memory(key.target().has(runtime::kPoisonScratch));
    make_fit(key, slots, memory, where);
    std::vector<runtime::Queue::Memory> device_copies;
    if (protect_inputs(*cache.get(key), slots, memory, device_copies, where)) {
        key.set_in_place();
        // There can be no second attempt with wide offsets once the input is partly overwritten.
        key.set_wide_offsets();
    }
    const VariantCache::Lease executable = cache.get(key);
    execute(*executable, key, slots, where);
    if (checked && std::equal(slots, slots + slot_count, caller_slots)) remember(executable, key, slots, *checked);

    for (const BufferArgument& buffer : buffers) {
        if (buffer.is_output && slots[buffer.first_slot] != caller_slots[buffer.first_slot])
            copy_wanted_part(buffer, slots, caller_slots);
    }
}

runtime::Target Program::State::actual_target(const runtime::Target& target) {
    if (!target.has(runtime::kOnlyAsScheduled)) return target;
    if (has_device_directives < 0) has_device_directives = autoschedule::has_device_directives(pipeline) ? 1 : 0;
    return has_device_directives != 0 ? target : runtime::host_target(target);
}

void Program::State::place_and_run(runtime::Target target, int64_t* slots, SourceLocation where, void* context,
                                   const Residents& residents) {
    target = actual_target(target);
    Placement placement(target, residents, where);
    // Inputs first, since placing an output stops its storage from being trusted.
    for (auto buffer = buffers.rbegin(); buffer != buffers.rend(); ++buffer) {
        for (const Resident& resident : residents) {
            if (resident.slot == buffer->first_slot) placement.place(resident, *buffer->parameter, buffer->use, slots);
        }
    }
    run(target, slots, where, context, placement.call(), nullptr);
    placement.finish();
}

void Program::State::run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context,
                         DeviceCall* device, CheckedCall* checked) {
    runtime::Call call(context);
    call.device = device;
    const RunningCalls::Entry entry(running, call);
    slots[graph::kCallSlot] = bit_cast<int64_t>(&call);
    slots[graph::kThreadsSlot] = runtime::thread_count();
    Survey found = survey(target, slots, where);
    if (found.has_empty_output) return run_nonempty_outputs(target, slots, where);
    if (found.unallocated) {
        fail_call(where, "the buffer '", found.unallocated->name(), "' has a null address. Give it memory first.");
    }
    if (!found.may_alias) {
        const VariantCache::Lease executable = cache.get(found.key);
        if (executable->fits(slots)) {
            execute(*executable, found.key, slots, where);
            if (checked) remember(executable, found.key, slots, *checked);
            return;
        }
    }
    run_with_copies(found.key, slots, where, checked);
}

Program::Program(graph::Pipeline pipeline, FixedSlots fixed_slots)
    : state_(std::make_unique<State>(std::move(pipeline), std::move(fixed_slots))) {}
Program::~Program() = default;

const graph::Pipeline& Program::pipeline() const { return state_->pipeline; }
int Program::slot_count() const { return state_->slot_count; }

int Program::compile_count() const {
    const runtime::ShortLock lock(state_->parts_mutex);
    int count = state_->cache.compile_count();
    for (const auto& [functions, part] : state_->parts) count += part ? part->compile_count() : 0;
    return count;
}

void Program::cancel() const {
    state_->running.cancel();
    const runtime::ShortLock lock(state_->parts_mutex);
    for (const auto& [functions, part] : state_->parts) {
        if (part) part->cancel();
    }
}

int Program::slot_of(const graph::Parameter& argument) const {
    for (size_t i = 0; i < state_->first_slots.size(); ++i) {
        if (state_->pipeline.arguments[i].get() == &argument) return state_->first_slots[i];
    }
    MH_UNREACHABLE();
}

std::shared_ptr<const Executable> Program::variant_for(const runtime::Target& target, const int64_t* slots) const {
    return state_->cache.get(state_->survey(resolve_target(state_->pipeline, target), slots, {}).key).share();
}

void Program::run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context,
                  const Residents& residents, CheckedCall* checked) const {
    if (target.backend == runtime::Backend::OpenCl || !residents.empty())
        return state_->place_and_run(target, slots, where, context, residents);
    state_->run(target, slots, where, context, nullptr, checked);
}

bool Program::repeat(const CheckedCall& checked, int64_t* slots, SourceLocation where) const {
    if (slots[graph::kThreadsSlot] != runtime::thread_count() || !checked.has_same_overlaps(slots)) return false;
    runtime::Call call(nullptr);
    const RunningCalls::Entry entry(state_->running, call);
    slots[graph::kCallSlot] = bit_cast<int64_t>(&call);
    state_->execute(checked.executable(), checked.key(), slots, where);
    return true;
}

}  // namespace mh::driver
