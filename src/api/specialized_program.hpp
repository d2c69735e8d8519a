// A pipeline whose stages may have specializations.
#pragma once

#include <map>
#include <mutex>

#include "driver/program.hpp"

namespace mh::api {

/// A driver::Program for each way in which the conditions come out, made when a call first needs it. The methods are
/// that class's, and may be called from many threads at once.
class SpecializedProgram {
public:
    /// Takes a snapshot's pipeline. Throws if its directives contradict each other.
    explicit SpecializedProgram(graph::Pipeline pipeline, std::vector<std::pair<int, int64_t>> fixed_slots = {});

    const graph::Pipeline& pipeline() const { return general_.pipeline(); }
    int slot_count() const { return general_.slot_count(); }
    int slot_of(const graph::Parameter& argument) const { return general_.slot_of(argument); }

    /// Throws the message of a specialize_fail that the call reaches.
    void run(const runtime::Target& target, int64_t* slots, SourceLocation where, void* context = nullptr,
             const driver::Residents& residents = {}) const;
    std::shared_ptr<const driver::Executable> variant_for(const runtime::Target& target, const int64_t* slots) const;
    void cancel() const;
    int compile_count() const;

private:
    struct Case;
    const Case& case_for(const int64_t* slots) const;

    std::vector<std::pair<int, int64_t>> fixed_slots_;
    driver::Program general_;
    /// The stages that have specializations, and all their conditions.
    std::vector<const graph::Stage*> stages_;
    std::vector<graph::Expr> conditions_;
    std::unique_ptr<driver::HostExpressions> outcomes_;
    mutable std::mutex mutex_;
    /// By the specialization that each of `stages_` comes to.
    mutable std::map<std::vector<const graph::Stage*>, std::shared_ptr<const Case>> cases_;
};

}  // namespace mh::api
