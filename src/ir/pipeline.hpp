// A pipeline in the compiler's expressions, with the inlined functions gone.
#pragma once

#include "graph/function.hpp"
#include "ir/arguments.hpp"
#include "ir/stmt.hpp"

namespace mh::ir {

/// The indices from `lo` to `hi`, both included.
struct Interval {
    Expr lo, hi;

    Expr extent() const { return hi - lo + 1; }
    bool is_point() const { return lo == hi; }
};
using Box = std::vector<Interval>;

struct Stage {
    /// Where it stores. Entry d is `Function::variables[d]` if that dimension is pure.
    std::vector<Expr> coordinates;
    /// In the types that are stored. A predicate has become a choice of the old value.
    std::vector<Expr> values;
    std::vector<Expr> reduction_variables;
    /// Narrowed by the predicate, and as it was declared.
    Box reduction_box, declared_box;
    /// Indices that are not negative wherever the predicate holds.
    std::vector<Expr> conditions;
    /// The extremes of the int32 arithmetic that narrowed it, which is taken not to overflow.
    std::vector<Expr> assumed;
    /// See graph::Stage::reads.
    std::vector<Expr> reads;
    /// A procedure.
    Block body;
};

struct Function {
    /// A copy of the user's function, so that its schedule can be completed.
    graph::Function source;
    graph::FunctionPtr original;
    /// Its place among the pipeline's outputs, or -1.
    int output = -1;
    /// The function, a little later in the list, in whose loops it is computed although that does not call it; or -1.
    int leader = -1;
    /// Outside code reads or writes its storage, which therefore has the declared types and plain strides.
    bool is_exposed = false;
    /// Its reductions stay loops where it is inlined, however short they are.
    bool keeps_loops = false;
    /// An output whose buffer has one channel, and holds the planes of its channels one below the other.
    bool is_stacked = false;
    /// The procedure that changes it before any other function reads it, or -1.
    int procedure = -1;
    /// Empty, or for each dimension of an Image, the grid to which what is computed of it is rounded outwards.
    struct Grid {
        int step = 1, start = 0;
    };
    std::vector<Grid> alignment;

    // The rest is filled in by import_definitions.
    bool inlined = false;
    /// Its tuple's elements are this buffer and the following ones.
    int first_buffer = 0;
    std::vector<Expr> variables;
    Box domain;
    /// For each dimension, the first index and the extent that the schedule fixes; null where it does not.
    std::vector<std::pair<Expr, Expr>> fixed;
    /// As narrow as the ranges allow.
    std::vector<Type> stored_types;
    std::vector<Range> ranges;
    std::vector<Stage> stages;

    bool is_procedure() const { return !source.stages[0].body.empty(); }
    bool is_pure(const Stage& stage, size_t dimension) const {
        return stage.coordinates[dimension] == variables[dimension];
    }
};

struct Pipeline {
    explicit Pipeline(const graph::Pipeline& source);

    int index_of(const graph::Function* original) const;
    /// It is an output, or a procedure that changes one.
    bool yields_output(int function) const;

    const graph::Pipeline& source;
    /// Each after those that it calls.
    std::vector<Function> functions;
    /// For each buffer, its function, or -1 for an argument.
    std::vector<int> owners;
    bool is_on_device = false;

private:
    void adopt_targets(int f);
    void adopt_planes(int f);

    IdMap<int> indices_;
};

/// Whether a function can become an expression: its updates, if any, only accumulate into the point being defined.
bool can_inline(const Function& candidate);

/// Marks the functions that their schedules leave inline.
void mark_inlined(Pipeline& pipeline);

}  // namespace mh::ir
