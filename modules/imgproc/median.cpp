#include "minihalide/imgproc/median.hpp"

#include "elementwise.hpp"
#include "minihalide/control.hpp"
#include "windows.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Past this, a network's code grows faster than its vectors gain over a histogram.
constexpr int kLargestNetwork = 13;

// Batcher's merge exchange. Only the comparisons behind the ranks that are used become code.
std::vector<Pixel> sorted(std::vector<Pixel> values) {
    const size_t count = values.size();
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t gap = run; gap > 0; gap /= 2) {
            for (size_t low = gap % run; low + gap < count; ++low) {
                const size_t high = low + gap;
                if (((low - gap % run) & gap) != 0 || low / (2 * run) != high / (2 * run)) continue;
                const Pixel least = min(values[low], values[high]);
                values[high] = max(values[low], values[high]);
                values[low] = least;
            }
        }
    }
    return values;
}

// Neighbours share their sorted columns. Once the rows are sorted too, most places have more than half the window on
// one side of them; as many are too low as too high, so the median is that of the others.
Image median_by_network(const Image& bordered, int size, SourceLocation where) {
    std::vector<Image> ranks;
    for (int rank = 0; rank < size; ++rank) {
        const auto of_column = [&](const Expr& x, const Expr& y) {
            std::vector<Pixel> column;
            for (int i = 0; i < size; ++i) column.push_back(bordered(x, y + (i - size / 2)));
            return sorted(column)[rank];
        };
        ranks.push_back(per_pixel(bordered.size(), of_column, where).border(BORDER_REPLICATE));
    }
    const auto formula = [&](const Expr& x, const Expr& y) {
        const int most = size * size / 2 + 1;
        std::vector<Pixel> candidates;
        for (int rank = 0; rank < size; ++rank) {
            std::vector<Pixel> row;
            for (int i = 0; i < size; ++i) row.push_back(ranks[rank](x + (i - size / 2), y));
            row = sorted(row);
            for (int i = 0; i < size; ++i) {
                if ((rank + 1) * (i + 1) <= most && (size - rank) * (size - i) <= most) candidates.push_back(row[i]);
            }
        }
        return sorted(candidates)[candidates.size() / 2];
    };
    return per_pixel(bordered.size(), formula, where);
}

// Huang's method: a histogram slides along each row, and the median moves from where it was.
Image median_by_histogram(const Image& bordered, int size, SourceLocation where) {
    const int channels = bordered.channels(), half = size * size / 2;
    const Image source = padded(bordered, {{size, size}, {size / 2, size / 2}}, where);
    const Image counts = Image::zeros({256 * channels, bordered.rows()}, DEPTH_32S, 1, where);
    const Image result = Image::zeros(bordered.size(), DEPTH_8U, channels, where);
    MH_PARALLEL_FOR(y, 0, bordered.rows()) {
        MH_FOR(c, 0, channels) {
            const auto count = [&](const Pixel& value) { return counts(c * 256 + value, y); };
            Local<int> median, below;
            const auto add_column = [&](const Expr& x, int amount) {
                MH_FOR(row, y, y + size) {
                    const Pixel value = source(x, row)[c];
                    count(value) = count(value) + amount;
                    below += select(value < median, amount, 0);
                }
            };
            MH_FOR(x, 0, size - 1) { add_column(x, 1); }
            MH_FOR(x, 0, bordered.cols()) {
                add_column(x + (size - 1), 1);
                MH_WHILE(below > half) {
                    --median;
                    below -= count(median);
                }
                MH_WHILE(below + count(median) <= half) {
                    below += count(median);
                    ++median;
                }
                result(x, y)[c] = median;
                add_column(x, -1);
            }
        }
    }
    return result;
}

}  // namespace

Image medianBlur(const Image& src, int ksize, SourceLocation where) {
    const Call call{"medianBlur", where};
    call.check(ksize > 0 && ksize % 2 == 1 && ksize < 1 << 15, "ksize", ksize, "odd, and from 1 to 32767");
    if (ksize == 1) {
        call.check_depth("src", src, kArithmeticDepths);
        return map_pixels(src, where, [](const Pixel& pixel) { return pixel; });
    }
    call.check_depth("src", src, {DEPTH_8U, DEPTH_16U, DEPTH_16S, DEPTH_32F});
    call.check(ksize <= 5 || src.depth() == DEPTH_8U, "ksize", ksize, "at most 5 unless src is CV_8U");
    const Image bordered = src.border(BORDER_REPLICATE | BORDER_ISOLATED, 0, where);
    return (ksize <= kLargestNetwork ? median_by_network : median_by_histogram)(bordered, ksize, where);
}

}  // namespace mh
