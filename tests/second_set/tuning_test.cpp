#include "minihalide/tuning.hpp"

#include <map>

#include "fixture.hpp"
#include "minihalide/opencv/mat.hpp"

namespace bench {
namespace {

TEST_P(SecondSet, AgreesWithOpenCvUnderATunedFile) {
    const Workload& workload = GetParam();
    const Mats inputs = workload.inputs(photo);
    std::vector<mh::Argument> arguments(inputs.begin(), inputs.end());
    arguments.insert(arguments.end(), workload.numbers.begin(), workload.numbers.end());

    // The second candidate wins, and ends the search.
    std::map<std::string, double> prices;
    const auto measure = [&](const mh::ScheduleFile& schedule, const std::function<void()>&) {
        return prices.emplace(schedule.text(), prices.size() == 2 ? 1 : 2).first->second;
    };
    const auto progress = [](const mh::Tuning& so_far) { return so_far.moves.empty(); };
    mh::DynamicKernel tuned = workload.ours(), loaded = workload.ours();
    const mh::Tuning tuning = mh::tune(tuned, arguments, workload.output_count, {1e9, progress, measure});
    EXPECT_EQ(tuning.moves.size(), 1);
    EXPECT_EQ(tuning.faults, std::vector<std::string>());

    mh::ScheduleFile::parse(tuning.schedule.text()).apply(loaded);
    EXPECT_NO_THROW(Trial(workload, photo).check(loaded));
}

}  // namespace
}  // namespace bench
