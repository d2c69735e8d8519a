#include "aot/vector_ops.hpp"

#include <algorithm>

#include "backend/c/printer.hpp"
#include "support/error.hpp"

namespace mh::aot {
namespace {

// In these patterns:
//   $T $U $S     the vector, and those of unsigned and of signed lanes of its width
//   $W $V $Q     the vector with lanes twice as wide, the same unsigned, and that with lanes half as wide
//   $H           a short vector with as many lanes, each of $D bytes
//   $t $f        a lane, and the suffix of C's functions for it
//   $N $B $D     the number of lanes, their bits, and the detail
//   $X $e        x86's prefix for the size, and its suffix for the lanes
//   $a $b $c     the operands as x86's registers
//   $O $L $P $G  x86's function that rounds, its widening load, its load of $D bytes, and its gather
//   $A           x86's test for any lane of a mask
struct Row {
    const char *operation, *kinds, *signature, *portable;
    /// Null if x86 has no such instruction.
    const char* x86;
};

constexpr const char *kOne = "$T @($T a)", *kTwo = "$T @($T a, $T b)";

// `kinds` lists the lanes that a row is for, or is null for any. The first row that fits is taken.
constexpr Row kRows[] = {
    {"all", nullptr, "$T @($t a)", "const $T zero = {0}; return zero + a;", nullptr},
    {"load", nullptr, "$T @(const void* from)", "$T a; __builtin_memcpy(&a, from, sizeof a); return a;", nullptr},
    {"load_part", nullptr, "$T @(const void* from)", "$T a = {0}; __builtin_memcpy(&a, from, $D); return a;", "($T)$P"},
    {"store", nullptr, "void @(void* to, $T a, size_t bytes)", "__builtin_memcpy(to, &a, bytes);", nullptr},
    {"widen", nullptr, "$T @(const void* from)",
     "$H a; __builtin_memcpy(&a, from, sizeof a); return __builtin_convertvector(a, $T);", "($T)$L"},
    {"any", nullptr, "bool @($T a)", "$t all = 0; for (int i = 0; i < $N; ++i) all |= a[i]; return all != 0;", "$A"},
    {"select", nullptr, "$T @($T mask, $T a, $T b)", "return b ^ ((a ^ b) & mask);", nullptr},
    {"min", "i64 u64", kTwo, "return b ^ ((a ^ b) & ($T)(a < b));", nullptr},
    {"max", "i64 u64", kTwo, "return b ^ ((a ^ b) & ($T)(a > b));", nullptr},
    {"min", nullptr, kTwo, "return ($T)(($U)b ^ ((($U)a ^ ($U)b) & ($U)(a < b)));", "($T)$Xmin_$e($a, $b)"},
    {"max", nullptr, kTwo, "return ($T)(($U)b ^ ((($U)a ^ ($U)b) & ($U)(a > b)));", "($T)$Xmax_$e($a, $b)"},
    {"abs", "f32 f64", kOne, "return ($T)(($U)a << 1 >> 1);", nullptr},
    {"abs", nullptr, kOne, "const $U sign = ($U)(a >> ($B - 1)); return ($T)((($U)a ^ sign) - sign);",
     "($T)$Xabs_$e($a)"},
    {"add_sat", "u8 u16", kTwo, "const $T sum = a + b; return sum | ($T)(sum < a);", "($T)$Xadds_$e($a, $b)"},
    {"sub_sat", "u8 u16", kTwo, "return (a - b) & ($T)(a > b);", "($T)$Xsubs_$e($a, $b)"},
    {"add_sat", nullptr, kTwo,
     "const $T sum = ($T)(($U)a + ($U)b), wraps = ((sum ^ a) & (sum ^ b)) >> ($B - 1); "
     "return sum ^ ((sum ^ (a >> ($B - 1)) ^ INT$B_MAX) & wraps);",
     "($T)$Xadds_$e($a, $b)"},
    {"sub_sat", nullptr, kTwo,
     "const $T rest = ($T)(($U)a - ($U)b), wraps = ((a ^ b) & (rest ^ a)) >> ($B - 1); "
     "return rest ^ ((rest ^ (a >> ($B - 1)) ^ INT$B_MAX) & wraps);",
     "($T)$Xsubs_$e($a, $b)"},
    {"average", nullptr, kTwo, "return (a | b) - ((a ^ b) >> 1);", "($T)$Xavg_$e($a, $b)"},
    {"mul_high", nullptr, kTwo,
     "const $W low = (($W)(($V)a << 16) >> 16) * (($W)(($V)b << 16) >> 16), high = (($W)a >> 16) * (($W)b >> 16); "
     "return ($T)(($V)low >> 16 | ($V)high >> 16 << 16);",
     "($T)$Xmulhi_$e($a, $b)"},
    {"mul_round", nullptr, kTwo,
     "const $W low = (($W)(($V)a << 16) >> 16) * (($W)(($V)b << 16) >> 16), high = (($W)a >> 16) * (($W)b >> 16); "
     "return ($T)(($V)(low + 16384) << 1 >> 16 | ($V)(high + 16384) >> 15 << 16);",
     "($T)$Xmulhrs_$e($a, $b)"},
    {"mul_wide", "u64", kTwo, "return (a << 32 >> 32) * (b << 32 >> 32);", "($T)$Xmul_epu32($a, $b)"},
    {"mul_wide", "i64", kTwo, "return (($T)(($U)a << 32) >> 32) * (($T)(($U)b << 32) >> 32);",
     "($T)$Xmul_epi32($a, $b)"},
    {"dot", "i16", kTwo, "return ($T)((($U)a & 255) * ($U)(($T)(($U)b << 8) >> 8) + (($U)a >> 8) * ($U)(b >> 8));",
     "($T)$Xmaddubs_epi16($a, $b)"},
    {"dot", "i32", kTwo,
     "return ($T)(($U)((($T)(($U)a << 16) >> 16) * (($T)(($U)b << 16) >> 16)) + ($U)((a >> 16) * (b >> 16)));",
     "($T)$Xmadd_epi16($a, $b)"},
    // Each 16 bytes of the result come from the same 16 of `a` and of `b`. The detail is 1 for an unsigned result.
    {"pack", nullptr, kTwo,
     "const int half = 128 / $B, low = $D ? 0 : -(1 << ($B / 2 - 1)), high = low + (1 << $B / 2) - 1; $Q r = {0}; "
     "for (int i = 0; i < 2 * $N; ++i) { const int x = (i / half % 2 ? b : a)[i / half / 2 * half + i % half]; "
     "r[i] = x < low ? low : x > high ? high : x; } return ($T)r;",
     "($T)($D ? $Xpackus_$e($a, $b) : $Xpacks_$e($a, $b))"},
    // A count of the width or more shifts everything out.
    {"shift_left", nullptr, kTwo, "return (a << (b & ($B - 1))) & ($T)(b < $B);", "($T)$Xsllv_epi$B($a, $b)"},
    {"shift_right", "u32 u64", kTwo, "return (a >> (b & ($B - 1))) & ($T)(b < $B);", "($T)$Xsrlv_epi$B($a, $b)"},
    {"shift_right", nullptr, kTwo, "return a >> ((b | ($T)(($U)b >= $B)) & ($B - 1));", nullptr},
    {"fma", nullptr, "$T @($T a, $T b, $T c)",
     "for (int i = 0; i < $N; ++i) a[i] = __builtin_fma$f(a[i], b[i], c[i]); return a;", "($T)$Xfmadd_$e($a, $b, $c)"},
    {"sqrt", nullptr, kOne, "for (int i = 0; i < $N; ++i) a[i] = __builtin_sqrt$f(a[i]); return a;",
     "($T)$Xsqrt_$e($a)"},
    {"round", nullptr, kOne, "for (int i = 0; i < $N; ++i) a[i] = __builtin_rint$f(a[i]); return a;", "($T)$O($a, 8)"},
    {"floor", nullptr, kOne, "for (int i = 0; i < $N; ++i) a[i] = __builtin_floor$f(a[i]); return a;", "($T)$O($a, 9)"},
    {"ceil", nullptr, kOne, "for (int i = 0; i < $N; ++i) a[i] = __builtin_ceil$f(a[i]); return a;", "($T)$O($a, 10)"},
    {"trunc", nullptr, kOne, "for (int i = 0; i < $N; ++i) a[i] = __builtin_trunc$f(a[i]); return a;",
     "($T)$O($a, 11)"},
    // The detail is 1 to round first.
    {"to_int", nullptr, "$S @($T a)",
     "for (int i = 0; $D && i < $N; ++i) a[i] = __builtin_rintf(a[i]); "
     "const $S fits = ($S)(($T)(($U)a << 1 >> 1) < 2147483648.0f); "
     "return __builtin_convertvector(($T)(($S)a & fits), $S) | (~fits & INT32_MIN);",
     "($S)($D ? $Xcvtps_epi32($a) : $Xcvttps_epi32($a))"},
    // The word around a small element may hold bytes beside its buffer, but never those of another page.
    {"gather", nullptr, "$T @(i64 base, $T a)",
     "typedef $t __attribute__((may_alias, aligned(1))) word; "
     "for (int i = 0; i < $N; ++i) a[i] = *(const word*)(uintptr_t)(base + (i64)a[i] * $D); return a;",
     "($T)$G"},
};

// Lanes that lie in order and close together, as in a resize, are permuted out of plain loads.
constexpr const char* kCloseGather = R"(#if defined(__AVX512VBMI__) && defined(__BMI2__)
    const $U apart = ($U)a - (u32)a[0];
    if (apart[15] <= 252 / $D && !_mm512_cmpgt_epu32_mask((__m512i)apart, _mm512_set1_epi32((int)apart[15]))) {
        const u8* first = MH_AT(u8, base + (i64)a[0] * $D);
        const int bytes = (int)apart[15] * $D + 4;
        for (int i = 0; i < 3; ++i) __builtin_prefetch(first + 1024 + 64 * i);
        const __m512i places = (__m512i)(apart * ($D * 0x01010101u) + 0x03020100u);
#define MH_PART(i) _mm512_maskz_loadu_epi8(_bzhi_u64(~0ull, (u32)min(max(bytes - 64 * i, 0), 64)), first + 64 * i)
        const __m512i low = _mm512_permutex2var_epi8(MH_PART(0), places, MH_PART(1));
        if (bytes <= 128) return ($T)low;
        const __m512i high = _mm512_permutex2var_epi8(MH_PART(2), places, MH_PART(3));
#undef MH_PART
        return ($T)_mm512_mask_blend_epi8(_mm512_movepi8_mask(places), low, high);
    }
#endif
)";

std::string in_lines(const std::string& statements) {
    std::string text = "    ";
    int depth = 0;
    for (const char c : statements) {
        depth += c == '(' ? 1 : c == ')' ? -1 : 0;
        c == ' ' && depth == 0 && (text.back() == ';' || text.back() == '}') ? text += "\n    " : text += c;
    }
    return text + "\n";
}

const Row& row_of(const std::string& operation, Type lane) {
    const std::string kind = backend::c::name_of(lane);
    const Row* row = std::find_if(std::begin(kRows), std::end(kRows), [&](const Row& each) {
        return each.operation == operation && (!each.kinds || std::string(each.kinds).find(kind) != std::string::npos);
    });
    MH_ASSERT(row != std::end(kRows));
    return *row;
}

std::string prefix_of(int size) { return size == 16 ? "_mm_" : concat("_mm", 8 * size, "_"); }

std::string suffix_of(Type lane) {
    if (lane.is_float()) return lane.bits() == 32 ? "ps" : "pd";
    return concat(lane.is_int() ? "epi" : "epu", lane.bits());
}

std::string short_load(int bytes) {
    return bytes == 32   ? "_mm256_loadu_si256((const __m256i*)from)"
           : bytes == 16 ? "_mm_loadu_si128((const __m128i*)from)"
           : bytes == 8  ? "_mm_loadl_epi64((const __m128i*)from)"
                         : concat("_mm_cvtsi32_si128(*(const mh_i", 8 * bytes, "*)from)");
}

std::string widening_load(Type lane, int size, int from_bytes) {
    const std::string load = short_load(size / lane.bytes() * from_bytes);
    return concat(prefix_of(size), "cvt", suffix_of(lane.with_bits(8 * from_bytes)), "_epi", lane.bits(), "(", load,
                  ")");
}

std::string gather(Type lane, int size, int scale) {
    const std::string name = concat(prefix_of(size), "i", lane.bits(), "gather_epi", lane.bits());
    const std::string base = concat("(const ", lane.bits() == 32 ? "int" : "long long", "*)(uintptr_t)base");
    const std::string indices = concat("(__m", 8 * size, "i)a");
    return concat(name, "(", size == 64 ? indices : base, ", ", size == 64 ? base : indices, ", ", scale, ")");
}

const char* x86_condition(const std::string& operation, int size) {
    if (size == 64) return "defined(__AVX512BW__) && defined(__AVX512DQ__)";
    if (operation == "fma") return "defined(__AVX2__) && defined(__FMA__)";
    return size == 32 || operation == "gather" || operation.rfind("shift", 0) == 0 ? "defined(__AVX2__)"
                                                                                   : "defined(__SSE4_1__)";
}

}  // namespace

bool VectorOps::has(Op op, Type type, bool by_constant) const {
    if (type.is_float()) return true;
    switch (op) {
        case Op::Absd:
        case Op::DotAdd:
        case Op::Gather: return false;
        case Op::Cast: return type == Int(32);
        case Op::Abs: return type.bits() <= 32;
        case Op::Dot: return is_x86 && (type.bits() == 16 || type.bits() == 32);
        case Op::MulRound: return is_x86 && !by_constant;
        case Op::Average: return type.is_uint() && type.bits() <= 16;
        case Op::Shl:
        case Op::Shr: return by_constant || type.bits() >= 32;
        default: return true;
    }
}

// Guards let several generated files be compiled as one.
void VectorOps::define(const std::string& name, const std::string& text) {
    definitions += concat("#ifndef MH_HAS_", name, "\n#define MH_HAS_", name, "\n", text, "\n#endif\n");
}

std::string VectorOps::type(Type lane, int size) {
    const std::string element = backend::c::name_of(lane.is_bool() ? UInt(8) : lane);
    std::string name = concat(element, "x", size / lane.bytes());
    if (defined_.insert(name).second)
        define(name, concat("typedef ", element, " ", name, " __attribute__((vector_size(", size, ")));"));
    return name;
}

std::string VectorOps::expand(const std::string& pattern, Type lane, int size, int detail) {
    const std::string x86_type = concat("__m", 8 * size, !lane.is_float() ? "i" : lane.bits() == 64 ? "d" : "");
    const auto meaning = [&](char letter) -> std::string {
        switch (letter) {
            case 'T': return type(lane, size);
            case 'U': return type(UInt(lane.bits()), size);
            case 'S': return type(Int(lane.bits()), size);
            case 'W': return type(lane.with_bits(2 * lane.bits()), size);
            case 'V': return type(UInt(2 * lane.bits()), size);
            case 'Q': return type(UInt(lane.bits() / 2), size);
            case 'H': return type(lane.with_bits(8 * detail), size / lane.bytes() * detail);
            case 't': return backend::c::name_of(lane);
            case 'N': return concat(size / lane.bytes());
            case 'B': return concat(lane.bits());
            case 'D': return concat(detail);
            case 'X': return prefix_of(size);
            case 'e': return suffix_of(lane);
            case 'f': return lane.bits() == 32 ? "f" : "";
            case 'O': return concat(prefix_of(size), size == 64 ? "roundscale_" : "round_", suffix_of(lane));
            case 'L': return widening_load(lane, size, detail);
            case 'P':
                return concat(prefix_of(size), "castsi", 8 * detail, "_si", 8 * size, "(", short_load(detail), ")");
            case 'A':
                return size == 64 ? "_mm512_test_epi32_mask((__m512i)a, (__m512i)a) != 0"
                                  : concat(prefix_of(size), "movemask_epi8((", x86_type, ")a) != 0");
            case 'G': return gather(lane, size, detail);
            default: return concat("(", x86_type, ")") + letter;
        }
    };
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) pattern[i] == '$' ? text += meaning(pattern[++i]) : text += pattern[i];
    return text;
}

std::string VectorOps::function(const std::string& operation, Type lane, int size, int detail) {
    std::string name = concat("mh_", operation, detail != 0 ? concat(detail) : "", "_", type(lane, size));
    if (!defined_.insert(name).second) return name;
    const Row& row = row_of(operation, lane);
    std::string head = expand(row.signature, lane, size, detail);
    head.replace(head.find('@'), 1, name);
    std::string body = in_lines(expand(row.portable, lane, size, detail));
    if (row.x86 && size <= 64) {
        body = concat("#if ", x86_condition(operation, size), "\n    return ", expand(row.x86, lane, size, detail),
                      ";\n#else\n", body, "#endif\n");
    }
    if (operation == "gather" && size == 64 && lane.bits() == 32)
        body.insert(0, expand(kCloseGather, lane, size, detail));
    define(name, concat(operation == "gather" ? "MH_UNCHECKED " : "MH_INLINE ", head, " {\n", body, "}"));
    return name;
}

}  // namespace mh::aot
