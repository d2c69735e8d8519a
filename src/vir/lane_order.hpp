// Which lane lies where in a vector's registers.
//
// Widening and packing are cheapest within 16-byte blocks, where they permute the lanes. So only one width, the anchor,
// is kept in natural order; the others are in whatever order those instructions lead to from there. Ops on lanes do not
// care, and loads and stores shuffle, so the anchor is chosen where the memory traffic is.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace mh::vir {

class LaneOrder {
public:
    /// `size` is the registers' size in bytes.
    LaneOrder(int lanes, int size, int anchor, int narrowest, int widest);

    int registers(int width) const { return static_cast<int>(at(width).lanes.size()) / per_register(width); }
    int per_register(int width) const { return 8 * size_ / width; }
    /// The lane at a position of a register, or -1.
    int lane(int width, int reg, int position) const { return at(width).lanes[reg * per_register(width) + position]; }
    /// The register and position of a lane, as one number.
    int place(int width, int lane) const { return at(width).places[lane]; }

    /// Twice the register of half the width that this one is unpacked from, plus 1 if from the high halves.
    int origin(int width, int reg) const { return at(width).origins[reg]; }
    /// The register of this width that has that origin, or -1.
    int with_origin(int width, int origin) const;

private:
    struct Order {
        std::vector<int16_t> lanes, places, origins;
    };

    const Order& at(int width) const { return orders_[__builtin_ctz(width) - 3]; }
    Order& at(int width) { return orders_[__builtin_ctz(width) - 3]; }
    void unpack(int width);
    void pack(int width);

    int size_;
    std::array<Order, 4> orders_;
};

}  // namespace mh::vir
