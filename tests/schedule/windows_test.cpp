// Sliding windows remember which rows they hold, however the rows that are needed move.
#include "support/agreement.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

const Var x("x"), y("y"), c("c");

TEST(Windows, FollowRowsThatMoveInAnyWay) {
    const struct {
        const char* name;
        Expr first, last;
    } motions[] = {
        {"one row", y, y},
        {"one row, backwards", 20 - y, 20 - y},
        {"every third row", 3 * y, 3 * y},
        {"each row twice", y / 2, y / 2},
        {"one row, back and forth", y + 3 * (y % 2), y + 3 * (y % 2)},
        {"three rows", y - 1, y + 1},
        {"three rows, backwards", 20 - y, 22 - y},
        {"with gaps", 5 * y, 5 * y + 2},
        {"growing", y, 3 * y},
        {"growing at both ends", 0 - y, y},
        {"shrinking", y, 40 - y},
        {"breathing", y, y + 7 * (y % 3)},
        {"starting again", y % 5, y % 5 + 2},
        {"held at the edges", clamp(y - 2, 0, 12), clamp(y + 2, 0, 12)},
    };
    for (const auto& [name, first, last] : motions) {
        for (const bool columns_move : {false, true}) {
            Func source, producer, consumer;
            source(x, y, c) = x * 7 + y * 100 + c;
            producer(x, y, c) = source(x, y, c) * 3 + source(x, y + 1, c);
            const Expr column = columns_move ? x + y / 4 : x;
            consumer(x, y, c) = producer(column, first, c) * 5 + producer(column + 1, min(first + 1, last), c) -
                                producer(column, last, c) * 2;
            source.store_root().compute_at(consumer, y);
            producer.store_root().compute_at(consumer, y);
            EXPECT_TRUE(
                targets_match_oracle(consumer, dense({19, 17, 2}), concat(name, columns_move ? ", sideways too" : "")));
        }
    }
}

}  // namespace
}  // namespace mh::test
