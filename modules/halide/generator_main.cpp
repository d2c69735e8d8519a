// The command line of a program that writes its Generators as C.
#include <cstdio>
#include <sstream>

#include "halide/generator.hpp"

namespace mh {
namespace {

constexpr const char* kUsage =
    "-g GENERATOR -o FOLDER [-f FUNCTION] [-n FILE_STEM] [-e c_header,c_source] [target=TARGET] [PARAMETER=VALUE...]";

struct Request {
    std::map<std::string, std::string> flags{
        {"-g", ""}, {"-o", ""}, {"-f", ""}, {"-n", ""}, {"-e", "c_header,c_source"}};
    GeneratorParamsMap values;
    Target target;
};

Request parse(const std::vector<std::string>& words) {
    Request request;
    request.target = get_target_from_environment({});
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const size_t equals = word.find('=');
        if (request.flags.count(word) > 0 && i + 1 < words.size()) {
            request.flags[word] = words[++i];
        } else if (equals == std::string::npos || word[0] == '-') {
            throw Error("'" + word + "' is no option, or lacks its value. Expected " + kUsage);
        } else if (word.substr(0, equals) == "target") {
            request.target = Target(word.substr(equals + 1), {});
        } else {
            request.values[word.substr(0, equals)] = word.substr(equals + 1);
        }
    }
    if (request.flags["-o"].empty()) throw Error(std::string("the output folder is missing. Expected ") + kUsage);
    return request;
}

void generate(Request request) {
    bool wants_header = false, wants_source = false;
    std::istringstream kinds(request.flags["-e"]);
    for (std::string kind; std::getline(kinds, kind, ',');) {
        const bool is_header = kind == "c_header" || kind == "h", is_source = kind == "c_source" || kind == "cpp";
        if (!is_header && !is_source)
            throw Error("-e takes c_header and c_source, but not '" + kind + "'. Compile the source yourself.");
        (is_header ? wants_header : wants_source) = true;
    }
    const auto generator = detail::create_generator(request.flags["-g"], GeneratorContext(request.target));
    generator->set_generatorparam_values(request.values);
    const Pipeline pipeline = generator->get_pipeline();
    const std::string function = request.flags[request.flags["-f"].empty() ? "-g" : "-f"];
    const std::string stem = request.flags["-o"] + "/" + (request.flags["-n"].empty() ? function : request.flags["-n"]);
    if (wants_source) pipeline.compile_to_c(stem + ".c", generator->input_arguments(), function, request.target, {});
    if (wants_header)
        pipeline.compile_to_header(stem + ".h", generator->input_arguments(), function, request.target, {});
}

}  // namespace

int generate_filter_main(int argc, char** argv) {
    try {
        generate(parse({argv + std::min(argc, 1), argv + argc}));
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}

}  // namespace mh
