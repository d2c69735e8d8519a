// A multiply-add and a square root that round once. Those in MinGW's C library do not.
#pragma once

#include <cmath>
#include <type_traits>

#include "support/bits.hpp"

namespace mh {

#if defined(__x86_64__) && defined(__SIZEOF_FLOAT128__)
/// The product is exact in a wider type. A sum that is rounded to odd there rounds correctly from it.
template <typename Real>
Real fused_in_wider_type(Real a, Real b, Real c) {
    __extension__ using Wider = std::conditional_t<sizeof(Real) == 4, double, __float128>;
    __extension__ using Bits = std::conditional_t<sizeof(Real) == 4, int64_t, __int128>;
    const Wider product = Wider{a} * b, sum = product + c, part = sum - product;
    const Wider error = (product - (sum - part)) + (c - part);
    Bits bits = bit_cast<Bits>(sum);
    // After an infinity the error is a NaN.
    if ((error < 0 || error > 0) && (bits & 1) == 0) bits += (error < 0) == (sum < 0) ? 1 : -1;
    return static_cast<Real>(bit_cast<Wider>(bits));
}
#endif

/// a * b + c, for floats or doubles.
template <typename Real>
Real fused_multiply_add(Real a, Real b, Real c) {
#if defined(__MINGW32__) && defined(__x86_64__)
    return fused_in_wider_type(a, b, c);
#else
    return std::fma(a, b, c);
#endif
}

/// For floats or doubles.
template <typename Real>
Real square_root(Real a) {
#if defined(__MINGW32__) && defined(__x86_64__)
    // A float's root may be rounded by way of a double.
    using Pair [[gnu::vector_size(16)]] = double;
    return static_cast<Real>(__builtin_ia32_sqrtsd(Pair{a, a})[0]);
#else
    return std::sqrt(a);
#endif
}

}  // namespace mh
