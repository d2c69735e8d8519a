#include "reduction.hpp"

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

// Some columns of an image.
struct Span {
    Image image;
    Expr begin, end;
};

// Folds each row through all the spans, a pixel at a time.
Image fold_spans(Fold fold, const std::vector<Span>& spans, SourceLocation where) {
    const Image& last = spans.back().image;
    const Type type = total_type(fold, last.element_type());
    Image result = Image::uninitialized({1, last.rows()}, depth_of(type), last.channels(), where);
    MH_FOR (y, 0, last.rows()) {
        std::vector<DynamicLocal> totals(last.channels(), DynamicLocal(type, neutral(fold, type)));
        for (const Span& span : spans) {
            MH_FOR (x, span.begin, span.end) {
                const Pixel value = span.image(x, y);
                for (int c = 0; c < last.channels(); ++c) totals[c] = combine(fold, totals[c], value[c]);
            }
        }
        result(0, y) = Pixel(std::vector<Pixel>(totals.begin(), totals.end()));
    }
    return result;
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
        Pixel result, value;
        for (int row = 0; row < kGroupRows; ++row) {
            const Expr y = group * kGroupRows + row;
            value = term(x, y);
            if (row == 0) result = neutral(fold, group_type(fold, value.type()));
            const bool is_masked = fold == Fold::Sum && row > 0 && value.type().bits() > 16;
            result = combine(fold, result, is_masked ? select(y < size.height, value, 0) : value);
        }
        // Repeating the last row changes no extreme, and from a narrow sum it is quicker to take it out again.
        if (fold != Fold::Sum || value.type().bits() > 16) return result;
        return cast(result.type(), result - value * clamp((group + 1) * kGroupRows - size.height, 0, kGroupRows));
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

Image fold_rows(Fold fold, const Image& src, SourceLocation where) {
    return fold_spans(fold, {{src, 0, src.cols()}}, where);
}

// The row is cut in equal pieces, which vector code folds onto each other. Only that and the remainder are scalar.
Image fold_long_rows(Fold fold, const Image& src, SourceLocation where) {
    constexpr int kPieces = 16;
    const Expr width = src.cols() / kPieces;
    const Var x("x"), y("y"), c("c");
    Pixel total = neutral(fold, group_type(fold, src.element_type()));
    for (int piece = 0; piece < kPieces; ++piece) total = combine(fold, total, clamped(src)(x + piece * width, y)[c]);
    Func pieces("pieces");
    pieces(x, y, c) = Expr(total);
    pieces.compute_root();
    const Image folded(pieces, {max(width, 1), src.rows()}, src.channels(), where);
    return fold_spans(fold, {{folded, 0, width}, {src, kPieces * width, src.cols()}}, where);
}

Image fold_along(Fold fold, const Image& src, Along axes, SourceLocation where) {
    if (axes == Along::X) return fold_long_rows(fold, src, where);
    const Image values = clamped(src);
    const auto term = [&](const Expr& x, const Expr& y) { return values(x, y); };
    const Image columns = fold_columns(fold, fold_groups(fold, src.size(), term, where), where);
    return axes == Along::Both ? fold_rows(fold, columns, where) : columns;
}

Pixel fold_all(Fold fold, const Size& size, PixelFormula term, SourceLocation where) {
    return fold_rows(fold, fold_columns(fold, fold_groups(fold, size, term, where), where), where)(0, 0);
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
