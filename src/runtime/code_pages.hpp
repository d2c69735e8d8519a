// Memory that holds generated code.
#pragma once

#include <cstddef>

namespace mh::runtime {

/// A copy of position-independent code, page-aligned, that is never writable and executable at once.
class CodePages {
public:
    /// Throws if the system refuses executable memory.
    CodePages(const void* code, size_t bytes);
    ~CodePages();
    CodePages(const CodePages&) = delete;
    CodePages& operator=(const CodePages&) = delete;

    void* start() const { return start_; }

private:
    void* start_ = nullptr;
    size_t bytes_ = 0;
};

}  // namespace mh::runtime
