// Images in guarded memory, and calls of Kernels with them.
#pragma once

#include "minihalide/dynamic_kernel.hpp"
#include "support/guarded_array.hpp"

namespace mh::test {

/// An image in memory over (x, y, channel). It is a region of interest if it has margins.
struct Picture {
    GuardedArray array;
    int left = 0, top = 0, right = 0, bottom = 0;

    ImageView view() const;
    /// The numbers of the elements inside the margins.
    std::vector<size_t> elements() const;
    std::string text() const;
};

/// The shape of an image whose channels lie side by side, with unused elements after each row.
Shape interleaved(int width, int height, int channels = 1, int padding = 0);

/// What a Kernel is called with. Its scalar parameters follow its images.
struct Call {
    std::vector<Picture> inputs;
    /// These only say how the results are laid out.
    std::vector<Picture> outputs;
    std::vector<Argument> scalars = {};
    /// The first result is written over a copy of the first input.
    bool in_place = false;

    /// The same call with fresh memory for its results.
    Call fresh() const;
    /// The arrays of `outputs`.
    std::vector<GuardedArray> results() const;
    /// Calls the kernel on a target, into fresh memory, and gives the results.
    std::vector<GuardedArray> run(const DynamicKernel& kernel, const std::string& target) const;
    std::string explain(const DynamicKernel& kernel, const std::string& target) const;
    std::string text() const;
};

}  // namespace mh::test
