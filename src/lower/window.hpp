// Sliding windows. What is already computed is run-time state, so nothing has to be proved about how a window moves.
#pragma once

#include "lower/storage.hpp"

namespace mh::lower {

/// The storage of a function that is computed, piece by piece, further in than it is stored.
class Window {
public:
    /// `box` is all that is stored, its rows aligned as in padded_shape. `state_buffer` names the words of state.
    Window(const ir::Function& function, ir::Box box, ir::Box aligned, int state_buffer, bool wide_offsets);

    /// Lays out the storage, once. `sliding` is the dimension that moves fastest, or -1; `expected` guesses its extent.
    /// Unless it `reuses`, each use needs one slice that the use before did not, and there is nothing to keep track of.
    void lay_out(int sliding, std::vector<int> others_moving, int64_t expected, bool reuses);
    bool is_laid_out() const { return is_laid_out_; }

    /// Appends the bookkeeping for a use of `needed`. That shrinks to what is missing, or to its last slice if nothing
    /// is. Gives the condition that something is missing, and sets the layouts of the function's buffers.
    ir::Expr advance(ir::Block& block, ir::Box& needed, std::vector<Layout>& layouts) const;

    /// What comes before the first use, and after the last.
    ir::Block prologue, epilogue;

private:
    ir::Expr read(ir::Block& block, int word, ir::Expr token, const ir::Range& range) const;
    ir::Write write(int word, ir::Expr value) const;
    ir::Write nothing_valid() const;
    void grow(ir::Block& block, ir::Expr extent) const;
    int base_word(size_t element) const;

    const ir::Function& function_;
    ir::Builder& builder_;
    ir::Box box_, aligned_;
    int state_buffer_;
    bool wide_offsets_, is_laid_out_ = false;
    ir::Expr state_;
    int sliding_ = -1;
    std::vector<int> others_;
    int64_t expected_ = 1;
    Shape shape_;
    std::vector<ir::Expr> bases_;
};

}  // namespace mh::lower
