// Statistics over some axes of a tensor, which every reduction and normalization is made of.
#pragma once

#include "fold.hpp"
#include "layer.hpp"

namespace mh::dnn {

/// A bit for each axis.
using AxisSet = uint32_t;

/// The axes from `first` to the last.
inline AxisSet axes_from(int first, int rank) { return (1U << rank) - (1U << first); }
/// Throws for an axis that is outside.
AxisSet axis_set(const std::vector<int64_t>& axes, int rank);
/// The shape with 1 for each of the axes.
Shape without(Shape shape, AxisSet axes);
/// The same groups of elements, with neighbours in memory among these axes joined into one long axis.
Tensor joined(const Tensor& tensor, AxisSet axes);

/// The groups of a tensor's elements that differ only along some axes, inside one layer, which it also schedules. Small
/// groups are finished a few rows or columns at a time, so that all their passes find them in the cache.
class Groups {
public:
    using Finish = std::function<Expr(const Expr&)>;

    /// The layer has the source's rank, and its extents along the other axes. The source is not empty.
    Groups(Layer& layer, const Tensor& source, AxisSet axes);

    /// The elements in each.
    int count() const { return count_; }
    /// One of the source, in its working_type.
    Expr element(const Index& index) const { return working(source_(index)); }
    /// `finish` of the fold of a term over each group. The result takes the index of any element in the group.
    Formula fold(const std::string& name, Fold fold, const Formula& term, const Finish& finish = {});
    /// The least or greatest `place` of those elements that are the Min or the Max of their group.
    Formula place_of_extreme(Fold extreme, bool takes_last, const Formula& place);
    /// The same values, computed once for each group, or once for each element.
    Formula per_group(const std::string& name, const Formula& value) { return stage(name, value, axes_); }
    Formula per_element(const std::string& name, const Formula& value) { return stage(name, value, 0); }
    /// Computes each statistic for all groups before the next, as it must if groups read each other's.
    void compute_whole() { is_whole_ = true; }

    void schedule();

private:
    struct Step {
        Func func;
        /// Its loops that are longer than 1, the innermost first, and the one of them for vectors.
        std::vector<Var> loops;
        std::optional<Var> vector;
    };

    bool is_folded(int axis) const { return (axes_ >> axis & 1) != 0; }
    Formula stage(const std::string& name, const Formula& value, AxisSet ignored, int parts_axis = -1);
    Expr fold_lines(Fold fold, const Formula& term, const Index& index, size_t lines) const;
    Formula fold_in_lanes(const std::string& name, Fold fold, const Formula& term);
    Formula fold_in_parts(const std::string& name, Fold fold, const Formula& term);
    LoopLevel schedule_output();

    Layer& layer_;
    Tensor source_;
    AxisSet axes_;
    /// The axes that are longer than 1, the innermost first: those that are folded, and the others.
    std::vector<int> lines_, kept_;
    int count_ = 1, lanes_;
    /// Whether vectors lie along a folded axis, and not across groups.
    bool is_by_rows_ = false;
    bool is_whole_ = false;
    std::vector<Step> steps_;
};

/// A tensor of this shape that `define` makes from the Groups of `source`, and from `others`. The shape is the
/// source's, except along the axes. It lies in memory as the first of the others does, or else as the source. Only an
/// empty result may have an empty source.
Tensor grouped(Type type, const Shape& shape, const Tensor& source, AxisSet axes, Tensors others,
               const std::function<Expr(Groups&, const Index&)>& define);

}  // namespace mh::dnn
