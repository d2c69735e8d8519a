#include "operator.hpp"

namespace mh::dnn {

Operators convolution_operators() { return {}; }

}  // namespace mh::dnn
