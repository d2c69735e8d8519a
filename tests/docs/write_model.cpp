// Writes the model that the pages load.
#include <fstream>

#include "dnn/net_models.hpp"

int main() {
    using namespace mh::onnx_writer;
    std::ofstream file("model.onnx", std::ios::binary);
    return file << model(classifier({-1, 3, 224, 224})) << std::flush ? 0 : 1;
}
