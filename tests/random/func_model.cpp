#include "random/func_model.hpp"

namespace mh::test {
namespace {

void include(Regions& regions, const Access& access, const Box& caller) {
    Box box;
    for (const Index& index : access.indices) box.push_back(index.range(caller));
    Box& region = regions.try_emplace(access.function, box).first->second;
    for (size_t d = 0; d < box.size(); ++d) region[d] = hull(region[d], box[d]);
}

}  // namespace

double StageModel::reduction_size() const {
    double size = 1;
    for (const auto& [name, range] : reduction) size *= range.extent();
    return size;
}

Regions regions_for(const std::vector<FunctionModel>& functions, Regions wanted) {
    for (int index = static_cast<int>(functions.size()) - 1; index >= 0; --index) {
        if (wanted.count(index) == 0) continue;
        // Its own accesses go first, since they widen what it reads. Their impure coordinates use no pure variable, so
        // one round is enough.
        for (bool own : {true, false}) {
            const Box region = wanted[index];
            for (const StageModel& stage : functions[index].stages) {
                for (const Access& access : stage.accesses) {
                    if ((access.function == index) == own) include(wanted, access, region);
                }
            }
        }
    }
    return wanted;
}

}  // namespace mh::test
