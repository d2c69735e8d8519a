#include "ir/arguments.hpp"

#include "support/error.hpp"

namespace mh::ir {

Arguments::Arguments(Builder& builder, const std::vector<graph::ParameterPtr>& parameters, const KnownSlots& known)
    : builder_(builder), parameters_(parameters) {
    int next = graph::kFirstArgumentSlot;
    for (const graph::ParameterPtr& parameter : parameters) {
        indices_[reinterpret_cast<uintptr_t>(parameter.get())] = static_cast<int>(first_slots_.size());
        first_slots_.push_back(next);
        next += graph::slot_count(*parameter);
    }
    for (const auto& [slot, value] : known) known_[slot + 1] = value;
}

int Arguments::index_of(const graph::Parameter& parameter) const {
    const int* index = indices_.find(reinterpret_cast<uintptr_t>(&parameter));
    MH_ASSERT(index);
    return *index;
}

Expr Arguments::slot(int slot, Type type, const Range& range) const {
    const int64_t* known = known_.find(slot + 1);
    return known ? builder_.constant(type, *known) : builder_.source(Op::Slot, type, {}, slot, range);
}

Expr Arguments::threads() const { return slot(graph::kThreadsSlot, kIndex, {1, 65536}); }

Expr Arguments::call() const { return slot(graph::kCallSlot, kIndex, {0, Wide{1} << 60}); }

Expr Arguments::scalar(int argument) const {
    const graph::Parameter& parameter = (*this)[argument];
    const Type type = graph::word_type(parameter.type);
    Range range = range_of(type);
    if (!type.is_float()) {
        range.lo = std::max<Wide>(range.lo, parameter.lowest);
        if (parameter.highest != INT64_MAX) range.hi = std::min<Wide>(range.hi, parameter.highest);
    }
    return cast(type, slot(first_slots_[argument], type == Int(32) ? kIndex : type, range));
}

Expr Arguments::address(int argument) const { return slot(first_slots_[argument], kIndex, {0, Wide{1} << 60}); }

Expr Arguments::field(int argument, int dimension, graph::Field field) const {
    const Wide most = field == graph::Field::Stride ? Wide{1} << 48 : graph::kMaxCoordinate;
    const Wide least = field != graph::Field::Extent ? -most : (*this)[argument].reads_are_inside ? 1 : 0;
    return slot(first_slots_[argument] + graph::field_offset(dimension, field), kIndex, {least, most});
}

}  // namespace mh::ir
