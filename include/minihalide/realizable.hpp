// The ways to run a Func, which are those of the Pipeline whose one output it is.
#pragma once

#include "minihalide/pipeline.hpp"

namespace mh::detail {

class Realizable {
public:
    /// Its own Pipeline, to which the methods below belong. Running or compiling ends the adding of updates.
    Pipeline pipeline() const { return pipeline_; }
    Realization realize(const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const {
        return pipeline_.realize(sizes, target, where);
    }
    void realize(const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const {
        pipeline_.realize(outputs, target, where);
    }
    void compile_jit(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        pipeline_.compile_jit(target, where);
    }
    std::string explain(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        return pipeline_.explain(target, where);
    }

protected:
    explicit Realizable(Pipeline pipeline) : pipeline_(std::move(pipeline)) {}

    Pipeline pipeline_;
};

}  // namespace mh::detail
