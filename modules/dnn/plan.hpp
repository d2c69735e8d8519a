// A model, compiled for one target and the shapes of its inputs.
#pragma once

#include <functional>
#include <map>

#include "minihalide/callable.hpp"
#include "tensor.hpp"

namespace mh::dnn {

/// Packed weights, by the value that they come from and the way of packing. The plans of a model share them.
using PackedWeights = std::map<std::string, std::weak_ptr<Storage>>;
/// May replace the schedule of a layer, whose output is named after its node.
using LayerScheduler = std::function<void(const Pipeline&)>;

/// For each of the model's inputs, whether its values, and not only its shape, are compiled into a plan.
std::vector<bool> shaping_inputs(const Model& model);

/// An input that is computed in a Kernel's pipeline.
struct FusedInput {
    Type type;
    Shape shape;
    Order order;
    Formula at;
};

/// Tensors cross here as dense Buffers with their axes reversed: the last is dimension 0.
class Plan {
public:
    /// Throws, naming the node, where the shapes do not fit. Calls that share `weights` must not overlap.
    Plan(const Model& model, const std::vector<Buffer<>>& inputs, const Target& target, PackedWeights& weights,
         const LayerScheduler& scheduler, const std::vector<FusedInput>& fused_inputs = {});
    ~Plan();

    struct Step {
        /// The node that it is named after, what it does, and the operators that are fused in it.
        std::string name, kind, operators;
        Shape shape;
        /// Its multiplications and additions, by the direct method; 0 if it has no product.
        int64_t operations = 0;
        Pipeline pipeline;
    };
    const std::vector<Step>& steps() const;
    /// The bytes of the intermediate tensors of one call.
    int64_t arena_bytes() const;

    /// A layer that reads a fused input, and so is left to the Kernel. `run` takes these in place of the inputs: each
    /// as so many elements, laid out by these dimensions.
    struct Head {
        Func func;
        std::vector<RawDimension> dimensions;
        int64_t elements = 0;
        std::vector<std::shared_ptr<Storage>> weights;
    };
    const std::vector<Head>& heads() const;
    const std::vector<std::pair<Type, Shape>>& outputs() const;

    /// New Buffers. Many threads may call it at once. `seconds`, if given, gets the time of each step.
    std::vector<Buffer<>> run(const std::vector<Buffer<>>& inputs, std::vector<double>* seconds = nullptr) const;

    struct State;

private:
    std::unique_ptr<State> state_;
};

}  // namespace mh::dnn
