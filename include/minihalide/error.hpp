// The exceptions, and the source positions that their messages name.
#pragma once

#include <stdexcept>
#include <string>

#if defined(_WIN32)
#define MH_API
#else
#define MH_API __attribute__((visibility("default")))
#endif

namespace mh {

/// A place in the user's program. As a default argument, `here()` is the place of the call.
struct SourceLocation {
    const char* file = nullptr;
    int line = 0;

    static constexpr SourceLocation here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
        return {file, line};
    }
};

/// Thrown for every bad program, schedule or argument. Nothing has been written when it is thrown for one of those.
class MH_API Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, SourceLocation where = {});
    ~Error() override;
};

/// A mistake in a definition, a schedule or a use of the interface.
class MH_API CompileError : public Error {
public:
    using Error::Error;
    ~CompileError() override;
};

/// A call that cannot go ahead with the buffers and values that it is given.
class MH_API RuntimeError : public Error {
public:
    using Error::Error;
    ~RuntimeError() override;
};

/// A bug in minihalide.
class MH_API InternalError : public Error {
public:
    using Error::Error;
    ~InternalError() override;
};

}  // namespace mh
