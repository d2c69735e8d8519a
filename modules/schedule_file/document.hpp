// What a schedule file says, once checked.
#pragma once

#include <map>

#include "minihalide/schedule_view.hpp"

namespace mh::schedule_file {

/// An integer, or the name of a param.
struct Number {
    int value = 0;
    std::string param;
};

/// One call. A key such as `split`, with several loops, gives several.
struct Directive {
    enum Kind : uint8_t {
        Split,
        SplitAmongThreads,
        VectorizeBy,
        Vectorize,
        Reorder,
        Fuse,
        Parallel,
        Unroll,
        GpuBlocks,
        GpuThreads,
        ComputeAt,
        StoreAt,
        ComputeWith,
        ComputeRoot,
        ReorderStorage,
    };
    Kind kind = Split;
    SourceLocation where;
    /// 0 for the pure definition, and then the updates.
    int definition = 0;
    std::vector<std::string> loops;
    /// The fused loop, or the function that is computed at, stored at or computed with.
    std::string target;
    Number factor, points;
};
using Directives = std::vector<Directive>;

struct Entry {
    std::string name;
    SourceLocation where;
    /// The entries of one pattern share them.
    std::shared_ptr<const Directives> directives;
    /// It has each param that the directives use.
    std::map<std::string, int> params;
};

struct Document {
    std::string text;
    std::vector<Entry> entries;
};

/// Checks all that can be checked without a pipeline.
Document read_document(const std::string& text, const std::string& name);

/// A ScheduledLayer has directives already, of which some may rest on those that the file replaces.
enum class Coverage : uint8_t { WholeFile, Layer, ScheduledLayer };
/// Changes nothing if it throws or gives false.
bool apply_document(const Document& document, const Pipeline& pipeline, Coverage coverage, SourceLocation where);

/// The text of a file that gives these schedules.
std::string write_document(const std::vector<ScheduleView>& functions, SourceLocation where);
/// The same for many pipelines, each of which has its output last.
std::string write_layers(const std::vector<std::vector<ScheduleView>>& layers, SourceLocation where);

}  // namespace mh::schedule_file
