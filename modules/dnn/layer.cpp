#include "layer.hpp"

#include <algorithm>

#include "planner.hpp"

namespace mh::dnn {
namespace {

// Less work than this, in elements or in vectors of products, is done before a thread could help.
constexpr int64_t kLeastShared = 16384;
constexpr int kPiecesPerThread = 4;
// So few elements are better written out, with vectors along the next axis.
constexpr int kMostUnrolled = 4;

}  // namespace

const Machine& machine() { return Planner::current().machine; }

Layer::Layer(const Tensor& tensor, const Order& order, const std::string& name)
    : shape(tensor.shape()),
      order(order),
      source_order(tensor.order()),
      name(name),
      schedule([this] { schedule_plainly(); }),
      is_constant(tensor.is_constant()) {
    // As in OpenCV's schedule files.
    constexpr const char* kImageAxes[] = {"n", "c", "y", "x"};
    for (int axis = 0; axis < tensor.rank(); ++axis)
        axes.emplace_back(tensor.rank() == 4 ? kImageAxes[axis] : "i" + std::to_string(axis));
    const Index index(axes.begin(), axes.end());
    Planner& planner = Planner::current();
    struct Restore {
        Planner& planner;
        Layer* outer;
        ~Restore() { planner.layer = outer; }
    } restore{planner, std::exchange(planner.layer, this)};
    const Expr value = tensor(index);
    output = Func(this->name);
    std::vector<Expr> dimensions;
    for (const int axis : order) dimensions.push_back(index[axis]);
    output(dimensions) = value;
}

Expr Layer::operator()(const Index& index) const {
    std::vector<Expr> dimensions;
    for (const int axis : order) dimensions.push_back(index[axis]);
    return output(dimensions);
}

Layer& Layer::nest(const Tensor& tensor, const std::string& inner_name) {
    const TensorNode* anchor = pending_anchor(tensor);
    Layer& inner =
        nested.emplace_back(tensor, tensor.order(), anchor && anchor->source ? anchor->source->name : inner_name);
    inner.is_outermost = false;
    operations += inner.operations;
    trace += "(" + inner.trace + ")";
    sources.insert(sources.end(), inner.sources.begin(), inner.sources.end());
    for (const auto& storage : inner.reads) {
        note_read(storage);
    }
    return inner;
}

void Layer::note_read(const std::shared_ptr<Storage>& storage) {
    const auto place = std::find(reads.begin(), reads.end(), storage) - reads.begin();
    if (place == static_cast<ptrdiff_t>(reads.size())) reads.push_back(storage);
    trace += "#" + std::to_string(place) + ":" + std::to_string(storage->elements);
}

bool Layer::shares(int64_t work) const {
    return is_outermost && !machine().is_device && machine().threads > 1 && work >= kLeastShared;
}

void Layer::parallelize(const Var& loop, int extent, int64_t work) {
    if (!shares(work) || extent < 2) return;
    const int64_t pieces = std::min<int64_t>(machine().threads * kPiecesPerThread, 2 * work / kLeastShared);
    const int size = static_cast<int>(std::max<int64_t>(extent / pieces, 1));
    size == 1 ? output.parallel(loop) : output.parallel(loop, size);
}

void Layer::schedule_plainly() {
    Order loops;
    std::copy_if(order.begin(), order.end(), std::back_inserter(loops), [&](int axis) { return shape[axis] > 1; });
    if (machine().is_device || loops.empty()) return;
    if (loops.size() > 1 && shape[loops[0]] <= kMostUnrolled && shape[loops[1]] > shape[loops[0]]) {
        output.unroll(axes[loops[0]]);
        loops.erase(loops.begin());
    }
    // When transposing, the next loop runs along the source's rows, while they are in the cache.
    const auto along = std::find_first_of(source_order.begin(), source_order.end(), loops.begin(), loops.end());
    if (const auto place = std::find(loops.begin(), loops.end(), *along); place - loops.begin() > 1) {
        std::rotate(loops.begin() + 1, place, place + 1);
        std::vector<VarOrRVar> nest;
        for (const int axis : loops) nest.emplace_back(axes[axis]);
        output.reorder(nest);
    }
    const int lanes = 4 * machine().lanes;
    output.vectorize(axes[loops[0]], lanes);
    const auto steps = [&](int axis) { return axis == loops[0] ? (shape[axis] + lanes - 1) / lanes : shape[axis]; };
    const auto shared =
        std::find_if(loops.rbegin(), loops.rend(), [&](int axis) { return steps(axis) >= 2 * machine().threads; });
    if (shared != loops.rend()) parallelize(axes[*shared], steps(*shared), size_of(shape));
}

}  // namespace mh::dnn
