#include "net/state.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>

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

void append(std::string& key, int number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); }

}  // namespace

/// A forked child makes its own, since a thread that it lacks may hold the locks of its parent's.
struct NetState::Cache {
    std::shared_ptr<const TimedPlan> find(const std::string& key) {
        const std::lock_guard lock(listing);
        for (auto each = plans.begin(); each != plans.end(); ++each) {
            if (each->first != key) continue;
            plans.splice(plans.begin(), plans, each);
            return each->second;
        }
        return nullptr;
    }

    const pid_t process = getpid();
    /// The first guards `weights`, and is held for long. The second guards `plans`.
    std::mutex planning, listing;
    PackedWeights weights;
    /// The latest used first.
    std::list<std::pair<std::string, std::shared_ptr<const TimedPlan>>> plans;
};

NetState::NetState(std::shared_ptr<const Model> source, std::string name, LayerScheduler scheduler)
    : model(std::move(source)),
      name(std::move(name)),
      scheduler(std::move(scheduler)),
      inputs(declarations(*model, model->inputs)),
      outputs(declarations(*model, model->outputs)),
      is_shaping(shaping_inputs(*model)),
      cache_(new Cache) {}

NetState::~NetState() {
    if (cache_.load()->process == getpid()) delete cache_.load();
}

NetState::Cache& NetState::cache() {
    Cache* old = cache_;
    if (old->process == getpid()) return *old;
    auto fresh = std::make_unique<Cache>();
    if (const std::unique_lock lock(old->listing, std::try_to_lock); lock) fresh->plans = old->plans;
    if (const std::unique_lock lock(old->planning, std::try_to_lock); lock) fresh->weights = old->weights;
    return cache_.compare_exchange_strong(old, fresh.get()) ? *fresh.release() : *old;
}

void NetState::with_weights(const std::function<void(PackedWeights&)>& plan) {
    Cache& own = cache();
    const std::lock_guard lock(own.planning);
    plan(own.weights);
}

std::shared_ptr<const TimedPlan> NetState::plan_for(const std::vector<Buffer<>>& tensors, const Target& target,
                                                    const std::string& target_name) {
    const char* from_environment = std::getenv("MH_TARGET");
    std::string key = target_name + ' ' + (from_environment ? from_environment : "") + '\0';
    append(key, num_threads());
    for (size_t i = 0; i < tensors.size(); ++i) {
        append(key, tensors[i].dimensions());
        for (int d = 0; d < tensors[i].dimensions(); ++d) append(key, tensors[i].extent(d));
        if (is_shaping[i])
            key.append(static_cast<const char*>(tensors[i].as_const().data()), tensors[i].size_in_bytes());
    }
    Cache& own = cache();
    std::shared_ptr<const TimedPlan> found = own.find(key);
    if (found) return found;
    with_weights([&](PackedWeights& weights) {
        found = own.find(key);
        if (found) return;
        const auto start = std::chrono::steady_clock::now();
        auto made = std::make_shared<TimedPlan>();
        made->plan = std::make_unique<Plan>(*model, tensors, target, weights, scheduler);
        made->compile_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        ++compile_count;
        found = std::move(made);
        const std::lock_guard lock(own.listing);
        own.plans.emplace_front(key, found);
        if (own.plans.size() > kMostPlans) own.plans.pop_back();
    });
    return found;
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
