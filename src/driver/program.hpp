// A pipeline with its compiled variants: what a Func or a Kernel calls.
#pragma once

#include <memory>

#include "driver/residents.hpp"

namespace mh::driver {

class CheckedCall;

/// Every method may be called from many threads at once.
class Program {
public:
    /// `fixed_slots` hold on every call. Beyond them, variants differ in the strides that show a dense or an
    /// interleaved layout, and never in a size or a scalar.
    explicit Program(graph::Pipeline pipeline, std::vector<std::pair<int, int64_t>> fixed_slots = {});
    ~Program();

    const graph::Pipeline& pipeline() const;
    int slot_count() const;
    /// The first slot of one of the pipeline's arguments.
    int slot_of(const graph::Parameter& argument) const;

    /// Compiles if it must, checks, and runs. The result is right however the buffers overlap, and when more of an
    /// output must be computed than its buffer holds. It fills in the thread count, and may change the other slots.
    /// Callbacks are given `context`, and what one throws comes out of here.
    /// If the call succeeds and can be repeated, `checked` is set. Buffers that are not `residents` are on the host.
    void run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context = nullptr,
             const Residents& residents = {}, CheckedCall* checked = nullptr) const;
    /// Runs a call with the slots that `run` left, but for what `checked` lets differ. No address may be null. False,
    /// with nothing done, if the buffers overlap in another way or the number of threads has changed.
    bool repeat(const CheckedCall& checked, int64_t* slots, SourceLocation where) const;
    /// The variant that `run` would use, compiled if it must be. Addresses are not looked at.
    std::shared_ptr<const Executable> variant_for(const runtime::Target& target, const int64_t* slots) const;
    /// Makes the calls that are running now end with a RuntimeError, if the pipeline has loops or procedures.
    void cancel() const;
    /// How many variants have been compiled.
    int compile_count() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace mh::driver
