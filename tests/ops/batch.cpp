#include "ops/batch.hpp"

#include <cstring>
#include <set>

#include "support/error.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

/// Every device takes 1024 bytes of arguments.
constexpr size_t kMostBuffers = 100;

class Batch final : public testing::EmptyTestEventListener {
public:
    void add(BatchedCheck check) {
        for (const GuardedArray& operand : check.operands) operands_.insert(operand.data());
        checks_.push_back(std::move(check));
        if (operands_.size() + checks_.size() >= kMostBuffers) run();
    }

    void OnTestEnd(const testing::TestInfo&) override { run(); }

    void run() {
        if (checks_.empty()) return;
        size_t longest = 0;
        for (const BatchedCheck& check : checks_) longest = std::max(longest, check.expected.size());
        const Var x("x");
        std::vector<Expr> values;
        for (const BatchedCheck& check : checks_) {
            const size_t size = check.expected.size();
            values.push_back(check.func(size == longest ? Expr(x) : min(x, static_cast<int>(size) - 1)));
        }
        Func all("all");
        all(x) = Tuple(values);
        for (const std::string& target : targets()) {
            try {
                compare(all, static_cast<int>(longest), target);
            } catch (const Error& error) {
                ADD_FAILURE() << "The batch from " << checks_[0].what << ", on " << target << ": " << error.what();
            }
        }
        checks_.clear();
        operands_.clear();
    }

private:
    void compare(const Func& all, int length, const std::string& target) const {
        std::vector<GuardedArray> results;
        std::vector<Buffer<>> buffers;
        for (const BatchedCheck& check : checks_)
            buffers.push_back(results.emplace_back(check.expected.type(), dense({length})).buffer());
        all.realize(Realization(buffers), Target(target));
        for (size_t i = 0; i < checks_.size(); ++i) {
            const BatchedCheck& check = checks_[i];
            GuardedArray actual = check.expected.blank();
            std::memcpy(actual.data(), results[i].data(), actual.size() * actual.type().bytes());
            const GuardedArray::Difference difference = actual.compare_with(check.expected);
            if (difference.text.empty()) continue;
            std::string operands;
            for (const GuardedArray& operand : check.operands)
                operands += " " + show(operand.type(), operand.get(difference.element));
            ADD_FAILURE() << check.what << ", on " << target << ": " << difference.text << "\noperands:" << operands;
        }
    }

    std::vector<BatchedCheck> checks_;
    std::set<const void*> operands_;
};

// GoogleTest owns its listeners, and takes none while a test runs.
Batch* const kBatch = [] {
    auto* batch = new Batch;
    testing::UnitTest::GetInstance()->listeners().Append(batch);
    return batch;
}();

}  // namespace

void check_in_a_batch(BatchedCheck check) { kBatch->add(std::move(check)); }

void finish_batch() { kBatch->run(); }

}  // namespace mh::test
