// Each of these files has the operators of one family.
#include "operator.hpp"

namespace mh::dnn {

Operators convolution_operators();

const Operators& all_operators() {
    static const Operators all = [] {
        Operators list;
        for (const Operators& family : {
                 convolution_operators(),
             })
            list.insert(list.end(), family.begin(), family.end());
        return list;
    }();
    return all;
}

}  // namespace mh::dnn
