// Collects the layers of a plan while its operators are applied.
#pragma once

#include <set>

#include "layer.hpp"
#include "plan.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {

/// A layer, with the places that it reads and writes.
struct Launch {
    Launch(const Layer& layer, const Pipeline& pipeline, View place);

    void compile(const Target& target);
    /// `memory_of` gives a storage's first element, as a Buffer and a distance in bytes from that one's own.
    void run(const std::function<std::pair<const Buffer<>*, int64_t>(const Storage&)>& memory_of) const;

    Pipeline pipeline;
    /// Only the first of the launches that share it compiles it.
    std::shared_ptr<Callable> code;
    bool compiles = false;
    std::vector<std::shared_ptr<Storage>> inputs;
    View output;
    std::vector<RawDimension> dimensions;
};

/// While it lives, it is the one that this thread's Tensors belong to.
class Planner {
public:
    Planner(const Target& target, PackedWeights& weights, const LayerScheduler& scheduler);
    ~Planner();
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;

    static Planner& current();

    /// Applies the model's nodes. The inputs' and outputs' storages are marked with their places.
    void walk(const Model& model, const std::vector<Buffer<>>& inputs, const std::vector<FusedInput>& fused_inputs);
    /// Adds a step that writes the tensor there. A place among the constants is written at once.
    void add_layer(const Tensor& tensor, const Order& order, const View& place);
    /// Stores weights, or has `store` do so; once for all the plans of a model, if they are constant and have a key.
    Tensor packed(const std::string& key, const Tensor& weights, const std::function<Tensor()>& store = {});
    /// Constant memory that the next call takes over.
    std::shared_ptr<Storage> scratch(Type type, int64_t elements);
    /// Notes something that the formulas made from now on may depend on, and gives the next one's TensorNode::recipe.
    int note(const std::string& fact);

    Machine machine;
    /// The node being applied, and the layer being defined.
    const Node* node = nullptr;
    Layer* layer = nullptr;
    /// Numbers all that has been noted of that node.
    int recipe = 0;
    bool reads_fused_input = false;

    std::vector<Plan::Head> heads;
    std::vector<Plan::Step> steps;
    std::vector<Launch> launches;
    std::vector<std::pair<Type, Shape>> outputs;

private:
    void apply(const Node& node, Tensors& values);
    Tensor fused_tensor(const FusedInput& input);
    /// Leaves the layer to the Kernel. If that cannot be, it stores the fused inputs and gives false.
    bool add_head(Layer& head, const View& place);
    /// That of its node, with a number if another layer has or should have that.
    std::string name_for(const Tensor& tensor) const;

    Tensors fused_tensors_;
    std::set<std::string> layer_names_;
    bool is_applying_ = false;
    Target target_;
    PackedWeights& weights_;
    const LayerScheduler& scheduler_;
    Planner* outer_;
    Buffer<> scratch_;
    std::map<std::pair<int, std::string>, int> recipes_;
    /// Layers that are alike share their code.
    std::map<std::string, std::shared_ptr<Callable>> codes_;
};

}  // namespace mh::dnn
