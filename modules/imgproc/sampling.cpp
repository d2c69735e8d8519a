#include "sampling.hpp"

namespace mh::imgproc {

Pixel sum_over(Type type, const Expr& count, Term term) {
    DynamicLocal sum(type, 0);
    Pixel shape;
    MH_FOR (i, 0, count) {
        // A Local has one channel, but inside map() that one stands for them all.
        shape = cast(type, term(i)).map([&](const Expr& channel) {
            sum += channel;
            return channel;
        });
    }
    return shape.map([&](const Expr&) -> Expr { return sum; });
}

std::vector<Pixel> cubic_weights(const Pixel& fraction) {
    constexpr float kSlope = -0.75F;
    const auto inner = [](const Pixel& t) { return ((kSlope + 2) * t - (kSlope + 3)) * t * t + 1; };
    const Pixel t = fraction + 1, outer = ((kSlope * t - 5 * kSlope) * t + 8 * kSlope) * t - 4 * kSlope;
    const Pixel before = inner(fraction), after = inner(1 - fraction);
    return {outer, before, after, 1 - outer - before - after};
}

Pixel weighted_sum(const std::vector<Pixel>& weights, Term term) {
    Pixel sum = term(0) * weights[0];
    for (int i = 1; i < static_cast<int>(weights.size()); ++i) sum += term(i) * weights[i];
    return sum;
}

}  // namespace mh::imgproc
