#include "fold.hpp"

#include "minihalide/reductions.hpp"

namespace mh::dnn {
namespace {

// The steps of a loop, after which a sum starts afresh.
constexpr int kStepsOfSum = 64;
constexpr int kThreadsOfBlock = 64;

Expr tree(Fold fold, int begin, int end, const Line& term) {
    if (end - begin == 1) return term(begin);
    const int middle = (begin + end) / 2;
    return combine(fold, tree(fold, begin, middle, term), tree(fold, middle, end, term));
}

Expr loop(Fold fold, int count, const Line& term) {
    const RDom step(0, count);
    const Expr given = term(step);
    // A term that ignores its position, as a broadcast one does, would be taken only once.
    const Expr value = select(step >= 0, given, neutral(fold, given.type()));
    if (fold == Fold::Sum) return sum(step, value);
    if (fold == Fold::Product) return product(step, value);
    return fold == Fold::Min ? minimum(step, value) : maximum(step, value);
}

}  // namespace

Expr neutral(Fold fold, Type type) {
    if (fold == Fold::Min) return type.max();
    return fold == Fold::Max ? type.min() : make_const(type, fold == Fold::Sum ? 0 : 1);
}

Expr combine(Fold fold, const Expr& a, const Expr& b) {
    if (fold == Fold::Sum) return a + b;
    if (fold == Fold::Product) return a * b;
    return fold == Fold::Min ? min(a, b) : max(a, b);
}

Expr folded(Fold fold, int count, const Line& term, int ways) {
    if (count <= ways) return tree(fold, 0, count, term);
    const int piece = fold == Fold::Sum && count > 2 * kStepsOfSum * ways ? kStepsOfSum * ways : ways;
    if (piece == 1) return loop(fold, count, term);
    const auto from = [&](const Expr& first, int length) {
        const Line shifted = [&](const Expr& i) { return term(first + i); };
        return folded(fold, length, shifted, ways);
    };
    const Expr pieces = folded(fold, count / piece, [&](const Expr& i) { return from(i * piece, piece); });
    const int rest = count % piece;
    return rest == 0 ? pieces : combine(fold, pieces, from(count - rest, rest));
}

Expr root_of(const Expr& value, int power) {
    if (power <= 2) return power == 1 ? value : sqrt(value);
    return pow(value, make_const(value.type(), 1.0 / power));
}

Type working_type(Type type) {
    if (type.is_bool()) return UInt(8);
    return type.is_float() && type.bits() < 32 ? Float(32) : type;
}

Expr working(const Expr& value) { return cast(working_type(value.type()), value); }

const Tensor& float_input(const Operation& operation, int least_rank) {
    const Tensor& input = operation[0];
    if (!input.type().is_float()) fail("the input must have floats, not ", input.type());
    if (input.rank() < least_rank) {
        fail("the input has shape ", input.shape(), ", but it needs at least ", least_rank, " axes");
    }
    return input;
}

void launch_by_element(Func func) {
    const std::vector<Var> loops = func.compute_root().args();
    if (loops.empty()) return void(func.gpu_single_thread());
    for (size_t i = 1; i < loops.size(); ++i) func.fuse(loops[0], loops[i], loops[0]);
    func.gpu_tile(loops[0], Var("thread"), kThreadsOfBlock);
}

Index with(Index index, int axis, const Expr& coordinate) {
    index[axis] = coordinate;
    return index;
}

int innermost_of(const Order& order, const Shape& shape) {
    for (const int axis : order) {
        if (shape[axis] != 1) return axis;
    }
    return -1;
}

}  // namespace mh::dnn
