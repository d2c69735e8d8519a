// Programs that cannot be run: each gives an Error that names the culprit, and writes nothing.
#include <gmock/gmock.h>

#include "support/agreement.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

class Refusal : public testing::Test {
protected:
    Refusal() {
        producer(x, y) = x + y;
        middle(x, y) = producer(x, y) + producer(x, y + 1);
    }

    void expect_refused(const std::vector<std::string>& named) const {
        for (const std::string& target : targets()) {
            const GuardedArray output(Int(32), dense({9, 5}));
            try {
                result.realize(output.buffer(), Target(target));
                ADD_FAILURE() << "it ran on " << target;
            } catch (const Error& error) {
                for (const std::string& name : named) EXPECT_THAT(error.what(), testing::HasSubstr(name)) << target;
                EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("internal"))) << target;
            }
            EXPECT_TRUE(output.is_clear()) << target;
        }
    }

    const Var x{"x"}, y{"y"}, inner{"inner"};
    Func producer{"producer"}, middle{"middle"}, result{"result"};
};

TEST_F(Refusal, ComputingAtALoopThatDoesNotExist) {
    result(x, y) = producer(x, y);
    producer.compute_at(result, inner);
    expect_refused({"refusal_test.cpp", "producer", "result", "inner"});
}

TEST_F(Refusal, StoringAtALoopThatDoesNotExist) {
    result(x, y) = producer(x, y);
    producer.compute_at(result, x).store_at(result, inner);
    expect_refused({"refusal_test.cpp", "producer", "result", "inner"});
}

TEST_F(Refusal, ComputingAtALoopThatMissesAUse) {
    result(x, y) = middle(x, y) + producer(x, y);
    middle.compute_root();
    producer.compute_at(result, y);
    expect_refused({"refusal_test.cpp", "producer", "result"});
}

TEST_F(Refusal, ComputingAtALoopOfOnlyOneStageThatUsesIt) {
    const Var outer("outer");
    result(x, y) = producer(x, y);
    result(x, y) += producer(x + 1, y);
    result.update().split(y, outer, y, 2);
    producer.compute_at(result, outer);
    expect_refused({"refusal_test.cpp", "producer", "result"});
}

TEST_F(Refusal, ComputingAtAFuncThatIsInlined) {
    result(x, y) = middle(x, y);
    producer.compute_at(middle, y);
    expect_refused({"refusal_test.cpp", "producer", "middle"});
}

TEST_F(Refusal, ComputingAtAFuncThatIsNotInThePipeline) {
    result(x, y) = producer(x, y);
    producer.compute_at(middle, y);
    expect_refused({"refusal_test.cpp", "producer", "middle"});
}

TEST_F(Refusal, ComputingAConsumerInsideItsProducer) {
    result(x, y) = middle(x, y);
    producer.compute_root();
    middle.compute_at(producer, y);
    expect_refused({"refusal_test.cpp", "producer", "middle"});
}

TEST_F(Refusal, StoringInsideTheLoopThatComputes) {
    result(x, y) = producer(x, y);
    producer.compute_at(result, y).store_at(result, x);
    expect_refused({"refusal_test.cpp", "producer"});
}

TEST_F(Refusal, IndexingAFuncWithUnboundedData) {
    const Buffer<int> indices(9, 5);
    result(x, y) = producer(indices(x, y), y);
    producer.compute_root();
    expect_refused({"producer", "clamp"});
}

TEST_F(Refusal, IndexingABufferWithUnboundedData) {
    const Buffer<int> indices(9, 5);
    const Buffer<int> table(100, "table");
    result(x, y) = table(indices(x, y));
    expect_refused({"table", "clamp"});
}

TEST_F(Refusal, ReadingPastTheEndOfAnInput) {
    const Buffer<int> input({9, 5}, "input");
    result(x, y) = input(x + 1, y);
    result.vectorize(x, 8);
    expect_refused({"input"});
}

TEST_F(Refusal, ACoordinateThatOverflows) {
    result(x, y) = producer(x * 1000000000, y);
    producer.compute_root();
    expect_refused({});
}

TEST_F(Refusal, AnOutputOfAnotherType) {
    result(x, y) = cast<uint8_t>(x + y);
    expect_refused({"uint8", "int32"});
}

TEST_F(Refusal, AnOutputOfAnotherRank) {
    result(x) = x;
    expect_refused({"result", "dimension"});
}

}  // namespace
}  // namespace mh::test
