// Schedules in OpenCV's YAML format, for any pipeline. Link minihalide::schedule_file.
#pragma once

#include "minihalide/dynamic_kernel.hpp"
#include "minihalide/func.hpp"

namespace mh {

namespace schedule_file {
struct Document;
}

/// A schedule file that has been read and checked. It never changes, so copies and threads may share it.
class MH_API ScheduleFile {
public:
    /// Reads a file. Throws if it is missing, empty or malformed.
    static ScheduleFile load(const std::string& path, SourceLocation where = SourceLocation::here());
    /// Reads the text of a file, which errors call `name`.
    static ScheduleFile parse(const std::string& text, const std::string& name = "schedule");

    /// The schedule of a Pipeline or a Func, with all that is chosen automatically for its present inputs. Throws if it
    /// has a directive that the format lacks.
    static ScheduleFile of(const Pipeline& pipeline, SourceLocation where = SourceLocation::here());
    static ScheduleFile of(const Func& output, SourceLocation where = SourceLocation::here()) {
        return of(output.pipeline(), where);
    }
    /// The schedule of a Kernel for these arguments, as in `of(edges, {frame, 60})`.
    static ScheduleFile of(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
                           SourceLocation where = SourceLocation::here());

    /// Replaces the schedule of each function that has an entry. An entry that matches no function is an error, and
    /// after an error nothing has changed.
    void apply(const Pipeline& pipeline, SourceLocation where = SourceLocation::here()) const;
    /// The same for a file that covers many pipelines, such as a network's layers: entries that match nothing are
    /// ignored. If no output has an entry, it changes nothing and gives false.
    bool apply_to_layer(const Pipeline& layer, SourceLocation where = SourceLocation::here()) const;
    /// Makes a Kernel, but not its earlier copies, use this in place of the automatic schedule. Its functions exist
    /// only once it is called, so a file that does not fit them is reported by the call.
    void apply(DynamicKernel& kernel) const;

    /// The names of its entries, in order.
    std::vector<std::string> entries() const;
    /// Its text.
    const std::string& text() const;
    /// Writes its text to a file.
    void save(const std::string& path, SourceLocation where = SourceLocation::here()) const;

private:
    explicit ScheduleFile(std::shared_ptr<const schedule_file::Document> document) : document_(std::move(document)) {}

    std::shared_ptr<const schedule_file::Document> document_;
};

}  // namespace mh
