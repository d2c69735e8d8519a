#include "vir/lane_order.hpp"

#include <algorithm>
#include <numeric>

#include "support/bits.hpp"
#include "vir/isa.hpp"

namespace mh::vir {

LaneOrder::LaneOrder(int lanes, int size, int anchor, int narrowest, int widest) : size_(size) {
    std::vector<int16_t>& natural = at(anchor).lanes;
    natural.assign(round_up(lanes, per_register(anchor)), -1);
    std::iota(natural.begin(), natural.begin() + lanes, 0);
    for (int width = anchor; width < widest; width *= 2) unpack(width);
    for (int width = anchor; width > narrowest; width /= 2) pack(width);
    for (Order& order : orders_) {
        order.places.resize(order.lanes.empty() ? 0 : lanes);
        for (size_t place = 0; place < order.lanes.size(); ++place) {
            if (order.lanes[place] >= 0) order.places[order.lanes[place]] = static_cast<int16_t>(place);
        }
    }
}

void LaneOrder::unpack(int width) {
    Order& wide = at(2 * width);
    const int block = 8 * kBlockBytes / width;
    for (int origin = 0; origin < 2 * registers(width); ++origin) {
        const size_t start = wide.lanes.size();
        for (int position = 0; position < per_register(width); ++position) {
            if (position % block / (block / 2) == origin % 2)
                wide.lanes.push_back(static_cast<int16_t>(lane(width, origin / 2, position)));
        }
        if (*std::max_element(wide.lanes.begin() + static_cast<ptrdiff_t>(start), wide.lanes.end()) < 0) {
            wide.lanes.resize(start);
        } else {
            wide.origins.push_back(static_cast<int16_t>(origin));
        }
    }
}

void LaneOrder::pack(int width) {
    const int count = registers(width), block = 8 * kBlockBytes / width;
    at(width).origins.resize(count);
    std::iota(at(width).origins.begin(), at(width).origins.end(), 0);
    for (int first = 0; first < count; first += 2) {
        for (int start = 0; start < per_register(width); start += block) {
            for (int i = 0; i < 2 * block; ++i) {
                const int reg = first + i / block;
                at(width / 2).lanes.push_back(
                    static_cast<int16_t>(reg < count ? lane(width, reg, start + i % block) : -1));
            }
        }
    }
}

int LaneOrder::with_origin(int width, int origin) const {
    const std::vector<int16_t>& origins = at(width).origins;
    const auto found = std::find(origins.begin(), origins.end(), origin);
    return found == origins.end() ? -1 : static_cast<int>(found - origins.begin());
}

}  // namespace mh::vir
