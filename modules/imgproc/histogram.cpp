#include "minihalide/imgproc/histogram.hpp"

#include <algorithm>
#include <utility>

#include "checks.hpp"
#include "elementwise.hpp"
#include "reduction.hpp"

namespace mh {
namespace {

using namespace imgproc;

constexpr int kMostBins = 1 << 24;
// Each edge of unequal bins costs a comparison.
constexpr size_t kMostEdges = 1024;
constexpr float kByteRange[] = {0, 256};

// The bin of a value, or -1 if it lies outside the range.
Pixel bin_of(const Pixel& value, int bins, double start, double end) {
    const double scale = bins / (end - start);
    if (value.type() == UInt(8) && start == 0 && end == 256) return (value * int64_t{bins}) >> 8;
    const Pixel exact = cast<double>(value);
    const Pixel bin = cast<int>(clamp(exact * scale - start * scale, 0.0, bins - 1.0));
    return select(exact >= start && exact < end, bin, -1);
}

// The same among bins with these edges.
Pixel bin_between(const Pixel& value, const float* edges, int bins) {
    Pixel bin = -1;
    for (int i = 0; i < bins; ++i) bin += value >= edges[i];
    return select(value < edges[bins], bin, -1);
}

// One of the channels, numbered through all the images.
Pixel channel_at(const std::vector<Image>& images, int channel, const Expr& x, const Expr& y) {
    const Image* image = images.data();
    for (; channel >= image->channels(); ++image) channel -= image->channels();
    return (*image)(x, y)[channel];
}

// The running sums of each row of counts, once what is above the limit has been dealt out among the bins: as much to
// each, and the rest to evenly spaced ones. Every row adds up to `area`.
Image clipped_sums(const Image& counts, int bins, const Pixel& limit, const Pixel& area, SourceLocation where) {
    const Image kept =
        running_sums(map_pixels(counts, where, [&](const Pixel& count) { return min(count, limit); }), where);
    const auto formula = [&](const Expr& bin, const Expr& tile) {
        const Pixel spare = area - kept(bins - 1, tile), rest = spare % bins, step = bins / max(rest, 1);
        // The half keeps the rounded quotient clear of whole numbers.
        const Pixel steps = cast<int>((Pixel(bin) + 0.5F) * (1.0F / step));
        return kept(bin, tile) + (bin + 1) * (spare / bins) + min(steps + 1, rest);
    };
    return per_pixel(counts.size(), formula, where);
}

// Where a coordinate lies among the centres of the tiles: the tile before it, from -1, and how far on it is.
struct BetweenTiles {
    Pixel tile, fraction;

    BetweenTiles(const Pixel& coordinate, const Pixel& tile_size) {
        const Pixel position = coordinate * (1.0f / tile_size) - 0.5f;
        tile = cast<int>(floor(position));
        fraction = position - floor(position);
    }
    Pixel blend(const Pixel& before, const Pixel& after) const { return before * (1.0f - fraction) + after * fraction; }
};

}  // namespace

Image calcHist(const std::vector<Image>& images, const std::vector<int>& channels, const Image& mask,
               const std::vector<int>& histSize, const std::vector<float>& ranges, SourceLocation where) {
    const Call call{"calcHist", where};
    if (images.empty()) call.fail("images is empty, but must hold at least one Image.");
    int channel_count = 0;
    for (const Image& image : images) {
        call.check_depth("images", image, {DEPTH_8U, DEPTH_16U, DEPTH_32F});
        call.check_depth("images", image, {images[0].depth()});
        require_same_size(images[0], image, call.function, where);
        channel_count += image.channels();
    }
    call.check_mask(mask, images[0]);
    const int dimensions = static_cast<int>(histSize.size());
    call.check(dimensions >= 1, "the length of histSize", dimensions, "positive");
    call.check(channels.empty() || channels.size() == histSize.size(), "the length of channels",
               static_cast<int>(channels.size()), "that of histSize");
    int bins = 1;
    size_t edge_count = 0;
    for (int d = 0; d < dimensions; ++d) {
        call.check(histSize[d] >= 1 && histSize[d] <= kMostBins / bins, "histSize", histSize[d],
                   "positive, with at most 2^24 bins in all");
        bins *= histSize[d];
        edge_count += histSize[d] + 1;
    }
    const bool is_uniform = ranges.size() == 2 * histSize.size() || (ranges.empty() && images[0].depth() == DEPTH_8U);
    call.check(is_uniform || (ranges.size() == edge_count && edge_count <= kMostEdges), "the length of ranges",
               static_cast<int>(ranges.size()), "twice that of histSize, or the number of edges up to 1024");

    const auto find_bin = [&](const Expr& x, const Expr& y) {
        Pixel index = 0, is_counted = mask.defined() ? mask(x, y) != 0 : Pixel(true);
        const float* next = ranges.data();
        for (int d = 0; d < dimensions; ++d) {
            const int channel = channels.empty() ? d : channels[d];
            call.check(channel >= 0 && channel < channel_count, "a channel", channel, "one that the images have");
            const int count = is_uniform ? 2 : histSize[d] + 1;
            const float* edges = ranges.empty() ? kByteRange : std::exchange(next, next + count);
            if (std::adjacent_find(edges, edges + count, [](float a, float b) { return !(a < b); }) != edges + count)
                call.fail("each of the ranges must start below its end.");
            const Pixel value = channel_at(images, channel, x, y);
            const Pixel bin = cast<int>(is_uniform ? bin_of(value, histSize[d], edges[0], edges[1])
                                                   : bin_between(value, edges, histSize[d]));
            index = index * histSize[d] + bin;
            is_counted = is_counted && bin >= 0;
        }
        return select(is_counted, index, bins);
    };
    const Image counts = histogram(per_pixel(images[0].size(), find_bin, where), bins, where);
    const int columns = bins / histSize[0];
    return per_pixel(
        {columns, histSize[0]}, [&](const Expr& x, const Expr& y) { return cast<float>(counts(y * columns + x, 0)); },
        where);
}

Image equalizeHist(const Image& src, SourceLocation where) {
    const Call call{"equalizeHist", where};
    call.check_depth("src", src, {DEPTH_8U});
    call.check_channels("src", src, {1});
    const Image up_to = running_sums(histogram(src, 256, where), where);
    const Pixel all = src.cols() * src.rows();
    const Image reached = map_pixels(up_to, where, [&](const Pixel& count) { return select(count > 0, count, all); });
    const Pixel darkest = fold_rows(Fold::Min, reached, where)(0, 0);
    const auto level = [&](const Expr& value, const Expr&) {
        const Pixel spread = saturate_cast<uint8_t>((up_to(value, 0) - darkest) * (255.0f / (all - darkest)));
        return select(darkest == all, cast<uint8_t>(value), spread);
    };
    const Image table = per_pixel({256, 1}, level, where);
    return map_pixels(src, where, [&](const Pixel& value) { return table(value, 0); });
}

Image CLAHE(const Image& src, const Scalar& clipLimit, WindowSize tileGridSize, SourceLocation where) {
    const Call call{"CLAHE", where};
    call.check_depth("src", src, {DEPTH_8U, DEPTH_16U});
    call.check_channels("src", src, {1});
    const int across = tileGridSize.width, down = tileGridSize.height, bins = 1 << src.element_type().bits();
    for (const int tiles : {across, down}) call.check(tiles >= 1 && tiles <= 1024, "tileGridSize", tiles, "1 to 1024");

    // Unless the grid fits both ways, OpenCV pads both ways, even by a whole pixel for each tile.
    const Expr padding = select(src.cols() % across == 0 && src.rows() % down == 0, 0, 1);
    const Size tile{src.cols() / across + padding, src.rows() / down + padding};
    const Pixel area = tile.width * tile.height, clip = cast<double>(clipLimit.for_channels(1, where));
    const Pixel limit = select(clip > 0, max(cast<int>(min(clip * area / bins, area)), 1), area);
    const Image padded = src.border(BORDER_REFLECT_101);
    const Image counts = tile_histograms([&](const Expr& x, const Expr& y) { return padded(x, y); }, bins,
                                         bins == 256 ? 4 : 1, tile, {across, down}, where);
    const Image tables = map_pixels(clipped_sums(counts, bins, limit, area, where), where, [&](const Pixel& count) {
        return saturate_cast(src.depth(), count * ((bins - 1.0f) / area));
    });

    // A value's levels in the four tiles around a place. Bytes are packed in a word, for one gather to fetch.
    const auto around = [&](const Expr& value, const Expr& left, const Expr& top) {
        const auto level = [&](const Expr& column, const Expr& row) {
            return tables(value, clamp(row, 0, down - 1) * across + clamp(column, 0, across - 1));
        };
        return Pixel{level(left, top), level(left + 1, top), level(left, top + 1), level(left + 1, top + 1)};
    };
    const auto pack = [&](const Expr& value, const Expr& cell) {
        const Pixel levels = around(value, cell % (across + 1) - 1, cell / (across + 1) - 1);
        return levels[0] | levels[1] << 8 | levels[2] << 16 | levels[3] << 24;
    };
    const Image packed = per_pixel({bins, (across + 1) * (down + 1)}, pack, where).border(BORDER_REPLICATE);
    const auto formula = [&](const Expr& x, const Expr& y) {
        const BetweenTiles column(x, tile.width), row(y, tile.height);
        const Pixel word = packed(src(x, y), (row.tile + 1) * (across + 1) + column.tile + 1);
        const Pixel levels = bins == 256 ? Pixel{word, word >> 8, word >> 16, word >> 24} & 255
                                         : around(src(x, y), column.tile, row.tile);
        return saturate_cast(src.depth(),
                             row.blend(column.blend(levels[0], levels[1]), column.blend(levels[2], levels[3])));
    };
    return per_pixel(src.size(), formula, where);
}

}  // namespace mh
