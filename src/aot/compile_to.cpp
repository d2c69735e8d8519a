// The public methods that write C.
#include <fstream>

#include "aot/files.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

void write_file(const std::string& path, const std::string& text, SourceLocation where) {
    std::ofstream file(path, std::ios::binary);
    if (!(file << text).flush())
        fail(where, "'", path, "' cannot be written. Check that its folder exists and has room.");
}

const std::vector<ImageType>& checked(const std::vector<ImageType>& images, SourceLocation where) {
    for (const ImageType& image : images) {
        if (image.channels < 1) fail(where, "an image has at least one channel. Declare each as in {CV_8U, 3}.");
    }
    return images;
}

std::string name_or_default(const std::string& name, const aot::Entry& entry) {
    if (!name.empty()) return name;
    // What follows a dollar sign only tells Funcs of one name apart.
    const std::string& own = entry.pipeline.outputs[0].function->name;
    return own.substr(0, own.find('$'));
}

}  // namespace

void Pipeline::compile_to_c(const std::string& path, const std::vector<PipelineArgument>& inputs,
                            const std::string& name, const Target& target, SourceLocation where) const {
    const aot::Entry entry(*compiled_for(target, where), inputs, where);
    write_file(path, source_for(entry, name_or_default(name, entry), target, where), where);
}

void Pipeline::compile_to_header(const std::string& path, const std::vector<PipelineArgument>& inputs,
                                 const std::string& name, const Target& target, SourceLocation where) const {
    const aot::Entry entry(*compiled_for(target, where), inputs, where);
    write_file(path, header_for(entry, name_or_default(name, entry), target, where), where);
}

void DynamicKernel::compile_to_c(const std::string& path, const std::vector<ImageType>& images, const std::string& name,
                                 const Target& target, SourceLocation where) const {
    const Target& chosen = has_target_ && target == Target() ? target_ : target;
    write_file(path, source_for(aot::Entry(traced_for(checked(images, where), where), where), name, chosen, where),
               where);
}

void DynamicKernel::compile_to_header(const std::string& path, const std::vector<ImageType>& images,
                                      const std::string& name, const Target& target, SourceLocation where) const {
    const Target& chosen = has_target_ && target == Target() ? target_ : target;
    write_file(path, header_for(aot::Entry(traced_for(checked(images, where), where), where), name, chosen, where),
               where);
}

}  // namespace mh
