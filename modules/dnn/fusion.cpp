// Inputs that are formulas of a Kernel's, and the layers that read them.
#include <algorithm>

#include "planner.hpp"

namespace mh::dnn {

Tensor Planner::fused_tensor(const FusedInput& input) {
    const auto read = [at = input.at](const Index& index) {
        current().reads_fused_input = true;
        return at(index);
    };
    const Tensor tensor = formula(input.type, input.shape, input.order, {}, read);
    tensor.node().is_constant = false;
    fused_tensors_.push_back(tensor);
    // A Kernel's pipeline runs on the host around the plan.
    return machine.is_device ? stored(tensor) : tensor;
}

bool Planner::add_head(Layer& head, const View& place) {
    const auto is_constant = [](const auto& storage) { return storage->contents.defined(); };
    if (place.storage->output >= 0 || place.storage->is_joined ||
        !std::all_of(head.reads.begin(), head.reads.end(), is_constant)) {
        for (const Tensor& tensor : fused_tensors_) stored(tensor);
        return false;
    }
    for (const auto& storage : head.reads) {
        if (!storage->parameter.get().defined()) storage->parameter.set(storage->contents);
    }
    std::vector<RawDimension> dimensions;
    for (const int axis : head.order) {
        head.output.bound(head.axes[axis], 0, head.shape[axis]);
        dimensions.emplace_back(0, head.shape[axis], static_cast<int>(place.strides[axis]));
    }
    if (scheduler_) scheduler_(Pipeline(head.output));
    head.output.compute_root();
    place.storage->input = static_cast<int>(heads.size());
    layer_names_.insert(head.name);
    heads.push_back({head.output, dimensions, place.storage->elements, head.reads});
    return true;
}

}  // namespace mh::dnn
