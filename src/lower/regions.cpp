#include "lower/regions.hpp"

#include "support/error.hpp"

namespace mh::lower {

using ir::Box;
using ir::Interval;

void Demand::require_bounded(int reader, int stage, int buffer, size_t dimension, const Interval& interval) const {
    if (interval.lo->range.hi >= -graph::kMaxCoordinate && interval.hi->range.lo <= graph::kMaxCoordinate) return;
    const graph::Function& source = pipeline_.functions[reader].source;
    const int owner = pipeline_.owners[buffer];
    fail(source.stages[stage].where, "'", source.name, "' accesses '",
         owner < 0 ? pipeline_.source.arguments[buffer]->name : pipeline_.functions[owner].source.name,
         "' at an unbounded coordinate in dimension ", dimension,
         ".\nPut a clamp() around that coordinate, or use a boundary condition.");
}

// An Image is read with no border only inside its domain. Around such a read, a border can only cut a window short.
bool Demand::is_cut_short(int buffer, const bounds::Reach& window, const bounds::Reach& centre) const {
    const int owner = pipeline_.owners[buffer];
    if (owner < 0 || pipeline_.functions[owner].domain.empty()) return false;
    if (!window.wrap || centre.wrap || centre.base != window.base || centre.low != centre.high) return false;
    const auto border = static_cast<Border>(window.wrap->value);
    const int64_t before = centre.low - window.low, after = window.high - centre.low;
    return before >= 0 && after >= 0 && border != Border::Repeat && (before == after || border == Border::Clamp);
}

// The same holds around a reader's own coordinate, if that lies in the range of the border.
bool Demand::is_centred(int reader, int buffer, size_t dimension, const bounds::Reach& window) const {
    const ir::Function& function = pipeline_.functions[reader];
    if (!window.wrap || static_cast<Border>(window.wrap->value) == Border::Repeat || pipeline_.owners[buffer] < 0 ||
        dimension >= function.domain.size())
        return false;
    const Interval own = function.domain[dimension];
    return window.base == function.variables[dimension] && window.wrap[1] == own.lo && window.wrap[2] == own.extent();
}

Interval Demand::around_centre(const bounds::Reach& window, bounds::Intervals& intervals) {
    const int64_t radius = std::max(std::abs(window.low), std::abs(window.high));
    const Interval centre = intervals(window.base);
    return {max(centre.lo - radius, window.wrap[1]), min(centre.hi + radius, window.wrap[1] + window.wrap[2] - 1)};
}

Box Demand::box_of(int reader, int stage, const bounds::Access& access, bounds::Intervals& intervals) const {
    const int owner = pipeline_.owners[access.buffer];
    Box box;
    for (size_t d = 0; d < access.dimensions.size(); ++d) {
        std::vector<bounds::Reach> reaches = access.dimensions[d];
        for (bounds::Reach& reach : reaches) {
            if (reach.wrap && owner >= 0 && d == kApronDimension && reads_apron(plan_.functions[owner], reach.wrap))
                reach.wrap = {};
        }
        if (reaches.size() == 2 && reaches[1].wrap) std::swap(reaches[0], reaches[1]);
        if (reaches.size() == 2 && (!access.dimensions[d][0].wrap || !access.dimensions[d][1].wrap) &&
            is_cut_short(access.buffer, reaches[0], reaches[1])) {
            const Interval base = intervals(reaches[0].base), domain = pipeline_.functions[owner].domain[d];
            if (reaches[0].wrap[1] == domain.lo && reaches[0].wrap[2] == domain.extent()) {
                box.push_back({max(base.lo + reaches[0].low, domain.lo), min(base.hi + reaches[0].high, domain.hi)});
                continue;
            }
        }
        Interval all;
        for (const bounds::Reach& reach : reaches) {
            const Interval one = pipeline_.is_on_device && is_centred(reader, access.buffer, d, reach)
                                     ? around_centre(reach, intervals)
                                     : interval_of(reach, intervals);
            require_bounded(reader, stage, access.buffer, d, one);
            all = all.lo ? bounds::hull(all, one) : one;
        }
        box.push_back(all);
    }
    return box;
}

void Demand::add(int buffer, const Box& box) { bounds::include(boxes[buffer], box); }

void Demand::add_stage(int function, int stage, const Box& pure, const Box& reduction) {
    const ir::Function& reader = pipeline_.functions[function];
    const bounds::Footprint& footprint = plan_.functions[function].stages[stage].footprint;
    bounds::Intervals intervals = stage_intervals(reader, reader.stages[stage], footprint, pure, reduction);
    for (const bounds::Access& access : footprint.accesses) {
        const bool matters =
            pipeline_.owners[access.buffer] >= 0 ? access.buffer != reader.first_buffer : wants_arguments;
        if (matters) add(access.buffer, box_of(function, stage, access, intervals));
    }
    if (!assumed) return;
    for (ir::Expr e : footprint.assumed) assumed->push_back(intervals(e));
}

void Demand::add_function(int function, const Region& region) {
    for (size_t s = 0; s < region.stages.size(); ++s) {
        add_stage(function, static_cast<int>(s), region.stages[s],
                  pipeline_.functions[function].stages[s].reduction_box);
    }
}

int Demand::next(Box& needed) {
    if (boxes.empty()) return -1;
    const auto last = std::prev(boxes.end());
    const int function = pipeline_.owners[last->first];
    if (function < 0) return -1;
    needed = std::move(last->second);
    boxes.erase(last);
    return function;
}

Box Demand::bounded(int function, Box needed) const {
    // An extent alone follows each piece's first index, which no outer region could be sure to hold.
    const bool at_root = plan_.functions[function].computed[0].function < 0;
    for (size_t d = 0; d < needed.size(); ++d) {
        const auto [first, extent] = pipeline_.functions[function].fixed[d];
        if (first) needed[d].lo = first;
        if (const auto& grids = pipeline_.functions[function].alignment; !grids.empty() && grids[d].step > 1) {
            const auto [step, start] = grids[d];
            const Interval domain = pipeline_.functions[function].domain[d];
            needed[d] = {max((needed[d].lo - start) / step * step + start, domain.lo),
                         min((needed[d].hi - start) / step * step + (start + step - 1), domain.hi)};
        }
        if (extent && (first || at_root)) needed[d].hi = needed[d].lo + extent - 1;
    }
    return needed;
}

Region Demand::region_of(int f, const Box& needed) const {
    const ir::Function& function = pipeline_.functions[f];
    const FunctionPlan& plan = plan_.functions[f];
    Region region{needed, std::vector<Box>(function.stages.size()), needed};
    Box box = needed;
    if (plan.apron) {
        box[kApronDimension] = bounds::wrapped(needed[kApronDimension], static_cast<Border>(plan.apron->value),
                                               plan.apron[1], plan.apron[2]);
    }
    // Each update needs the stages before it wherever it reads its own function.
    for (int s = static_cast<int>(function.stages.size()) - 1; s > 0; --s) {
        const ir::Stage& stage = function.stages[s];
        const bounds::Footprint& footprint = plan.stages[s].footprint;
        bounds::Intervals intervals =
            stage_intervals(function, stage, footprint, region.stages[s] = box, stage.reduction_box);
        for (size_t d = 0; d < box.size(); ++d) {
            const Interval written = intervals(stage.coordinates[d]);
            require_bounded(f, s, function.first_buffer, d, written);
            region.stored[d] = bounds::hull(region.stored[d], written);
        }
        for (const bounds::Access& access : footprint.accesses) {
            if (access.buffer == function.first_buffer) bounds::include(box, box_of(f, s, access, intervals));
        }
    }
    region.stages[0] = box;
    bounds::include(region.stored, box);
    return region;
}

}  // namespace mh::lower
