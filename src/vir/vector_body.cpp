#include "vir/vector_body.hpp"

#include "ir/index.hpp"
#include "runtime/task.hpp"
#include "support/bits.hpp"

namespace mh::vir {
namespace {

using arith::is_zero;
using arith::width_of;
using ir::Expr;

constexpr int64_t kWidestStoreStride = 8;

// The operands of a lane op that are lanes themselves.
template <typename Use>
void for_each_operand(Expr e, const Use& use) {
    if (e->op == Op::Broadcast || e->op == Op::Load || e->op == Op::Var) return;
    for (size_t i = 0; i < e->args.size(); ++i) {
        bool is_scalar =
            e[i]->type.is_bool() && (e->op == Op::Loop || e->op == Op::Guard) && i == (e->op == Op::Loop ? 3U : 0U);
        if (e->op == Op::Loop && i != 3) is_scalar = i < 3 || e[i - (i - ir::LoopView::kHeader) % 3]->args.size() == 0;
        if (e->op == Op::Gather) is_scalar = i != 1 && (i != 4 || width_of(e) == 8);
        if (e->op == Op::Lanewise) is_scalar = i == 0 || i % 2 == 1;
        if (!is_scalar) use(e[i]);
    }
}

bool are_strided_loads(Expr e, std::vector<Expr>& loads) {
    if (e->op == Op::Zip) return are_strided_loads(e[0], loads) && (is_zero(e[1]) || are_strided_loads(e[1], loads));
    loads.push_back(e);
    return e->op == Op::Load && VectorBody::stride_of(e[3]) != 1 && e[0] == loads[0][0];
}

}  // namespace

int64_t VectorBody::displacement(Expr load) { return constant_part(load[1]); }

int64_t VectorBody::stride_of(Expr table) {
    const int64_t stride = table->value > 1 ? table->weights[1] - table->weights[0] : 1;
    for (int64_t lane = 2; lane < table->value; ++lane) {
        if (table->weights[lane] - table->weights[lane - 1] != stride) return 0;
    }
    return stride;
}

VectorBody::VectorBody(const std::vector<ir::Write>& scalar, const arith::LaneOptions& options,
                       const std::vector<ir::BufferInfo>& buffers, const Isa& isa)
    : lanes(options.lanes), active(options.active) {
    arith::Narrower narrower(scalar, options, buffers, isa);
    std::vector<Expr> pending;
    for (const ir::Write& write : scalar) {
        const arith::LaneWrite& added = writes.emplace_back(narrower.narrow(write));
        pending.push_back(added.value);
        if (added.indices) pending.push_back(added.indices);
    }
    if (options.test) pending.push_back(test = narrower.test());
    for (const arith::RunningSum& sum : options.sums) pending.push_back(gains.emplace_back(narrower.gains(sum)));
    // Each load, with the width that it is widened to at once.
    std::vector<std::pair<Expr, int>> widened_loads;
    IdSet seen;
    while (!pending.empty()) {
        const Expr e = pending.back();
        pending.pop_back();
        if (!seen.insert(e->id)) continue;
        has_loop |= e->op == Op::Loop;
        if (e->op == Op::Loop && !is_const(ir::LoopView{e}.condition())) can_overrun = false;
        if (e->op != Op::Loop && e->op != Op::Guard) {
            narrowest = std::min(narrowest, width_of(e));
            widest = std::max(widest, width_of(e));
        }
        Expr core = e;
        while (core->op == Op::Extend || (core->op == Op::Zip && is_zero(core[1]))) core = core[0];
        if (std::vector<Expr> parts; core->op == Op::Zip && are_strided_loads(core, parts)) {
            // One shuffle makes it from memory.
            for (Expr part : parts) add_load(part, buffers, isa);
            widened_loads.emplace_back(parts[0], width_of(e));
            narrowest = std::min(narrowest, width_of(parts[0]));
            continue;
        }
        if (core->op == Op::Load) {
            add_load(core, buffers, isa);
            widened_loads.emplace_back(core, width_of(e));
            narrowest = std::min(narrowest, width_of(core));
            continue;
        }
        gathers += e->op == Op::Gather && width_of(e) > 8 ? 1 : 0;
        if (e->op == Op::Gather && width_of(e) == 32 && (e->value & arith::kHasRoom) != 0) roomy_gathers.push_back(e);
        lanewise += e->op == Op::Lanewise ? 1 : 0;
        for_each_operand(e, [&](Expr operand) { pending.push_back(operand); });
    }
    // The garbage in spare lanes could be a zero divisor, or an index.
    if (gathers + lanewise > 0) can_overrun = false;
    size =
        static_cast<int>(std::clamp<int64_t>(next_power_of_two(lanes * widest / 8), kBlockBytes, isa.vector_bytes()));
    group_stores(isa);
    for (StoreGroup& group : stores) group.streams = buffers[group.writes[0]->buffer].streams;
    choose_anchor(widened_loads, isa.permutes_bytes());
}

void VectorBody::add_load(Expr load, const std::vector<ir::BufferInfo>& buffers, const Isa& isa) {
    const Expr offset = load[1] - displacement(load);
    const int element = load->type.bytes();
    auto group = std::find_if(loads.begin(), loads.end(), [&](const LoadGroup& known) {
        return known.offset == offset && known.base == load[0] && known.token == load[2] &&
               known.element_bytes == element;
    });
    if (group == loads.end())
        group = loads.insert(
            group, {load[0], offset, load[2], element, INT64_MAX, INT64_MIN, {}, buffers[load->value].has_slack});
    load_groups_[load->id] = group - loads.begin();

    const int64_t* table = load[3]->weights;
    const auto [lowest, highest] = std::minmax_element(table, table + lanes);
    group->first = std::min(group->first, (*lowest + displacement(load)) * element);
    group->end = std::max(group->end, (*highest + displacement(load) + 1) * element);
    const bool stays_in_slack =
        group->has_slack &&
        (*highest - *lowest + 1) * element + int64_t{2} * isa.vector_bytes() <= runtime::kScratchSlack;
    if (stays_in_slack) return;
    const Expr end = (load[4] + displacement(load) + 1) * element;
    group->active_end = group->active_end ? max(group->active_end, end) : end;
    can_overrun = false;
    can_mask &= isa.can_mask(element) && std::is_sorted(table, table + lanes) && !group->has_slack;
}

void VectorBody::group_stores(const Isa& isa) {
    std::vector<const arith::LaneWrite*> sorted;
    sorted.reserve(writes.size());
    for (const arith::LaneWrite& write : writes) sorted.push_back(&write);
    const auto start = [](const arith::LaneWrite* write) {
        return write->table ? constant_part(write->offset) + write->table->weights[0] : 0;
    };
    std::stable_sort(sorted.begin(), sorted.end(), [&](const auto* a, const auto* b) { return start(a) < start(b); });
    std::vector<StoreGroup> groups;
    for (const arith::LaneWrite* write : sorted) {
        int64_t stride = write->table ? stride_of(write->table) : 0;
        if (std::abs(stride) > kWidestStoreStride) stride = 0;
        const Expr offset = write->table ? write->offset + write->table->weights[0] : Expr();
        const auto group = std::find_if(groups.begin(), groups.end(), [&](const StoreGroup& known) {
            if (std::abs(stride) < 2 || known.stride != stride || known.writes[0]->base != write->base ||
                known.writes[0]->buffer != write->buffer)
                return false;
            const Expr gap = offset - known.offset;
            return is_const(gap) && gap->value < std::abs(stride);
        });
        group == groups.end() ? groups.push_back({{write}, offset, stride}) : group->writes.push_back(write);
    }
    for (const StoreGroup& group : groups) {
        const bool masks = isa.can_mask(group.writes[0]->type.bytes());
        const bool whole =
            group.stride != 0 && (masks || static_cast<int64_t>(group.writes.size()) == std::abs(group.stride));
        can_mask &= whole && masks && group.stride > 0;
        can_overrun &= whole && group.stride > 0;
        if (whole) stores.push_back(group);
        for (size_t i = 0; !whole && i < group.writes.size(); ++i, ++scatters)
            stores.push_back({{group.writes[i]}, {}, 0});
    }
}

// The width at which the fewest registers have to be shuffled between memory and their order.
void VectorBody::choose_anchor(const std::vector<std::pair<Expr, int>>& widened_loads, bool permutes_bytes) {
    const auto registers = [&](int width) { return ceil_div(lanes * width / 8, size); };
    int64_t least = INT64_MAX;
    for (int width = widest; width >= narrowest && (width == widest || lanes * width / 8 >= size); width /= 2) {
        int64_t cost = 0;
        for (const auto& [load, extended] : widened_loads) {
            // A register's lanes should be neighbours if whole registers are permuted, and otherwise a block's.
            const int64_t stride = std::abs(stride_of(load[3]));
            if (stride != 1 && stride * width_of(load) == extended && has_loop) {
                // Neighbours that fill their lanes need no shuffle at that width, and a loop may load them many times.
                cost += width == extended ? 0 : 8 * registers(extended);
                continue;
            }
            if (stride != 1) {
                const bool is_spread = permutes_bytes ? width < extended : width > extended;
                cost += is_spread ? registers(extended) * (permutes_bytes ? 1 : std::min<int64_t>(stride, 4)) : 0;
                continue;
            }
            // A load can widen as far as the anchor. From there on, each doubling takes an instruction per register.
            const int own = width_of(load);
            if (width < own || width > extended) {
                cost += registers(std::min(extended, std::max(width, own)));
            } else if (width > own) {
                cost += registers(width);
            }
            for (int wider = 2 * width; width >= own && wider <= extended; wider *= 2) cost += registers(wider);
            for (int wider = 2 * own; width < own && wider <= extended; wider *= 2) cost += registers(wider);
        }
        for (const StoreGroup& group : stores) {
            if (group.stride == 1 && width_of(group.writes[0]->value) != width)
                cost += registers(width_of(group.writes[0]->value));
        }
        if (cost < least) {
            least = cost;
            anchor = width;
        }
    }
}

}  // namespace mh::vir
