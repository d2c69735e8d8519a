// The vector types and operations that a generated file defines for itself.
#pragma once

#include <set>
#include <string>

#include "arith/lanes.hpp"
#include "minihalide/target.hpp"

namespace mh::aot {

/// Vectors of C, and what the machine that they are meant for does well. The code is right on any other, too.
class VectorOps final : public arith::Support {
public:
    VectorOps(int vector_bytes, Target::Arch arch)
        : vector_bytes(vector_bytes), is_x86(arch == Target::X86), is_hexagon(arch == Target::Hexagon) {}

    bool has(Op op, Type type, bool by_constant) const override;
    /// The name of the type of `size` bytes of these lanes.
    std::string type(Type lane, int size);
    /// The name of one of the table's functions on that type. `detail` tells apart the forms of one.
    std::string function(const std::string& operation, Type lane, int size, int detail = 0);

    const int vector_bytes;
    const bool is_x86, is_hexagon;
    /// Of all that has been named.
    std::string definitions;

private:
    std::string expand(const std::string& pattern, Type lane, int size, int detail);
    void define(const std::string& name, const std::string& text);

    std::set<std::string> defined_;
};

}  // namespace mh::aot
