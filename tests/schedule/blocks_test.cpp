// Blocks of an outer loop that are computed together unasked, and the sums that then share one loop.
#include "support/agreement.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), c("c");

TEST(Blocks, TransposeAtAnySize) {
    for (const Type type : {UInt(8), Int(16), Float(32)}) {
        const ImageParam input(type, 2);
        Func transposed;
        transposed(x, y) = input(y, x);
        for (const auto& [width, height] : {std::pair(1, 1), {70, 3}, {33, 4}, {64, 5}, {19, 11}}) {
            for (const Guard guard : {Guard::After, Guard::Before}) {
                const GuardedArray source = GuardedArray::random(type, dense({height, width}), 1, guard);
                ImageParam(input).set(source.buffer());
                ASSERT_TRUE(targets_match_oracle(transposed, dense({width, height}), type.name()));
            }
        }
    }
}

TEST(Blocks, ConvolveAnyNumberOfChannels) {
    for (const bool is_inline : {false, true}) {
        for (const int channels : {1, 7, 8, 9, 19}) {
            const GuardedArray image = GuardedArray::random(Int(16), dense({39, 2, 3}), 1);
            const GuardedArray weights = GuardedArray::random(Int(16), dense({3, 3, channels}), 2);
            const RDom r(0, 3, 0, 3);
            const Expr product = cast<int>(image.buffer()(x + r.x, y, r.y)) * weights.buffer()(r.x, r.y, c);
            Func f;
            f(x, y, c) = is_inline ? sum(product) + c : Expr(c);
            if (!is_inline) f(x, y, c) += product;
            ASSERT_TRUE(targets_match_oracle(f, dense({37, 2, channels}), is_inline ? "sum()" : "an update"));
        }
    }
}

TEST(Blocks, JoinOnlyTheSumsThatNeedNothingOfEachOther) {
    const GuardedArray input = GuardedArray::random(UInt(8), dense({50, 12}), 1);
    const auto at = [&](const Expr& right, const Expr& down) { return cast<int>(input.buffer()(x + right, y + down)); };
    const RDom r(0, 5), s(0, 5), shorter(0, 3), empty(0, scalar(Int(32), 0));
    Func total;
    total(x, y) = sum(at(r, 0));
    const std::pair<const char*, Expr> formulas[] = {
        {"side by side", sum(at(r, 0)) - maximum(at(0, r)) * sum(at(s, s))},
        {"of other lengths", sum(at(r, 0)) - sum(at(shorter, 1)) + sum(at(empty, 0)) + sum(at(empty, 1) + 1)},
        {"one after another", total(x, y) + sum(absd(at(s, 0) * 5, total(x, y)))},
        {"nested", sum(r, at(r, 0) * maximum(s, at(r, s))) - sum(r, minimum(s, at(s, r)))},
    };
    for (const auto& [name, formula] : formulas) {
        for (const int rows : {1, 3}) {
            Func f;
            f(x, y) = formula;
            if (rows > 1) f.vectorize(x, 16).unroll(y, rows);
            ASSERT_TRUE(targets_match_oracle(f, dense({45, 7}), concat(name, ", ", rows, " rows at once")));
        }
    }
}

}  // namespace
}  // namespace mh::test
