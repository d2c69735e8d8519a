#include "net/state.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <shared_mutex>

#include "fail.hpp"
#include "minihalide/threads.hpp"

namespace mh::dnn {
namespace {

/// Each holds its code and an arena, so a stream of new sizes must not keep them all.
constexpr size_t kMostPlans = 16;

std::vector<Declaration> declarations(const Model& model, const std::vector<Port>& ports) {
    std::vector<Declaration> all;
    all.reserve(ports.size());
    for (const Port& port : ports) all.push_back({model.values[port.value].name, port.type, port.shape});
    return all;
}

std::vector<Declaration> declared_inputs(const Model& model) {
    std::vector<Declaration> inputs = declarations(model, model.inputs);
    const std::vector<bool> is_shaping = shaping_inputs(model);
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i].decides_shapes = is_shaping[i];
    return inputs;
}

void append(std::string& key, int number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); }

std::string key_of(const std::vector<Declaration>& declared, const std::vector<Buffer<>>& tensors,
                   const Settings& settings) {
    const char* from_environment = std::getenv("MH_TARGET");
    std::string key = settings.target_name + ' ' + (from_environment ? from_environment : "") + '\0';
    append(key, settings.scheduler_number);
    append(key, num_threads());
    for (size_t i = 0; i < tensors.size(); ++i) {
        append(key, tensors[i].dimensions());
        for (int d = 0; d < tensors[i].dimensions(); ++d) append(key, tensors[i].extent(d));
        if (declared[i].decides_shapes)
            key.append(static_cast<const char*>(tensors[i].as_const().data()), tensors[i].size_in_bytes());
    }
    return key;
}

/// Shared by whoever holds a lock of any Net, so that a child inherits neither such a lock nor half-moved weights.
std::shared_mutex fork_gate;
#if !defined(_WIN32)
[[maybe_unused]] const int registration =
    pthread_atfork([] { fork_gate.lock(); }, [] { fork_gate.unlock(); }, [] { new (&fork_gate) std::shared_mutex; });
#endif

}  // namespace

NetState::NetState(Model source, std::string name)
    : model(std::move(source)),
      name(std::move(name)),
      inputs(declared_inputs(model)),
      outputs(declarations(model, model.outputs)) {}

std::shared_ptr<const TimedPlan> NetState::find(const std::string& key) {
    const std::lock_guard lock(listing_);
    for (auto each = plans_.begin(); each != plans_.end(); ++each) {
        if (each->first != key) continue;
        plans_.splice(plans_.begin(), plans_, each);
        return each->second;
    }
    return nullptr;
}

std::unique_ptr<const Plan> NetState::compile(const std::vector<Buffer<>>& tensors,
                                              const std::vector<FusedInput>& fused, const Settings& settings) {
    auto plan = std::make_unique<const Plan>(model, tensors, settings.target, weights_, settings.scheduler, fused);
    ++compile_count;
    return plan;
}

std::shared_ptr<const TimedPlan> NetState::plan_for(const std::vector<Buffer<>>& tensors, const Settings& settings) {
    const std::string key = key_of(inputs, tensors, settings);
    const std::shared_lock no_fork(fork_gate);
    if (auto found = find(key)) return found;
    const std::lock_guard planning(planning_);
    if (auto found = find(key)) return found;
    const auto start = std::chrono::steady_clock::now();
    const auto made = std::make_shared<TimedPlan>();
    made->plan = compile(tensors, {}, settings);
    made->compile_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const std::lock_guard listing(listing_);
    plans_.emplace_front(key, made);
    if (plans_.size() > kMostPlans) plans_.pop_back();
    return made;
}

std::shared_ptr<const Plan> NetState::fused_plan(const std::vector<FusedInput>& fused, const Settings& settings) {
    const std::shared_lock no_fork(fork_gate);
    const std::lock_guard planning(planning_);
    return compile({}, fused, settings);
}

void rethrow_in(const std::string& model, SourceLocation where) {
    try {
        throw;
    } catch (const InternalError& error) {
        throw InternalError(text(model, ": ", error.what()), where);
    } catch (const CompileError& error) {
        throw CompileError(text(model, ": ", error.what()), where);
    } catch (const Error& error) {
        throw RuntimeError(text(model, ": ", error.what()), where);
    }
}

}  // namespace mh::dnn
