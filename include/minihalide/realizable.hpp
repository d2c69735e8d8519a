// The ways to run a Func, which are those of the Pipeline whose one output it is.
#pragma once

#include "minihalide/image_param.hpp"
#include "minihalide/pipeline.hpp"

namespace mh::detail {

class MH_API Realizable {
public:
    /// Its own Pipeline, to which the methods below belong. Running or compiling ends the adding of updates.
    Pipeline pipeline() const { return pipeline_; }
    Realization realize(const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const {
        return pipeline_.realize(sizes, target, where);
    }
    Realization realize(ContextArg context, const std::vector<int32_t>& sizes = {}, const Target& target = Target(),
                        SourceLocation where = SourceLocation::here()) const {
        return pipeline_.realize(context, sizes, target, where);
    }
    void realize(const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const {
        pipeline_.realize(outputs, target, where);
    }
    void realize(ContextArg context, const RealizationArg& outputs, const Target& target = Target(),
                 SourceLocation where = SourceLocation::here()) const {
        pipeline_.realize(context, outputs, target, where);
    }
    void infer_input_bounds(const std::vector<int32_t>& sizes, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        pipeline_.infer_input_bounds(sizes, target, where);
    }
    void infer_input_bounds(ContextArg context, const std::vector<int32_t>& sizes, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        pipeline_.infer_input_bounds(context, sizes, target, where);
    }
    void infer_input_bounds(const RealizationArg& outputs, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        pipeline_.infer_input_bounds(outputs, target, where);
    }
    void infer_input_bounds(ContextArg context, const RealizationArg& outputs, const Target& target = Target(),
                            SourceLocation where = SourceLocation::here()) const {
        pipeline_.infer_input_bounds(context, outputs, target, where);
    }
    void compile_jit(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        pipeline_.compile_jit(target, where);
    }
    Callable compile_to_callable(const std::vector<PipelineArgument>& inputs, const Target& target = Target(),
                                 SourceLocation where = SourceLocation::here()) const;
    void compile_to_c(const std::string& path, const std::vector<PipelineArgument>& inputs,
                      const std::string& name = "", const Target& target = Target(),
                      SourceLocation where = SourceLocation::here()) const {
        pipeline_.compile_to_c(path, inputs, name, target, where);
    }
    void compile_to_header(const std::string& path, const std::vector<PipelineArgument>& inputs,
                           const std::string& name = "", const Target& target = Target(),
                           SourceLocation where = SourceLocation::here()) const {
        pipeline_.compile_to_header(path, inputs, name, target, where);
    }
    std::vector<PipelineArgument> infer_arguments(SourceLocation where = SourceLocation::here()) const;
    std::string explain(const Target& target = Target(), SourceLocation where = SourceLocation::here()) const {
        return pipeline_.explain(target, where);
    }
    void print_loop_nest(SourceLocation where = SourceLocation::here()) const { pipeline_.print_loop_nest(where); }
    JITHandlers& jit_handlers() const { return pipeline_.jit_handlers(); }

    /// The shape of the buffer that it is realized into, and of each one of a Tuple. Its types must be known.
    OutputImageParam output_buffer(SourceLocation where = SourceLocation::here()) const;
    std::vector<OutputImageParam> output_buffers(SourceLocation where = SourceLocation::here()) const;

protected:
    explicit Realizable(Pipeline pipeline) : pipeline_(std::move(pipeline)) {}

    Pipeline pipeline_;
};

}  // namespace mh::detail
