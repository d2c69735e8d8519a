// Each of these files has the operators of one family.
#include "operator.hpp"

namespace mh::dnn {

Operators convolution_operators();
Operators quantized_operators();
Operators normalization_operators();
Operators pooling_operators();
Operators reduction_operators();
Operators resize_operators();
Operators sampling_operators();
Operators pointwise_operators();
Operators shape_operators();
Operators movement_operators();
Operators indexing_operators();

const Operators& all_operators() {
    // Never destroyed, so that a network can be loaded while the process exits.
    static const Operators& all = *new Operators([] {
        Operators list;
        for (const Operators& family : {
                 convolution_operators(),
                 quantized_operators(),
                 normalization_operators(),
                 pooling_operators(),
                 reduction_operators(),
                 resize_operators(),
                 sampling_operators(),
                 pointwise_operators(),
                 shape_operators(),
                 movement_operators(),
                 indexing_operators(),
             })
            list.insert(list.end(), family.begin(), family.end());
        return list;
    }());
    return all;
}

}  // namespace mh::dnn
