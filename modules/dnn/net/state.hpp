// What the copies of a Net share: the model, and its plans.
#pragma once

#include <atomic>

#include "minihalide/dnn.hpp"
#include "plan.hpp"

namespace mh::dnn {

struct TimedPlan {
    std::unique_ptr<const Plan> plan;
    double compile_seconds = 0;
};

struct NetState {
    NetState(std::shared_ptr<const Model> model, std::string name, LayerScheduler scheduler);
    ~NetState();

    /// One of the latest plans, or else a new one. `target_name` stands for the target in their keys.
    std::shared_ptr<const TimedPlan> plan_for(const std::vector<Buffer<>>& tensors, const Target& target,
                                              const std::string& target_name);
    /// Calls `plan` while no other thread uses the packed weights.
    void with_weights(const std::function<void(PackedWeights&)>& plan);

    const std::shared_ptr<const Model> model;
    /// What errors call it.
    const std::string name;
    const LayerScheduler scheduler;
    const std::vector<Declaration> inputs, outputs;
    const std::vector<bool> is_shaping;
    std::atomic<int> compile_count{0};

private:
    struct Cache;
    Cache& cache();

    std::atomic<Cache*> cache_;
};

/// Throws the Error that is being handled again, with the user's line and the model's name before it.
[[noreturn]] void rethrow_in(const std::string& model, SourceLocation where);

}  // namespace mh::dnn
