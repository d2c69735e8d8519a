#include "driver/oracle_executable.hpp"

#include "driver/buffer_view.hpp"
#include "interp/oracle.hpp"
#include "runtime/task.hpp"

namespace mh::driver {
namespace {

class OracleExecutable final : public Executable {
public:
    explicit OracleExecutable(graph::Pipeline pipeline) : pipeline_(std::move(pipeline)) {}

    bool fits(const int64_t*) const override { return true; }

    std::vector<Region> required_regions(const int64_t* slots) const override {
        std::vector<Region> regions;
        slots += graph::kFirstArgumentSlot;
        for (const graph::ParameterPtr& argument : pipeline_.arguments) {
            regions.push_back(argument->is_buffer ? BufferView{*argument, slots}.region() : Region());
            slots += graph::slot_count(*argument);
        }
        return regions;
    }

    bool can_run_in_place(int, int) const override { return false; }

    int run(const int64_t* slots) const override {
        return interp::run_oracle(pipeline_, slots) ? runtime::kOk : runtime::kStopped;
    }

    std::string explain() const override {
        return "target: oracle\nEach value is evaluated on demand from its definition; schedules are ignored.\n";
    }

private:
    graph::Pipeline pipeline_;
};

}  // namespace

std::unique_ptr<Executable> oracle_executable(const graph::Pipeline& pipeline) {
    return std::make_unique<OracleExecutable>(pipeline);
}

}  // namespace mh::driver
