// What the copies of a Net share: the model, and its plans.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "minihalide/dnn.hpp"
#include "plan.hpp"

namespace mh::dnn {

struct TimedPlan {
    std::unique_ptr<const Plan> plan;
    double compile_seconds = 0;
};

/// Planning rearranges the model's weights in place, so one thread does it at a time, and a fork waits for that one.
struct NetState {
    NetState(Model model, std::string name);

    /// One of the latest plans, or else a new one.
    std::shared_ptr<const TimedPlan> plan_for(const std::vector<Buffer<>>& tensors, const Settings& settings);
    /// A new one, which is not kept.
    std::shared_ptr<const Plan> fused_plan(const std::vector<FusedInput>& fused, const Settings& settings);

    const Model model;
    /// What errors call it.
    const std::string name;
    const std::vector<Declaration> inputs, outputs;
    std::atomic<int> compile_count{0};

private:
    std::shared_ptr<const TimedPlan> find(const std::string& key);
    std::unique_ptr<const Plan> compile(const std::vector<Buffer<>>& tensors, const std::vector<FusedInput>& fused,
                                        const Settings& settings);

    /// The first guards the weights, and is held for long. The second guards the plans.
    std::mutex planning_, listing_;
    PackedWeights weights_;
    /// The latest used first.
    std::list<std::pair<std::string, std::shared_ptr<const TimedPlan>>> plans_;
};

/// Throws the Error that is being handled again, with the user's line and the model's name before it.
[[noreturn]] void rethrow_in(const std::string& model, SourceLocation where);

}  // namespace mh::dnn
