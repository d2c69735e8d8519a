// Schedules in OpenCV's YAML format, for any pipeline. Link minihalide::schedule_file.
#pragma once

#include "minihalide/dynamic_kernel.hpp"
#include "minihalide/func.hpp"

namespace mh {

namespace schedule_file {
struct Document;
}
namespace dnn {
struct Input;
class Net;
}  // namespace dnn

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
    /// One file for a network's layers. Each function but a layer's output has the entry "layer/function".
    static ScheduleFile of_layers(const std::vector<Pipeline>& layers, SourceLocation where = SourceLocation::here());
    /// That of a dnn::Net for these inputs, as in `of(net, {blob})`.
    template <typename Net, typename Input = dnn::Input, typename = std::enable_if_t<std::is_same_v<Net, dnn::Net>>>
    static ScheduleFile of(const Net& net, const std::vector<std::enable_if_t<true, Input>>& inputs,
                           SourceLocation where = SourceLocation::here()) {
        return of_layers(net.layers(inputs, where), where);
    }

    /// Replaces the schedule of each function that has an entry. An entry that matches no function is an error, and
    /// after an error nothing has changed.
    void apply(const Pipeline& pipeline, SourceLocation where = SourceLocation::here()) const;
    /// The same for a file that covers many pipelines, such as a network's layers: entries that match nothing are
    /// ignored. If no output has an entry, it changes nothing and gives false.
    bool apply_to_layer(const Pipeline& layer, SourceLocation where = SourceLocation::here()) const;
    /// Makes a Kernel, but not its earlier copies, use this in place of the automatic schedule. Its functions exist
    /// only once it is called, so a file that does not fit them is reported by the call.
    void apply(DynamicKernel& kernel) const;
    /// Makes a dnn::Net, but not its earlier copies, apply this to each of its layers. A function without an entry
    /// is scheduled automatically if it was placed in one that has an entry.
    template <typename Net, typename = std::enable_if_t<std::is_same_v<Net, dnn::Net>>>
    void apply(Net& net) const {
        net = net.with_scheduler([file = *this](const Pipeline& layer) { file.reschedule(layer); });
    }

    /// The names of its entries, in order.
    std::vector<std::string> entries() const;
    /// Its text.
    const std::string& text() const;
    /// Writes its text to a file.
    void save(const std::string& path, SourceLocation where = SourceLocation::here()) const;

private:
    explicit ScheduleFile(std::shared_ptr<const schedule_file::Document> document) : document_(std::move(document)) {}
    void reschedule(const Pipeline& layer) const;

    std::shared_ptr<const schedule_file::Document> document_;
};

}  // namespace mh
