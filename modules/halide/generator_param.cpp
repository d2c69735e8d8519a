// Reading GeneratorParams from text.
#include "halide/generator_param.hpp"

#include <charconv>
#include <locale>
#include <sstream>

namespace mh::detail {
namespace {

template <typename T>
bool parse_integer(const std::string& text, T& value) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return stop == end && error == std::errc();
}

}  // namespace

const char* parse_option(const std::string& text, bool& value) {
    value = text == "true" || text == "True";
    return value || text == "false" || text == "False" ? nullptr : "true or false";
}

const char* parse_option(const std::string& text, int64_t& value) {
    return parse_integer(text, value) ? nullptr : "an integer";
}

const char* parse_option(const std::string& text, uint64_t& value) {
    return parse_integer(text, value) ? nullptr : "an integer that is not negative";
}

const char* parse_option(const std::string& text, double& value) {
    std::istringstream stream(text);
    stream.imbue(std::locale::classic());
    return stream >> value && stream.eof() ? nullptr : "a number";
}

const char* parse_option(const std::string& text, std::string& value) {
    value = text;
    return nullptr;
}

const char* parse_option(const std::string& text, Type& value) {
    for (const Type type : {Bool(), Int(8), Int(16), Int(32), Int(64), UInt(8), UInt(16), UInt(32), UInt(64), Float(16),
                            BFloat(16), Float(32), Float(64)}) {
        if (type.name() != text) continue;
        value = type;
        return nullptr;
    }
    return "a type such as uint8, int32 or float32";
}

const char* parse_option(const std::string& text, Target& value) {
    value = Target(text, SourceLocation());
    return nullptr;
}

const char* parse_option(const std::string& text, LoopLevel& value) {
    value = text == "root" ? LoopLevel::root() : LoopLevel::inlined();
    return text == "root" || text == "inlined" ? nullptr : "root or inlined";
}

void ParamMember::reject_text(const std::string& text, const std::string& expected) const {
    reject("must be " + expected + ", but it was given '" + text + "'.");
}

void ParamMember::reject_number(double value, double least, double greatest) const {
    std::ostringstream problem;
    problem.precision(10);
    problem << "must be from " << least << " to " << greatest << ", but it was given " << value << ".";
    reject(problem.str());
}

void ParamMember::set_option(const std::string& suffix, const std::string& text) {
    if (!suffix.empty()) reject("has no '" + suffix + "'. Set it by its name alone.");
    set_from_string(text);
}

}  // namespace mh::detail
