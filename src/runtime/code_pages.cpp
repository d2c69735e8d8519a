#include "runtime/code_pages.hpp"

#include <asmjit/core.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/pages.hpp"
#include "support/error.hpp"

namespace mh::runtime {

CodePages::CodePages(const void* code, size_t bytes) : start_(map_pages(bytes)), bytes_(bytes) {
    if (!start_) fail({}, "out of memory for ", bytes, " bytes of generated code.");
    std::memcpy(start_, code, bytes);
    if (!protect_pages(start_, bytes, Access::ReadExecute)) {
        unmap_pages(start_, bytes);
        fail({}, "this system refuses to run generated code. Allow executable memory, or set MH_TARGET=interpreter.");
    }
    __builtin___clear_cache(static_cast<char*>(start_), static_cast<char*>(start_) + bytes);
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
