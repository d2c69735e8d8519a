// Short names for casts: u8(e) is cast<uint8_t>(e), and u8_sat(e) is saturating_cast<uint8_t>(e).
#pragma once

#include "minihalide/operators.hpp"

namespace mh::ConciseCasts {

#define MH_CONCISE_CAST(name, function, type)                                            \
    inline Expr name(const Expr& value, SourceLocation where = SourceLocation::here()) { \
        return function(type, value, where);                                             \
    }
#define MH_CONCISE_INTEGER_CASTS(bits)                         \
    MH_CONCISE_CAST(i##bits, cast, Int(bits))                  \
    MH_CONCISE_CAST(u##bits, cast, UInt(bits))                 \
    MH_CONCISE_CAST(i##bits##_sat, saturating_cast, Int(bits)) \
    MH_CONCISE_CAST(u##bits##_sat, saturating_cast, UInt(bits))

MH_CONCISE_INTEGER_CASTS(8)
MH_CONCISE_INTEGER_CASTS(16)
MH_CONCISE_INTEGER_CASTS(32)
MH_CONCISE_INTEGER_CASTS(64)
MH_CONCISE_CAST(f16, cast, Float(16))
MH_CONCISE_CAST(bf16, cast, BFloat(16))
MH_CONCISE_CAST(f32, cast, Float(32))
MH_CONCISE_CAST(f64, cast, Float(64))

#undef MH_CONCISE_INTEGER_CASTS
#undef MH_CONCISE_CAST

}  // namespace mh::ConciseCasts
