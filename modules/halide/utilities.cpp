#include "halide/utilities.hpp"

#include <cstdlib>

namespace Halide::Internal {

std::string get_env_variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

}  // namespace Halide::Internal
