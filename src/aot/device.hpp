// The host's part of a pipeline that runs on OpenCL, as C.
#pragma once

#include "aot/function.hpp"
#include "backend/opencl/steps.hpp"

namespace mh::aot {

/// Adds a function like that of Function::define_nest, and gives its name. `pipeline` names a function that gives the
/// mh_pipeline, and `buffers` is as for a Function.
std::string define_steps(Unit& unit, const backend::opencl::Steps& steps, const std::string& pipeline,
                         const std::vector<ir::BufferInfo>* buffers);

}  // namespace mh::aot
