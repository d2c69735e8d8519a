#include "support/error.hpp"

#include <cstdio>
#include <cstring>

namespace mh {
namespace {

std::string located(const std::string& message, SourceLocation where) {
    if (!where.file) return message;
    const char* slash = std::strrchr(where.file, '/');
    return concat(slash ? slash + 1 : where.file, ":", where.line, ": ", message);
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

void append(std::string& text, double part) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.9g", part);
    text += digits;
}

void append_integer(std::string& text, long long part) { text += std::to_string(part); }

void throw_error(const std::string& message, SourceLocation where) { throw CompileError(message, where); }
void throw_runtime_error(const std::string& message, SourceLocation where) { throw RuntimeError(message, where); }

void throw_internal_error(const char* condition, const char* file, int line) {
    throw InternalError(concat("internal error (", condition, "). This is a bug in minihalide; please report it."),
                        {file, line});
}

}  // namespace mh
