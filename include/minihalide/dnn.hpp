// Neural networks from ONNX files, compiled layer by layer. Link minihalide::dnn.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "minihalide/dnn/arrays.hpp"
#include "minihalide/image.hpp"
#include "minihalide/pipeline.hpp"

namespace mh::dnn {

struct NetState;

/// An input or an output, as the model declares it.
struct Declaration {
    std::string name;
    /// It has no bits if an output does not say.
    Type type;
    /// The outermost axis first, with -1 for an extent that is not fixed; nothing if the rank is not either.
    std::optional<std::vector<int64_t>> shape;
    /// Whether an input's values, as a Reshape's second does, decide how the network is compiled.
    bool decides_shapes = false;
};

/// The tensor that an image stands for.
struct ImageAxes {
    std::vector<int> shape;
    /// The axes of a pixel's channels and of the columns, or -1. The others, in order, make up the rows.
    int channel = -1, column = -1;
};

/// One compiled pipeline of a network.
struct LayerProfile {
    /// The node that it is named after, what it does, and the operators that are fused in it.
    std::string name, kind, operators;
    std::vector<int> shape;
    /// Its multiplications and additions, by the direct method; 0 if it has no product.
    int64_t operations = 0;
    /// The least of several runs.
    double seconds = 0;
    /// `pipeline.explain()` gives its schedule and its loops.
    Pipeline pipeline;
};

/// How a network runs on inputs of some shapes.
struct MH_API Profile {
    std::vector<LayerProfile> layers;
    /// The memory between the layers of one call.
    int64_t arena_bytes = 0;
    /// The time of packing weights and compiling, at the first call with these shapes.
    double compile_seconds = 0;

    /// A table of the layers, with the totals.
    std::string table() const;
};

/// What the copies of a Net may differ in. It is never named by users.
struct Settings {
    Target target;
    std::function<void(const Pipeline&)> scheduler;
    /// What stands for those in the keys of plans: empty and 0 for the defaults.
    std::string target_name;
    int scheduler_number = 0;
};

/// A model, compiled at its first call with each set of shapes. Copies share the weights and the code, and may be
/// called from many threads at once.
class MH_API Net {
public:
    /// No model, of which nothing but `defined` may be asked.
    Net() = default;
    bool defined() const { return state_ != nullptr; }

    /// In the model's order. The inputs leave out the weights.
    const std::vector<Declaration>& inputs() const;
    const std::vector<Declaration>& outputs() const;

    /// The only output, as a new array of the first input's kind: a cv::Mat, a cv::UMat or a Buffer.
    template <typename A>
    Result<A> operator()(const A& input, SourceLocation where = SourceLocation::here()) const {
        return ArrayKind<A>::result(run_for_one({input}, where), where);
    }
    template <typename A>
    Result<A> operator()(const A& first, const Input& second, SourceLocation where = SourceLocation::here()) const {
        return ArrayKind<A>::result(run_for_one({first, second}, where), where);
    }
    template <typename A>
    Result<A> operator()(const A& first, const Input& second, const Input& third,
                         SourceLocation where = SourceLocation::here()) const {
        return ArrayKind<A>::result(run_for_one({first, second, third}, where), where);
    }

    /// Every output, from any number of inputs, both in the model's order.
    std::vector<Buffer<>> run(const std::vector<Input>& inputs, SourceLocation where = SourceLocation::here()) const;
    template <typename A>
    std::vector<Result<A>> run(const std::vector<A>& inputs, SourceLocation where = SourceLocation::here()) const {
        std::vector<Result<A>> results;
        for (const Buffer<>& output : run(std::vector<Input>(inputs.begin(), inputs.end()), where))
            results.push_back(ArrayKind<A>::result(output, where));
        return results;
    }
    template <typename A>
    std::vector<Result<A>> run(std::initializer_list<A> inputs, SourceLocation where = SourceLocation::here()) const {
        return run(std::vector<A>(inputs), where);
    }
    /// The same by name.
    template <typename A>
    std::map<std::string, Result<A>> run(const std::map<std::string, A>& inputs,
                                         SourceLocation where = SourceLocation::here()) const {
        std::map<std::string, Result<A>> results;
        for (const Buffer<>& output : run(in_order({inputs.begin(), inputs.end()}, where), where))
            results.emplace(output.name(), ArrayKind<A>::result(output, where));
        return results;
    }

    /// Inside a Kernel: the work that gives the Images is fused with the first layer. A result's columns are its last
    /// axis, and its rows all the others. The sizes must be constants, or else the model must fix them.
    Image operator()(const Image& input, SourceLocation where = SourceLocation::here()) const {
        require_one_output(where);
        return run({input}, where)[0];
    }
    std::vector<Image> run(const std::vector<Image>& inputs, SourceLocation where = SourceLocation::here()) const {
        return run(inputs, std::vector<ImageAxes>(), where);
    }
    std::vector<Image> run(std::initializer_list<Image> inputs, SourceLocation where = SourceLocation::here()) const {
        return run(inputs, std::vector<ImageAxes>(), where);
    }
    /// The same for tensors of any shape, which each call checks. With no axes, they follow from the model's.
    std::vector<Image> run(const std::vector<Image>& images, const std::vector<ImageAxes>& axes,
                           SourceLocation where = SourceLocation::here()) const;

    /// The same network on another target, such as "avx2" or "opencl". Without one, it runs on MH_TARGET's.
    Net on(const Target& target) const;
    Net on(const std::string& target, SourceLocation where = SourceLocation::here()) const {
        return on(Target(target, where));
    }
    /// The same network, in which `scheduler` may replace each layer's schedule. ScheduleFile::apply uses it.
    Net with_scheduler(std::function<void(const Pipeline& layer)> scheduler) const;

    /// Runs it several times, and times each layer.
    Profile profile(const std::vector<Input>& inputs, SourceLocation where = SourceLocation::here()) const;
    /// That as a table.
    std::string explain(const std::vector<Input>& inputs, SourceLocation where = SourceLocation::here()) const {
        return profile(inputs, where).table();
    }
    template <typename A, typename = Result<A>>
    std::string explain(const A& input, SourceLocation where = SourceLocation::here()) const {
        return explain(std::vector<Input>{input}, where);
    }
    /// The pipeline of each layer, for inputs of these shapes. Nothing is run.
    std::vector<Pipeline> layers(const std::vector<Input>& inputs, SourceLocation where = SourceLocation::here()) const;
    /// How many plans have been compiled, by this network and its copies.
    int compile_count() const;

    /// From the module's own form.
    explicit Net(std::shared_ptr<NetState> state) : state_(std::move(state)) {}

private:
    NetState& state(SourceLocation where = {}) const;
    void require_one_output(SourceLocation where) const;
    Buffer<> run_for_one(const std::vector<Input>& inputs, SourceLocation where) const {
        require_one_output(where);
        return run(inputs, where)[0];
    }
    std::vector<Input> in_order(const std::map<std::string, Input>& inputs, SourceLocation where) const;

    std::shared_ptr<NetState> state_;
    Settings settings_;
};

/// Reads an ONNX file, with any files of weights in its folder. Throws if it is malformed, and names every operator or
/// attribute that is not supported.
MH_API Net load(const std::string& path, SourceLocation where = SourceLocation::here());
/// The same from memory, which need not outlive the call. Such a model has no files of weights.
MH_API Net load(const void* bytes, size_t size, SourceLocation where = SourceLocation::here());

/// The operators that are supported, sorted.
MH_API std::vector<std::string> operators();

}  // namespace mh::dnn
