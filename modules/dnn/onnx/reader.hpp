// Reads ONNX files.
#pragma once

#include "model.hpp"

namespace mh::dnn {

/// The model in a file, with its weight files. It needs none of them afterwards. Throws if anything is wrong with it.
Model read_model(const std::string& path);
/// The same for a file's bytes, of which it keeps no pointer. A model with weight files is refused.
Model read_model(const void* bytes, size_t size);

}  // namespace mh::dnn
