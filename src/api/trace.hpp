// What a kernel's body says about its arguments while it runs: conditions on each call, and facts about sizes.
#pragma once

#include "graph/function.hpp"
#include "minihalide/image.hpp"

namespace mh::api {

/// A condition on the arguments, and the error for a call that breaks it.
struct Requirement {
    graph::Expr condition;
    std::vector<MessagePart> message;
    SourceLocation where;

    /// The values that the message prints.
    std::vector<graph::Expr> values() const;
    /// Throws the error, given a word for each of those values.
    [[noreturn]] void fail(const int64_t* words) const;
};

/// Collects for the thread that makes it, until it is destroyed.
class Trace {
public:
    Trace();
    ~Trace();
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;

    /// Null outside a kernel's body.
    static Trace* current();

    std::vector<Requirement> requirements;
    /// Pairs of extents that a requirement makes equal.
    std::vector<std::pair<graph::Expr, graph::Expr>> equal_extents;
    /// The range of each region of interest's parent, with the region's own extent.
    std::vector<std::pair<graph::Range, graph::Expr>> parents;

private:
    Trace* outer_;
};

/// Whether two sizes are equal in every call that meets the current trace's requirements.
bool known_equal(const graph::Expr& a, const graph::Expr& b);
/// Whether one range holds another, likewise.
bool known_to_cover(const graph::Range& outer, const graph::Range& inner);

/// Names a line for the errors of operations that cannot know their own, until it is destroyed.
class ScopedLocation {
public:
    explicit ScopedLocation(SourceLocation where);
    ~ScopedLocation();
    ScopedLocation(const ScopedLocation&) = delete;
    ScopedLocation& operator=(const ScopedLocation&) = delete;

    /// The innermost on this thread: a per_pixel, or else a Kernel.
    static SourceLocation current();

private:
    SourceLocation outer_;
};

}  // namespace mh::api
