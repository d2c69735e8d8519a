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

const Operators& all_operators() {
    static const Operators all = [] {
        Operators list;
        for (const Operators& family : {
                 convolution_operators(),
                 quantized_operators(),
                 normalization_operators(),
                 pooling_operators(),
                 reduction_operators(),
                 resize_operators(),
                 sampling_operators(),
             })
            list.insert(list.end(), family.begin(), family.end());
        return list;
    }();
    return all;
}

}  // namespace mh::dnn
