// The files of runtime/, which go into every generated file. The build makes these strings of them.
#pragma once

namespace mh::aot::runtime_text {

extern const char *const types, *const scalars, *const hooks, *const buffers, *const call, *const opencl;

}  // namespace mh::aot::runtime_text
