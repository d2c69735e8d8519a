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
    const auto column = [&](const Expr& x, const Expr& y) {
        std::vector<Pixel> values;
        for (int i = 0; i < size; ++i) values.push_back(bordered(x, y + (i - size / 2)));
        return sorted(values);
    };
    // One channel leaves room for all the ranks in one image, so that each column is sorted only once.
    const bool is_joined = bordered.channels() == 1;
    std::vector<Image> ranks;
    for (int rank = 0; rank < (is_joined ? 1 : size); ++rank) {
        const auto of_column = [&](const Expr& x, const Expr& y) {
            return is_joined ? Pixel(column(x, y)) : column(x, y)[rank];
        };
        ranks.push_back(per_pixel(bordered.size(), of_column, where).border(BORDER_REPLICATE));
    }
    const auto ranked = [&](int rank, const Expr& x, const Expr& y) {
        return is_joined ? ranks[0](x, y)[rank] : ranks[rank](x, y);
    };
    const auto formula = [&](const Expr& x, const Expr& y) {
        const int most = size * size / 2 + 1;
        std::vector<Pixel> candidates;
        for (int rank = 0; rank < size; ++rank) {
            std::vector<Pixel> row;
            for (int i = 0; i < size; ++i) row.push_back(ranked(rank, x + (i - size / 2), y));
            row = sorted(row);
            for (int i = 0; i < size; ++i) {
                if ((rank + 1) * (i + 1) <= most && (size - rank) * (size - i) <= most) candidates.push_back(row[i]);
            }
        }
        return sorted(candidates)[candidates.size() / 2];
    };
    return per_pixel(bordered.size(), formula, where);
}

// The work for each pixel does not depend on the size. Each column counts its pixels above each of the 256 levels, and
// the counts slide down; the window's counts are sums of those, and slide across. Both steps are vectors of levels.
Image median_by_histogram(const Image& bordered, int size, SourceLocation where) {
    constexpr int kLevels = 256, kNearLevels = 6;
    const int channels = bordered.channels(), band = 256 + size / 64 * 64;
    // A task is one channel of a band of columns, and keeps its counts in its own row of these.
    const Expr tasks = (bordered.cols() + (band - 1)) / band * channels;
    const Image columns =
        Image::zeros({(band + size - 1) * kLevels, tasks}, size < 256 ? DEPTH_8U : DEPTH_16U, 1, where);
    const Image windows = Image::zeros({kLevels, tasks}, size < 256 ? DEPTH_16U : DEPTH_32S, 1, where);
    const Image result = Image::zeros(bordered.size(), DEPTH_8U, channels, where);
    MH_PARALLEL_FOR (task, 0, tasks) {
        const Expr left = task / channels * band, c = task % channels, width = min(bordered.cols() - left, band);
        const auto column = [&](const Expr& x, const Expr& level) { return columns(x * kLevels + level, task); };
        const auto set_window = [&](const Expr& level, const Pixel& count) {
            windows(level, task) = cast(windows.element_type(), count);
        };
        MH_FOR (y, 0, bordered.rows() + (size - 1)) {
            MH_FOR (x, 0, width + (size - 1)) {
                const Pixel entering = bordered(left + x - size / 2, y - size / 2)[c];
                const Pixel leaving = select(y >= size, bordered(left + x - size / 2, y - size / 2 - size)[c], 0);
                MH_FOR (level, 0, kLevels) {
                    const Pixel byte = cast<uint8_t>(level);
                    column(x, level) =
                        cast(columns.element_type(), column(x, level) + (entering > byte) - (leaving > byte));
                }
            }
            MH_IF (y >= size - 1) {
                MH_FOR (level, 0, kLevels) {
                    set_window(level, column(0, level));
                }
                MH_FOR (x, 1, size) {
                    MH_FOR (level, 0, kLevels) {
                        set_window(level, windows(level, task) + column(x, level));
                    }
                }
                Local<int> median;
                MH_FOR (x, 0, width) {
                    MH_IF (x > 0) {
                        MH_FOR (level, 0, kLevels) {
                            set_window(level, windows(level, task) + column(x + (size - 1), level) -
                                                  column(max(x - 1, 0), level));
                        }
                    }
                    // The counts fall, so the median is how many of them exceed half. It is mostly near the last one.
                    const auto is_below = [&](const Pixel& level) { return windows(level, task) > size * size / 2; };
                    const Pixel lowest = clamp(median - kNearLevels / 2, 0, kLevels - kNearLevels);
                    Pixel near = 0;
                    for (int i = 0; i < kNearLevels; ++i) near += is_below(lowest + i);
                    median = lowest + near;
                    MH_IF (near == 0 || near == kNearLevels) {
                        Pixel found = 0;
                        for (int bit = kLevels / 2; bit > 0; bit /= 2)
                            found += select(is_below(found + (bit - 1)), bit, 0);
                        median = found;
                    }
                    result(left + x, y - (size - 1))[c] = median;
                }
            }
        }
    }
    return result;
}

}  // namespace

Image medianBlur(const Image& src, int ksize, SourceLocation where) {
    const Call call{"medianBlur", where};
    call.check(ksize > 0 && ksize % 2 == 1 && ksize <= 4095, "ksize", ksize, "odd, and from 1 to 4095");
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
