// Bounds inference: what each function is needed over.
#pragma once

#include <map>

#include "lower/placement.hpp"

namespace mh::lower {

/// What computing a function over some box involves.
struct Region {
    /// What its consumers read, aprons included.
    ir::Box needed;
    /// What each stage's pure variables range over.
    std::vector<ir::Box> stages;
    /// All that is read or written.
    ir::Box stored;
};

/// The reads of some stages, gathered from consumers towards producers.
class Demand {
public:
    Demand(const ir::Pipeline& pipeline, const Plan& plan) : pipeline_(pipeline), plan_(plan) {}

    void add(int buffer, const ir::Box& box);
    /// Adds what a stage reads while its variables lie in these boxes.
    void add_stage(int function, int stage, const ir::Box& pure, const ir::Box& reduction);
    void add_function(int function, const Region& region);

    /// Takes out the last function that is demanded, whose consumers have all been seen by now; -1 if there is none.
    int next(ir::Box& needed);

    /// What is computed when `needed` is, given the bounds in the schedule.
    ir::Box bounded(int function, ir::Box needed) const;
    Region region_of(int function, const ir::Box& needed) const;

    /// What is demanded of the arguments, and of the functions not yet taken, by buffer.
    std::map<int, ir::Box> boxes;
    bool wants_arguments = false;
    /// If set, this receives the intervals that must fit in an int32.
    std::vector<ir::Interval>* assumed = nullptr;

private:
    bool is_cut_short(int buffer, const bounds::Reach& window, const bounds::Reach& centre) const;
    bool is_centred(int reader, int buffer, size_t dimension, const bounds::Reach& window) const;
    static ir::Interval around_centre(const bounds::Reach& window, bounds::Intervals& intervals);
    ir::Box box_of(int reader, int stage, const bounds::Access& access, bounds::Intervals& intervals) const;
    void require_bounded(int reader, int stage, int buffer, size_t dimension, const ir::Interval& interval) const;

    const ir::Pipeline& pipeline_;
    const Plan& plan_;
};

}  // namespace mh::lower
