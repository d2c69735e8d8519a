// Numbers the 4-connected components of a mask from 1, in the order of their first pixels, by union-find.
// Pixels are counted in row order, and a parent never comes after its child.
#pragma once

#include "plane.hpp"

namespace examples::components {

inline auto kernel() {
    return mh::Kernel([](mh::Image image) {
        const mh::Image mask = image.border(mh::BORDER_CONSTANT, 0);
        const mh::Expr cols = mask.cols(), rows = mask.rows();
        mh::Image parent = mh::Image::zeros({cols * rows, 1}, mh::DEPTH_32S);
        const auto root_of = [&](const mh::Expr& pixel) -> mh::Pixel {
            mh::Local<int> node = pixel;
            MH_WHILE (parent(node, 0) != node) {
                const mh::Pixel grandparent = parent(parent(node, 0), 0);
                parent(node, 0) = grandparent;
                node = grandparent;
            }
            return node;
        };
        MH_FOR (y, 0, rows) {
            MH_FOR (x, 0, cols) {
                MH_IF (mask(x, y) == 0) {
                    MH_CONTINUE;
                }
                const mh::Expr i = y * cols + x;
                const mh::Pixel joins_left = mask(x - 1, y) != 0;
                MH_IF (joins_left) {
                    parent(i, 0) = parent(i - 1, 0);
                }
                MH_ELSE { parent(i, 0) = i; }
                MH_IF (mask(x, y - 1) != 0 && !(joins_left && mask(x - 1, y - 1) != 0)) {
                    const mh::Pixel a = root_of(i), b = root_of(i - cols);
                    parent(max(a, b), 0) = min(a, b);
                }
            }
        }

        // Labels take the place of parents, so a pixel finds its label where its parent was.
        mh::Image labels = mh::Image::zeros(mask.size(), mh::DEPTH_32S);
        mh::Local<int> count = 0;
        MH_FOR (y, 0, rows) {
            MH_FOR (x, 0, cols) {
                MH_IF (mask(x, y) == 0) {
                    MH_CONTINUE;
                }
                const mh::Expr i = y * cols + x;
                mh::Local<int> label = 0;
                MH_IF (parent(i, 0) == i) {
                    count += 1;
                    label = count;
                }
                MH_ELSE { label = parent(parent(i, 0), 0); }
                parent(i, 0) = label;
                labels(x, y) = label;
            }
        }
        return labels;
    });
}

inline void plain(Gray mask, Plane<int32_t> labels) {
    std::vector<int> parent(static_cast<size_t>(mask.cols) * mask.rows);
    const auto root_of = [&](int node) {
        while (parent[node] != node) node = parent[node] = parent[parent[node]];
        return node;
    };
    for (int y = 0, i = 0; y < mask.rows; ++y) {
        for (int x = 0; x < mask.cols; ++x, ++i) {
            if (mask(x, y) == 0) continue;
            const bool joins_left = x > 0 && mask(x - 1, y) != 0;
            parent[i] = joins_left ? parent[i - 1] : i;
            if (y > 0 && mask(x, y - 1) != 0 && !(joins_left && mask(x - 1, y - 1) != 0)) {
                const int a = root_of(i), b = root_of(i - mask.cols);
                parent[std::max(a, b)] = std::min(a, b);
            }
        }
    }

    int count = 0;
    for (int y = 0, i = 0; y < mask.rows; ++y) {
        for (int x = 0; x < mask.cols; ++x, ++i) {
            if (mask(x, y) != 0) parent[i] = parent[i] == i ? ++count : parent[parent[i]];
            labels(x, y) = parent[i];
        }
    }
}

}  // namespace examples::components
