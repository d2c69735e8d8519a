// Expressions as the user wrote them: immutable, shared, and already checked for types.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/op.hpp"
#include "minihalide/error.hpp"
#include "minihalide/type.hpp"
#include "runtime/call.hpp"

namespace mh::detail {
struct BufferContents;
}

namespace mh::graph {

struct Function;
struct Node;
struct Parameter;
struct ReductionDomain;
using Expr = std::shared_ptr<const Node>;
using FunctionPtr = std::shared_ptr<Function>;
using ParameterPtr = std::shared_ptr<Parameter>;

enum class Field : uint8_t { Min, Extent, Stride };

struct Node {
    Op op = Op::Const;
    Type type;
    /// Add, Sub and Mul of floats: a definition never makes it part of an Fma. The compiler need not look at it.
    bool is_strict = false;
    /// Fma: a definition made it of a product and a sum.
    bool is_contracted = false;
    /// The longest path to a leaf, through the definitions of called functions too.
    int depth = 1;
    /// Const: the word. Call: the tuple element. Wrap: the Border. Field: 3 * dimension + Field.
    int64_t value = 0;
    std::vector<Expr> args;
    /// Var: its name, which is its identity.
    std::string name;
    /// Var: the domain of a reduction variable; null for a pure one.
    std::shared_ptr<ReductionDomain> domain;
    /// Call: the callee; null where an update reads the function that it belongs to.
    FunctionPtr function;
    /// Param, Field and Read: the argument.
    ParameterPtr parameter;
    /// Extern: what is called.
    std::shared_ptr<const runtime::Callback> callback;
};

/// The type that the compiler sees. It only moves 16-bit floats and pointers around, as unsigned integers; the ops
/// that may have such a type are Const, Param, Call, Read, Reinterpret, Select and Extern.
constexpr Type word_type(Type type) {
    return type.code() > Type::Float || (type.code() == Type::Float && type.bits() == 16) ? UInt(type.bits()) : type;
}

/// The integers min, ..., min + extent - 1. Both are int32, and depend on arguments alone.
struct Range {
    Expr min, extent;
};

/// Loops around an update, the first innermost.
struct ReductionDomain {
    std::vector<std::string> names;
    std::vector<Range> ranges;
    /// An RDom's own state, which is empty in a Stage's domain: its `where` conditions (in which its variables have no
    /// domain, or it would own itself), and whether an update has used it.
    Expr condition;
    bool is_used = false;
};

/// A function that is called in place of the function or buffer that owns this record. `snapshot` makes that change.
struct Wrapper {
    /// Its references to the owner own nothing, and whoever holds it from outside owns the owner instead.
    FunctionPtr function;
    /// Empty for all.
    std::vector<std::weak_ptr<Function>> consumers;
    SourceLocation where;
};

/// A scalar or a buffer that is passed in at run time.
struct Parameter {
    std::string name;
    Type type;
    bool is_buffer = false;
    int dimensions = 0;
    /// Every read of this buffer is inside it by construction, so no call has to check that.
    bool reads_are_inside = false;
    /// It belongs to a Kernel, each of whose calls brings its own value.
    bool is_kernel_argument = false;
    /// For an integer scalar: limits that whoever passes it guarantees, such as those of an image's width.
    int64_t lowest = INT64_MIN, highest = INT64_MAX;
    /// What the user requires of each call, and how often that has changed; see api/constraints.hpp.
    std::vector<Expr> constraints;
    int host_alignment = 0;
    uint32_t revision = 0;
    /// What a Param, a Buffer or an ImageParam holds at present. Compilation never reads these.
    int64_t word = 0;
    std::shared_ptr<detail::BufferContents> buffer;
    std::vector<Wrapper> wrappers;
};

}  // namespace mh::graph
