#include "vir/isa.hpp"

#include <algorithm>
#include <cstring>

namespace mh::vir {

Reg splat(Builder& code, int width, int size, int64_t word) {
    uint8_t bytes[64];
    for (int at = 0; at < size; at += width / 8) std::memcpy(bytes + at, &word, width / 8);
    return code.constant(Bank::Vector, bytes, size);
}

std::vector<Reg> used_sources(int size, const std::vector<Reg>& sources, ByteMap& map) {
    std::vector<Reg> used;
    for (int& entry : map) {
        if (entry < 0) continue;
        const Reg reg = sources[entry / size];
        const auto place = std::find(used.begin(), used.end(), reg) - used.begin();
        if (place == static_cast<ptrdiff_t>(used.size())) used.push_back(reg);
        entry = static_cast<int>(place) * size + entry % size;
    }
    return used;
}

}  // namespace mh::vir
