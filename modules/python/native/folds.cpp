// The library's folds, for NumPy's reductions over large axes.
#include "../../imgproc/reduction.hpp"
#include "bindings.hpp"

namespace mh::python {
namespace {

using namespace imgproc;

Image fold(const Image& image, int kind, bool along_x, bool along_y, int line) {
    const auto how = static_cast<Fold>(kind);
    const SourceLocation where{nullptr, line};
    if (!along_y) return fold_long_rows(how, image, where);
    const Image values = clamped(image);
    const auto term = [&](const Expr& x, const Expr& y) { return values(x, y); };
    const Image columns = fold_columns(how, fold_groups(how, image.size(), term, where), where);
    return along_x ? fold_rows(how, columns, where) : columns;
}

}  // namespace

void bind_folds(nb::module_& module) {
    module.def("fold", &fold,
               "The sums (0, as int64 or float64), minima (1) or maxima (2) of each channel along x, y or both.");
}

}  // namespace mh::python
