// Making an Op::Loop of a traced body, or writing the body out if its steps are few.
#pragma once

#include <optional>

#include "api/flow.hpp"

namespace mh::api {

class ValueLoop {
public:
    explicit ValueLoop(BlockHead head) : head_(std::move(head)) {}

    /// How often a For with constant bounds runs.
    std::optional<int64_t> constant_steps() const;
    /// Adds a value, and gives its number. One whose `next` is `local` itself is replaced by `initial` throughout.
    int carry(const graph::Expr& local, const graph::Expr& initial, const graph::Expr& next);
    /// The final state of each value.
    std::vector<graph::Expr> finish();

    graph::Expr condition = truth_value(true);

private:
    struct Carried {
        graph::Expr local, initial, next;
    };

    bool is_worth_unrolling() const;
    std::vector<graph::Expr> unrolled() const;

    BlockHead head_;
    std::vector<Carried> carried_;
};

}  // namespace mh::api
