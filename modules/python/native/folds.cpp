// The library's folds, for NumPy's reductions over large axes.
#include "minihalide/imgproc/folds.hpp"

#include "bindings.hpp"

namespace mh::python {
namespace {

Image fold(const Image& image, int kind, bool along_x, bool along_y, int line) {
    using imgproc::Along;
    const Along axes = !along_y ? Along::X : along_x ? Along::Both : Along::Y;
    return fold_along(static_cast<imgproc::Fold>(kind), image, axes, {nullptr, line});
}

}  // namespace

void bind_folds(nb::module_& module) {
    module.def("fold", &fold,
               "The sums (0, as int64 or float64), minima (1) or maxima (2) of each channel along x, y or both.");
}

}  // namespace mh::python
