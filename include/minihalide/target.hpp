// What to compile for.
#pragma once

#include <cstdint>
#include <string>

#include "minihalide/type.hpp"

namespace mh {

namespace runtime {
struct Target;
}

/// An instruction set, or one of the interpreters.
class MH_API Target {
public:
    /// Whatever MH_TARGET names, or else the best that this CPU runs.
    Target() = default;
    /// By name, such as "avx512", "avx2" or "interpreter". Throws if it is unknown or this CPU cannot run it.
    explicit Target(const std::string& name, SourceLocation where = SourceLocation::here());

    /// A name that gives this Target again.
    std::string to_string() const;
    /// How many values of a type fill one vector register.
    int natural_vector_size(Type type) const;
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }

    /// Whether both generate the same code.
    bool operator==(const Target& other) const;
    bool operator!=(const Target& other) const { return !(*this == other); }

    /// The compiler's own form.
    runtime::Target resolved() const;

private:
    bool is_named_ = false;
    uint8_t backend_ = 0;
    uint32_t features_ = 0;
};

/// The Target that is used where none is given.
MH_API Target get_jit_target_from_environment(SourceLocation where = SourceLocation::here());

}  // namespace mh
