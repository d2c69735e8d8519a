#include "minihalide/schedule_file.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "document.hpp"
#include "tree.hpp"

namespace mh {
namespace {

struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail_file(const char* verb, const std::string& path, SourceLocation where) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(std::string("cannot ") + verb + " the schedule file '" + path + "': " + cause + ". Check the path.",
                where);
}

class FileScheduler final : public KernelScheduler {
public:
    explicit FileScheduler(ScheduleFile file) : file_(std::move(file)) {}
    void schedule(const Pipeline& pipeline) const override { file_.apply(pipeline); }

private:
    ScheduleFile file_;
};

}  // namespace

ScheduleFile ScheduleFile::load(const std::string& path, SourceLocation where) {
    // One byte past the limit is enough to refuse a file of any size.
    std::string text(schedule_file::kMostBytes + 1, '\0');
    const File file(std::fopen(path.c_str(), "rb"));
    if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0) fail_file("read", path, where);
    return parse(text, path);
}

ScheduleFile ScheduleFile::parse(const std::string& text, const std::string& name) {
    return ScheduleFile(std::make_shared<schedule_file::Document>(schedule_file::read_document(text, name)));
}

ScheduleFile ScheduleFile::of(const Pipeline& pipeline, SourceLocation where) {
    return parse(schedule_file::write_document(compiled_schedule(pipeline, where), where));
}

ScheduleFile ScheduleFile::of(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
                              SourceLocation where) {
    return parse(schedule_file::write_document(compiled_schedule(kernel, arguments, where), where));
}

ScheduleFile ScheduleFile::of_layers(const std::vector<Pipeline>& layers, SourceLocation where) {
    std::vector<std::vector<ScheduleView>> schedules;
    schedules.reserve(layers.size());
    for (const Pipeline& layer : layers) schedules.push_back(compiled_schedule(layer, where));
    return parse(schedule_file::write_layers(schedules, where));
}

void ScheduleFile::apply(const Pipeline& pipeline, SourceLocation where) const {
    apply_document(*document_, pipeline, schedule_file::Coverage::WholeFile, where);
}

bool ScheduleFile::apply_to_layer(const Pipeline& layer, SourceLocation where) const {
    return apply_document(*document_, layer, schedule_file::Coverage::Layer, where);
}

void ScheduleFile::reschedule(const Pipeline& layer) const {
    apply_document(*document_, layer, schedule_file::Coverage::ScheduledLayer, {});
}

void ScheduleFile::apply(DynamicKernel& kernel) const {
    kernel = kernel.scheduled_by(std::make_shared<FileScheduler>(*this));
}

std::vector<std::string> ScheduleFile::entries() const {
    std::vector<std::string> names;
    names.reserve(document_->entries.size());
    for (const schedule_file::Entry& entry : document_->entries) names.push_back(entry.name);
    return names;
}

const std::string& ScheduleFile::text() const { return document_->text; }

void ScheduleFile::save(const std::string& path, SourceLocation where) const {
    File file(std::fopen(path.c_str(), "wb"));
    if (!file || std::fwrite(text().data(), 1, text().size(), file.get()) != text().size() ||
        std::fclose(file.release()) != 0)
        fail_file("write", path, where);
}

}  // namespace mh
