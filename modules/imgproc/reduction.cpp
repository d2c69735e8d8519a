#include "reduction.hpp"

#include <functional>
#include <limits>

#include "minihalide/control.hpp"
#include "minihalide/func.hpp"
#include "minihalide/rdom.hpp"

namespace mh::imgproc {
namespace {

// A histogram is counted in strips of at least this many pixels, each with counts of its own.
constexpr int kStripPixels = 1 << 17, kMostStrips = 16;

Type total_type(Fold fold, Type term) { return fold != Fold::Sum ? term : term.is_float() ? Float(64) : Int(64); }

Type group_type(Fold fold, Type term) {
    return fold == Fold::Sum && !term.is_float() && term.bits() <= 16 ? Int(2 * term.bits()) : total_type(fold, term);
}

// Folds so many terms onto the first value, in a loop that keeps the total in registers.
Pixel fold_steps(Fold fold, const Pixel& first, const Expr& count, const std::function<Pixel(const Expr&)>& term) {
    // A Local has one channel, so it is traced for whichever is being computed.
    return first.map([&](const Expr& start) {
        DynamicLocal total(start.type(), start);
        MH_FOR (step, 0, count) {
            term(step).map([&](const Expr& value) { return Expr(total = combine(fold, total, value)); });
        }
        return Expr(total);
    });
}

Pixel neutral_like(Fold fold, Type type, const Pixel& value) {
    return value.map([&](const Expr&) { return Expr(neutral(fold, type)); });
}

// Cuts each row in pieces of so many lanes, and folds those onto each other.
Image fold_pieces(Fold fold, const Image& src, int lanes, SourceLocation where) {
    const Expr width = min(src.cols(), lanes), whole = (src.cols() - 1) / lanes;
    const Image values = clamped(src);
    const auto formula = [&](const Expr& x, const Expr& y) {
        // The last piece is shifted inwards, so a sum must leave out what the others hold.
        const Expr last = src.cols() - width + x;
        const Pixel zero = neutral(fold, total_type(fold, src.element_type())), end = values(last, y);
        const Pixel first = combine(fold, zero, fold == Fold::Sum ? select(last < whole * lanes, 0, end) : end);
        return fold_steps(fold, first, whole, [&](const Expr& piece) { return values(x + piece * lanes, y); });
    };
    return per_pixel({width, src.rows()}, formula, where);
}

// As wide as the few vectors that hide the latency of folding.
Image fold_wide_pieces(Fold fold, const Image& src, SourceLocation where) {
    return fold_pieces(fold, src, std::clamp(256 / total_type(fold, src.element_type()).bytes(), 32, 64), where);
}

}  // namespace

Pixel neutral(Fold fold, Type type) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (fold == Fold::Sum) return make_zero(type);
    if (type.is_float()) return cast(type, Pixel(fold == Fold::Min ? kInfinity : -kInfinity));
    return fold == Fold::Min ? type.max() : type.min();
}

Pixel combine(Fold fold, const Pixel& so_far, const Pixel& value) {
    if (fold == Fold::Sum) return cast(so_far.type(), so_far + value);
    if (value.type().is_float()) return select(fold == Fold::Min ? value < so_far : value > so_far, value, so_far);
    return fold == Fold::Min ? min(so_far, value) : max(so_far, value);
}

Pixel square(const Pixel& value) {
    const Type type = value.type();
    if (type.bits() > 16) return cast<double>(value) * cast<double>(value);
    return cast(UInt(2 * type.bits()), value * value);
}

Image one_pixel(const Pixel& value, SourceLocation where) {
    return per_pixel(
        {1, 1}, [&](const Expr&, const Expr&) { return value; }, where);
}

Image clamped(const Image& image) { return image.defined() ? image.border(BORDER_REPLICATE | BORDER_ISOLATED) : image; }

Image fold_groups(Fold fold, const Size& size, PixelFormula term, SourceLocation where) {
    const auto formula = [&](const Expr& x, const Expr& group) {
        const Expr top = group * kGroupRows;
        const Pixel sample = term(x, top), zero = neutral_like(fold, group_type(fold, sample.type()), sample);
        return fold_steps(fold, zero, min(size.height - top, kGroupRows),
                          [&](const Expr& y) { return term(x, top + y); });
    };
    return per_pixel({size.width, (size.height + (kGroupRows - 1)) / kGroupRows}, formula, where);
}

Image fold_columns(Fold fold, const Image& src, SourceLocation where) {
    const Var x("x"), y("y"), c("c");
    const RDom row(0, src.rows());
    Func columns("columns");
    columns(x, y, c) = Expr(neutral(fold, total_type(fold, src.element_type())));
    columns(x, y, c) = Expr(combine(fold, Expr(columns(x, y, c)), clamped(src)(x, row)[c]));
    return Image(columns, {src.cols(), 1}, src.channels(), where);
}

Image fold_to_lanes(Fold fold, const Size& size, PixelFormula term, SourceLocation where) {
    const Image terms = per_pixel(size, term, where);
    // Going along the rows first reads memory in order, but only a group's rows are few enough for narrow sums.
    if (group_type(fold, terms.element_type()) != total_type(fold, terms.element_type()))
        return fold_wide_pieces(fold, fold_groups(fold, size, term, where), where);
    const Image rows = clamped(fold_wide_pieces(fold, terms, where));
    return fold_groups(
        fold, rows.size(), [&](const Expr& x, const Expr& y) { return rows(x, y); }, where);
}

Image fold_rows(Fold fold, const Image& src, SourceLocation where) {
    return fold_pieces(fold, fold_pieces(fold, fold_wide_pieces(fold, src, where), 8, where), 1, where);
}

Pixel fold_lanes(Fold fold, const Image& lanes, SourceLocation where) {
    const auto column = [&](const Expr& x, const Expr&) {
        const Pixel zero = neutral_like(fold, total_type(fold, lanes.element_type()), lanes(x, 0));
        return fold_steps(fold, zero, lanes.rows(), [&](const Expr& y) { return clamped(lanes)(x, y); });
    };
    return fold_pieces(fold, per_pixel({lanes.cols(), 1}, column, where), 1, where)(0, 0);
}

Pixel fold_all(Fold fold, const Size& size, PixelFormula term, SourceLocation where) {
    return fold_lanes(fold, fold_to_lanes(fold, size, term, where), where);
}

Image fold_along(Fold fold, const Image& src, Along axes, SourceLocation where) {
    if (axes == Along::X) return fold_rows(fold, src, where);
    const Image values = clamped(src);
    const auto term = [&](const Expr& x, const Expr& y) { return values(x, y); };
    if (axes == Along::Both) return one_pixel(fold_all(fold, src.size(), term, where), where);
    return fold_columns(fold, fold_groups(fold, src.size(), term, where), where);
}

Image running_sums(const Image& src, SourceLocation where) {
    Image result = Image::uninitialized(src.size(), DEPTH_32S, 1, where);
    MH_FOR (y, 0, src.rows()) {
        Local<int> total;
        MH_FOR (x, 0, src.cols()) {
            total += src(x, y);
            result(x, y) = total;
        }
    }
    return result;
}

// The bins of a row are found by vector code, with whatever produces them, so that only the counting is scalar.
Image tile_histograms(PixelFormula bin, int bins, int copies, const Size& tile, const Size& grid,
                      SourceLocation where) {
    const Var x("x"), y("y"), t("tile");
    const RDom r(0, copies, 0, (tile.width + (copies - 1)) / copies, 0, tile.height);
    Func row("bins"), counts("counts");
    const Pixel found = cast<int>(bin(t % grid.width * tile.width + x, t / grid.width * tile.height + y));
    row(x, y, t) = Expr(cast(UInt(bins < 65536 ? 16 : 32), select(x < tile.width, found, bins)));
    counts(x, y, t) = make_zero(UInt(32));
    counts(clamp(cast<int>(row(r.y * copies + r.x, r.z, t)), 0, bins), r.x, t) += make_one(UInt(32));
    counts.compute_root().vectorize(x, 16).update().unroll(r.x).parallel(t);
    row.compute_at(counts, r.z).vectorize(x, 64);
    const auto total = [&](const Expr& index, const Expr& which) {
        Expr sum = counts(index, 0, which);
        for (int copy = 1; copy < copies; ++copy) sum += counts(index, copy, which);
        return cast<int>(sum);
    };
    return per_pixel({bins, grid.width * grid.height}, total, where);
}

Image histogram(const Image& src, int bins, SourceLocation where) {
    const Expr rows = src.rows();
    const Expr strips = clamp(rows / (std::max(kStripPixels, 16 * bins) / src.cols() + 1), 1, kMostStrips);
    const Image values = clamped(src);
    const auto bin = [&](const Expr& x, const Expr& y) { return select(y < rows, cast<int>(values(x, y)), bins); };
    const Image counts =
        tile_histograms(bin, bins, bins <= 1024 ? 4 : 2, {src.cols(), (rows - 1) / strips + 1}, {1, strips}, where);
    const Image totals = fold_columns(Fold::Sum, counts, where);
    return per_pixel(
        totals.size(), [&](const Expr& x, const Expr& y) { return cast<int>(totals(x, y)); }, where);
}

}  // namespace mh::imgproc
