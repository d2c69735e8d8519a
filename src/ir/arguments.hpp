// A call's arguments as expressions.
#pragma once

#include "graph/function.hpp"
#include "ir/builder.hpp"
#include "support/id_map.hpp"

namespace mh::ir {

using KnownSlots = std::vector<std::pair<int, int64_t>>;

/// Argument i is also buffer i.
class Arguments {
public:
    Arguments(Builder& builder, const std::vector<graph::ParameterPtr>& parameters, const KnownSlots& known);

    Builder& builder() const { return builder_; }
    int size() const { return static_cast<int>(parameters_.size()); }
    const graph::Parameter& operator[](int argument) const { return *parameters_[argument]; }
    int index_of(const graph::Parameter& parameter) const;

    Expr threads() const;
    /// The address of the runtime::Call.
    Expr call() const;
    Expr scalar(int argument) const;
    Expr address(int argument) const;
    Expr field(int argument, int dimension, graph::Field field) const;

private:
    Expr slot(int slot, Type type, const Range& range) const;

    Builder& builder_;
    const std::vector<graph::ParameterPtr>& parameters_;
    std::vector<int> first_slots_;
    IdMap<int> indices_;
    IdMap<int64_t> known_;
};

}  // namespace mh::ir
