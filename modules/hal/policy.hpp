// Whether a call is worth serving.
#pragma once

#include "minihalide/array.hpp"
#include "minihalide/hal/settings.hpp"

namespace mh::hal {

/// How near a result would be to OpenCV's own.
enum class Match : uint8_t { None, Rounding, Exact };

/// Exact if the condition holds, or else within rounding.
inline Match exact_if(bool condition) { return condition ? Match::Exact : Match::Rounding; }
/// `match` if the condition holds, or else None.
inline Match only_if(bool condition, Match match = Match::Exact) { return condition ? match : Match::None; }

/// An area that no image has.
constexpr int64_t kNever = INT64_MAX;

/// The CPUs that the hooks have been timed on. Many win only where bytes can be permuted across a vector of 64.
enum class Machine : uint8_t { Other, Avx2, Avx512 };
/// The one that kernels are compiled for.
extern Machine machine;

/// The product of width and height from which a hook wins on this machine, for some depth.
int64_t least_winning_area(Hook hook);
/// Whether a kernel that is already compiled is faster than OpenCV's own code.
bool wins(Call call, const ImageView& source, const ImageView& result, bool is_elementwise);
/// About how long that code takes.
int64_t opencv_nanoseconds(Hook hook, const ImageView& source, const ImageView& result);

/// Notes that OpenCV is about to spend so long for want of the kernel with this hash. True, once, when it has spent so
/// much that compiling adds little.
bool has_earned_compiling(uint64_t hash, int64_t nanoseconds);
/// Puts off for long the next attempt at a kernel that could not be made.
void postpone_compiling(uint64_t hash);

extern Settings current_settings;
void tally(Hook hook, bool is_served);

/// Whether the settings allow a result so near.
inline bool is_allowed(Match match) {
    return current_settings.is_on && match >= (current_settings.allows_rounding ? Match::Rounding : Match::Exact);
}

/// `match`, unless it is known that OpenCV is faster in this case.
inline Match if_faster(bool is_faster, Match match) { return only_if(is_faster || current_settings.is_eager, match); }

/// What a hook returns.
inline int conclude(Call call, int status) {
    if (current_settings.counts_calls) tally(call.hook, status == kServed);
    return status;
}

}  // namespace mh::hal
