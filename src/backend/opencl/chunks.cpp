#include "backend/opencl/chunks.hpp"

#include <map>

#include "ir/index.hpp"
#include "support/bits.hpp"

namespace mh::backend::opencl {
namespace {

using ir::Expr;

constexpr int64_t kWidest = 16, kNarrowest = 4;

int64_t factor_of(int64_t number) { return (number | kWidest) & -(number | kWidest); }

// A power of two that divides an index. With `hopes`, the arguments and their products count as any.
int64_t factor_of(Expr e, bool hopes, int depth = 8) {
    if (is_const(e)) return factor_of(e->value);
    if (hopes && e->variables == 0 && !e->reads_memory) return kWidest;
    if (depth == 0 || e->type != ir::kIndex) return 1;
    const auto operand = [&](size_t i) { return factor_of(e[i], hopes, depth - 1); };
    if (e->op == Op::Mul) return factor_of(operand(0) * operand(1));
    if (e->op == Op::Min || e->op == Op::Max) return std::min(operand(0), operand(1));
    if (e->op != Op::Sum) return 1;
    int64_t factor = factor_of(e->value);
    for (size_t i = 0; i < e->args.size(); ++i)
        factor = std::min(factor, factor_of(factor_of(e->weights[i]) * operand(i)));
    return factor;
}

// Accesses that lie at constant distances from each other.
struct Group {
    Access leader;
    std::map<int64_t, Expr> values;
};

void cut(Group& group, bool are_writes, std::vector<Chunk>& chunks) {
    const Type type = group.leader.value->type;
    const Expr origin = group.leader.offset - constant_part(group.leader.offset);
    const int64_t lowest = group.values.begin()->first, highest = group.values.rbegin()->first;
    const int64_t proved = group.leader.is_ours ? factor_of(origin, false) : 1;
    for (int64_t lanes = std::min(factor_of(origin, true), kWidest / type.bytes());
         lanes > 1 && lanes * type.bytes() >= kNarrowest; lanes /= 2) {
        for (auto next = group.values.begin(); next != group.values.end();) {
            const int64_t first = next->first - floor_mod(next->first, lanes);
            const auto end = group.values.lower_bound(first + lanes);
            const int64_t wanted = std::distance(next, end);
            const bool is_there = proved >= lanes || (first >= lowest && first + lanes - 1 <= highest);
            if (are_writes ? wanted < lanes : wanted < 2 || 2 * wanted < lanes || !is_there) {
                next = end;
                continue;
            }
            Chunk& chunk = chunks.emplace_back(
                Chunk{group.leader.base, origin + first, type, std::vector<Expr>(lanes), proved >= lanes});
            for (; next != end; next = group.values.erase(next)) chunk.values[next->first - first] = next->second;
        }
    }
}

}  // namespace

std::vector<Chunk> find_chunks(std::vector<Access>& accesses, bool are_writes) {
    // By ids, so that the same program always gives the same source.
    std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Group> groups;
    for (const Access& access : std::exchange(accesses, {})) {
        const Expr origin = access.offset - constant_part(access.offset);
        Group& group = groups[{access.base->id, origin->id, are_writes ? 0 : access.value[2]->id}];
        group.leader = access;
        if (!group.values.emplace(constant_part(access.offset), access.value).second) accesses.push_back(access);
    }
    std::vector<Chunk> chunks;
    for (auto& [key, group] : groups) {
        cut(group, are_writes, chunks);
        const Access& leader = group.leader;
        for (const auto& [place, value] : group.values)
            accesses.push_back(
                {leader.base, leader.offset - constant_part(leader.offset) + place, value, leader.is_ours});
    }
    return chunks;
}

}  // namespace mh::backend::opencl
