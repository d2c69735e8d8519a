// Directives that change no result, and so have to be seen in the loop nest.
#include "api/helpers.hpp"

namespace mh::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Var x("x"), y("y");

std::string loop_nest_of(const Func& f) {
    const std::string text = f.explain(Target("interpreter"));
    return text.substr(text.find("Loop nest:"));
}

TEST(Async, RunsTheIterationsAroundItsProducerAtOnce) {
    Func producer, consumer;
    producer(x, y) = x * y;
    consumer(x, y) = producer(x, y) + producer(x + 1, y);
    producer.compute_at(consumer, y);
    EXPECT_THAT(loop_nest_of(consumer), Not(HasSubstr("parallel ")));
    producer.async();
    EXPECT_THAT(loop_nest_of(consumer), HasSubstr("parallel " + consumer.name() + ".y"));
}

TEST(Prefetch, IsInTheLoopNest) {
    const ImageParam input(Int(32), 2, "input");
    Func copy;
    copy(x, y) = input(x, y);
    const std::string before_row = "prefetch\n    vectorized";
    EXPECT_THAT(loop_nest_of(copy), Not(HasSubstr(before_row)));
    copy.prefetch(input, y, y, 2);
    EXPECT_THAT(loop_nest_of(copy), HasSubstr(before_row));
}

TEST(Prefetch, IsAutomaticForTheNextRowOfEachImage) {
    const ImageParam input(Int(32), 2, "input");
    const Expr sum = input(x, y - 1) + input(x + 1, y) + input(x, y + 1);
    Func light, heavy;
    light(x, y) = sum;
    heavy(x, y) = min(sum * sum, input(x, y)) * max(sum, input(x - 1, y));
    EXPECT_THAT(loop_nest_of(heavy), HasSubstr(".x:\n      prefetch\n      prefetch\n      store"));
    // A loop with so little work runs far enough ahead by itself.
    EXPECT_THAT(loop_nest_of(light), Not(HasSubstr("prefetch")));
}

}  // namespace
}  // namespace mh::test
