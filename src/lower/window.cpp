#include "lower/window.hpp"

#include "ir/index.hpp"
#include "support/error.hpp"

namespace mh::lower {
namespace {

using ir::Expr;
using ir::kIndex;
using ir::Stmt;

// The words of state: the valid slices are from kFirst up to kEnd, and kMask is one less than the ring's size. After
// them come the bounds of each other dimension that moves, then the ring's addresses.
enum Word { kFirst, kEnd, kMask, kOthers };

constexpr int64_t kFar = int64_t{1} << 31;
constexpr ir::Range kPosition{-kFar, kFar}, kAddress{0, ir::Wide{1} << 60};

}  // namespace

Window::Window(const ir::Function& function, ir::Box box, ir::Box aligned, int state_buffer, bool wide_offsets)
    : function_(function),
      builder_(*function.stages[0].values[0]->builder),
      box_(std::move(box)),
      aligned_(std::move(aligned)),
      state_buffer_(state_buffer),
      wide_offsets_(wide_offsets) {}

int Window::base_word(size_t element) const { return static_cast<int>(kOthers + 2 * others_.size() + element); }

Expr Window::read(ir::Block& block, int word, Expr token, const ir::Range& range) const {
    const Expr load = builder_.source(Op::Load, kIndex, {state_, builder_.index(word), token}, state_buffer_, range);
    return block
        .emplace_back(Stmt::Let, builder_.variable(kIndex, range, concat(function_.source.name, ".state", word)), load)
        .variable;
}

ir::Write Window::write(int word, Expr value) const { return {state_buffer_, state_, builder_.index(word), value}; }

ir::Write Window::nothing_valid() const { return write(kFirst, builder_.index(kFar)); }

void Window::lay_out(int sliding, std::vector<int> others_moving, int64_t expected, bool reuses) {
    is_laid_out_ = true;
    sliding_ = sliding;
    others_ = std::move(others_moving);
    expected_ = expected;
    shape_ = padded_shape(function_, box_, aligned_, -1);
    // A ring along the row would break every vector that crosses its seam.
    const std::vector<int> order = storage_order(function_);
    const auto rank = [&](int d) { return std::find(order.begin(), order.end(), d) - order.begin(); };
    const bool folds = sliding >= 0 && !function_.is_exposed &&
                       rank(sliding) > (shape_.layout.row >= 0 ? rank(shape_.layout.row) : 0) &&
                       !(shape_.layout.row < 0 && is_const(box_[sliding].extent()));
    if (folds) shape_ = padded_shape(function_, box_, aligned_, sliding);
    if (sliding >= 0 && !folds) shape_.layout.padding = 0;

    const size_t elements = function_.stored_types.size();
    const bool grows = folds && reuses;
    if (reuses) {
        state_ = address_variable(builder_, "");
        prologue.emplace_back(Stmt::Reserve, state_, builder_.index(int64_t{8} * base_word(elements)));
        std::vector<ir::Write> initial{nothing_valid()};
        for (int word = kEnd; word < base_word(grows ? elements : 0); ++word)
            initial.push_back(write(word, builder_.index(word == kMask ? -1 : 0)));
        append_store(prologue, std::move(initial));
    }
    const Expr token = grows ? append_token(epilogue, builder_) : Expr();
    for (size_t i = 0; i < elements; ++i) {
        const Expr bytes = shape_.elements * function_.stored_types[i].bytes();
        if (!grows) bases_.push_back(append_allocation(prologue, function_.source.name, bytes, wide_offsets_));
        const Expr base = grows ? read(epilogue, base_word(i), token, kAddress) : bases_[i];
        epilogue.emplace_back(Stmt::Free, Expr(), base);
    }
}

// The ring is allocated on first use, and again, empty, should a window ever exceed it.
void Window::grow(ir::Block& block, Expr extent) const {
    const Expr token = append_token(block, builder_);
    const Expr too_small = less(read(block, kMask, token, {-1, kFar}), extent - 1);
    const Expr zeros = builder_.make(Op::Clz, UInt(64), {cast(UInt(64), max(extent, expected_) * 2 - 1)});
    const Expr capacity = min(cast(kIndex, cast(UInt(32), like(zeros, 1) << (63 - zeros))), kFar);
    ir::Block body;
    std::vector<ir::Write> writes{nothing_valid(), write(kMask, capacity - 1)};
    for (size_t i = 0; i < function_.stored_types.size(); ++i) {
        const Expr old = read(body, base_word(i), token, kAddress);
        body.emplace_back(Stmt::Free, Expr(), old);
        const Expr bytes = saturating_product(shape_.elements, capacity) * function_.stored_types[i].bytes();
        writes.push_back(
            write(base_word(i), append_allocation(body, function_.source.name + " as a ring", bytes, wide_offsets_)));
    }
    append_store(body, std::move(writes));
    append_if(block, too_small, std::move(body));
}

Expr Window::advance(ir::Block& block, ir::Box& needed, std::vector<Layout>& layouts) const {
    const bool grows = bases_.empty();
    const ir::Interval window = sliding_ >= 0 ? needed[sliding_] : ir::Interval{builder_.index(0), builder_.index(0)};
    if (grows) grow(block, window.extent());

    const Expr token = state_ ? append_token(block, builder_) : Expr();
    const Expr mask = grows ? read(block, kMask, token, {0, kFar}) : builder_.index(0);
    for (size_t i = 0; i < function_.stored_types.size(); ++i) {
        Layout& layout = layouts[function_.first_buffer + i] = shape_.layout;
        layout.base = grows ? read(block, base_word(i), token, kAddress) : bases_[i];
        layout.fold_mask = mask;
    }
    if (!state_) return builder_.boolean(true);

    // What lies before the window is given up, so the valid slices never outnumber those of the widest window.
    const Expr first = read(block, kFirst, token, kPosition), end = read(block, kEnd, token, kPosition);
    Expr start = select(at_most(first, window.lo), max(end, window.lo), window.lo);
    std::vector<ir::Write> writes;
    for (size_t i = 0; i < 2 * others_.size(); ++i) {
        const Expr bound = i % 2 ? needed[others_[i / 2]].hi : needed[others_[i / 2]].lo;
        start = select(equal(read(block, static_cast<int>(kOthers + i), token, kPosition), bound), start, window.lo);
        writes.push_back(write(static_cast<int>(kOthers + i), bound));
    }
    writes.insert(writes.end(), {write(kFirst, window.lo), write(kEnd, max(start, window.hi + 1))});
    append_store(block, std::move(writes));
    if (sliding_ >= 0) needed[sliding_].lo = min(start, window.hi);
    return at_most(start, window.hi);
}

}  // namespace mh::lower
