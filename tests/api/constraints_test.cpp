// Constraints between the shapes of buffers.
#include "api/helpers.hpp"
#include "graph/expr.hpp"

namespace mh::test {
namespace {

TEST(Constraints, ThatReferToEachOtherHoldAndKeepNothingAlive) {
    std::weak_ptr<graph::Parameter> first, second;
    {
        ImageParam a(Int(32), 1, "a"), b(Int(32), 1, "b");
        first = a.width().node()->parameter;
        second = b.width().node()->parameter;
        a.dim(0).set_min(b.dim(0).min());
        b.dim(0).set_extent(a.dim(0).extent());
        const Var x;
        Func f;
        f(x) = a(x) + b(x);
        a.set(Buffer<int>(4));
        b.set(Buffer<int>(5));
        EXPECT_ERROR("extent", f.realize({4}));
        b.set(Buffer<int>(4));
        EXPECT_NO_THROW(f.realize({4}));
        ASSERT_FALSE(first.expired() || second.expired());
    }
    EXPECT_TRUE(first.expired());
    EXPECT_TRUE(second.expired());
}

}  // namespace
}  // namespace mh::test
