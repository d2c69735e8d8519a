#include "support/error.hpp"

#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace mh {
namespace {

std::string located(const std::string& message, SourceLocation where) {
    if (!where.file) return message;
    const char* slash = std::strrchr(where.file, '/');
    return concat(slash ? slash + 1 : where.file, ":", where.line, ": ", message);
}

std::string joined(uint64_t kinds, va_list parts) {
    std::string text;
    for (; kinds != 0; kinds >>= wording::kKindBits) {
        switch (kinds & ((1 << wording::kKindBits) - 1)) {
            case wording::kText: text += va_arg(parts, const char*); break;
            case wording::kString: text += *va_arg(parts, const std::string*); break;
            case wording::kType: text += va_arg(parts, const Type*)->name(); break;
            case wording::kInteger: text += std::to_string(va_arg(parts, int64_t)); break;
            default: {
                char digits[32];
                std::snprintf(digits, sizeof digits, "%.9g", va_arg(parts, double));
                text += digits;
            }
        }
    }
    return text;
}

}  // namespace

Error::Error(const std::string& message, SourceLocation where) : std::runtime_error(located(message, where)) {}
Error::~Error() = default;
CompileError::~CompileError() = default;
RuntimeError::~RuntimeError() = default;
InternalError::~InternalError() = default;

std::string Type::name() const {
    static constexpr const char* kCodes[] = {"int", "uint", "float", "handle", "bfloat"};
    const std::string element = is_bool() ? "bool" : concat(code() <= BFloat ? kCodes[code()] : "unknown", bits());
    return is_scalar() ? element : concat(element, "x", lanes());
}

std::string wording::join(uint64_t kinds, ...) {
    va_list parts;
    va_start(parts, kinds);
    std::string text = joined(kinds, parts);
    va_end(parts);
    return text;
}

void wording::throw_compile_error(SourceLocation where, uint64_t kinds, ...) {
    va_list parts;
    va_start(parts, kinds);
    const std::string text = joined(kinds, parts);
    va_end(parts);
    throw CompileError(text, where);
}

void wording::throw_runtime_error(SourceLocation where, uint64_t kinds, ...) {
    va_list parts;
    va_start(parts, kinds);
    const std::string text = joined(kinds, parts);
    va_end(parts);
    throw RuntimeError(text, where);
}

void throw_internal_error(const char* condition, const char* file, int line) {
    throw InternalError(concat("internal error (", condition, "). This is a bug in minihalide; please report it."),
                        {file, line});
}

}  // namespace mh
