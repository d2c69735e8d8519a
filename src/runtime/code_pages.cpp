#include "runtime/code_pages.hpp"

#include <asmjit/core.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/pages.hpp"
#include "support/error.hpp"

namespace mh::runtime {

CodePages::CodePages(const void* code, size_t bytes) : bytes_(bytes) {
    bool is_refused = false;
    start_ = map_code(code, bytes, is_refused);
    if (is_refused)
        fail({}, "this system refuses to run generated code. Allow executable memory, or set MH_TARGET=interpreter.");
    if (!start_) fail({}, "out of memory for ", bytes, " bytes of generated code.");
}

CodePages::~CodePages() { unmap_pages(start_, bytes_); }

}  // namespace mh::runtime

// The member of Debian's libasmjit.a that defines these three cannot go into a shared library, since it refers to
// stderr directly. Defining them keeps it out. They are in this file because every user of asmjit links it.
ASMJIT_BEGIN_NAMESPACE
namespace DebugUtils {

const char* errorAsString(Error err) noexcept {
    thread_local char text[32];
    std::snprintf(text, sizeof text, "asmjit error %u", err);
    return text;
}

void debugOutput(const char* str) noexcept { std::fputs(str, stderr); }

void assertionFailed(const char* file, int line, const char* msg) noexcept {
    std::fprintf(stderr, "%s:%d: asmjit requires %s\n", file, line, msg);
    std::abort();
}

}  // namespace DebugUtils
ASMJIT_END_NAMESPACE
