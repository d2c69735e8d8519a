#include "plan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>

#include "fail.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

constexpr int64_t kCacheLine = 64;

int64_t bytes_of(const Storage& storage) {
    return (storage.elements * storage.type.bytes() + kCacheLine - 1) / kCacheLine * kCacheLine;
}

Buffer<> uninitialized(Type type, const std::vector<int>& sizes) {
    return detail::BufferBase::allocate(type, sizes, {}, detail::BufferBase::Fill::Nothing, {});
}

// Each tensor takes the first gap among those that are still needed, so the memory that was used last is used again.
int64_t lay_out_arena(const std::vector<Launch>& launches) {
    const auto in_arena = [](const Storage& storage) {
        return !storage.contents.defined() && storage.input < 0 && storage.output < 0;
    };
    for (size_t step = 0; step < launches.size(); ++step) {
        launches[step].output.storage->last_step = static_cast<int>(step);
        for (const auto& storage : launches[step].inputs) {
            if (in_arena(*storage)) storage->last_step = static_cast<int>(step);
        }
    }
    std::vector<const Storage*> live;
    int64_t bytes = 0;
    for (int step = 0; step < static_cast<int>(launches.size()); ++step) {
        Storage& storage = *launches[step].output.storage;
        if (!in_arena(storage) || storage.first_step >= 0) continue;
        storage.first_step = step;
        live.erase(
            std::remove_if(live.begin(), live.end(), [&](const Storage* other) { return other->last_step < step; }),
            live.end());
        auto next = live.begin();
        for (; next != live.end() && (*next)->offset < storage.offset + bytes_of(storage); ++next)
            storage.offset = (*next)->offset + bytes_of(**next);
        live.insert(next, &storage);
        bytes = std::max(bytes, storage.offset + bytes_of(storage));
    }
    return bytes;
}

void compile_all(std::vector<Launch>& launches, const Target& target, int threads) {
    std::atomic<size_t> next{0};
    const auto work = [&] {
        for (size_t i = next++; i < launches.size(); i = next++) launches[i].compile(target);
    };
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < std::min<size_t>(threads, launches.size() / 4); ++i) helpers.push_back(std::async(work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace

struct Plan::State {
    // A call borrows an arena, and makes one if none is spare.
    struct Arena {
        explicit Arena(State& state) : state(state) {
            for (auto& spare : state.spare_arenas) {
                if (memory.reset(spare.exchange(nullptr)), memory) return;
            }
            memory = std::make_unique<Buffer<>>(
                uninitialized(UInt(8), {kCacheLine, static_cast<int>(state.arena_bytes / kCacheLine + 1)}));
            if (state.is_on_device) memory->device_malloc(state.target);
        }
        Arena(const Arena&) = delete;
        Arena& operator=(const Arena&) = delete;
        ~Arena() {
            for (auto& spare : state.spare_arenas) {
                if (memory.reset(spare.exchange(memory.release())), !memory) return;
            }
        }

        State& state;
        std::unique_ptr<Buffer<>> memory;
    };

    ~State() {
        for (auto& spare : spare_arenas) delete spare.load();
    }

    Target target;
    bool is_on_device = false;
    std::vector<Step> steps;
    std::vector<Head> heads;
    std::vector<Launch> launches;
    std::vector<std::pair<Type, Shape>> outputs;
    int64_t arena_bytes = 0;
    std::array<std::atomic<Buffer<>*>, 64> spare_arenas{};
};

Plan::Plan(const Model& model, const std::vector<Buffer<>>& inputs, const Target& target, PackedWeights& weights,
           const LayerScheduler& scheduler, const std::vector<FusedInput>& fused_inputs)
    : state_(std::make_unique<State>()) {
    Planner planner(target, weights, scheduler);
    planner.walk(model, inputs, fused_inputs);
    state_->heads = std::move(planner.heads);
    state_->target = target;
    state_->is_on_device = planner.machine.is_device;
    state_->steps = std::move(planner.steps);
    state_->launches = std::move(planner.launches);
    state_->outputs = std::move(planner.outputs);
    state_->arena_bytes = lay_out_arena(state_->launches);
    if (state_->arena_bytes > INT32_MAX - kCacheLine)
        fail("its intermediate tensors take ", state_->arena_bytes,
             " bytes at once, and the limit is 2 GiB. Use a smaller batch.");
    compile_all(state_->launches, target, planner.machine.threads);
    for (const Launch& launch : state_->launches) {
        for (const auto& storage : launch.inputs) {
            if (state_->is_on_device && storage->contents.defined() && storage->elements > 0)
                storage->contents.copy_to_device(target);
        }
    }
}

Plan::~Plan() = default;

const std::vector<Plan::Step>& Plan::steps() const { return state_->steps; }
const std::vector<Plan::Head>& Plan::heads() const { return state_->heads; }
const std::vector<std::pair<Type, Shape>>& Plan::outputs() const { return state_->outputs; }
int64_t Plan::arena_bytes() const { return state_->arena_bytes; }

std::vector<Buffer<>> Plan::run(const std::vector<Buffer<>>& inputs, std::vector<double>* seconds) const {
    const State::Arena arena(*state_);
    std::vector<Buffer<>> outputs;
    for (const auto& [type, shape] : state_->outputs)
        outputs.push_back(uninitialized(type, {shape.rbegin(), shape.rend()}));
    const std::function memory_of = [&](const Storage& storage) {
        const Buffer<>* const own = storage.contents.defined() ? &storage.contents
                                    : storage.input >= 0       ? &inputs[storage.input]
                                    : storage.output >= 0      ? &outputs[storage.output]
                                                               : nullptr;
        return own ? std::pair(own, int64_t{0}) : std::pair(&std::as_const(*arena.memory), storage.offset);
    };
    if (seconds) seconds->clear();
    for (const Launch& launch : state_->launches) {
        const auto start = seconds ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
        launch.run(memory_of);
        if (!seconds) continue;
        arena.memory->device_sync();
        seconds->push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return outputs;
}

}  // namespace mh::dnn
